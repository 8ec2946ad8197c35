"""Built-ins for numbers, `math`, `statistics` and `operator`."""

import math
import operator
import statistics
import sys
from typing import Any

from masksynth.compiler.runtime import numbers as n
from masksynth.compiler.runtime import operators, sums, words
from masksynth.compiler.stand_ins.iteration import any_order
from masksynth.compiler.stand_ins.registry import ONLY_PRECOMPUTED, method, stands_for

COMPENSATED = sys.version_info >= (3, 12)  # from then on, `sum` makes up for its rounding
WHOLE_INTS = hasattr(int, "is_integer")

stands_for(abs)(operators.absolute)


@stands_for(sum)
def sum_(iterable: Any, start: Any = 0) -> Any:
    if COMPENSATED:
        return _compensated_sum(iterable, start)
    total = start
    for each in iterable:
        total = total + each
    return total


def sum_of_members(terms: Any, shuffled: Any) -> Any:
    """`sum` over what may be a set. The order shows unless no addition rounds."""
    return sum(_unrounded(each) if shuffled else each for each in terms)


def _unrounded(term: Any) -> Any:
    if abs(float(term)) > 2.0**32 or term % 1:
        raise NotImplementedError
    return term


def _compensated_sum(iterable: Any, start: Any) -> Any:
    total, lost = start, 0.0
    for each in iterable:
        new = total + each
        if isinstance(total, float) and isinstance(each, float) and isfinite(new):
            lost += (total - new) + each if abs(total) >= abs(each) else (each - new) + total
        total = new
    if not lost or not isfinite(total):
        return total
    if words.with_numpy() and total + lost != total:  # numpy's floats are added plainly
        raise NotImplementedError
    return total + lost


@stands_for(math.fsum)
def fsum(iterable: Any) -> Any:
    values: Any = list(any_order(iterable))
    return sums.exact_sum(values)


@stands_for(math.prod)
def prod(iterable: Any, *, start: Any = 1) -> Any:
    for each in iterable:
        start = start * each
    return start


@stands_for(bool)
def bool_(value: Any = False) -> Any:
    return not operator.not_(value)


@stands_for(int, math.trunc)
def int_(value: Any = 0) -> Any:
    return n.to_int(value, n.TOWARDS_ZERO)


@stands_for(float)
def float_(value: Any = 0.0) -> Any:
    return n.to_float(value)


@stands_for(round)
def round_(number: Any, ndigits: Any = None) -> Any:
    return n.to_int(number, n.NEAREST) if ndigits is None else n.rounded(number, ndigits)


@stands_for(divmod)
def divmod_(a: Any, b: Any) -> Any:
    return a // b, a % b


@stands_for(math.floor)
def floor(x: Any) -> Any:
    return n.to_int(x, n.DOWN)


@stands_for(math.ceil)
def ceil(x: Any) -> Any:
    return n.to_int(x, n.UP)


def _one_argument(code: int) -> Any:
    return lambda x: n.mathematical(code, x, 0)


for _name in ("sqrt", "exp", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan"):
    stands_for(getattr(math, _name))(_one_argument(getattr(n, _name.upper())))


@stands_for(math.log)
def log(x: Any, base: Any = None) -> Any:
    natural = n.mathematical(n.LOG, x, 0)
    return natural if base is None else natural / n.mathematical(n.LOG, base, 0)


@stands_for(math.dist)
def dist(p: Any, q: Any) -> Any:
    if len(p) != 2 or len(q) != 2 or isinstance(p, dict) or isinstance(q, dict):
        raise NotImplementedError
    return math.hypot(float(p[0]) - float(q[0]), float(p[1]) - float(q[1]))


@stands_for(math.isfinite)
def isfinite(x: Any) -> Any:
    return abs(float(x)) < math.inf


@stands_for(math.isclose)
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError
    a, b = float(a), float(b)
    if not (isfinite(a) and isfinite(b)):
        return a == b
    return abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)


