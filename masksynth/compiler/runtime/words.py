"""Telling values apart, and the memory of one call, which is released as a whole at its end."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime.machine import inline, load, store


@inline
def is_int(value: int) -> int:
    return m.below(value + L.INT_LIMIT, 2 * L.INT_LIMIT)


@inline
def is_float(value: int) -> int:
    return not m.below(value + (L.FLOAT_OFFSET - 1), 2 * L.FLOAT_OFFSET - 1)


@inline
def is_bool(value: int) -> int:
    return m.below(value - L.FALSE, 2)


@inline
def is_number(value: int) -> int:
    """An int or a float, but not a bool."""
    return is_int(value) | is_float(value)


@inline
def is_object(value: int) -> int:
    return m.below(value - L.OBJECT, L.OBJECT)


@inline
def is_unknown(value: int) -> int:
    return value in (L.MESSAGE, L.UNKNOWN_TEXT, L.OPAQUE)


@inline
def is_unread(value: int) -> int:
    return boolean(is_unknown(value))


@inline
def boolean(flag: int) -> int:
    return L.TRUE if flag else L.FALSE


@inline
def without_bool(value: int) -> int:
    return value - L.FALSE if is_bool(value) else value


@inline
def checked(integer: int) -> int:
    if not is_int(integer):
        raise NotImplementedError
    return integer


@inline
def whole(value: int) -> int:
    """A value that is used as an index or a count."""
    return value if is_int(value) else checked(without_bool(value))


@inline
def real(number: int) -> int:
    return m.int_to_real(number) if is_int(number) else number - L.FLOAT_OFFSET


@inline
def from_real(bits: int) -> int:
    if not m.feq(bits, bits):
        raise NotImplementedError
    return bits + L.FLOAT_OFFSET


@inline
def field(value: int, which: int) -> int:
    return load(value - L.OBJECT, which)


@inline
def set_field(value: int, which: int, word: int) -> None:
    store(value - L.OBJECT, which, word)


@inline
def kind_of(value: int) -> int:
    return field(value, L.KIND) if is_object(value) else L.SCALAR


@inline
def is_sequence(value: int) -> int:
    return L.LIST <= kind_of(value) <= L.ARRAY


@inline
def is_table(value: int) -> int:
    return kind_of(value) in (L.SET, L.DICT)


@inline
def is_no_list(value: int) -> int:
    """Whether something else is held as a list: a deque, a range, or a dict's values."""
    return kind_of(value) == L.LIST and L.ABSENT < field(value, L.EXTRA) < 0


@inline
def with_numpy() -> int:
    """Whether a number may be one of numpy's, which behave otherwise in a few places."""
    return load(m.context(), L.WITH_NUMPY)


def note_rearranged(matrix: int) -> int:
    """numpy may hold this matrix otherwise than row after row, which shows in its sums."""
    if kind_of(matrix) == L.ARRAY and size(matrix) and kind_of(item(matrix, 0)) == L.ARRAY:
        store(m.context(), L.REARRANGED, 1)
    return matrix


@inline
def any_rearranged() -> int:
    return load(m.context(), L.REARRANGED)


@inline
def size(value: int) -> int:
    return field(value, L.LENGTH)


@inline
def item(value: int, position: int) -> int:
    return load(field(value, L.ITEMS), position)


@inline
def truth(value: int) -> int:
    if is_bool(value):
        return value == L.TRUE
    if is_int(value):
        return value != 0
    return truth_of_other(value)


def truth_of_other(value: int) -> int:
    if is_float(value):
        return not m.feq(real(value), 0)
    if value == L.NONE:
        return 0
    kind = kind_of(value)
    if value == L.MESSAGE or kind == L.RECORD:
        return 1
    if kind == L.ARRAY and size(value) == 1:
        return truth(item(value, 0))
    if kind in (L.SCALAR, L.ARRAY, L.ITERATOR):
        raise NotImplementedError
    return size(value) > 0


@inline
def allocate(words: int) -> int:
    address = load(m.context(), L.FREE)
    if address + 8 * words > load(m.context(), L.END):
        address = new_chunk(8 * words)
    store(m.context(), L.FREE, address + 8 * words)
    return address


def new_chunk(needed: int) -> int:
    allocated = load(m.context(), L.ALLOCATED)
    length = 8 + needed + allocated // 16 * 8 + L.STACK_BYTES
    chunk = m.malloc(length) if allocated + length <= L.MAX_BYTES else 0
    if not chunk:
        raise NotImplementedError
    store(chunk, 0, load(m.context(), L.CHUNKS))
    store(m.context(), L.CHUNKS, chunk)
    store(m.context(), L.ALLOCATED, allocated + length)
    store(m.context(), L.END, chunk + length)
    return chunk + 8


