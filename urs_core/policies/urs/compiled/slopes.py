"""The further arguments of the gradient, which are named after the tables."""

from urs_core.policies.simd.function import Function
from urs_core.policies.simd.products import Place, Term, add_product, by_columns
from urs_core.policies.simd.values import Array

SLOPE_OF, TRANSPOSED = "slope of ", "transposed "


def slope_of(f: Function, table: str) -> Array:
    return f.tensor(SLOPE_OF + table)


def transposed(f: Function, table: str) -> Array:
    return f.tensor(TRANSPOSED + table)


def add_weight_slope(
    f: Function, out: Array, shape: tuple[Place, Place], inputs: Array, slopes: Array, rows: int
) -> None:
    """For a layer of this shape, from `rows` inputs and the slopes of its outputs."""
    add_product(
        f, out, shape, lambda first: Term(by_columns(inputs + first, shape[0]), slopes, rows)
    )
