"""Lists, tuples and arrays: slicing, searching, ordering and changing them."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime import tables as t
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline, load, store
from masksynth.compiler.runtime.words import field, item, kind_of, set_field, size


@inline
def length(value: int) -> int:
    if kind_of(value) in (L.SCALAR, L.ITERATOR, L.RECORD):
        raise NotImplementedError
    return size(value)


@inline
def position_in(sequence: int, index: int) -> int:
    position = w.whole(index)
    if position < 0:
        position += size(sequence)
    if not m.below(position, size(sequence)):
        raise IndexError
    return position


@inline
def writable(sequence: int, kind: int) -> int:
    """The address of a sequence's items, which may then be changed."""
    if field(t.changeable(sequence, kind), L.CAPACITY) == L.SHARED:
        if kind == L.ARRAY:  # numpy's slices are views, which would have to change too
            raise NotImplementedError
        w.make_room(sequence)
    return field(sequence, L.ITEMS)


@inline
def view(sequence: int, kind: int, start: int, count: int) -> int:
    result = w.new_sequence(kind, 0)
    set_field(result, L.ITEMS, field(sequence, L.ITEMS) + 8 * start)
    set_field(result, L.LENGTH, count)
    if field(sequence, L.CAPACITY) != L.FROZEN:
        set_field(sequence, L.CAPACITY, L.SHARED)
    return result


@inline
def clamped(bound: int, count: int, default: int, lowest: int) -> int:
    if bound == L.NONE:
        return default
    position = w.whole(bound)
    if position < 0:
        return position + count if position + count > lowest else lowest
    return position if position < count + lowest else count + lowest


@inline
def sliced(sequence: int, start: int, stop: int) -> int:
    if not w.is_sequence(sequence) or w.is_no_list(sequence):
        raise NotImplementedError
    first = clamped(start, size(sequence), 0, 0)
    last = clamped(stop, size(sequence), size(sequence), 0)
    return view(sequence, field(sequence, L.KIND), first, last - first if last > first else 0)


def strided(sequence: int, start: int, stop: int, step: int) -> int:
    step = 1 if step == L.NONE else w.whole(step)
    if not w.is_sequence(sequence) or w.is_no_list(sequence):
        raise NotImplementedError
    if step == 0:
        raise ValueError
    w.read_only(w.note_rearranged(sequence))
    count, lowest = size(sequence), -1 if step < 0 else 0
    position = clamped(start, count, count - 1 if step < 0 else 0, lowest)
    last = clamped(stop, count, -1 if step < 0 else count, lowest)
    result = w.new_sequence(kind_of(sequence), count)
    while position > last if step < 0 else position < last:
        w.push(result, item(sequence, position))
        position += step
    set_field(result, L.CAPACITY, L.SHARED)
    return result


def extend(target: int, source: int) -> int:
    for position in range(size(w.iterable(source))):
        w.push(target, w.take_item(source, position))
    w.add_grades(target, w.grades_of(source))
    return trimmed(target, 0)


def bounded(deque: int, maxlen: int) -> int:
    if w.whole(maxlen) < 0:
        raise ValueError
    set_field(deque, L.EXTRA, -1 - w.whole(maxlen))
    return trimmed(deque, 0)


@inline
def trimmed(target: int, index: int) -> int:
    """A deque that is longer than its `maxlen` loses items at this index."""
    while L.ABSENT < field(target, L.EXTRA) < 0 and size(target) >= -field(target, L.EXTRA):
        remove_at(target, index)
    return target


@inline
def converted(source: int, kind: int) -> int:
    """The items of any iterable as a new list, tuple or iterator."""
    if kind_of(source) in (L.LIST, L.TUPLE):
        return view(source, kind, 0, size(source))
    return extend(w.new_sequence(kind, size(w.iterable(source))), source)


@inline
def indexable(source: int) -> int:
    return source if w.is_sequence(source) else extend(w.new_sequence(L.LIST, 8), source)


@inline
def unpacked(source: int, count: int, starred: int) -> int:
    sequence = indexable(source)
    if size(sequence) < count if starred else size(sequence) != count:
        raise ValueError
    return sequence


@inline
def require_length(sequence: int, count: int) -> None:
    if size(sequence) != count:
        raise NotImplementedError


def shallow_copy(value: int) -> int:
    if w.is_table(value):
        if kind_of(value) == L.SET:
            return t.combine_sets(L.OR, value, value)
        return t.put_all(t.new_table(L.DICT, field(value, L.EXTRA)), value, L.NONE, 0)
    if kind_of(value) in (L.LIST, L.ARRAY):
        copy = w.new_sequence(kind_of(value), size(value) + 1)
        set_field(copy, L.EXTRA, field(value, L.EXTRA) if w.is_no_list(value) else L.ABSENT)
        return extend(copy, value)
    if kind_of(value) in (L.RECORD, L.ITERATOR):
        raise NotImplementedError
    return value


