"""How a mask's arguments are declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from torch import Tensor

from urs_core.tours.state import Running, State

PER_ROW = "[batch, 1]"
PER_NODE = "[batch, nodes]"
PER_ARC = "[batch, nodes, nodes]"

Dtype = Literal["float", "long", "bool", "int"]


@dataclass(frozen=True)
class Argument:
    """One input that a mask may name.

    Only values of one `unit` may be added and compared; flags have none, and "node" is a node's
    number. An `advanced` one is accepted from any mask, but listed only for users' own rules.
    One that is `on_request` is listed only for masks that look ahead, and gives way to a user's
    attribute of its name. A matrix has `per_instance`, [instances, nodes, nodes], from which the
    rows of one instance can share it.
    """

    name: str
    meaning: str
    shape: str
    dtype: Dtype
    unit: str | None
    value: Callable[[State], Tensor | int]
    needs: tuple[Running, ...] = ()
    advanced: bool = False
    on_request: bool = False
    per_instance: Callable[[State], Tensor] | None = None


def from_running(
    name: str, meaning: str, unit: str | None, quantity: Running, advanced: bool = False
) -> Argument:
    """The argument that shows a running quantity as it is."""

    def value(state: State) -> Tensor:
        return state[quantity] if quantity.per_node else state[quantity][:, None]

    shape = PER_NODE if quantity.per_node else PER_ROW
    dtype: Dtype = "float" if unit else "bool"
    return Argument(name, meaning, shape, dtype, unit, value, (quantity,), advanced)


def from_field(
    name: str, meaning: str, shape: str, unit: str, field: str = "", advanced: bool = False
) -> Argument:
    """The argument that shows a field of the instance, by default the one of the same name."""
    return Argument(
        name, meaning, shape, "float", unit, lambda state: state.field(field or name), (), advanced
    )


def from_matrix(name: str, meaning: str, matrix: Callable[[State], Tensor]) -> Argument:
    """The argument that shows each row the `matrix` [instances, nodes, nodes] of its instance."""

    def value(state: State) -> Tensor:
        per_instance = matrix(state)
        if len(per_instance) == 1:
            return per_instance.expand(state.rows, -1, -1)
        return state.constant(f"{name} by row", lambda: per_instance[state.owner])

    return Argument(
        name, meaning, PER_ARC, "float", "distance", value, on_request=True, per_instance=matrix
    )
