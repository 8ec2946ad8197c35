"""The sheets and the speed that go with a sheet of orders."""

import math
from dataclasses import dataclass, fields
from pathlib import Path

from masksynth.errors import InputError
from masksynth.formats.text import quoted


@dataclass(frozen=True)
class Companions:
    """The options of `solve` and `check` that complete a sheet of orders."""

    vehicles: str | Path | None = None
    speed: float | None = None  # km/h
    distance_matrix: str | Path | None = None
    duration_matrix: str | Path | None = None

    def __post_init__(self) -> None:
        for name in ("vehicles", "distance_matrix", "duration_matrix"):
            if not isinstance(path := getattr(self, name), str | Path | None):
                raise InputError(f"{name} is {quoted(path)}; give the path of a CSV file")
        speed = self.speed
        if speed is not None and not (isinstance(speed, int | float) and 0 < speed < math.inf):
            raise InputError(f"the speed is {quoted(speed)}; give km/h, above 0")

    def refuse_for(self, source: str) -> None:
        """Raise InputError if any is given, since `source` is no sheet of orders."""
        for field in fields(self):
            if getattr(self, field.name) is not None:
                key = "duration_matrix" if field.name == "speed" else field.name
                raise InputError(
                    f"{source}: --{field.name.replace('_', '-')} goes with a CSV sheet of orders, "
                    f"which this is not; a JSON instance has the key {key} for it"
                )


NO_COMPANIONS = Companions()
