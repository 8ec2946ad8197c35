"""Python's operators on any values. The common cases are copied into the checker."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime import numbers as n
from masksynth.compiler.runtime import sequences as s
from masksynth.compiler.runtime import tables as t
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline
from masksynth.compiler.runtime.words import field, item, kind_of, size


@inline
def binary(operator: int, left: int, right: int) -> int:
    if operator <= L.MULTIPLY and w.is_int(left) & w.is_int(right):
        if operator == L.MULTIPLY:
            return n.product(left, right)
        return w.checked(left + right if operator == L.ADD else left - right)
    if operator <= L.MULTIPLY and w.is_number(left) & w.is_number(right):
        x, y = w.real(left), w.real(right)
        if operator == L.MULTIPLY:
            return w.from_real(m.fmul(x, y))
        return w.from_real(m.fadd(x, y) if operator == L.ADD else m.fsub(x, y))
    if (
        operator == L.DIVIDE and w.is_number(left) & w.is_number(right) and w.real(right) << 1
    ):  # not 0
        return w.from_real(m.fdiv(w.real(left), w.real(right)))
    if operator == L.MODULO and m.below(left, L.INT_LIMIT) & m.below(right - 1, L.INT_LIMIT - 1):
        return left - left // right * right
    return operate(operator, left, right)


@inline
def comparison(operator: int, left: int, right: int) -> int:
    if w.is_int(left) & w.is_int(right):
        if operator <= L.UNEQUAL:
            return w.boolean((left == right) == (operator == L.EQUAL))
        return w.boolean(left < right if operator == L.LESS else left <= right)
    if w.is_number(left) & w.is_number(right):
        x, y = w.real(left), w.real(right)
        if operator <= L.UNEQUAL:
            return w.boolean(m.feq(x, y) == (operator == L.EQUAL))
        return w.boolean(m.flt(x, y) if operator == L.LESS else m.fle(x, y))
    if operator <= L.UNEQUAL and t.are_strings(left, right):
        return w.boolean((left == right) == (operator == L.EQUAL))
    return compare_others(operator, left, right)


def compare_others(operator: int, left: int, right: int) -> int:
    if kind_of(left) == L.ARRAY or kind_of(right) == L.ARRAY:
        return elementwise(operator, left, right)
    if operator <= L.UNEQUAL:
        return w.boolean(t.equal(left, right, 0) == (operator == L.EQUAL))
    return w.boolean(s.ordered(operator, left, right, 0))


@inline
def identical(left: int, right: int) -> int:
    if left == L.NONE or right == L.NONE:
        return left == right
    if left == right and not (w.is_object(left) or (w.is_bool(left) and not w.with_numpy())):
        raise NotImplementedError
    if w.is_unknown(left) or w.is_unknown(right):
        raise NotImplementedError
    kind = kind_of(left)  # whether two values of these kinds are one object is up to CPython
    if kind == kind_of(right) and kind in (L.TUPLE, L.SET, L.ARRAY):
        raise NotImplementedError
    if kind == L.STRING and left == right:
        raise NotImplementedError
    return left == right


@inline
def is_member(value: int, member: int) -> int:
    """`value is member`, for an enumeration whose members are neither numbers nor names."""
    if value == L.OPAQUE:
        raise NotImplementedError
    return value == member


def signed(sign: int, value: int) -> int:
    """`-value` or `+value`."""
    if kind_of(value) == L.ARRAY:
        result = w.new_sequence(L.ARRAY, size(value) + 1)
        for position in range(size(value)):
            w.push_row(result, signed(sign, item(value, position)))
        return result
    return n.on_numbers(L.MULTIPLY, sign, python_number(value))


@inline
def python_number(value: int) -> int:
    """A number for an operation that numpy refuses on its bools, or that leaves them bools."""
    if w.is_bool(value) and w.with_numpy():
        raise NotImplementedError
    return n.number(value)


@inline
def is_text(value: int) -> int:
    return value in (L.MESSAGE, L.UNKNOWN_TEXT) or kind_of(value) == L.STRING


def has_letters(text: int) -> int:
    return text == L.MESSAGE or (kind_of(text) == L.STRING and size(text) > 0)


def operate(operator: int, left: int, right: int) -> int:
    kind, other = kind_of(left), kind_of(right)
    if is_text(left) and operator == L.ADD and is_text(right):
        return L.MESSAGE if has_letters(left) or has_letters(right) else L.UNKNOWN_TEXT
    if w.is_no_list(left) or w.is_no_list(right):
        raise NotImplementedError
    if kind == L.SCALAR and other == L.SCALAR:
        return n.on_numbers(operator, left, right)
    if kind == L.ARRAY or other == L.ARRAY:
        return elementwise(operator, left, right)
    if kind == L.SET and other == L.SET:
        return t.combine_sets(operator, left, right)
    if kind == L.DICT and other == L.DICT:
        return combine_dicts(operator, left, right)
    if operator == L.ADD and kind == other and kind <= L.TUPLE:
        return s.extend(s.extend(w.new_sequence(kind, size(left) + size(right)), left), right)
    if operator == L.MULTIPLY and kind == L.SCALAR:
        return operate(operator, right, left)
    if operator != L.MULTIPLY or kind > L.TUPLE:
        raise NotImplementedError
    times = w.whole(right) if size(left) and w.whole(right) > 0 else 0
    result = w.new_sequence(kind, n.product(size(left), times))
    for _ in range(times):
        s.extend(result, left)
    return result


def combine_dicts(operator: int, left: int, right: int) -> int:
    counters = t.is_counter(left) == L.TRUE and t.is_counter(right) == L.TRUE
    if operator == L.OR and field(left, L.EXTRA) != L.COUNTER and field(right, L.EXTRA) == L.ABSENT:
        return t.put_all(s.shallow_copy(left), right, L.NONE, 0)
    if not counters or operator not in (L.ADD, L.SUBTRACT, L.AND, L.OR):
        raise NotImplementedError
    keys, result = t.put_all(s.shallow_copy(left), right, L.NONE, 0), t.new_counter()
    operator = L.SMALLER if operator == L.AND else L.LARGER if operator == L.OR else operator
    for position in range(size(keys)):
        key = item(keys, position)
        count = n.on_numbers(operator, t.look_up(left, key, 0), t.look_up(right, key, 0))
        if s.precedes(0, count):
            t.put(result, L.DICT, key, count)
    return result


@inline
def in_place(operator: int, left: int, right: int) -> int:
    if w.is_object(left):
        return change_object(operator, left, right)
    return binary(operator, left, right)


def change_object(operator: int, left: int, right: int) -> int:
    kind = kind_of(left)
    if kind == L.LIST and operator == L.ADD:
        return s.extend(left, right)
    result = operate(operator, left, right)
    if kind == L.ARRAY and (rank(result) != 1 or size(result) != size(left)):
        raise NotImplementedError
    if kind == L.ARRAY and size(left) and type_code(item(left, 0)) != type_code(item(result, 0)):
        raise NotImplementedError
    return s.become(left, result) if kind in (L.LIST, L.SET, L.DICT, L.ARRAY) else result


def rank(value: int) -> int:
    """An array's number of dimensions."""
    if kind_of(value) != L.ARRAY:
        return 0
    return 1 + rank(item(value, 0)) if size(value) else 1


