"""Products of small matrices, with their sums kept in registers."""

from collections.abc import Callable
from typing import NamedTuple

from urs_core.policies.simd.function import Function
from urs_core.policies.simd.values import LANES, Array, Value

Place = Value | int
TILE = 8  # rows that `add_product` takes at once


class Term(NamedTuple):
    """left [rows, depth] @ right [depth, columns]."""

    left: Callable[[int, Value], Value]  # the element at a row and a depth
    right: Array
    depth: Place


def by_rows(matrix: Array, width: Place) -> Callable[[int, Value], Value]:
    """The left of a `Term`, stored as [rows, width]."""
    return lambda row, depth: (matrix + width * row)[depth]


def by_columns(matrix: Array, height: Place) -> Callable[[int, Value], Value]:
    """The left of a `Term`, stored as [depth, height]."""
    return lambda row, depth: (matrix + depth * height)[row]


def multiply(
    function: Function,
    out: Array,
    shape: tuple[int, Place],
    terms: list[Term],
    start: Callable[[int, Value], Value] | None = None,
    relu: bool = False,
) -> None:
    """out [rows, columns] = start + the terms. `start` gives the lanes at a row and a column.

    The columns are a multiple of LANES.
    """
    rows, columns = shape
    in_pairs = isinstance(columns, int) and columns % (2 * LANES) == 0
    abreast = 2 if in_pairs and 2 * rows <= function.sums_at_once else 1
    passes = -(-rows * abreast // function.sums_at_once)
    offsets = range(0, abreast * LANES, LANES)
    for column in function.loop(columns, abreast * LANES):
        for own_rows in (range(first, rows, passes) for first in range(passes)):
            sums = {
                (row, offset): function.variable(
                    start(row, column + offset) if start else function.floats(0)
                )
                for row in own_rows
                for offset in offsets
            }
            for term in terms:
                for depth in function.loop(term.depth):
                    line = term.right + (depth * columns + column)
                    right = {offset: line.lanes(offset) for offset in offsets}
                    left = {row: term.left(row, depth).in_every_lane() for row in own_rows}
                    for (row, offset), so_far in sums.items():
                        so_far.value += left[row] * right[offset]
            for (row, offset), done in sums.items():
                result = done.value.at_least(0) if relu else done.value
                (out + column)[columns * row + offset] = result


def add_product(
    function: Function, out: Array, shape: tuple[Place, Place], term: Callable[[Value], Term]
) -> None:
    """out [rows, columns] += a product with many rows, a multiple of TILE.

    `term` gives the product's part from a row on.
    """
    rows, columns = shape
    for first in function.loop(rows, TILE):
        tile = out + first * columns
        multiply(function, tile, (TILE, columns), [term(first)], as_it_is(tile, columns))


def as_it_is(matrix: Array, columns: Place) -> Callable[[int, Value], Value]:
    """A `start` that adds to a matrix."""
    return lambda row, column: (matrix + column).lanes(columns * row)
