"""Built-ins for numbers, `math`, `statistics` and `operator`."""

import math
import operator
import statistics
import sys
from typing import Any

from masksynth.solving.native.runtime import numbers as n
from masksynth.solving.native.runtime import operators
from masksynth.solving.native.stand_ins.registry import method, stands_for

COMPENSATED = sys.version_info >= (3, 12)  # from then on, `sum` makes up for its rounding

stands_for(abs)(operators.absolute)


@stands_for(sum)
def sum_(iterable: Any, start: Any = 0) -> Any:
    if COMPENSATED:
        return _compensated_sum(iterable, start)
    total = start
    for each in iterable:
        total = total + each
    return total


def _compensated_sum(iterable: Any, start: Any) -> Any:
    total, lost = start, 0.0
    for each in iterable:
        new = total + each
        if isinstance(total, float) and isinstance(each, float):
            lost += (total - new) + each if abs(total) >= abs(each) else (each - new) + total
        total = new
    return total + lost if lost and isfinite(lost) else total


@stands_for(math.fsum)
def fsum(iterable: Any) -> Any:
    return _compensated_sum((float(each) for each in iterable), 0.0)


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
    if len(p) == 2 and len(q) == 2:
        return math.hypot(p[0] - q[0], p[1] - q[1])
    return math.sqrt(sum((x - y) ** 2 for x, y in zip(p, q, strict=True)))


@stands_for(math.isfinite)
def isfinite(x: Any) -> Any:
    return abs(x) < math.inf


@stands_for(math.isclose)
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    if not (isfinite(a) and isfinite(b)):
        return a == b
    return abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)


@stands_for(statistics.mean, statistics.fmean)
def mean(data: Any) -> Any:
    values = list(data)
    if not values:
        raise ValueError
    return fsum(values) / len(values)


@stands_for(statistics.median)
def median(data: Any) -> Any:
    values = sorted(data)
    if not values:
        raise ValueError
    half = len(values) // 2
    return values[half] if len(values) % 2 else (values[half - 1] + values[half]) / 2


def _variance(data: Any, lost_degrees: Any) -> Any:
    values = list(data)
    if len(values) <= lost_degrees:
        raise ValueError
    centre = mean(values)
    return fsum((each - centre) ** 2 for each in values) / (len(values) - lost_degrees)


_ONE_LINERS: dict[Any, Any] = {
    math.atan2: lambda y, x: n.mathematical(n.ATAN2, y, x),
    math.hypot: lambda x, y: n.mathematical(n.HYPOT, x, y),
    math.fabs: lambda x: abs(float(x)),
    math.pow: lambda x, y: float(x) ** y,
    math.radians: lambda x: x * (math.pi / 180),
    math.degrees: lambda x: x * (180 / math.pi),
    math.isinf: lambda x: abs(x) == math.inf,
    math.isnan: lambda x: x != x,
    pow: lambda x, y: x**y,
    statistics.pvariance: lambda data: _variance(data, 0),
    statistics.variance: lambda data: _variance(data, 1),
    statistics.pstdev: lambda data: math.sqrt(_variance(data, 0)),
    statistics.stdev: lambda data: math.sqrt(_variance(data, 1)),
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


method("is_integer")(lambda number: number % 1 == 0)


@method("bit_count")
def bit_count(number: Any) -> Any:
    rest, ones = abs(number), 0
    while rest:
        rest, ones = rest & (rest - 1), ones + 1
    return ones
