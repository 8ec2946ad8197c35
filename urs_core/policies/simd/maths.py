"""Functions of floats, good to about one part in a million, and reductions over the lanes."""

import math
from collections.abc import Callable

from urs_core.policies.simd.values import BITS, FLOAT, LANES, Value

_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_EXP_RANGE = 80.0  # further down is 0, which keeps slow denormals away
_ROOT_HALF_BITS = 0x3F3504F3
_LOG_2_PARTS = (0.693359375, -2.12194440e-4)  # the first multiplies without rounding


def _polynomial(x: Value, coefficients: list[float]) -> Value:
    result = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = result * x + coefficient
    return result


def exp(x: Value) -> Value:
    bounded = x.within(-_EXP_RANGE, _EXP_RANGE)
    exponent = (bounded * math.log2(math.e) + (_EXPONENT_BIAS + 0.5)).to(BITS, "fptosi")
    doublings = (exponent - _EXPONENT_BIAS).as_float()
    rest = bounded - doublings * _LOG_2_PARTS[0] - doublings * _LOG_2_PARTS[1]
    series = _polynomial(rest, [1 / math.factorial(power) for power in range(7)])
    return (series * (exponent << _MANTISSA_BITS).to(FLOAT, "bitcast")).where(x > -_EXP_RANGE, 0)


def log(x: Value) -> Value:
    """For positive x."""
    bits = x.to(BITS, "bitcast")
    doublings = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    near_one = (bits - (doublings << _MANTISSA_BITS)).to(FLOAT, "bitcast")
    ratio = (near_one - 1) / (near_one + 1)
    series = _polynomial(ratio * ratio, [2 / power for power in (1, 3, 5, 7)])
    return doublings.as_float() * math.log(2) + ratio * series


def sigmoid(x: Value) -> Value:
    return 1 / (1 + exp(0 - x))


def tanh(x: Value) -> Value:
    return 1 - 2 / (exp(2 * x) + 1)


def softplus(x: Value) -> Value:
    return x.where(x > 20, log(1 + exp(x)))


def _reduced(x: Value, combine: Callable[[Value, Value], Value]) -> Value:
    for bit in range(LANES.bit_length() - 1):
        x = combine(x, x.shuffled([lane ^ (1 << bit) for lane in range(LANES)]))
    return x.lane(0)


def total(x: Value) -> Value:
    return _reduced(x, Value.__add__)


def highest(x: Value) -> Value:
    return _reduced(x, Value.at_least)


def lowest(x: Value) -> Value:
    return _reduced(x, Value.at_most)
