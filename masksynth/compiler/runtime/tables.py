"""Equality, and the sets and dicts that rest on it. Both keep their keys in order of insertion."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline, load, store
from masksynth.compiler.runtime.words import field, item, kind_of, set_field, size

SMALL = 16  # up to this many keys are searched one by one


@inline
def same(left: int, right: int, depth: int) -> int:
    """Python's `left is right or left == right`, as containers compare their items."""
    if w.is_int(left) & w.is_int(right):
        return left == right
    if w.is_float(left) & w.is_float(right):
        return left == right or m.feq(w.real(left), w.real(right))
    return left == right if are_strings(left, right) else equal(left, right, depth)


@inline
def are_strings(left: int, right: int) -> int:
    """Equal strings are one object."""
    return kind_of(left) == L.STRING and kind_of(right) == L.STRING


def equal(left: int, right: int, depth: int) -> int:
    left, right = w.without_bool(left), w.without_bool(right)
    if w.is_number(left) and w.is_number(right):
        return left == right or m.feq(w.real(left), w.real(right))
    kind = kind_of(left)
    if kind == L.ARRAY or kind_of(right) == L.ARRAY or depth > L.MAX_DEPTH:
        raise NotImplementedError
    if (w.is_unknown(left) or w.is_unknown(right)) and left != L.NONE and right != L.NONE:
        raise NotImplementedError
    if left == right:
        return 1
    if is_uncertain(left, right) or is_uncertain(right, left):
        raise NotImplementedError
    if kind == L.RECORD and kind_of(right) == L.RECORD:  # a dataclass compares its fields
        raise NotImplementedError
    if kind != kind_of(right) or not L.LIST <= kind <= L.DICT or size(left) != size(right):
        return 0
    for position in range(size(left)):
        if kind <= L.TUPLE:
            if not same(item(left, position), item(right, position), depth + 1):
                return 0
            continue
        found = find(right, item(left, position))
        if found < 0:
            return 0
        if kind == L.DICT and not same(value_at(left, position), value_at(right, found), depth + 1):
            return 0
    return 1


def is_uncertain(value: int, other: int) -> int:
    """Whether `==` may turn on a type that words do not keep."""
    if w.is_number(value):
        return w.with_numpy() and w.is_sequence(other)
    if is_counter(value) == L.TRUE:  # it takes a count of 0 for a missing key
        for position in range(size(value)):
            if not w.truth(value_at(value, position)):
                return 1
    return kind_of(value) == L.ITERATOR or (w.is_no_list(value) and kind_of(other) == L.LIST)


def hash_of(key: int, depth: int) -> int:
    key = w.without_bool(key)
    if w.is_float(key) and m.flt(m.fabs(w.real(key)), m.int_to_real(L.INT_LIMIT)):
        return m.real_to_int(w.real(key)) if m.feq(m.floor(w.real(key)), w.real(key)) else key
    kind = kind_of(key)
    if w.is_unknown(key) or depth > L.MAX_DEPTH or kind in (L.LIST, L.ARRAY, L.DICT, L.RECORD):
        raise NotImplementedError
    if kind == L.ITERATOR or (kind == L.SET and field(key, L.CAPACITY) != L.FROZEN):
        raise NotImplementedError
    if kind not in (L.TUPLE, L.SET):
        return key
    total = 0
    for position in range(size(key)):  # a frozenset's order must not count
        total = total * (1000003 if kind == L.TUPLE else 1)
        total += scrambled(hash_of(item(key, position), depth + 1))
    return total


@inline
def scrambled(code: int) -> int:
    return ((code ^ (code >> 32)) * 0x2545F4914F6CDD1D) >> 29


@inline
def first_bucket(key: int) -> int:
    return scrambled(key if w.is_int(key) else hash_of(key, 0))


@inline
def value_at(table: int, position: int) -> int:
    return load(field(table, L.VALUES), position)


def find(table: int, key: int) -> int:
    """The key's position, or -1."""
    index = field(table, L.INDEX)
    if not index:
        if not (w.is_number(key) or kind_of(key) == L.STRING):
            hash_of(key, 0)  # which refuses a list
        for position in range(size(table)):
            if same(item(table, position), key, 0):
                return position
        return -1
    bucket = first_bucket(key)
    while True:
        position = load(index, bucket & field(table, L.INDEX_MASK))
        if position < 0 or same(item(table, position), key, 0):
            return position
        bucket += 1


def enter_in_index(table: int, position: int) -> None:
    bucket, mask = first_bucket(item(table, position)), field(table, L.INDEX_MASK)
    while load(field(table, L.INDEX), bucket & mask) >= 0:
        bucket += 1
    store(field(table, L.INDEX), bucket & mask, position)


def fill_index(table: int) -> None:
    if field(table, L.INDEX):
        for bucket in range(field(table, L.INDEX_MASK) + 1):
            store(field(table, L.INDEX), bucket, -1)
        for position in range(size(table)):
            enter_in_index(table, position)


