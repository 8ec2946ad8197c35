"""Arithmetic on single numbers, with Python's rounding, signs and errors."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline

HALF, ONE, INFINITY = 0x3FE0 << 48, 0x3FF0 << 48, 0x7FF0 << 48  # as reals
TINY, HUGE, NUDGE = (1023 - 400) << 52, (1023 + 400) << 52, (1023 - 80) << 52  # powers of two
SIGN = -(1 << 63)
SQRT, EXP, LOG, LOG2, LOG10, SIN, COS, TAN, ASIN, ACOS, ATAN, ATAN2, HYPOT = range(13)
TOWARDS_ZERO, DOWN, UP, NEAREST = range(4)


@inline
def number(value: int) -> int:
    value = w.without_bool(value)
    if not w.is_number(value):
        raise NotImplementedError
    return value


@inline
def to_float(value: int) -> int:
    return w.from_real(w.real(number(value)))


@inline
def product(left: int, right: int) -> int:
    estimate = m.fmul(m.int_to_real(left), m.int_to_real(right))
    if not m.flt(m.fabs(estimate), m.int_to_real(L.INT_LIMIT)):
        raise NotImplementedError
    return left * right


def on_ints(operator: int, left: int, right: int) -> int:
    if operator in (L.ADD, L.SUBTRACT):
        return w.checked(left + right if operator == L.ADD else left - right)
    if operator == L.MULTIPLY:
        return product(left, right)
    if operator in (L.FLOOR_DIVIDE, L.MODULO):
        if right == 0:
            raise ZeroDivisionError
        quotient = left // right  # the machine's, which rounds towards zero
        if quotient * right != left and (left < 0) != (right < 0):
            quotient -= 1
        return w.checked(quotient) if operator == L.FLOOR_DIVIDE else left - quotient * right
    if operator == L.POWER:
        result = 1
        while right:
            result, right = product(result, left) if right & 1 else result, right >> 1
            left = product(left, left) if right else left
        return result
    if operator in (L.AND, L.OR):
        return left & right if operator == L.AND else left | right
    if operator == L.XOR:
        return left ^ right
    if right < 0:
        raise ValueError
    right = right if right < 62 else 62
    return product(left, 1 << right) if operator == L.SHIFT_LEFT else left >> right


def on_reals(operator: int, left: int, right: int) -> int:
    if operator in (L.ADD, L.SUBTRACT):
        return m.fadd(left, right) if operator == L.ADD else m.fsub(left, right)
    if operator == L.MULTIPLY:
        return m.fmul(left, right)
    if operator == L.POWER:
        if m.feq(left, 0) and m.flt(right, 0) and right != INFINITY | SIGN:
            raise ZeroDivisionError
        result = m.fpow(left, right)
        if m.flt(m.fabs(left), INFINITY) and not m.flt(m.fabs(result), INFINITY):
            raise NotImplementedError  # an overflow, or a complex number
        return result
    if operator > L.POWER:
        raise NotImplementedError
    if m.feq(right, 0):
        raise ZeroDivisionError
    if operator == L.DIVIDE:
        return m.fdiv(left, right)
    rest = m.fmod(left, right)
    quotient = m.fdiv(m.fsub(left, rest), right)
    if not m.feq(rest, 0) and m.flt(right, 0) != m.flt(rest, 0):
        rest, quotient = m.fadd(rest, right), m.fsub(quotient, ONE)
    if operator == L.MODULO:
        return rest
    whole = m.floor(quotient)
    return m.fadd(whole, ONE) if m.flt(HALF, m.fsub(quotient, whole)) else whole


def on_numbers(operator: int, left: int, right: int) -> int:
    if w.is_bool(left) and w.is_bool(right) and L.AND <= operator <= L.XOR:
        return w.boolean(on_ints(operator, left - L.FALSE, right - L.FALSE))
    if w.with_numpy() and w.is_bool(left) and w.is_bool(right):  # numpy's True + True is True
        raise NotImplementedError
    left, right = number(left), number(right)
    ints = w.is_int(left) and w.is_int(right)
    if w.with_numpy() and ints and operator == L.POWER and right < 0:
        raise NotImplementedError
    if operator in (L.LARGER, L.SMALLER):
        chosen = right if m.flt(w.real(left), w.real(right)) == (operator == L.LARGER) else left
        return chosen if ints else to_float(chosen)
    if ints and operator != L.DIVIDE and (operator != L.POWER or right >= 0):
        return on_ints(operator, left, right)
    return w.from_real(on_reals(operator, w.real(left), w.real(right)))


def to_int(value: int, rounding: int) -> int:
    value = number(value)
    if w.is_int(value):
        return value
    bits = w.real(value)
    if not m.flt(m.fabs(bits), m.int_to_real(L.INT_LIMIT - 1)):
        raise NotImplementedError
    if rounding in (DOWN, UP):
        bits = m.floor(bits) if rounding == DOWN else m.ceil(bits)
    return m.real_to_int(m.rint(bits) if rounding == NEAREST else bits)


def rounded(value: int, digits: int) -> int:
    value, digits = number(value), w.whole(digits)
    if not 0 <= digits <= 14:
        raise NotImplementedError
    scale = m.int_to_real(on_ints(L.POWER, 10, digits))
    scaled = m.fmul(w.real(value), scale)
    if w.is_int(value) or m.feq(m.fabs(w.real(value)), INFINITY):
        return value
    if not m.flt(m.fabs(scaled), m.int_to_real(1 << 52)):
        raise NotImplementedError
    nearest = m.rint(scaled)
    lost = m.fma(w.real(value), scale, scaled ^ SIGN)
    if m.feq(m.fabs(m.fsub(scaled, nearest)), HALF) and not m.feq(lost, 0):
        if w.with_numpy():  # which takes it for a tie
            raise NotImplementedError
        nearest = m.floor(scaled) if m.flt(lost, 0) else m.ceil(scaled)  # scaling made this tie
    return w.from_real(m.fdiv(nearest, scale))


def mathematical(function: int, first: int, second: int) -> int:
    x, y = w.real(number(first)), w.real(number(second))
    if function <= EXP:
        result = m.sqrt(x) if function == SQRT else m.exp(x)
    elif function <= LOG10:
        result = m.log(x) if function == LOG else m.log2(x) if function == LOG2 else m.log10(x)
    elif function <= TAN:
        result = m.sin(x) if function == SIN else m.cos(x) if function == COS else m.tan(x)
    elif function <= ATAN:
        result = m.asin(x) if function == ASIN else m.acos(x) if function == ACOS else m.atan(x)
    elif function == ATAN2 and m.feq(x, 0) and m.fle(y, 0):  # the sign of zero is not kept
        raise NotImplementedError
    else:
        result = m.atan2(x, y) if function == ATAN2 else m.hypot(x, y)
    if m.flt(m.fabs(x), INFINITY) and not m.flt(m.fabs(result), INFINITY):
        raise NotImplementedError  # math raises here, and numpy warns
    return w.from_real(result)


def hypotenuse(first: int, second: int) -> int:
    """`math.hypot`, which works in twice the precision, unlike C's and numpy's."""
    x, y = m.fabs(w.real(number(first))), m.fabs(w.real(number(second)))
    if m.feq(x, 0) or m.feq(y, 0):
        return w.from_real(m.fadd(x, y))
    if not (TINY < x < HUGE and TINY < y < HUGE):
        raise NotImplementedError
    x, y = y if x < y else x, x if x < y else y
    xx, yy = m.fmul(x, x), m.fmul(y, y)
    total = m.fadd(xx, yy)
    lost = m.fadd(m.fma(x, x, xx ^ SIGN), m.fma(y, y, yy ^ SIGN))
    lost = m.fadd(lost, m.fsub(yy, m.fsub(total, xx)))
    root = m.sqrt(total)
    error = m.fdiv(m.fadd(m.fma(root ^ SIGN, root, total), lost), m.fadd(root, root))
    result, doubt = m.fadd(root, error), m.fmul(root, NUDGE)
    if m.fadd(root, m.fsub(error, doubt)) != m.fadd(root, m.fadd(error, doubt)):  # nearly a tie
        raise NotImplementedError
    return w.from_real(result)
