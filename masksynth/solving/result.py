"""What `solve` and `check` return."""

from dataclasses import dataclass, field
from typing import Any

from masksynth._util.text import counted
from masksynth.formats.instances import InstanceFile
from urs_core.instances.plain import Routes

DEAD_END = "every attempt reached a point where the mask allows no move"


@dataclass(frozen=True)
class Result:
    """Routes with the checkers' verdict. `objective` is the cost, or the prize in orienteering.

    From `solve`, routes are there only if the checker passes them. Otherwise `violations` are those
    of the nearest attempt, which is in `nearest_routes`.
    """

    file: InstanceFile = field(repr=False)
    routes: Routes
    objective: float | None
    violations: tuple[str, ...] = ()
    nearest_routes: Routes | None = None
    notes: tuple[str, ...] = ()
    interrupted: bool = False  # by Ctrl-C: these are the best routes so far

    @property
    def feasible(self) -> bool:
        return not self.violations

    def to_data(self) -> dict[str, Any]:
        data = {
            "file": self.file.source,
            "feasible": self.feasible,
            "objective": self.objective,
            "routes": self.routes,
            "violations": list(self.violations),
        }
        return data | ({"nearest_routes": self.nearest_routes} if self.nearest_routes else {})

    def summary(self) -> str:
        """The objective and the size in words, such as 'cost 784, 5 routes'."""
        if self.objective is None:
            return "no objective"
        measure = "prize" if self.file.problem.maximises else "cost"
        return f"{measure} {self.objective:.10g}, {counted(len(self.routes), 'route')}"