def copied(address: int, count: int, capacity: int) -> int:
    fresh = allocate(capacity)
    for position in range(count):
        store(fresh, position, load(address, position))
    return fresh


@inline
def new_sequence(kind: int, capacity: int) -> int:
    address = allocate(L.SEQUENCE_WORDS + capacity)
    store(address, L.KIND, kind)
    store(address, L.LENGTH, 0)
    store(address, L.ITEMS, address + 8 * L.SEQUENCE_WORDS)
    store(address, L.CAPACITY, capacity)
    store(address, L.EXTRA, L.ABSENT)
    store(address, L.READERS, 0)
    store(address, L.GRADES, 0)
    store(address, L.NEAREST, 0)
    return address + L.OBJECT


@inline
def grades_of(value: int) -> int:
    return field(value, L.GRADES) if kind_of(value) == L.LIST else 0


@inline
def add_grades(target: int, grades: int) -> None:
    if grades and kind_of(target) == L.LIST and field(target, L.CAPACITY) != L.FROZEN:
        set_field(target, L.GRADES, field(target, L.GRADES) + grades)


def linked(earlier: int, reader: int) -> int:
    """A chain of iterators, with one more. It ends at 0 or 1."""
    link = allocate(2)
    store(link, 0, reader)
    store(link, 1, earlier)
    return link


def spoil(reader: int) -> None:
    """Make any further use of an iterator or a view give up. A loop over it takes one more item."""
    if field(reader, L.CAPACITY) != L.FROZEN and field(reader, L.EXTRA) != L.SPOILT:
        set_field(reader, L.EXTRA, L.SPOILT)
        spoil_all(field(reader, L.READERS))
    set_field(reader, L.KIND, L.ITERATOR)
    set_field(reader, L.LENGTH, 1)
    set_field(reader, L.EXTRA, L.SPOILT)


def spoil_all(link: int) -> None:
    while link > 1:
        spoil(load(link, 0))
        link = load(link, 1)


@inline
def note_assignment(state: int) -> None:
    if state > 1:
        spoil_all(state)


@inline
def note_change(value: int, which: int) -> None:
    """Spoil an object's READERS or VIEWS."""
    if field(value, which):
        spoil_all(field(value, which))
        set_field(value, which, 0)


def make_room(sequence: int) -> None:
    """Give a sequence items of its own, with space for more."""
    if field(sequence, L.CAPACITY) == L.FROZEN:
        raise NotImplementedError
    note_change(sequence, L.READERS)
    capacity = 2 * size(sequence) + 8
    set_field(sequence, L.ITEMS, copied(field(sequence, L.ITEMS), size(sequence), capacity))
    set_field(sequence, L.CAPACITY, capacity)


@inline
def push(sequence: int, value: int) -> None:
    count = size(sequence)
    if count >= field(sequence, L.CAPACITY):
        make_room(sequence)
    store(field(sequence, L.ITEMS), count, value)
    set_field(sequence, L.LENGTH, count + 1)


@inline
def push_row(array: int, value: int) -> None:
    """numpy's rows are views, so a row of a matrix may not be written to."""
    push(array, read_only(value))


@inline
def read_only(value: int) -> int:
    if kind_of(value) == L.ARRAY and field(value, L.CAPACITY) != L.FROZEN:
        set_field(value, L.CAPACITY, L.SHARED)
    return value


@inline
def has_unknown_order(value: int) -> int:
    """The order of a set follows from CPython's hashing, which is not imitated."""
    return kind_of(value) == L.SET and size(value) > 1 and field(value, L.EXTRA) != L.IN_ORDER


@inline
def iterable(value: int) -> int:
    if not L.LIST <= kind_of(value) <= L.ITERATOR or has_unknown_order(value):
        raise NotImplementedError
    return value


@inline
def has_item(source: int, position: int) -> int:
    """Whether a loop goes on. An iterator loses its items as they are taken."""
    return size(source) > (0 if field(source, L.KIND) == L.ITERATOR else position)


@inline
def take_item(source: int, position: int) -> int:
    if field(source, L.KIND) != L.ITERATOR:
        return item(source, position)
    if field(source, L.EXTRA) == L.SPOILT:
        raise NotImplementedError
    first = item(source, 0)
    set_field(source, L.ITEMS, field(source, L.ITEMS) + 8)
    set_field(source, L.LENGTH, size(source) - 1)
    return first


@inline
def count_turn() -> None:
    turns = load(m.context(), L.TURNS)
    if turns > L.MAX_TURNS:
        raise NotImplementedError
    store(m.context(), L.TURNS, turns + 1)


@inline
def fail(code: int) -> None:
    store(m.context(), L.ERROR, code)


@inline
def last_error() -> int:
    return load(m.context(), L.ERROR)


@inline
def table_entry(data: int, position: int) -> int:
    return load(data, position)
