"""Learning which customers cannot come before which, from routes of two customers."""

import random
from collections import defaultdict
from collections.abc import Iterable

from urs_core.improve.routes import Nodes, Route, RouteBook

SAMPLED_PAIRS = 60


class Orders:
    """If the checker refuses [depot, a, b], longer routes with a before b are taken to fail too.

    That holds for time windows, priorities and goods that may not travel together. `calibrate`
    switches the guess off for problems where feasible routes show it to be wrong.
    """

    def __init__(self, book: RouteBook) -> None:
        self._book = book
        self._enabled = not book.network.delivery
        self._asked: set[Nodes] = set()
        self._never_before: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
        self._never_after: defaultdict[tuple[int, int], set[int]] = defaultdict(set)

    def calibrate(self, feasible: Iterable[Route], rng: random.Random) -> None:
        routes = [route.nodes for route in feasible if len(route.nodes) > 3]
        if not self._enabled or not routes:
            return
        for nodes in rng.choices(routes, k=SAMPLED_PAIRS):
            first, second = sorted(rng.sample(range(1, len(nodes)), 2))
            if not self._book.ask((nodes[0], nodes[first], nodes[second])):
                self._enabled = False
                return

    def explain(self, refused: Nodes, place: int) -> None:
        """Look for a customer that cannot be on its side of the one at `place`."""
        if not self._enabled:
            return
        depot = refused[0]
        for other in sorted(range(1, len(refused)), key=lambda index: abs(index - place))[1:]:
            first, second = refused[min(other, place)], refused[max(other, place)]
            trip = (depot, first, second)
            if trip in self._asked:
                continue
            self._asked.add(trip)
            if not self._book.ask(trip):
                self._never_before[depot, second].add(first)
                self._never_after[depot, first].add(second)
                return

    def legs(self, nodes: Nodes, customer: int) -> tuple[int, int]:
        """The range of legs that may still take `customer`. Leg i leaves `nodes[i]`."""
        start, stop = 0, len(nodes)
        if self._never_before:
            key = (nodes[0], customer)
            if later := self._never_before[key].intersection(nodes):
                stop = min(map(nodes.index, later))
            if earlier := self._never_after[key].intersection(nodes):
                start = max(map(nodes.index, earlier))
        return start, stop