def _sample(data: Any, fewest: Any) -> Any:
    values = list(any_order(data))
    if len(values) < fewest:
        raise NotImplementedError  # a StatisticsError
    return values


@stands_for(statistics.fmean)
def fmean(data: Any) -> Any:
    values = _sample(data, 1)
    return fsum(values) / len(values)


@stands_for(statistics.mean)
def mean(data: Any) -> Any:
    """Python divides the exact sum, and rounds once."""
    values = _sample(data, 1)
    count = len(values)
    if not any(isinstance(each, float) for each in values):
        return _ratio(sum(_integers(values)), count)
    guess = fsum(values) / count
    error = fsum(values + [-guess] * count) / count
    is_near_tie = guess + error * (1 - 1e-15) != guess + error * (1 + 1e-15)
    if 0 < abs(guess) < 1e-290 or (is_near_tie and fsum(values + [-guess, -error] * count)):
        raise NotImplementedError
    return guess + error


def _integers(values: Any) -> Any:
    if words.with_numpy():  # the result would be cut to one of numpy's integers
        raise NotImplementedError
    return (words.checked(each) for each in values)


def _ratio(numerator: Any, denominator: Any) -> Any:
    return numerator / denominator if numerator % denominator else numerator // denominator


@stands_for(statistics.median)
def median(data: Any) -> Any:
    values = sorted(_sample(data, 1))
    half = len(values) // 2
    return values[half] if len(values) % 2 else (values[half - 1] + values[half]) / 2


def _variance(data: Any, lost_degrees: Any) -> Any:
    """Of integers only, since Python works in exact fractions."""
    values = list(_integers(_sample(data, 1 + lost_degrees)))
    count, squares = len(values), sum(each * each for each in values)
    return _ratio(count * squares - sum(values) ** 2, count * (count - lost_degrees))


def _power(x: Any, y: Any) -> Any:
    if x == 0 and -math.inf < y < 0:
        raise ValueError
    return float(x) ** float(y)


ONLY_PRECOMPUTED.update((statistics.stdev, statistics.pstdev))
_ONE_LINERS: dict[Any, Any] = {
    math.atan2: lambda y, x: n.mathematical(n.ATAN2, y, x),
    math.hypot: lambda x, y: n.hypotenuse(x, y),
    math.fabs: lambda x: abs(float(x)),
    math.pow: _power,
    math.radians: lambda x: float(x) * (math.pi / 180),
    math.degrees: lambda x: float(x) * (180 / math.pi),
    math.isinf: lambda x: abs(float(x)) == math.inf,
    math.isnan: lambda x: float(x) != x,
    pow: lambda x, y: x**y,
    statistics.pvariance: lambda data: _variance(data, 0),
    statistics.variance: lambda data: _variance(data, 1),
    operator.not_: lambda a: not a,
    operator.neg: lambda a: -a,
    operator.add: lambda a, b: a + b,
    operator.sub: lambda a, b: a - b,
    operator.mul: lambda a, b: a * b,
    operator.truediv: lambda a, b: a / b,
    operator.and_: lambda a, b: a & b,
    operator.or_: lambda a, b: a | b,
    operator.eq: lambda a, b: a == b,
    operator.ne: lambda a, b: a != b,
    operator.lt: lambda a, b: a < b,
    operator.le: lambda a, b: a <= b,
    operator.gt: lambda a, b: a > b,
    operator.ge: lambda a, b: a >= b,
}
for _original, _function in _ONE_LINERS.items():
    stands_for(_original)(_function)


@method("is_integer")
def is_integer(number: Any) -> Any:
    if not (isinstance(number, float) or WHOLE_INTS):
        raise NotImplementedError
    return isfinite(number) and number % 1 == 0


@method("bit_count")
def bit_count(number: Any) -> Any:
    rest, ones = abs(words.whole(number)), 0
    while rest:
        rest, ones = rest & (rest - 1), ones + 1
    return ones
