"""The everyday part of numpy: vectors, matrices, and the differences of two matrices' rows."""

import bisect
import itertools
import math
import statistics
from typing import Any

import numpy as np

from masksynth.solving.native import layout as L
from masksynth.solving.native.runtime import operators as o
from masksynth.solving.native.runtime import sequences
from masksynth.solving.native.stand_ins.registry import MISSING, attribute, method, stands_for


def _vector(items: Any) -> Any:
    values: Any = list(items)
    return o.new_array(values)


def _flat(a: Any) -> Any:
    values: Any = o.as_array(a)
    if o.rank(values) == 1:
        return values
    if o.rank(values) > 3:
        raise NotImplementedError
    if o.rank(values) == 3:
        return _vector(each for matrix in values for row in matrix for each in row)
    return _vector(each for row in values for each in row) if o.rank(values) else _vector([values])


def _mapped(function: Any, a: Any) -> Any:
    """`function` of a number, or of each in a vector or a matrix."""
    values: Any = o.as_array(a)
    if o.rank(values) == 2:
        return _vector(list(map(function, row)) for row in values)
    return _vector(map(function, values)) if o.rank(values) else function(values)


@stands_for(np.array, np.asarray)
@method("astype")
def array(a: Any, dtype: Any = None) -> Any:
    values = o.new_array(a)
    if dtype is None:
        return values
    if dtype is float or dtype is np.float64:
        return values * 1.0
    if dtype is bool or dtype is np.bool_:
        return values != 0
    if dtype is int or dtype is np.int64:
        return _mapped(int, values)
    raise NotImplementedError


@stands_for(np.fromiter)
def fromiter(iterable: Any, dtype: Any) -> Any:
    return array(list(iterable), dtype)