def common_type(value: int, depth: int) -> int:
    """The type that numpy gives to these items: BOOL, INT, FLOAT, STRING, or 0 for no items."""
    if not w.is_sequence(value):
        if not (w.is_number(value) or w.is_bool(value) or kind_of(value) == L.STRING):
            raise NotImplementedError
        return type_code(value)
    if depth > L.MAX_DEPTH:
        raise NotImplementedError
    common = 0
    for position in range(size(value)):
        each = item(value, position)
        own = L.FLOAT if w.is_float(each) else L.INT if w.is_int(each) else 0
        own = own if own else common_type(each, depth + 1)
        if own != common and common and L.STRING in (own, common):
            raise NotImplementedError
        common = own if common in (0, L.BOOL) or own == L.FLOAT else common
    return common


def array_of(value: int, common: int) -> int:
    if not w.is_sequence(value):
        if common == L.FLOAT:
            return n.to_float(value)
        return w.without_bool(value) if common == L.INT else value
    result = w.new_sequence(L.ARRAY, size(value) + 1)
    for position in range(size(value)):
        each = array_of(item(value, position), common)
        w.push_row(result, each)
        if not same_shape(each, item(result, 0)):
            raise NotImplementedError
    return result


@inline
def same_shape(left: int, right: int) -> int:
    while kind_of(left) == L.ARRAY and kind_of(right) == L.ARRAY and size(left) == size(right):
        if size(left) == 0:
            return 1
        left, right = item(left, 0), item(right, 0)
    return kind_of(left) != L.ARRAY and kind_of(right) != L.ARRAY


