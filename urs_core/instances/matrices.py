"""Large matrices that read as lists of lists, but keep their numbers in one array.

As Python floats, the distances between 5,000 nodes would take 800 MB, and seconds to make.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

LIST_EDITS = (
    *("__setitem__", "__delitem__", "__iadd__", "__imul__"),
    *("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"),
)
_LIST_READS = (
    *("__add__", "__mul__", "__rmul__", "__contains__", "__reversed__", "__repr__"),
    *("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "copy", "count", "index"),
)


class ArrayRow(list[Any]):
    """A list whose items are read from float64 `values`, each as a `number`: int or float.

    An edit gives it items of its own, leaves the array as it is, and is noted in `edits`.
    """

    __slots__ = ("edits", "number", "values")

    def __init__(self, values: Any, number: Callable[[Any], Any], edits: list[bool]) -> None:
        self.values, self.number, self.edits = values, number, edits

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return list(map(self.number, self.values[index]))
        return self.number(self.values[index])

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values) if self.number is float else map(self.number, self.values)

    def __radd__(self, other: list[Any]) -> list[Any]:
        return list.__add__(other, list(self)) if isinstance(other, list) else NotImplemented

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, np.int64 if dtype is None and self.number is int else dtype)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return list, (list(self),)


class ArrayMatrix(list[list[Any]]):
    """The rows of `array`, float64 [nodes, nodes], which is never written to."""

    def __init__(self, array: np.ndarray, number: type) -> None:
        array = array.view()
        array.flags.writeable = False
        self.array, self.edits = array, list[bool]()
        super().__init__(ArrayRow(row.data, number, self.edits) for row in array)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return list, (self[:],)


def array_of(matrix: Any) -> np.ndarray:
    """Any matrix as float64 [nodes, nodes], without a copy if it has an array. Do not change it."""
    if isinstance(matrix, ArrayMatrix) and not matrix.edits:
        return matrix.array
    return np.asarray(matrix, np.float64)


def _reading(method: Callable[..., Any]) -> Callable[..., Any]:
    def read(*values: Any) -> Any:
        return method(*(list(each) if isinstance(each, ArrayRow) else each for each in values))

    return read


def _editing(method: Callable[..., Any]) -> Callable[..., Any]:
    def edit(row: ArrayRow, *values: Any, **options: Any) -> Any:
        if not isinstance(row.values, list):
            row.values, row.number = list(row), lambda item: item
        row.edits[:] = [True]
        return method(row.values, *values, **options)

    return edit


for _name in _LIST_READS:
    setattr(ArrayRow, _name, _reading(getattr(list, _name)))
for _name in LIST_EDITS:
    setattr(ArrayRow, _name, _editing(getattr(list, _name)))