@inline
def append(target: int, value: int) -> int:
    if kind_of(target) != L.LIST:
        raise NotImplementedError
    w.push(target, value)
    trimmed(target, 0)
    return L.NONE


def insert(target: int, index: int, value: int) -> int:
    w.push(t.changeable(target, L.LIST), value)
    place = clamped(w.whole(index), size(target) - 1, 0, 0)
    position = size(target) - 1
    while position > place:
        store(field(target, L.ITEMS), position, item(target, position - 1))
        position -= 1
    store(field(target, L.ITEMS), place, value)
    trimmed(target, -1)
    return L.NONE


def remove_at(target: int, index: int) -> int:
    items = writable(target, L.LIST)
    place = position_in(target, index)
    value = load(items, place)
    set_field(target, L.LENGTH, size(target) - 1)
    for position in range(place, size(target)):
        store(items, position, load(items, position + 1))
    return value


def become(target: int, source: int) -> int:
    """Give `target` the contents of a new object of its kind."""
    kind = kind_of(source)
    if kind == L.TUPLE:
        raise NotImplementedError
    t.changeable(target, kind)
    if kind == L.ARRAY:
        writable(target, kind)
    w.note_change(target, L.READERS)
    if w.is_table(target):
        w.note_change(target, L.VIEWS)
    for which in range(L.LENGTH, L.TABLE_WORDS if w.is_table(source) else L.SEQUENCE_WORDS):
        if which not in (L.EXTRA, L.READERS, L.VIEWS):
            set_field(target, which, field(source, which))
    return target


def contains(container: int, wanted: int) -> int:
    if w.is_table(container):
        return t.find(container, wanted) >= 0
    if w.is_sequence(container) and w.is_int(wanted):
        for position in range(size(container)):
            if t.same(item(container, position), wanted, 0):
                return 1
        return 0
    for position in range(size(w.iterable(container))):
        if t.same(w.take_item(container, position), wanted, 0):
            return 1
    return 0


def ordered(operator: int, left: int, right: int, depth: int) -> int:
    """`left < right` for LESS, and `left <= right` for AT_MOST."""
    left, right = w.without_bool(left), w.without_bool(right)
    if w.is_number(left) and w.is_number(right):
        if operator == L.LESS:
            return m.flt(w.real(left), w.real(right))
        return m.fle(w.real(left), w.real(right))
    kind, slack = kind_of(left), operator == L.AT_MOST
    if kind != kind_of(right) or kind not in (L.LIST, L.TUPLE, L.SET, L.STRING):
        raise NotImplementedError
    if w.is_no_list(left) or w.is_no_list(right):
        raise NotImplementedError
    if kind == L.STRING and field(left, L.IS_MEMBER) | field(right, L.IS_MEMBER):
        raise NotImplementedError
    if kind == L.STRING:
        return field(left, L.EXTRA) < field(right, L.EXTRA) + slack
    if kind == L.SET and depth:  # sets have no total order, so the way of sorting would show
        raise NotImplementedError
    if kind == L.SET:
        return size(left) < size(right) + slack and t.is_subset(left, right)
    for position in range(size(left) if size(left) < size(right) else size(right)):
        if not t.same(item(left, position), item(right, position), depth + 1):
            return ordered(operator, item(left, position), item(right, position), depth + 1)
    return size(left) < size(right) + slack


@inline
def precedes(left: int, right: int) -> int:
    if w.is_int(left) & w.is_int(right):
        return left < right
    if w.is_number(left) & w.is_number(right):
        return m.flt(w.real(left), w.real(right))
    return ordered(L.LESS, left, right, 1)


def sorted_by(values: int, keys: int, descending: int) -> int:
    """A stable merge sort of one list by another as long."""
    count, backwards = size(values), w.truth(descending)
    order, merged, width = w.allocate(count), w.allocate(count), 1
    for position in range(count):
        store(order, position, position)
    while width < count:
        start = 0
        while start < count:
            middle = start + width if start + width < count else count
            end = middle + width if middle + width < count else count
            left, right = start, middle
            for position in range(start, end):
                from_right = 1 if left == middle else 0
                if left < middle and right < end:
                    early, late = item(keys, load(order, left)), item(keys, load(order, right))
                    from_right = precedes(early, late) if backwards else precedes(late, early)
                store(merged, position, load(order, right if from_right else left))
                left, right = left + 1 - from_right, right + from_right
            start = end
        order, merged, width = merged, order, 2 * width
    result = w.new_sequence(L.LIST, count)
    for position in range(count):
        w.push(result, item(values, load(order, position)))
    w.add_grades(result, w.grades_of(values))
    return result


@inline
def stored(source: int) -> int:
    """Itself. Passing a generator here turns it into an object, which may be named twice."""
    return source
