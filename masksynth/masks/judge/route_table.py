"""Every route of one instance that passes on its own, and the solutions that they make up.

This holds only for a checker that judges routes one by one, which `deep_labels` tests. A route
that breaks a built-in limit is not lengthened: on a metric instance, no later stop mends it.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable

from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.tree import Tour
from urs_core.instances.plain import Instance

MOST_ROUTES = 14_000  # tried in one table: all of seven customers, and of eight where limits bind


class TooManyRoutes(Exception):
    """The instance has more than MOST_ROUTES."""


class RouteTable:
    """Routes start at node 0. A set of customers is an integer with a bit for each."""

    def __init__(self, oracle: Oracle, version: Instance) -> None:
        self._shape, self._everyone = oracle.shape, _set_of(range(oracle.shape.nodes))
        self.tried = self.user_rejections = 0
        self.routes = frozenset(self._passing(oracle, version))
        self._by_set: dict[int, Tour] = {}
        self._by_start: dict[Tour, dict[int, Tour]] = defaultdict(dict)
        for route in sorted(self.routes):
            served = _set_of(route)
            self._by_set.setdefault(served, route)
            for end in range(1, len(route) + 1):
                self._by_start[route[:end]].setdefault(served, route)
        self._split = functools.cache(self._split_anew)

    def completion(self, tour: Tour) -> Tour | None:
        """A tour of passing routes that begins with `tour`, if the routes that it ended pass."""
        route = self._shape.last_route(tour)
        ended = tour[: len(tour) - len(route)]
        if ended and tuple(self._shape.last_route(ended)) not in self.routes:
            return None
        left = self._everyone & ~_set_of(ended)
        for served, whole in self._by_start.get(route, {}).items():
            if not served & ~left and (rest := self._split(left & ~served)) is not None:
                return (*ended, *whole, *rest)
        return None

    def _split_anew(self, customers: int) -> Tour | None:
        """Passing routes, one after another, that serve exactly these."""
        if not customers:
            return ()
        lowest = customers & -customers
        for served, route in self._by_set.items():
            fits = served & lowest and not served & ~customers
            if fits and (rest := self._split(customers & ~served)) is not None:
                return (*route, *rest)
        return None

    def _passing(self, oracle: Oracle, version: Instance) -> Iterable[Tour]:
        shape, own = self._shape, oracle.spec.own_check_for(oracle.as_checked(version))
        passes = oracle.route_test(version)
        pickup_of = {delivery: pickup for pickup, delivery in version.get("pairs", ())}
        waiting = [([0], 0)]  # each route, and how many deliveries it owes
        while waiting:
            route, owed = waiting.pop()
            for node in range(1, shape.nodes):
                if node in route or pickup_of.get(node, 0) not in route:
                    continue
                self.tried += 1
                if self.tried > MOST_ROUTES:
                    raise TooManyRoutes
                longer = [*route, node]
                owes = owed + (-1 if node in pickup_of else 1) if pickup_of else 0
                if not owes and not passes(longer):
                    continue
                waiting.append((longer, owes))
                if owes or (shape.one_route and len(longer) < shape.nodes):
                    continue
                if own and own([longer]):
                    self.user_rejections += 1
                else:
                    yield tuple(longer)


def _set_of(nodes: Iterable[int]) -> int:
    return sum(1 << node for node in nodes if node)
