"""The checked solutions that no other beats in both objectives."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from urs_core.decoding.task import Task
from urs_core.instances.plain import Instance, Routes
from urs_core.problem.objective import exact_two_objectives

Point = tuple[float, float]


@dataclass(frozen=True)
class Member:
    """One solution on a front."""

    objectives: Point
    routes: Routes


class Archive:
    """A front under construction. `members` rise in the first objective and fall in the second."""

    def __init__(self, task: Task, instance: Instance) -> None:
        self.task, self.instance = task, instance
        self.members: list[Member] = []

    def objectives(self, routes: Routes) -> Point:
        """Sums are exact, so that a route and its mirror image never count as a trade-off."""
        return exact_two_objectives(self.task.problem, self.instance, routes)

    def wants(self, point: Point) -> bool:
        """Whether no member is as good in both objectives."""
        place = bisect_right(self.members, point[0], key=_first)
        return place == 0 or point[1] < self.members[place - 1].objectives[1]

    def offer(self, routes: Routes) -> Member | None:
        """Add the solution if it is wanted and the checker passes it."""
        point = self.objectives(routes)
        if not self.wants(point) or self.task.check(self.instance, routes):
            return None
        start = stop = bisect_left(self.members, point[0], key=_first)
        while stop < len(self.members) and self.members[stop].objectives[1] >= point[1]:
            stop += 1
        self.members[start:stop] = [member := Member(point, routes)]
        return member

    def holds(self, member: Member) -> bool:
        place = bisect_left(self.members, member.objectives[0], key=_first)
        return place < len(self.members) and self.members[place] is member


def _first(member: Member) -> float:
    return member.objectives[0]
