"""numpy's sums, added in numpy's order, which decides the last digit. And `math.fsum`."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime import numbers as n
from masksynth.compiler.runtime import operators as o
from masksynth.compiler.runtime import sequences as s
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import load, store
from masksynth.compiler.runtime.words import item, kind_of, size

LANES, LONGEST_BLOCK = 8, 128


def flat(value: int) -> int:
    """The items of an array, a list or a lone number, as a vector."""
    value = o.as_array(value)
    if o.rank(value) == 1:
        return value
    return flatten_into(w.new_sequence(L.ARRAY, 16), value if o.rank(value) else o.new_array(value))


def flatten_into(vector: int, value: int) -> int:
    if kind_of(value) != L.ARRAY:
        w.push(vector, value)
        return vector
    for position in range(size(value)):
        flatten_into(vector, item(value, position))
    return vector


def exact_terms(value: int) -> int:
    """Give up unless these add up alike in any order, as small whole numbers do."""
    if kind_of(value) == L.ARRAY:
        for position in range(size(value)):
            exact_terms(item(value, position))
    elif w.is_float(n.number(value)):
        bits = m.fabs(w.real(value))
        if bits != m.floor(bits) or m.flt(m.int_to_real(1 << 32), bits):
            raise NotImplementedError
    return value


def vector_sum(vector: int) -> int:
    count, total, done = size(vector), 0, 0
    if count > LONGEST_BLOCK:  # numpy adds longer ones by halves
        exact_terms(vector)
    if count >= LANES and w.is_float(item(vector, 0)):
        lanes, done = w.copied(w.field(vector, L.ITEMS), LANES, LANES), count // LANES * LANES
        for position in range(LANES, done):
            lane = position & (LANES - 1)
            store(lanes, lane, o.binary(L.ADD, load(lanes, lane), item(vector, position)))
        for pair in range(LANES - 1):  # the sums of neighbours, then of those, and so on
            first, second = load(lanes, 2 * pair & 7), load(lanes, (2 * pair + 1) & 7)
            store(lanes, pair, o.binary(L.ADD, first, second))
        total = load(lanes, LANES - 2)
    for position in range(done, count):
        total = o.binary(L.ADD, total, item(vector, position))
    return total


def array_sum(value: int, axis: int) -> int:
    value = o.as_array(value)
    rank = o.rank(value)
    if rank > 1 and w.any_rearranged():
        exact_terms(value)
    if axis == L.NONE:
        return vector_sum(flat(value))
    if rank == 0 or size(value) == 0:  # an empty matrix has lost its shape
        raise NotImplementedError
    if axis in (-1, rank - 1) and rank == 1:
        return vector_sum(value)
    result = w.new_sequence(L.ARRAY, size(value))
    if axis in (-1, rank - 1):
        for position in range(size(value)):
            row = item(value, position)
            w.push_row(result, vector_sum(row) if rank == 2 else array_sum(row, -1))
        return result
    if axis != 0 or rank != 2:
        raise NotImplementedError
    if s.length(item(value, 0)) == 1:
        w.push(result, vector_sum(flat(value)))
        return result
    total = 0
    for position in range(size(value)):
        total = o.elementwise(L.ADD, total, item(value, position))
    return total


def array_mean(value: int, axis: int) -> int:
    value = o.as_array(value)
    total = array_sum(value, axis)
    count = size(flat(value)) // size(flat(total)) if size(flat(total)) else 0
    return o.operate(L.DIVIDE, total, count)


def exact_sum(values: int) -> int:
    """Shewchuk's method keeps the sum as reals that do not overlap, the smallest first."""
    parts, count = w.allocate(size(values)), 0
    for position in range(size(values)):
        x, kept = w.real(n.number(item(values, position))), 0
        if not m.flt(m.fabs(x), n.HUGE):
            raise NotImplementedError
        for part in range(count):
            x, lost = m.fadd(x, load(parts, part)), rounding_error(x, load(parts, part))
            store(parts, kept, lost)
            kept += not m.feq(lost, 0)
        store(parts, kept, x)
        count = kept + 1
    total, lost = 0, 0
    while count and m.feq(lost, 0):
        count -= 1
        total, lost = m.fadd(total, load(parts, count)), rounding_error(total, load(parts, count))
    twice = m.fadd(lost, lost)
    is_tie = m.feq(m.fsub(m.fadd(total, twice), total), twice)
    if is_tie and count and m.flt(lost, 0) == m.flt(load(parts, count - 1), 0):
        total = m.fadd(total, twice)  # what is left breaks it
    return w.from_real(total)


def rounding_error(x: int, y: int) -> int:
    if m.flt(m.fabs(x), m.fabs(y)):
        x, y = y, x
    return m.fadd(m.fsub(x, m.fadd(x, y)), y)
