"""How a mask's arguments are declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from torch import Tensor

from urs_core.tours.state import Running, State

PER_ROW = "[batch, 1]"
PER_NODE = "[batch, nodes]"

Dtype = Literal["float", "long", "bool", "int"]


@dataclass(frozen=True)
class Argument:
    """One input that a mask may name.

    Only values of one `unit` may be added and compared; flags have none, and "node" is a node's
    number. An `advanced` one is accepted from any mask, but listed only for users' own rules.
    """

    name: str
    meaning: str
    shape: str
    dtype: Dtype
    unit: str | None
    value: Callable[[State], Tensor | int]
    needs: tuple[Running, ...] = ()
    advanced: bool = False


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
