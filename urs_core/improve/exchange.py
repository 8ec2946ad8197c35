"""Moves that keep long pieces of routes whole, which insertions would take apart."""

import random
from collections.abc import Iterator
from operator import ge

from urs_core.improve.plan import Change, Plan
from urs_core.improve.routes import Nodes, Route, RouteBook

PARTNERS = 8
CHECKED_CHANGES = 3


class Exchange:
    """Around one customer: swap tails with another route, split the route, or re-hang it."""

    def __init__(self, book: RouteBook, rng: random.Random) -> None:
        self._book = book
        self._network = book.network
        self._rng = rng

    def __call__(self, plan: Plan, slack: float) -> Change | None:
        node = self._rng.choice(self._network.customers)
        route = plan.route_of.get(node)
        if route is None:
            return None
        book = self._book
        proposals = [*self._tail_swaps(plan, route, node, slack), *self._rehung(route, node, slack)]
        changes = [
            Change(dropped, [book.route(nodes) for nodes in added])
            for dropped, added in proposals
            if all(map(self._holds_whole_jobs, added))
        ]
        changes = [change for change in changes if not any(map(self._is_barred, change.added))]
        changes.sort(key=plan.extra_cost)
        for change in changes[:CHECKED_CHANGES]:
            if plan.extra_cost(change) < slack and all(map(book.passes, change.added)):
                return change
        return None

    def _tail_swaps(
        self, plan: Plan, route: Route, node: int, slack: float
    ) -> Iterator[tuple[list[Route], list[Nodes]]]:
        """Make a neighbour on another route the next stop after `node` (2-opt*)."""
        out = self._network.out
        cut = route.nodes.index(node) + 1
        head, tail = route.nodes[:cut], route.nodes[cut:]
        after = tail[0] if tail else head[0]
        for neighbour in self._network.neighbours(node)[:PARTNERS]:
            other = plan.route_of.get(neighbour, route)
            if other is route:
                continue
            nodes = other.nodes
            place = nodes.index(neighbour)
            joined = out[node][neighbour] - out[node][after] - slack
            before = nodes[place - 1]
            if joined + out[before][after] < out[before][neighbour] or nodes[0] != head[0]:
                yield [route, other], [head + nodes[place:], nodes[:place] + tail]
            beyond = nodes[(place + 1) % len(nodes)]
            if self._network.symmetric and joined + out[after][beyond] < out[neighbour][beyond]:
                tails = (nodes[0], *tail[::-1], *nodes[place + 1 :])
                yield [route, other], [head + nodes[place:0:-1], tails]

    def _rehung(
        self, route: Route, node: int, slack: float
    ) -> Iterator[tuple[list[Route], list[Nodes]]]:
        """Begin at `node`, from any depot: the whole route, or a new route of its tail."""
        nodes, out = route.nodes, self._network.out
        place = nodes.index(node)
        rotated = nodes[place:] + nodes[1:place]
        for home in self._network.homes:
            if (home, place) != (nodes[0], 1):
                yield [route], [(home, *rotated)]
            if place > 1 and out[home][node] - out[nodes[place - 1]][node] < slack:
                yield [route], [nodes[:place], (home, *nodes[place:])]
        if place == 1 and len(nodes) > 2:
            yield [route], [(nodes[0], *nodes[:0:-1])]

    def _holds_whole_jobs(self, nodes: Nodes) -> bool:
        network = self._network
        if not network.delivery:
            return True
        stops = set(nodes)
        return all(
            network.job_of[node] in stops and network.delivery.get(node, node) in stops
            for node in nodes
        )

    def _is_barred(self, route: Route) -> bool:
        return route.feasible is False or any(map(ge, route.measures, self._book.ceilings.barred))
