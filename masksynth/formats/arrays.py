"""Nested lists to arrays of a field's shape, with errors that point at the entry."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from masksynth.checkers.common import NO_ROAD
from masksynth.errors import InputError
from masksynth.formats.text import quoted
from urs_core.instances.fields import Field
from urs_core.instances.matrices import ArrayMatrix

MAX_MAGNITUDE = 1e15  # beyond it, float64 no longer counts whole units
MOST_NODES_IN_LISTS = 1_200  # real lists are quicker to read, but slow to make and large
_NUMBERS = {int, float, np.float64, np.float32, np.int64, np.int32}


def as_array(value: Any, field: Field, nodes: int, source: str) -> np.ndarray:
    """`value` as float64, finite and within the limit. A matrix's diagonal becomes 0.

    It is a copy, but for a matrix that needs no change, which must not be written to.
    """
    shapes: dict[str, list[int]] = {
        "instance": [],
        "node": [nodes],
        "arc": [nodes, nodes],
        "pair": [len(value) if isinstance(value, list | tuple | np.ndarray) else 0],
    }
    shape = shapes[field.axis] + [field.width] * (field.width > 1)
    if not (isinstance(value, np.ndarray) and list(value.shape) == shape):
        _check_shape(value, shape, f"{source}: {field.name}", nodes)
    try:
        array = np.asarray(value, dtype=np.float64, order="C").reshape(shape)
    except OverflowError:
        raise InputError(f"{source}: {field.name} has a number above {MAX_MAGNITUDE:g}") from None
    if field.axis != "arc":
        array = array.copy()
    elif array.diagonal().any():  # no route travels the diagonal, and files put anything there
        array = array.copy()
        np.fill_diagonal(array, np.where(np.isnan(array.diagonal()), np.nan, 0))
    if not -MAX_MAGNITUDE <= array.min(initial=0) <= array.max(initial=0) <= MAX_MAGNITUDE:
        found = first_where(~(np.abs(array) <= MAX_MAGNITUDE), array, field.name)
        raise InputError(
            f"{source}: {found}, but it must be a finite number, at most {MAX_MAGNITUDE:g} in size"
        )
    return array


def as_travel_matrix(value: Any, field: Field, nodes: int, source: str) -> np.ndarray:
    """As `as_array`, with NO_ROAD for null, infinity and any number above the limit."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        value = np.minimum(value, NO_ROAD) if (value > NO_ROAD).any() else value
    elif isinstance(value, list | tuple):
        value = [_with_no_road(row) if isinstance(row, list | tuple) else row for row in value]
    return as_array(value, field, nodes, source)


def _with_no_road(row: Sequence[Any]) -> Sequence[Any]:
    with suppress(TypeError, ValueError):  # null is not compared
        if max(row, default=0) <= NO_ROAD:
            return row
    return [NO_ROAD if x is None or (type(x) in _NUMBERS and x > NO_ROAD) else x for x in row]


def as_number(value: Any, where: str, signed: bool = False) -> float:
    """One finite number, as an int if it is whole. `where` names it in an error."""
    _check_shape(value, [], where, 0)
    if not abs(value) <= MAX_MAGNITUDE:
        raise InputError(f"{where} must be a finite number, at most {MAX_MAGNITUDE:g} in size")
    if value < 0 and not signed:
        raise InputError(f"{where} is {value}, but it must not be negative")
    return float(value) if value % 1 else int(value)


def as_count(value: Any, least: int, where: str) -> int:
    """One whole number, at least `least`."""
    if type(value) not in _NUMBERS or not least <= value < 2**53 or value % 1:
        raise InputError(f"{where} must be one whole number, at least {least}, not {quoted(value)}")
    return int(value)


def entries(value: Any, count: int, where: str, per_node: bool = False) -> Any:
    """`value`, if it is a list of `count` entries."""
    if not isinstance(value, list | tuple | np.ndarray):
        raise InputError(f"{where} must be a list, not {quoted(value)}")
    if len(value) != count:
        hint = ", one per node, depots included" if per_node else ""
        raise InputError(f"{where} has {len(value)} entries, but needs {count}{hint}")
    return value


def first_where(wrong: np.ndarray, array: np.ndarray, name: str) -> str | None:
    """The first entry where `wrong` holds, in words such as 'demand[3] is -2'."""
    if not wrong.any():
        return None
    place = np.unravel_index(wrong.argmax(), wrong.shape)
    return f"{name}{''.join(f'[{index}]' for index in place)} is {plain(array[place])}"


def plain(array: np.ndarray) -> Any:
    """`array` as lists, of ints if all values are whole, since a checker may index with them."""
    if array.ndim == 2 and min(array.shape) > MOST_NODES_IN_LISTS:
        return ArrayMatrix(array, int if all(map(_is_whole, array)) else float)
    return (array.astype(np.int64) if _is_whole(array) else array).tolist()


def _is_whole(array: np.ndarray) -> bool:
    return bool(np.all((array == np.trunc(array)) & (np.abs(array) <= MAX_MAGNITUDE)))


def _check_shape(value: Any, shape: list[int], where: str, nodes: int) -> None:
    if not shape:
        if type(value) not in _NUMBERS:
            hint = "; write a number, without quotes" if isinstance(value, str) else ""
            raise InputError(f"{where} must be one number, not {quoted(value)}{hint}")
        return
    entries(value, shape[0], where, per_node=shape[0] == nodes != 2)
    if len(shape) == 1 and set(map(type, value)) <= _NUMBERS:
        return
    for index, entry in enumerate(value):
        _check_shape(entry, shape[1:], f"{where}[{index}]", nodes)
