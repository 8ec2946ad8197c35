"""Reordering one route by 2-opt and 3-opt moves, which include or-opt."""

import random
import time
from collections.abc import Iterable, Iterator

from urs_core.improve.plan import Change, Plan
from urs_core.improve.routes import Nodes, Route, RouteBook

LONGEST_KICKED_PIECE = 30
STARTS_WITHOUT_KICK = 8
CHECKS_PER_NODE = 4

# A tour in a new order, from any node, and the nodes whose arcs have changed.
Move = tuple[list[int], Nodes]


class Reorder:
    """Descent within a route. Pieces are reversed only where costs are symmetric."""

    def __init__(self, book: RouteBook, rng: random.Random, deadline: float) -> None:
        self._book = book
        self._network = book.network
        self._rng = rng
        self._deadline = deadline

    def kick(self, plan: Plan, slack: float) -> Change | None:
        """Shuffle three adjacent pieces, then descend. Only the result is checked."""
        route = plan.route_of.get(self._rng.choice(self._network.customers))
        if route is None or len(route.nodes) < 5:
            return None
        start = self._rng.randrange(len(route.nodes))
        tour = [*route.nodes[start:], *route.nodes[:start]]
        reach = min(len(tour), 3 * LONGEST_KICKED_PIECE)
        a, b, c = sorted(self._rng.sample(range(1, reach), 3))
        touched = [tour[cut + side] for cut in (0, a, b, c) for side in (-1, 0)]
        tour = tour[b:c] + tour[a:b] + tour[:a] + tour[c:]
        return self._descend(route, tour, touched, checked=False)

    def settle(self, plan: Plan, slack: float) -> Change | None:
        """Descend from a few nodes, by moves that the checker passes one by one."""
        route = plan.route_of.get(self._rng.choice(self._network.customers))
        if route is None:
            return None
        starts = self._rng.choices(route.nodes, k=STARTS_WITHOUT_KICK)
        return self._descend(route, list(route.nodes), starts, checked=True)

    def polish(self, route: Route) -> Change | None:
        """As `settle`, from every node."""
        return self._descend(route, list(route.nodes), route.nodes, checked=True)

    def _descend(
        self, route: Route, tour: list[int], starts: Iterable[int], checked: bool
    ) -> Change | None:
        depot = route.nodes[0]
        waiting = dict.fromkeys(starts)
        place = dict(zip(tour, range(len(tour)), strict=True))
        while waiting and time.monotonic() < self._deadline:
            moves = self._moves(tour, place, waiting.popitem()[0])
            for _, (moved, touched) in zip(range(CHECKS_PER_NODE), moves, strict=False):
                if not checked or self._passes(moved, depot):
                    tour = moved
                    place = dict(zip(tour, range(len(tour)), strict=True))
                    waiting.update(dict.fromkeys(touched))
                    break
        nodes = _from(tour, depot)
        if nodes == route.nodes:
            return None
        return Change([route], [self._book.route(nodes)])

    def _passes(self, tour: list[int], depot: int) -> bool:
        """Whether the tour passes, turning it round if that is free and makes it pass."""
        for _ in range(2 if self._network.symmetric else 1):
            if self._book.passes(self._book.route(_from(tour, depot))):
                return True
            tour.reverse()
        return False

    def _moves(self, tour: list[int], place: dict[int, int], node: int) -> Iterator[Move]:
        """Shorter tours that give `node` a cheaper neighbour."""
        yield from self._moves_one_way(tour, place, node, 1)
        if self._network.symmetric:
            for moved, touched in self._moves_one_way(tour, place, node, -1):
                yield moved[::-1], touched

    def _moves_one_way(
        self, tour: list[int], place: dict[int, int], a: int, way: int
    ) -> Iterator[Move]:
        """Replace the arc a-b by a-d, reading the tour as b ... c d e ... a.

        Ranks count from b. A chain of exchanges is followed only while it has gained so far.
        """
        out, successors = self._network.out, self._network.successors
        symmetric, tolerance, size = self._network.symmetric, self._network.tolerance, len(tour)
        origin = (place[a] + way) % size
        b = tour[origin]

        def ranked() -> list[int]:
            return (
                tour[origin:] + tour[:origin] if way == 1 else tour[origin::-1] + tour[:origin:-1]
            )

        for d in successors(a):
            gain = out[a][b] - out[a][d]
            if gain <= tolerance:
                return
            if d not in place:
                continue
            rank_d = (place[d] - origin) * way % size
            c = tour[(place[d] - way) % size]
            # Cutting c-d leaves the path b ... c and the ring d ... a, which must be opened.
            opened = gain + out[c][d]
            for g in successors(c):
                if (rest := opened - out[c][g]) <= tolerance:
                    break
                if g not in place or (rank_g := (place[g] - origin) * way % size) <= rank_d:
                    continue
                f, h = tour[(place[g] - way) % size], tour[(place[g] + way) % size]
                if rest + out[f][g] - out[f][b] > tolerance:
                    t = ranked()
                    yield t[rank_d:rank_g] + t[:rank_d] + t[rank_g:], (a, b, c, d, f, g)
                if symmetric and g != a and rest + out[g][h] - out[h][b] > tolerance:
                    t = ranked()
                    ring = t[rank_d : rank_g + 1]
                    yield ring + t[:rank_d][::-1] + t[rank_g + 1 :], (a, b, c, d, g, h)
            if not symmetric:
                continue
            # Cutting d-e instead leaves one path, e ... a d ... b.
            e = tour[(place[d] + way) % size]
            opened = gain + out[d][e]
            if opened - out[e][b] > tolerance:
                t = ranked()
                yield t[rank_d::-1] + t[rank_d + 1 :], (a, b, d, e)
            for g in successors(e):
                if (rest := opened - out[e][g]) <= tolerance:
                    break
                if g not in place or g == d:
                    continue
                rank_g = (place[g] - origin) * way % size
                f = tour[(place[g] + (way if rank_g < rank_d else -way)) % size]
                if f != e and rest + out[f][g] - out[f][b] > tolerance:
                    t = ranked()
                    if rank_g < rank_d:
                        moved = t[rank_d:rank_g:-1] + t[: rank_g + 1] + t[rank_d + 1 :]
                    else:
                        moved = t[rank_d::-1] + t[rank_g - 1 : rank_d : -1] + t[rank_g:]
                    yield moved, (a, b, d, e, f, g)


def _from(tour: list[int], depot: int) -> Nodes:
    start = tour.index(depot)
    return (*tour[start:], *tour[:start])
