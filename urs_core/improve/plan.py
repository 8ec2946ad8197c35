"""The solution that the search stands on, and a proposed change to it."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from urs_core.improve.network import Network
from urs_core.improve.routes import Route
from urs_core.instances.plain import Routes


class Change(NamedTuple):
    """Routes to drop, routes to add, and the jobs then left out, if those differ."""

    dropped: Sequence[Route]
    added: Sequence[Route]
    absent: frozenset[int] | None = None


class Plan:
    """Routes within the fleet limit. Jobs on none of them are *absent*, at a penalty."""

    def __init__(self, network: Network, routes: Iterable[Route]) -> None:
        self.network = network
        self.penalties = network.penalties()
        self.routes: list[Route] = []
        self.route_of: dict[int, Route] = {}
        self.absent: frozenset[int] = frozenset()
        self.apply(Change([], list(routes)))
        self.absent = frozenset(network.jobs).difference(self.route_of)

    @property
    def complete(self) -> bool:
        return not self.absent or self.network.problem.optional_customers

    def penalty(self, jobs: Iterable[int]) -> float:
        return sum(map(self.penalties.__getitem__, jobs))

    def objective(self) -> float:
        if self.network.problem.maximises:
            return float(sum(map(self.network.instance["prize"].__getitem__, self.route_of)))
        return sum(route.length for route in self.routes) + self.penalty(self.absent)

    def press_for_absent(self) -> None:
        """Make required jobs dearer while they stay out, so that easier ones take their place."""
        for job in self.absent:
            self.penalties[job] += self.network.longest_arc

    def extra_cost(self, change: Change) -> float:
        extra = sum(r.length for r in change.added) - sum(r.length for r in change.dropped)
        if change.absent is not None:
            extra += self.penalty(change.absent - self.absent)
            extra -= self.penalty(self.absent - change.absent)
        return extra

    def routes_after(self, change: Change) -> list[Route]:
        kept = [route for route in self.routes if route not in change.dropped]
        return kept + [route for route in change.added if len(route.nodes) > 1]

    def apply(self, change: Change) -> None:
        self.routes = self.routes_after(change)
        for route in change.dropped:
            for node in route.nodes[1:]:
                del self.route_of[node]
        for route in change.added:
            self.route_of.update(dict.fromkeys(route.nodes[1:], route))
        if change.absent is not None:
            self.absent = change.absent

    def routes_near(self, node: int) -> list[Route]:
        """The routes of a node's neighbours, nearest first."""
        routes = dict.fromkeys(map(self.route_of.get, self.network.neighbours(node)))
        return [route for route in routes if route is not None]

    def absent_near(self, node: int) -> list[int]:
        job_of = self.network.job_of
        near = dict.fromkeys(job_of[other] for other in [node, *self.network.neighbours(node)])
        return [job for job in near if job in self.absent]

    def region(self, node: int, customers: int) -> list[Route]:
        """Routes around a node: at least two if there are, and up to `customers` customers."""
        out = self.network.out[node]
        routes = sorted(self.routes, key=lambda route: min(out[stop] for stop in route.nodes[1:]))
        for count, route in enumerate(routes):
            customers -= len(route.nodes) - 1
            if customers < 0 and count >= 2:
                return routes[:count]
        return routes


def listed(routes: Collection[Route]) -> Routes:
    """Routes as checkers and users see them. A tour that visits nobody is its depot alone."""
    return [list(route.nodes) for route in routes] or [[0]]
