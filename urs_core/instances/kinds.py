"""Kinds of vehicle inside a batch of instances.

Each kind gets a copy of its depot, so that choosing a vehicle is choosing a depot, and the decoder
and the judge need nothing more. The copies are the first nodes, in the order of the kinds. No
checker sees them, and neither does a mask that was written for one depot.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from urs_core.instances.plain import Instance, Route, Routes, listed_kinds


@dataclass(frozen=True)
class Kinds:
    """How the nodes of a batch map to those of its plain instances.

    Attributes:
        homes: Each kind's depot, by its plain number.
        depots: How many depots a plain instance has.
        open_routes: The problem's trait, on which a kind's default hours depend.
    """

    homes: tuple[int, ...]
    depots: int
    open_routes: bool

    @property
    def hidden(self) -> int:
        """How many copies a mask is not shown."""
        return len(self.homes) - 1 if self.depots == 1 else 0

    def plain_node(self, node: int) -> int:
        copies = len(self.homes)
        return self.homes[node] if node < copies else node - copies + self.depots

    def plain_routes(self, routes: Routes) -> Routes:
        """Routes of the batch in plain numbers, each with a vehicle of its own."""
        used, plain = Counter[int](), Routes()
        for route in routes:
            plain.append(Route(map(self.plain_node, route), route[0], used[route[0]]))
            used[route[0]] += 1
        return plain

    def batch_routes(self, routes: Iterable[Route]) -> Routes:
        """The reverse of `plain_routes`, for single trips."""
        shift = len(self.homes) - self.depots
        return [[route.vehicle or 0, *(node + shift for node in route[1:])] for route in routes]

    def first(self, count: int) -> "Kinds":
        """Only the first `count` kinds, and the depots up to theirs."""
        homes = self.homes[:count]
        return self if homes == self.homes else Kinds(homes, max(homes) + 1, self.open_routes)


def usual_kind(instance: Instance, index: int, depot: int, open_routes: bool) -> Instance:
    """A kind of vehicle with every key but its capacity at the default. No limit is infinity."""
    windows = instance.get("time_windows")
    opens, closes = windows[depot] if windows else (0, math.inf)
    return {
        "name": str(index),
        "count": 1,
        "depot": depot,
        "fixed_cost": 0,
        "distance_cost": 1,
        "working_hours": [opens, math.inf if open_routes else closes],
        "distance_limit": math.inf,
        "shift_limit": math.inf,
        "may_serve": list(range(instance["depots"], len(instance["distance_matrix"]))),
        "max_trips": 1,
        "loading_time": 0,
    }


def unlimited_kind(instance: Instance, index: int, depot: int, open_routes: bool) -> Instance:
    """A usual kind with the instance's capacity, and a vehicle for every customer."""
    customers = len(instance["distance_matrix"]) - instance["depots"]
    own = {"count": customers, "capacity": instance["capacity"]}
    return usual_kind(instance, index, depot, open_routes) | own


def without_infinities(instance: Instance) -> Instance:
    """The instance for a JSON file, where a vehicle's missing limit is null."""
    if not (kinds := listed_kinds(instance)):
        return instance
    return instance | {"vehicles": [{k: _finite(v) for k, v in kind.items()} for kind in kinds]}


def _finite(value: object) -> object:
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if value == math.inf else value
