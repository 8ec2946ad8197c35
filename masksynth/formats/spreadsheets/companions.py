"""The sheets, the speed and the names of columns that go with a sheet of orders."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from masksynth.errors import InputError
from masksynth.formats.text import quoted

# Each option, and the key that a JSON instance has for it.
_JSON_KEYS = {
    "vehicles": "vehicles",
    "speed": "duration_matrix",
    "distance_matrix": "distance_matrix",
    "duration_matrix": "duration_matrix",
}


@dataclass(frozen=True)
class Companions:
    """The options of `solve` and `check` that complete a sheet of orders."""

    vehicles: str | Path | None = None
    speed: float | None = None  # km/h
    distance_matrix: str | Path | None = None
    duration_matrix: str | Path | None = None
    columns: Mapping[str, str] | None = None  # the user's header for each of our names
    carry: Sequence[str] | None = None  # headers that are never read

    def __post_init__(self) -> None:
        for name in ("vehicles", "distance_matrix", "duration_matrix"):
            if not isinstance(path := getattr(self, name), str | Path | None):
                raise InputError(
                    f"{name} is {quoted(path)}; give the path of a CSV file or a workbook"
                )
        speed, columns, carry = self.speed, self.columns or {}, self.carry or []
        if speed is not None and not (isinstance(speed, int | float) and 0 < speed < math.inf):
            raise InputError(f"the speed is {quoted(speed)}; give km/h, above 0")
        if not (isinstance(columns, Mapping) and _are_names([*columns, *columns.values()])):
            raise InputError(
                f"columns is {quoted(columns)}; give a header for each name, "
                "as in {'demand': 'Weight kg'}"
            )
        if not _are_names(carry):
            raise InputError(f"carry is {quoted(carry)}; give a list of headers, as in ['ETA']")

    def refuse_for(self, source: str) -> None:
        """Raise InputError if any is given, since `source` is no sheet of orders."""
        fault = "goes with a sheet of orders, which this is not"
        for name, key in _JSON_KEYS.items():
            if getattr(self, name) is not None:
                raise InputError(
                    f"{source}: --{name.replace('_', '-')} {fault}; "
                    f"a JSON instance has the key {key} for it"
                )
        if self.columns or self.carry:
            raise InputError(f"{source}: {'--column' if self.columns else '--carry'} {fault}")


def _are_names(names: object) -> bool:
    return isinstance(names, list | tuple | set) and all(
        isinstance(name, str) and name.strip() for name in names
    )


NO_COMPANIONS = Companions()
