"""The everyday part of numpy: vectors, matrices, and the differences of two matrices' rows."""

import bisect
import itertools
import math
import statistics
from typing import Any

import numpy as np

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import numbers as n
from masksynth.compiler.runtime import operators as o
from masksynth.compiler.runtime import sequences, sums, words
from masksynth.compiler.stand_ins.registry import (
    MISSING,
    ONLY_PRECOMPUTED,
    attribute,
    method,
    stands_for,
)


def _vector(items: Any) -> Any:
    values: Any = list(items)
    return o.new_array(values)


def _mixed(items: Any) -> Any:
    """Its type may come from an array that gave it no item, which would show in a write."""
    return words.read_only(_vector(items))


def _flat(a: Any) -> Any:
    return sums.flat(a)


def _line(a: Any) -> Any:
    values: Any = o.as_array(a)
    return values if o.rank(values) == 1 else _unfollowed()


def _filled(a: Any) -> Any:
    """For what depends on the shape, which an empty matrix has lost."""
    values: Any = o.as_array(a)
    return values if o.rank(values) and len(values) else _unfollowed()


def _mapped(function: Any, a: Any) -> Any:
    """`function` of a number, or of each in a vector or a matrix."""
    values: Any = o.as_array(a)
    if o.rank(values) == 2:
        return _vector(list(map(function, row)) for row in values)
    return _vector(map(function, values)) if o.rank(values) else function(values)


@stands_for(np.array)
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


@stands_for(np.asarray)
def asarray(a: Any, dtype: Any = None) -> Any:
    """An array comes back as itself if its type fits, so then neither may change."""
    result = array(given := sequences.stored(a), dtype)
    if o.rank(given):
        words.read_only(given)
        words.read_only(result)
    return result


@stands_for(np.fromiter)
def fromiter(iterable: Any, dtype: Any) -> Any:
    return array(list(iterable), dtype)


