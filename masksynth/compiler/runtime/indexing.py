"""Reading, writing and deleting `container[key]`."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime import numbers as n
from masksynth.compiler.runtime import operators as o
from masksynth.compiler.runtime import sequences as s
from masksynth.compiler.runtime import tables as t
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline, store
from masksynth.compiler.runtime.words import field, item, kind_of, size


@inline
def get_item(container: int, key: int) -> int:
    if w.is_sequence(container) and m.below(key, size(container)):
        return item(container, key)
    return get_other_item(container, key)


def get_other_item(container: int, key: int) -> int:
    kind = kind_of(container)
    if kind == L.ARRAY and not w.is_int(key):
        return select(container, key)
    if w.is_sequence(container):
        return item(container, s.position_in(container, key))
    value = t.look_up(container, key, L.ABSENT)
    if value != L.ABSENT:
        return value
    default = field(container, L.EXTRA)
    if default == L.ABSENT:
        raise KeyError
    if default == L.COUNTER:
        return 0
    is_shared = w.is_object(default) and field(default, L.CAPACITY) == L.FROZEN
    value = default if is_shared else s.shallow_copy(default)
    t.put(container, L.DICT, key, value)
    return value


def select(array: int, key: int) -> int:
    """numpy's indexing by a list, a mask, a pair or None."""
    if key == L.NONE:
        wrapped = w.new_sequence(L.ARRAY, 2)
        w.push_row(wrapped, array)
        return wrapped
    if kind_of(key) == L.TUPLE and size(key) == 2 and o.rank(array) > 1:
        return select_cells(array, o.as_array(item(key, 0)), o.as_array(item(key, 1)))
    if kind_of(key) not in (L.LIST, L.ARRAY):
        raise NotImplementedError
    key = o.as_array(key)
    result = w.new_sequence(L.ARRAY, size(key) + 1)
    masked = size(key) > 0 and w.is_bool(item(key, 0))
    if masked and size(key) != size(array):
        raise IndexError
    for position in range(size(key)):
        index = item(key, position)
        if not masked:
            w.push(result, item(array, s.position_in(array, w.checked(index))))
        elif w.truth(index):
            w.push(result, item(array, position))
    return result


def select_cells(matrix: int, rows: int, columns: int) -> int:
    if o.rank(matrix) != 2 or columns == L.NONE:
        raise NotImplementedError
    if w.is_int(rows):
        return get_item(get_item(matrix, rows), columns)
    if o.rank(rows) == 2 and o.rank(columns) == 2 and size(columns) == 1:  # as `np.ix_` gives
        block = w.new_sequence(L.ARRAY, size(rows) + 1)
        for position in range(size(rows)):
            if s.length(item(rows, position)) != 1:
                raise NotImplementedError
            row = get_item(matrix, w.checked(get_item(item(rows, position), 0)))
            w.push_row(block, get_item(row, item(columns, 0)))
        return block
    if o.rank(rows) != 1 or not (w.is_int(columns) or s.length(columns) == size(rows)):
        raise NotImplementedError
    result = w.new_sequence(L.ARRAY, size(rows) + 1)
    for position in range(size(rows)):
        column = columns if w.is_int(columns) else get_item(columns, position)
        row = get_item(matrix, w.checked(item(rows, position)))
        w.push(result, get_item(row, w.checked(column)))
    return result


def set_item(container: int, key: int, value: int) -> int:
    kind = kind_of(container)
    if kind == L.DICT:
        t.put(container, kind, key, value)
        return L.NONE
    items = s.writable(container, L.ARRAY if kind == L.ARRAY else L.LIST)
    position = s.position_in(container, key)
    if kind == L.ARRAY:  # the value takes the array's type
        old, value = item(container, position), n.number(value)
        w.checked(key)  # a bool would be a mask
        if w.is_bool(old):
            value = w.boolean(w.truth(value))
        else:
            value = (
                n.to_int(value, n.TOWARDS_ZERO) if w.is_int(n.number(old)) else n.to_float(value)
            )
    store(items, position, value)
    return L.NONE


def delete_item(container: int, key: int) -> int:
    if kind_of(container) != L.DICT:
        return s.remove_at(container, key)
    value = t.discard(container, L.DICT, key)
    if value == L.ABSENT and field(container, L.EXTRA) != L.COUNTER:
        raise KeyError
    return value


@inline
def set_slice(target: int, start: int, stop: int, source: int) -> int:
    count = size(t.changeable(target, L.LIST))
    first, last = s.clamped(start, count, 0, 0), s.clamped(stop, count, count, 0)
    result = s.extend(w.new_sequence(L.LIST, count), s.sliced(target, 0, first))
    s.extend(s.extend(result, source), s.sliced(target, last if last > first else first, count))
    return s.become(target, result)
