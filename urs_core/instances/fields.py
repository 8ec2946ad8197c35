"""What an instance may hold. Axes and units make slicing, renumbering and rescaling generic."""

from dataclasses import dataclass
from typing import Any, Literal

Axis = Literal["instance", "node", "arc", "pair"]
_AXES: dict[str, Axis] = {
    "customer": "node",
    "instance": "instance",
    "vehicle": "node",
    "pair": "arc",
}


@dataclass(frozen=True)
class Field:
    """One key of an instance.

    Behind the batch axis its shape is [], [nodes], [nodes, nodes] or [pairs] by `axis`, and then
    [width] if that is above 1. Times have the unit "distance". A field `per_vehicle` has each
    kind's value at the depot node that stands for it (see `Kinds`). `values` are an `Attribute`'s.
    """

    name: str
    axis: Axis
    unit: str
    meaning: str
    width: int = 1
    required: bool = True
    per_vehicle: bool = False
    values: tuple[str, ...] | tuple[bool, ...] = ()


@dataclass(frozen=True)
class Attribute:
    """A field that a user declares, with its inclusive range for usual and for tiny instances.

    In place of a range it may have `values`: names, or False and True. Tensors hold a name as its
    place in `values`, from 1, and a boolean as 0 or 1. A missing value, as at a depot, is 0.
    `default` is for what a file leaves blank. Unless it is `drawable`, only files give its values.
    """

    name: str
    meaning: str
    per: Literal["customer", "instance", "vehicle", "pair"]
    unit: str
    bounds: tuple[float, float]
    integers: bool
    small: tuple[float, float] | None = None
    values: tuple[str, ...] | tuple[bool, ...] = ()
    default: float | str | bool | None = None
    drawable: bool = True

    def __post_init__(self) -> None:
        # JSON gives lists, and a problem must be hashable.
        object.__setattr__(self, "bounds", tuple(self.bounds))
        object.__setattr__(self, "small", self.small and tuple(self.small))
        object.__setattr__(self, "values", tuple(self.values))

    @property
    def is_flag(self) -> bool:
        return bool(self.values) and isinstance(self.values[0], bool)

    @property
    def may_be_negative(self) -> bool:
        """An attribute that declares no range has the bounds (0, 0), and may have any sign."""
        return self.bounds[0] < 0 or self.bounds == (0, 0)

    @property
    def field(self) -> Field:
        axis, per_vehicle = _AXES[self.per], self.per == "vehicle"
        return Field(self.name, axis, self.unit, self.meaning, 1, True, per_vehicle, self.values)


def encoded(value: Any, field: Field) -> Any:
    """A value, or nested lists of them, as numbers. None is 0."""
    if not field.values:
        return value
    codes = {name: code for code, name in _by_code(field).items()} | {None: 0}
    return _mapped(value, codes)


def decoded(value: Any, field: Field, depots: int) -> Any:
    """The reverse of `encoded`: None at `depots` first nodes, and on a matrix's diagonal."""
    if not field.values:
        return value
    values = _mapped(value, {0: None} | _by_code(field))
    if field.axis == "node":
        return [None] * depots + values[depots:]
    if field.axis == "arc":
        return [
            [None if a == b or (min(a, b) < depots and not v) else v for b, v in enumerate(row)]
            for a, row in enumerate(values)
        ]
    return values


def _by_code(field: Field) -> dict[int, Any]:
    if isinstance(field.values[0], bool):
        return {0: False, 1: True}
    return dict(enumerate(field.values, start=1))


def _mapped(value: Any, table: dict[Any, Any]) -> Any:
    return [_mapped(item, table) for item in value] if isinstance(value, list) else table[value]