@stands_for(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    if o.rank(o.as_array(fill_value)):
        raise NotImplementedError
    if not isinstance(shape, tuple):
        return array([fill_value] * _count(shape), dtype)
    rows, columns = shape if len(shape) == 2 else _unfollowed()
    return array([[fill_value] * _count(columns)] * _count(rows), dtype)


def _count(number: Any) -> Any:
    return number if words.checked(number) >= 0 else _unfollowed()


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
    values = _filled(a)
    if o.rank(values) == 1 and axis in (0, -1):
        return reduction(values)
    if o.rank(values) == 3 and axis in (2, -1):
        return _vector([reduction(row) for row in matrix] for matrix in values)
    if o.rank(values) != 2 or axis not in (0, 1, -1):
        raise NotImplementedError
    return _vector(reduction(row) for row in (_columns(values) if axis == 0 else values))


def _total(values: Any) -> Any:
    return sums.vector_sum(values)


def _whole(values: Any) -> Any:
    return sums.exact_terms(values)


def _mean(values: Any) -> Any:
    return _total(values) / len(values)


def _variance(values: Any) -> Any:
    centred = values - _mean(values)
    return _mean(centred * centred)


def _reduction(function: Any) -> Any:
    return lambda a, axis=None: _along(function, a, axis)


def _ordered(function: Any) -> Any:
    return lambda a, axis=None: _along(function, _line(a), axis)


def _of_arrays(function: Any) -> Any:
    """A list has no such method."""
    return lambda a, axis=None: function(_unfollowed() if isinstance(a, list | tuple) else a, axis)


_REDUCTIONS: dict[str, Any] = {
    "max": max,
    "min": min,
    "any": any,
    "all": all,
    "median": lambda values: float(statistics.median(values)),
    "ptp": lambda values: max(values) - min(values),
    "argmax": lambda values: values.index(max(values)),
    "argmin": lambda values: values.index(min(values)),
    "count_nonzero": lambda values: sum(1 for each in values if each),
}
for _name, _function in {
    **{name: _reduction(function) for name, function in _REDUCTIONS.items()},
    "sum": lambda a, axis=None: sums.array_sum(a, axis),
    "mean": lambda a, axis=None: sums.array_mean(a, axis),
    "var": _ordered(_variance),
    "std": _ordered(lambda values: math.sqrt(_variance(values))),
    "prod": _ordered(math.prod),
}.items():
    stands_for(getattr(np, _name))(_function)
    if hasattr(np.ndarray, _name):
        method(_name)(_of_arrays(_function))


@stands_for(np.linalg.norm)
def norm(a: Any, *, axis: Any = None) -> Any:
    squares = np.square(array(a, float))
    return np.sqrt(np.sum(_whole(squares) if axis is None else squares, axis))


@stands_for(np.dot)
@method("dot")
def dot(a: Any, b: Any) -> Any:
    """The order in which floats are added is up to the processor, here and in a whole norm."""
    left, right = _line(a) * 1, _line(b) * 1
    if len(left) != len(right) or (len(left) and isinstance(a[0], bool) and isinstance(b[0], bool)):
        raise NotImplementedError
    return _total(_whole(_whole(left) * _whole(right)))


@stands_for(np.cumsum)
@method("cumsum")
def cumsum(a: Any) -> Any:
    return _vector(itertools.accumulate(_flat(a) * 1))


@stands_for(np.diff)
def diff(a: Any, *, axis: Any = -1) -> Any:
    values: Any = o.as_array(a)
    if axis != 0 and (axis != -1 or o.rank(values) != 1):
        raise NotImplementedError
    return values[1:] - values[:-1]


@stands_for(np.where)
def where(condition: Any, x: Any = MISSING, y: Any = MISSING) -> Any:
    if x is MISSING:
        return nonzero(condition)
    flags = _line(condition)
    chosen, others = _spread(x, len(flags)), _spread(y, len(flags))
    picked = [a if flag else b for flag, a, b in zip(flags, chosen, others, strict=True)]
    return _vector(picked + chosen[:1] + others[:1])[: len(flags)].copy()  # of the common type


def _spread(a: Any, count: Any) -> Any:
    values: Any = o.as_array(a)
    return list(_line(values)) if o.rank(values) else [values] * count


@stands_for(np.nonzero)
@method("nonzero")
def nonzero(a: Any) -> Any:
    if o.rank(o.as_array(a)) != 1:
        raise NotImplementedError
    return (np.flatnonzero(a),)


@stands_for(np.bincount)
def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    labels = _line(x)
    if weights is not None and len(_line(weights)) != len(labels):
        raise ValueError
    if any(label < 0 for label in labels) or minlength < 0:
        raise ValueError
    counts = full(max(max(labels, default=-1) + 1, minlength), 0 if weights is None else 0.0)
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
    values = _line(a)
    if kind != "stable" and len(set(values)) < len(values):  # the processor breaks the ties
        raise NotImplementedError
    return _vector(sorted(range(len(values)), key=lambda place: values[place]))


@stands_for(np.linspace)
def linspace(start: Any, stop: Any, num: Any = 50) -> Any:
    step = (float(stop) - float(start)) / max(_count(num) - 1, 1)
    if step == 0 and stop != start:
        raise NotImplementedError
    return _vector(float(stop) if 0 < i == num - 1 else i * step + start for i in range(num))


@stands_for(np.average)
def average(a: Any, *, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a)
    values, shares = _line(a) * 1.0, _line(weights) * 1.0
    return _total(values * shares) / _total(shares) if len(values) == len(shares) else _unfollowed()


@stands_for(np.quantile)
def quantile(a: Any, q: Any) -> Any:
    values = sorted(_flat(a))
    if not 0 <= q <= 1:
        raise ValueError
    place = q * (len(values) - 1)
    low, high = values[int(place)], values[min(int(place) + 1, len(values) - 1)]
    gap, share = high - low, place % 1
    return float(low + gap * share if share < 0.5 else high - gap * (1 - share))


@stands_for(np.searchsorted)
def searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    if not np.all(_line(a)[:-1] <= _line(a)[1:]):
        raise NotImplementedError
    if side == "left":
        return _mapped(lambda each: bisect.bisect_left(a, each), v)
    return _mapped(lambda each: bisect.bisect_right(a, each), v)


@stands_for(np.round)
@method("round")
def round_(a: Any, decimals: Any = 0) -> Any:
    scale = 10 ** _count(decimals)
    return _mapped(lambda x: round(x * scale) / scale if isinstance(x, float) else +x, a)


@stands_for(np.ix_)
def ix_(rows: Any, columns: Any) -> Any:
    return _vector([row] for row in rows), _vector([list(columns)])


@stands_for(np.isclose)
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    x, y = array(a, float), array(b, float)
    return (abs(x - y) <= atol + rtol * abs(y)) & np.isfinite(y)


@stands_for(np.isin)
def isin(element: Any, test_elements: Any) -> Any:
    members = _flat(test_elements)
    return _mapped(lambda each: each in members, element)


@attribute("T")
def transposed(a: Any) -> Any:
    if o.rank(_filled(a)) == 1:
        return a
    if o.rank(a) != 2:
        raise NotImplementedError
    return words.note_rearranged(_columns(a))


def _columns(matrix: Any) -> Any:
    columns = _vector([row[column] for row in matrix] for column in range(len(matrix[0])))
    return words.read_only(columns)


@attribute("shape")
def shape_(a: Any) -> Any:
    if o.rank(a) not in (1, 2) or not len(a):
        raise NotImplementedError
    return (len(a),) if o.rank(a) == 1 else (len(a), len(a[0]))


@method("tolist")
def tolist(a: Any) -> Any:
    if o.rank(a) > 2 or isinstance(a, list | tuple):
        raise NotImplementedError
    return [list(row) for row in a] if o.rank(a) == 2 else list(a) if o.rank(a) else a


def _hypot(a: Any, b: Any) -> Any:
    if not o.rank(o.as_array(a)):
        return n.mathematical(n.HYPOT, +a, +b)
    pairs = zip(_line(a), _spread(b, len(a)), strict=True)
    return _vector(n.mathematical(n.HYPOT, +x, +y) for x, y in pairs)


def _each(function: Any) -> Any:
    return lambda a: _mapped(function, a)


attribute("size")(lambda a: len(_flat(a)))
method("item")(lambda a: _flat(a)[0] if len(_flat(a)) == 1 else _unfollowed())
method("ravel")(lambda a: a if o.rank(a) == 1 else words.read_only(_flat(a)))
method("flatten")(lambda a: _flat(a).copy())
ONLY_PRECOMPUTED.update((np.exp, np.log, np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan2))
_ONE_LINERS: dict[Any, Any] = {
    np.abs: lambda a: abs(o.as_array(a)),
    np.square: lambda a: +o.as_array(a) * a,
    np.sqrt: _each(lambda x: math.sqrt(+x)),
    np.degrees: _each(lambda x: math.degrees(+x)),
    np.power: lambda a, b: o.elementwise(L.POWER, a, b),
    np.percentile: lambda a, q: quantile(a, q / 100),
    np.radians: _each(lambda x: math.radians(+x)),
    np.isnan: _each(math.isnan),
    np.isfinite: _each(math.isfinite),
    np.floor: _each(lambda x: x * 0 + math.floor(+x)),
    np.ceil: _each(lambda x: x * 0 + math.ceil(+x)),
    np.maximum: lambda a, b: o.elementwise(L.LARGER, a, b),
    np.minimum: lambda a, b: o.elementwise(L.SMALLER, a, b),
    np.clip: lambda a, low, high: np.minimum(np.maximum(a, low), high),
    np.hypot: _hypot,
    np.logical_and: lambda a, b: array(a, bool) & array(b, bool),
    np.logical_or: lambda a, b: array(a, bool) | array(b, bool),
    np.logical_not: lambda a: o.as_array(a) == 0,
    np.flatnonzero: lambda a: _vector(place for place, each in enumerate(_flat(a)) if each),
    np.sort: lambda a: _vector(sorted(_line(a))),
    np.sign: _each(lambda x: +x * 0 + (x > 0) - (x < 0)),
    np.allclose: lambda a, b: np.all(np.isclose(a, b)),
    np.zeros_like: _each(lambda x: False if isinstance(x, bool) else x * 0),
    np.flip: lambda a: _line(a)[::-1],
    np.intersect1d: lambda a, b: _mixed(sorted(set(_flat(a)) & set(_flat(b)))),
    np.setdiff1d: lambda a, b: _vector(sorted(set(_flat(a)) - set(_flat(b)))),
    np.take: lambda a, indices: _flat(a)[indices],
    np.append: lambda a, b: _mixed([*_flat(a), *_flat(b)]),
    np.concatenate: lambda parts: _mixed(each for part in parts for each in array(part)),
    np.roll: lambda a, shift: _line(a)[[(i - shift) % len(a) for i in range(len(a))]],
    np.array_equal: lambda a, b: tolist(o.as_array(a)) == tolist(o.as_array(b)),
    np.maximum.accumulate: lambda a: _vector(itertools.accumulate(_line(a), max)),
}
for _original, _function in _ONE_LINERS.items():
    stands_for(_original)(_function)


def _unfollowed() -> Any:
    raise NotImplementedError
