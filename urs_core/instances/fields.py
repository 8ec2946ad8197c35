"""What an instance may hold. Axes and units make slicing, renumbering and rescaling generic."""

from dataclasses import dataclass
from typing import Literal

Axis = Literal["instance", "node", "arc", "pair"]


@dataclass(frozen=True)
class Field:
    """One key of an instance.

    Behind the batch axis its shape is [], [nodes], [nodes, nodes] or [pairs] by `axis`, and then
    [width] if that is above 1. Times have the unit "distance".
    """

    name: str
    axis: Axis
    unit: str
    meaning: str
    width: int = 1
    required: bool = True


@dataclass(frozen=True)
class Attribute:
    """A field that a user declares, with its inclusive range for usual and for tiny instances."""

    name: str
    meaning: str
    per: Literal["customer", "instance"]
    unit: str
    bounds: tuple[float, float]
    integers: bool
    small: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        # JSON gives lists, and a problem must be hashable.
        object.__setattr__(self, "bounds", tuple(self.bounds))
        object.__setattr__(self, "small", self.small and tuple(self.small))

    @property
    def field(self) -> Field:
        axis: Axis = "node" if self.per == "customer" else "instance"
        return Field(self.name, axis, self.unit, self.meaning)
