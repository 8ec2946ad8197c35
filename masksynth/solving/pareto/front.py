"""A front as users get it, and its hypervolume."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import moocore
import numpy as np

from masksynth.formats.instances import InstanceFile
from masksynth.solving.pareto.archive import Member, Point

REFERENCE_MARGIN = 1.1


@dataclass(frozen=True)
class Front:
    """Checked solutions, none beaten in both objectives, by rising first objective.

    If there are none, `violations` says what was wrong with the nearest miss.
    """

    file: InstanceFile
    members: tuple[Member, ...]
    violations: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    interrupted: bool = False

    @property
    def objective_names(self) -> tuple[str, str]:
        if self.file.problem.two_costs:
            return "first cost", "second cost"
        return "total length", "longest route"

    @property
    def points(self) -> list[Point]:
        return [member.objectives for member in self.members]

    @property
    def knee(self) -> Member:
        """The member farthest below the line between the ends, with each objective scaled to 1."""
        points = np.array(self.points)
        spans = np.ptp(points, axis=0)
        return self.members[int((points / np.where(spans > 0, spans, 1)).sum(1).argmin())]

    def default_reference(self) -> Point:
        """A little beyond the worst value of each objective, so that the ends count too."""
        first, second = self.points[-1][0], self.points[0][1]
        return REFERENCE_MARGIN * first or 1.0, REFERENCE_MARGIN * second or 1.0

    def hypervolume(self, reference: Point | None = None) -> float:
        """The share of the box from the origin to `reference` that the front dominates."""
        return (
            hypervolume(self.points, reference or self.default_reference()) if self.members else 0
        )

    def to_data(self, reference: Point | None = None) -> dict[str, Any]:
        if reference is None and self.members:
            reference = self.default_reference()
        return {
            "file": self.file.source,
            "objective_names": self.objective_names,
            "hypervolume": self.hypervolume(reference),
            "reference_point": reference,
            "violations": self.violations,
            "front": [{"objectives": m.objectives, "routes": m.routes} for m in self.members],
        }


def hypervolume(points: Sequence[Point], reference: Point) -> float:
    """Divided by the product of `reference`. Points beyond it add nothing."""
    area = moocore.hypervolume(np.reshape(points, (-1, 2)), ref=reference)
    return float(area) / (reference[0] * reference[1])
