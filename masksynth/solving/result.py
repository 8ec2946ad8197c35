"""What `solve` and `check` return."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from masksynth._util.text import counted
from masksynth.formats.instances import InstanceFile
from urs_core.instances.plain import RecordedRoute, Route, Routes, listed_kinds

DEAD_END = "every attempt reached a point where the mask allows no move"


class Unserved(NamedTuple):
    """A customer who is on no route, and why."""

    node: int
    reason: str


@dataclass(frozen=True)
class Result:
    """Routes with the checkers' verdict. `objective` is the cost, or the prize in orienteering.

    From `solve`, routes are there only if the checker passes them. Otherwise `violations` are those
    of the nearest attempt, which is in `nearest_routes`. A route is one vehicle's, and a depot
    inside it is a reload.
    """

    file: InstanceFile = field(repr=False)
    routes: Routes
    objective: float | None
    violations: tuple[str, ...] = ()
    nearest_routes: Routes | None = None
    notes: tuple[str, ...] = ()
    interrupted: bool = False  # by Ctrl-C: these are the best routes so far
    mask: str | None = None  # from `solve`: "cache", "search", "file" or "none"
    guide: str | None = None  # from `solve`: "cache", "shipped", "file" or "none"
    compiled: bool | None = None  # whether each checker and cost of the search was, if it has any
    unserved: tuple[Unserved, ...] = ()

    @property
    def feasible(self) -> bool:
        return not self.violations

    @property
    def vehicles(self) -> list[int | None] | None:
        """Each route's kind, as its index in the instance's `vehicles`. None without that list."""
        return [Route.of(route).vehicle for route in self.routes] if self._has_kinds else None

    @property
    def units(self) -> list[int | None] | None:
        """Which vehicle of its kind drives each route, from 0. None without a list of vehicles."""
        return [Route.of(route).unit for route in self.routes] if self._has_kinds else None

    @property
    def _has_kinds(self) -> bool:
        return bool(listed_kinds(self.file.instance))

    def to_data(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "file": self.file.source,
            "feasible": self.feasible,
            "objective": self.objective,
            "routes": self.routes,
            "violations": list(self.violations),
            "vehicles": self.vehicles,
            "units": self.units,
            "unserved": [customer._asdict() for customer in self.unserved],
        }
        if times := [route.times for route in self.routes if isinstance(route, RecordedRoute)]:
            data["times"] = [[own[at : at + 3] for at in range(0, len(own), 3)] for own in times]
        if self.mask is not None:
            data |= {"mask": self.mask, "guide": self.guide, "compiled": self.compiled}
        return data | ({"nearest_routes": self.nearest_routes} if self.nearest_routes else {})

    def summary(self) -> str:
        """The objective and the size in words, such as 'cost 784, 5 routes'."""
        if self.objective is None:
            return "no objective"
        measure = "prize" if self.file.problem.maximises else "cost"
        summary = f"{measure} {self.objective:.10g}, {counted(len(self.routes), 'route')}"
        if self.unserved and self.feasible and not self.file.problem.optional_customers:
            return f"{summary}, {len(self.unserved):,} unserved"
        return summary