@stands_for(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    if not isinstance(shape, tuple):
        return array([fill_value] * shape, dtype)
    rows, columns = shape if len(shape) == 2 else _unfollowed()
    return array([[fill_value] * columns] * rows, dtype)


@stands_for(np.zeros)
def zeros(shape: Any, dtype: Any = float) -> Any:
    return full(shape, 0, dtype)


@stands_for(np.ones)
def ones(shape: Any, dtype: Any = float) -> Any:
    return full(shape, 1, dtype)


@stands_for(np.arange)
def arange(*bounds: Any) -> Any:
    return _vector(range(*bounds))


def _along(reduction: Any, a: Any, axis: Any) -> Any:
    if axis is None:
        return reduction(_flat(a))
    values: Any = o.as_array(a)
    if o.rank(values) == 1 and axis in (0, -1):
        return reduction(values)
    if o.rank(values) == 3 and axis in (2, -1):
        return _vector([reduction(row) for row in matrix] for matrix in values)
    if o.rank(values) != 2 or axis not in (0, 1, -1):
        raise NotImplementedError
    return _vector(reduction(row) for row in (transposed(values) if axis == 0 else values))


def _total(values: Any) -> Any:
    """numpy adds in eight lanes, which decides the last digit."""
    full_lanes, total = len(values) // 8 * 8, 0
    if full_lanes and isinstance(values[0], float):
        lanes = list(values[:8])
        for position in range(8, full_lanes):
            lanes[position % 8] += values[position]
        a, b, c, d, e, f, g, h = lanes
        total, values = ((a + b) + (c + d)) + ((e + f) + (g + h)), values[full_lanes:]
    for each in values:
        total += each
    return total


def _mean(values: Any) -> Any:
    return _total(values) / len(values) if len(values) else math.nan


def _variance(values: Any) -> Any:
    centred = values - _mean(values)
    return _mean(centred * centred)


def _reduction(function: Any) -> Any:
    return lambda a, axis=None: _along(function, a, axis)


_REDUCTIONS: dict[str, Any] = {
    "sum": _total,
    "mean": _mean,
    "var": _variance,
    "std": lambda values: math.sqrt(_variance(values)),
    "max": max,
    "min": min,
    "any": any,
    "all": all,
    "median": lambda values: float(statistics.median(values)),
    "prod": math.prod,
    "ptp": lambda values: max(values) - min(values),
    "argmax": lambda values: values.index(max(values)),
    "argmin": lambda values: values.index(min(values)),
    "count_nonzero": lambda values: sum(1 for each in values if each),
}
for _name, _function in _REDUCTIONS.items():
    stands_for(getattr(np, _name))(method(_name)(_reduction(_function)))


@stands_for(np.linalg.norm)
def norm(a: Any, *, axis: Any = None) -> Any:
    return _along(lambda values: math.sqrt(_total(values * values)), a, axis)


@stands_for(np.cumsum)
@method("cumsum")
def cumsum(a: Any) -> Any:
    return _vector(itertools.accumulate(_flat(a) * 1))


@stands_for(np.diff)
def diff(a: Any, *, axis: Any = -1) -> Any:
    values: Any = o.as_array(a)
    if axis != 0 and o.rank(values) != 1:
        raise NotImplementedError
    return values[1:] - values[:-1]


@stands_for(np.where)
def where(condition: Any, x: Any = MISSING, y: Any = MISSING) -> Any:
    if x is MISSING:
        return nonzero(condition)
    flags: Any = o.as_array(condition)
    if o.rank(flags) != 1:
        raise NotImplementedError
    nothing = zeros(len(flags), int) + 0 * o.as_array(x) * o.as_array(y)  # of the common type
    options = zip(flags, nothing + o.as_array(x), nothing + o.as_array(y), strict=True)
    return _vector(first if flag else second for flag, first, second in options)


@stands_for(np.nonzero)
@method("nonzero")
def nonzero(a: Any) -> Any:
    if o.rank(o.as_array(a)) != 1:
        raise NotImplementedError
    return (np.flatnonzero(a),)


@stands_for(np.bincount)
def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    labels = _flat(x)
    if any(label < 0 for label in labels):
        raise ValueError
    counts = zeros(max(max(labels, default=-1) + 1, minlength), int if weights is None else float)
    for position, label in enumerate(labels):
        counts[label] += 1 if weights is None else weights[position]
    return counts


@stands_for(np.unique)
def unique(a: Any, *, return_counts: Any = False) -> Any:
    values = _flat(a)
    distinct = _vector(sorted(set(values)))
    if return_counts:
        return distinct, _vector(values.count(each) for each in distinct)
    return distinct


@stands_for(np.argsort)
@method("argsort")
def argsort(a: Any, *, kind: Any = None) -> Any:
    values = o.as_array(a)
    return _vector(sorted(range(len(a)), key=lambda place: values[place]))  # type: ignore[index]


@stands_for(np.linspace)
def linspace(start: Any, stop: Any, num: Any = 50) -> Any:
    step = (stop - start) / max(num - 1, 1)
    return _vector(float(stop) if 0 < i == num - 1 else i * step + start for i in range(num))


@stands_for(np.average)
def average(a: Any, *, weights: Any = None) -> Any:
    if weights is None:
        return _mean(_flat(a))
    return _total(_flat(a) * _flat(weights)) / _total(_flat(weights))


@stands_for(np.quantile)
def quantile(a: Any, q: Any) -> Any:
    values = sorted(_flat(a))
    if not 0 <= q <= 1:
        raise ValueError
    place = q * (len(values) - 1)
    low, high = values[math.floor(place)], values[math.ceil(place)]
    return float(low + (high - low) * (place % 1))


@stands_for(np.searchsorted)
def searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    if side == "left":
        return _mapped(lambda each: bisect.bisect_left(a, each), v)
    return _mapped(lambda each: bisect.bisect_right(a, each), v)


@stands_for(np.round)
@method("round")
def round_(a: Any, decimals: Any = 0) -> Any:
    scale = 10**decimals
    return _mapped(lambda x: round(x * scale) / scale if isinstance(x, float) else x, a)


@stands_for(np.ix_)
def ix_(rows: Any, columns: Any) -> Any:
    return _vector([row] for row in rows), _vector([list(columns)])


@stands_for(np.isclose)
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return abs(o.as_array(a) - o.as_array(b)) <= atol + rtol * abs(o.as_array(b))


@stands_for(np.isin)
def isin(element: Any, test_elements: Any) -> Any:
    members = _flat(test_elements)
    return _mapped(lambda each: each in members, element)


@attribute("T")
def transposed(a: Any) -> Any:
    if o.rank(a) == 1:
        return a
    if o.rank(a) > 2:
        raise NotImplementedError
    columns = _vector([row[column] for row in a] for column in range(len(a[0])))
    return sequences.sliced(columns, 0, len(columns))


@attribute("shape")
def shape_(a: Any) -> Any:
    if o.rank(a) > 2:
        raise NotImplementedError
    return (len(a),) if o.rank(a) == 1 else (len(a), len(a[0]))


@method("tolist")
def tolist(a: Any) -> Any:
    return [list(row) for row in a] if o.rank(a) == 2 else list(a) if o.rank(a) else a


def _each(function: Any) -> Any:
    return lambda a: _mapped(function, a)


attribute("size")(lambda a: len(_flat(a)))
method("item")(lambda a: _flat(a)[0])
method("ravel", "flatten")(_flat)
method("dot")(lambda a, b: np.dot(a, b))
_ONE_LINERS: dict[Any, Any] = {
    np.abs: lambda a: abs(o.as_array(a)),
    np.square: lambda a: o.as_array(a) * a,
    np.sqrt: _each(math.sqrt),
    np.exp: _each(math.exp),
    np.log: _each(math.log),
    np.sin: _each(math.sin),
    np.cos: _each(math.cos),
    np.tan: _each(math.tan),
    np.arcsin: _each(math.asin),
    np.arccos: _each(math.acos),
    np.arctan2: lambda y, x: (
        _vector(map(math.atan2, y, x)) if o.rank(o.as_array(y)) else math.atan2(y, x)
    ),
    np.degrees: _each(math.degrees),
    np.power: lambda a, b: o.as_array(a) ** b,
    np.percentile: lambda a, q: quantile(a, q / 100),
    np.radians: _each(math.radians),
    np.isnan: _each(math.isnan),
    np.isfinite: _each(math.isfinite),
    np.floor: _each(lambda x: float(math.floor(x))),
    np.ceil: _each(lambda x: float(math.ceil(x))),
    np.maximum: lambda a, b: o.elementwise(L.LARGER, a, b),
    np.minimum: lambda a, b: o.elementwise(L.SMALLER, a, b),
    np.clip: lambda a, low, high: np.minimum(np.maximum(a, low), high),
    np.hypot: lambda a, b: np.sqrt(np.square(a) + np.square(b)),
    np.dot: lambda a, b: _total(o.as_array(a) * b) if o.rank(o.as_array(a)) == 1 else _unfollowed(),
    np.logical_and: lambda a, b: array(a, bool) & array(b, bool),
    np.logical_or: lambda a, b: array(a, bool) | array(b, bool),
    np.logical_not: lambda a: o.as_array(a) == 0,
    np.flatnonzero: lambda a: _vector(place for place, each in enumerate(_flat(a)) if each),
    np.sort: lambda a: _vector(sorted(a)),
    np.sign: _each(lambda x: x * 0 + (x > 0) - (x < 0)),
    np.allclose: lambda a, b: np.all(np.isclose(a, b)),
    np.zeros_like: lambda a: o.as_array(a) * 0,
    np.flip: lambda a: _flat(a)[::-1] if o.rank(o.as_array(a)) == 1 else _unfollowed(),
    np.intersect1d: lambda a, b: _vector(sorted(set(_flat(a)) & set(_flat(b)))),
    np.setdiff1d: lambda a, b: _vector(sorted(set(_flat(a)) - set(_flat(b)))),
    np.take: lambda a, indices: _flat(a)[indices],
    np.append: lambda a, b: _vector([*_flat(a), *_flat(b)]),
    np.concatenate: lambda parts: _vector(each for part in parts for each in part),
    np.roll: lambda a, shift: _vector(a[(i - shift) % len(a)] for i in range(len(a))),
    np.array_equal: lambda a, b: tolist(o.as_array(a)) == tolist(o.as_array(b)),
    np.maximum.accumulate: lambda a: _vector(itertools.accumulate(a, max)),
}
for _original, _function in _ONE_LINERS.items():
    stands_for(_original)(_function)


def _unfollowed() -> Any:
    raise NotImplementedError
