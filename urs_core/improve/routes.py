"""Routes as shared, immutable objects that remember what the checker said of them."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import getitem, itemgetter

from urs_core.improve.ceilings import Ceilings
from urs_core.improve.excerpt import FLEET_KEYS, Excerpts
from urs_core.improve.network import Network
from urs_core.instances.plain import Instance, Routes

Nodes = tuple[int, ...]
# Added cost, the legs that receive the job's first and last node, and refusals so far.
Offer = tuple[float, int, int, int]

# Bounds the table of known routes at about 100 MB.
REMEMBERED_NODES = 500_000


class Route:
    """A depot and its customers. Make one with `RouteBook.route`."""

    __slots__ = ("feasible", "length", "measures", "nodes", "offers")

    def __init__(self, nodes: Nodes, measures: list[float]) -> None:
        self.nodes = nodes
        self.measures = measures
        self.length = measures[-1]
        self.feasible: bool | None = None if len(nodes) > 1 else True
        self.offers: dict[int, Offer] = {}


class RouteBook:
    """Makes routes, and asks the checker about each one alone, on an instance of its own nodes.

    A route's measures are its totals of every attribute, then the most that it has aboard if
    the problem has pairs with loads, then its length.
    """

    def __init__(self, network: Network, check: Callable[[Instance, Routes], list[str]]) -> None:
        self.network = network
        self.check = check
        instance = network.instance
        self.excerpts = Excerpts(network.problem, instance)
        self._without_fleet = {key: instance[key] for key in instance if key not in FLEET_KEYS}
        keys = self.excerpts.node_keys
        self.boarding: list[float] = []
        if network.delivery and "demand" in keys:
            self.boarding = [-demand for demand in instance["demand"]]
            keys = [key for key in keys if key != "demand"]
        self.weights = _weights(network, keys)
        self.ceilings = Ceilings(len(self.weights) + bool(self.boarding) + 1)
        # Each customer known to need company on its route, and all of that company.
        self.bundles: dict[int, Nodes] = {}
        self._overlooked = 0
        self._known: dict[Nodes, Route] = {}
        self._known_nodes = 0

    def route(self, nodes: Nodes) -> Route:
        route = self._known.get(nodes)
        if route is None:
            if self._known_nodes > REMEMBERED_NODES:
                self._known.clear()
                self._known_nodes = 0
            route = self._known[nodes] = Route(nodes, self._measure(nodes))
            self._known_nodes += len(nodes)
        return route

    def passes(self, route: Route) -> bool:
        if route.feasible is None:
            self._record(route, self.ask(route.nodes))
        return bool(route.feasible)

    def vouch_for(self, routes: Sequence[Route]) -> None:
        """Take in the routes of a feasible solution.

        A rule such as "at least three routes" objects to any route alone. As many objections as
        all of these routes meet are overlooked from now on, and left to checks of the whole.
        """
        self._overlooked = min(len(self._objections(route.nodes)) for route in routes)
        for route in routes:
            self._record(route, feasible=True)

    def ask(self, nodes: Nodes) -> bool:
        """The checker's own answer, neither remembered nor learnt from."""
        return len(self._objections(nodes)) <= self._overlooked

    def forget_guesses(self) -> None:
        """Drop the ceilings, and the offers that rest on them. The checker's answers stay."""
        self.ceilings.forget()
        for route in self._known.values():
            route.offers.clear()

    def _record(self, route: Route, feasible: bool) -> None:
        route.feasible = feasible
        self.ceilings.learn(route.measures, feasible)

    def _objections(self, nodes: Nodes) -> list[str]:
        if len(nodes) == self.network.size:
            return self.check(self._without_fleet, [list(nodes)])
        excerpt = self.excerpts.of(nodes, min(self.network.instance["depots"], 1))
        return self.check(excerpt, [list(range(len(nodes)))])

    def _measure(self, nodes: Nodes) -> list[float]:
        # The depot comes twice, which closes the tour and makes `pick` always give a tuple.
        pick = itemgetter(nodes[0], *nodes)
        measures = [sum(pick(weights)) for weights in self.weights]
        if self.boarding:
            measures.append(max(accumulate(pick(self.boarding))))
        measures.append(sum(map(getitem, pick(self.network.out), (*nodes, nodes[0]))))
        return measures


def _weights(network: Network, keys: Sequence[str]) -> list[list[float]]:
    """What a route may total: stops, and the positive and negative part of each attribute."""
    first = network.customers.start
    columns = [[1.0] * len(network.customers)]
    for key in keys:
        values = network.instance[key][first:]
        if values and isinstance(values[0], int | float):
            parts = ([max(sign * value, 0) for value in values] for sign in (1, -1))
            columns += [part for part in parts if min(part) < max(part)]
    return [[0.0] * first + column for column in columns]
