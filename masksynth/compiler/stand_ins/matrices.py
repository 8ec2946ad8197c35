"""numpy's functions that build matrices or take them apart."""

from typing import Any

import numpy as np

from masksynth.compiler.runtime import operators as o
from masksynth.compiler.stand_ins.registry import stands_for


def _matrix(a: Any) -> Any:
    values: Any = o.as_array(a)
    if o.rank(values) != 2:
        raise NotImplementedError
    return values


def _row(a: Any) -> Any:
    values: Any = o.as_array(a)
    if o.rank(values) != 1 or not len(values):  # an empty one may be a matrix
        raise NotImplementedError
    return values


def _kept(a: Any, keeps: Any) -> Any:
    return np.array(
        [
            [x if keeps(j - i) else False if isinstance(x, bool) else 0 for j, x in enumerate(row)]
            for i, row in enumerate(_matrix(a))
        ]
    )


@stands_for(np.triu)
def triu(a: Any, k: Any = 0) -> Any:
    return _kept(a, lambda offset: offset >= k)


@stands_for(np.tril)
def tril(a: Any, k: Any = 0) -> Any:
    return _kept(a, lambda offset: offset <= k)


@stands_for(np.argwhere)
def argwhere(a: Any) -> Any:
    if o.rank(o.as_array(a)) == 1:
        return np.array([[i] for i, x in enumerate(a) if x])
    return np.array([[i, j] for i, row in enumerate(_matrix(a)) for j, x in enumerate(row) if x])


@stands_for(np.outer)
def outer(a: Any, b: Any) -> Any:
    return np.array([x * _row(b) for x in _row(a)])


@stands_for(np.stack)
def stack(arrays: Any) -> Any:
    return np.array([each if o.rank(o.as_array(each)) else _row(each) for each in arrays])


@stands_for(np.vstack)
def vstack(arrays: Any) -> Any:
    parts = [o.as_array(each) for each in arrays]
    return np.array(
        [row for each in parts for row in ([_row(each)] if o.rank(each) == 1 else _matrix(each))]
    )


@stands_for(np.column_stack)
def column_stack(arrays: Any) -> Any:
    return np.array([_row(each) for each in arrays]).T