def new_array(value: int) -> int:
    return array_of(value, common_type(value, 0))


@inline
def as_array(value: int) -> int:
    return new_array(value) if kind_of(value) in (L.LIST, L.TUPLE) else value


def elementwise(operator: int, left: int, right: int) -> int:
    """An operator under numpy's broadcasting."""
    left, right = as_array(left), as_array(right)
    left_rank, right_rank = rank(left), rank(right)
    if left_rank == 0 and right_rank == 0:
        if w.is_object(left) and w.is_object(right) and operator < L.EQUAL:
            raise NotImplementedError
        if operator >= L.EQUAL:
            return comparison(operator, left, right)
        if w.is_bool(left) and w.is_bool(right) and not L.AND <= operator <= L.XOR:
            if operator not in (L.ADD, L.MULTIPLY):
                raise NotImplementedError
            operator = L.OR if operator == L.ADD else L.AND
        if operator == L.POWER and (w.is_float(left) or w.is_float(right)):
            return array_power(n.to_float(left), n.to_float(right))
        return n.on_numbers(operator, left, right)
    if 0 < left_rank != right_rank > 0 and size(left) * size(right) == 0:
        raise NotImplementedError  # an empty matrix has lost its rank
    if (
        operator == L.POWER
        and right_rank
        and L.FLOAT in (common_type(left, 0), common_type(right, 0))
    ):
        raise NotImplementedError
    left_count = size(left) if left_rank >= right_rank else 1
    right_count = size(right) if right_rank >= left_rank else 1
    if left_count != right_count and left_count != 1 and right_count != 1:
        raise ValueError
    count = right_count if left_count == 1 else left_count
    result = w.new_sequence(L.ARRAY, count + 1)
    for position in range(count):
        x = item(left, position if left_count > 1 else 0) if left_rank >= right_rank else left
        y = item(right, position if right_count > 1 else 0) if right_rank >= left_rank else right
        w.push_row(result, elementwise(operator, x, y))
    return result


def array_power(base: int, exponent: int) -> int:
    """numpy's other powers round differently from one processor to the next."""
    if exponent == n.to_float(2):
        return binary(L.MULTIPLY, base, base)
    if exponent == w.from_real(n.HALF):
        return n.mathematical(n.SQRT, base, 0)
    raise NotImplementedError


def invert(value: int, in_array: int) -> int:
    if kind_of(value) == L.ARRAY:
        result = w.new_sequence(L.ARRAY, size(value) + 1)
        for position in range(size(value)):
            w.push_row(result, invert(item(value, position), 1))
        return result
    if in_array and w.is_bool(value):
        return w.boolean(value == L.FALSE)
    return -1 - w.checked(value)  # a lone bool is refused: numpy's and Python's differ


def absolute(value: int) -> int:
    if kind_of(value) == L.ARRAY:
        result = w.new_sequence(L.ARRAY, size(value) + 1)
        for position in range(size(value)):
            w.push_row(result, absolute(item(value, position)))
        return result
    value = python_number(value)
    if w.is_int(value):
        return w.checked(-value) if value < 0 else value
    return w.from_real(m.fabs(w.real(value)))


def type_code(value: int) -> int:
    """The type of a value, as it is held."""
    if value == L.OPAQUE:
        raise NotImplementedError
    if w.is_number(value) or w.is_bool(value):
        return L.INT if w.is_int(value) else L.FLOAT if w.is_float(value) else L.BOOL
    if kind_of(value) == L.STRING and field(value, L.IS_MEMBER):
        return L.RECORD
    return L.STRING if is_text(value) else kind_of(value)


def python_type(value: int, asked: int) -> int:
    """For the user's `isinstance`, which sets the bits of the types that it asks about."""
    code = type_code(value)
    is_numpys = w.with_numpy() and code in (L.INT, L.BOOL)  # which are neither int nor bool
    if code == L.ITERATOR and field(value, L.EXTRA) == L.SPOILT:
        raise NotImplementedError
    if asked & (1 << code) and (is_numpys or code == L.SET or w.is_no_list(value)):
        raise NotImplementedError
    return code


@inline
def require_type(value: int, codes: int) -> None:
    """Give up unless the bit of the value's type is set. An infinity has a bit of its own."""
    code = L.INT if w.is_int(value) else L.FLOAT if w.is_float(value) else type_code(value)
    if code == L.FLOAT and m.feq(m.fabs(w.real(value)), n.INFINITY):
        code = L.INFINITE
    if not codes & (1 << code):
        raise NotImplementedError