@inline
def new_table(kind: int, default: int) -> int:
    address = w.allocate(L.TABLE_WORDS + 2 * SMALL)
    store(address, L.KIND, kind)
    store(address, L.LENGTH, 0)
    store(address, L.ITEMS, address + 8 * L.TABLE_WORDS)
    store(address, L.CAPACITY, SMALL)
    store(address, L.EXTRA, default)
    store(address, L.VALUES, address + 8 * (L.TABLE_WORDS + SMALL))
    store(address, L.INDEX, 0)
    store(address, L.READERS, 0)
    store(address, L.VIEWS, 0)
    return address + L.OBJECT


@inline
def changeable(value: int, kind: int) -> int:
    if kind_of(value) != kind or field(value, L.CAPACITY) == L.FROZEN:
        raise NotImplementedError
    return value


def put(table: int, kind: int, key: int, value: int) -> None:
    position = find(changeable(table, kind), key)
    w.note_change(table, L.READERS)
    if position < 0:
        w.note_change(table, L.VIEWS)
        position = size(table)
        if position == field(table, L.CAPACITY):
            set_field(table, L.ITEMS, w.copied(field(table, L.ITEMS), position, 4 * position))
            set_field(table, L.VALUES, w.copied(field(table, L.VALUES), position, 4 * position))
            set_field(table, L.CAPACITY, 4 * position)
            set_field(table, L.INDEX, w.allocate(8 * position))
            set_field(table, L.INDEX_MASK, 8 * position - 1)
            fill_index(table)
        store(field(table, L.ITEMS), position, key)
        set_field(table, L.LENGTH, position + 1)
        if field(table, L.INDEX):
            enter_in_index(table, position)
    store(field(table, L.VALUES), position, value)


@inline
def look_up(table: int, key: int, default: int) -> int:
    if kind_of(table) != L.DICT:
        raise NotImplementedError
    position = find(table, key)
    return value_at(table, position) if position >= 0 else default


def discard(table: int, kind: int, key: int) -> int:
    """Remove a key. The result is its value, or ABSENT."""
    found = find(changeable(table, kind), key)
    if found < 0:
        return L.ABSENT
    w.note_change(table, L.READERS)
    w.note_change(table, L.VIEWS)
    value = value_at(table, found)
    set_field(table, L.LENGTH, size(table) - 1)
    for position in range(found, size(table)):
        store(field(table, L.ITEMS), position, item(table, position + 1))
        store(field(table, L.VALUES), position, value_at(table, position + 1))
    fill_index(table)
    return value


def put_all(target: int, source: int, filter_by: int, wanted: int) -> int:
    """Add the source's keys: all, or those whose presence in `filter_by` is as `wanted`."""
    for position in range(size(source)):
        key = item(source, position)
        if filter_by == L.NONE or (find(filter_by, key) >= 0) == wanted:
            put(target, kind_of(target), key, value_at(source, position))
    return target


def is_subset(part: int, full: int) -> int:
    position = 0
    while position < size(part) and find(full, item(part, position)) >= 0:
        position += 1
    return position == size(part)


def combine_sets(operator: int, left: int, right: int) -> int:
    result = new_table(L.SET, L.ABSENT)
    if operator == L.OR:
        put_all(put_all(result, left, L.NONE, 0), right, L.NONE, 0)
    elif operator in (L.AND, L.SUBTRACT, L.XOR):
        put_all(result, left, right, operator == L.AND)
        if operator == L.XOR:
            put_all(result, right, left, 0)
    else:
        raise NotImplementedError
    return frozen(result) if field(left, L.CAPACITY) == L.FROZEN else result  # it may be frozenset


@inline
def frozen(members: int) -> int:
    set_field(members, L.CAPACITY, L.FROZEN)
    return members


@inline
def is_counter(value: int) -> int:
    return w.boolean(kind_of(value) == L.DICT and field(value, L.EXTRA) == L.COUNTER)


@inline
def new_set() -> int:
    return new_table(L.SET, L.ABSENT)


@inline
def new_counter() -> int:
    return new_table(L.DICT, L.COUNTER)


def prepared_result(table: int, key: int) -> int:
    result = look_up(table, key, L.ABSENT)
    if result == L.ABSENT:
        raise NotImplementedError
    return result


def key_view(table: int) -> int:
    """The keys as a set, without copying them. It is spoilt when the table gains or loses one."""
    view = w.copied(table - L.OBJECT, L.TABLE_WORDS, L.TABLE_WORDS) + L.OBJECT
    set_field(view, L.KIND, L.SET)
    set_field(view, L.EXTRA, L.IN_ORDER)
    owner = table if field(table, L.CAPACITY) != L.FROZEN else owner_of(table)
    set_field(view, L.READERS, owner)
    if owner:
        set_field(owner, L.VIEWS, w.linked(field(owner, L.VIEWS), view))
    return frozen(view)


@inline
def owner_of(table: int) -> int:
    """The table that may change under a view, or 0. A view keeps it in place of readers."""
    return field(table, L.READERS) if w.is_object(field(table, L.READERS)) else 0
