"""An instance as the compiled search reads it: plain arrays, and kinds of vehicle."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from urs_core.instances.plain import Instance, Route, Routes
from urs_core.problem.problem import Problem

# Any other constraint reaches the search through its checker.
MODELLED_CONSTRAINTS = frozenset(
    {
        *("visits", "fleet", "one_route", "no_depot", "multi_depot", "open_routes"),
        *("asymmetric", "durations", "second_cost", "distance_limit", "duration_limit"),
        *("capacity", "backhauls", "backhaul_priority", "pairs", "paired_load", "time_windows"),
        *("orienteering", "prize_collecting", "stochastic_prizes"),
    }
)
NEIGHBOURS = 100
ROWS_AT_ONCE = 256
HUGE_ARC = 1e10  # times a short one


class Trip(NamedTuple):
    """A route inside the search: its kind of vehicle, and its nodes, depot first."""

    kind: int
    nodes: list[int]


Plan = list[Trip]


@dataclass(frozen=True)
class VehicleKind:
    """Vehicles that are alike. `duration_limit` leaves waiting out, and `shift_limit` counts it."""

    depot: int = 0
    count: float = math.inf
    capacity: float = math.inf
    fixed_cost: float = 0.0
    distance_cost: float = 1.0
    opens: float = 0.0
    closes: float = math.inf
    distance_limit: float = math.inf
    duration_limit: float = math.inf
    shift_limit: float = math.inf
    may_serve: frozenset[int] | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """A routing problem in numbers. Arrays are float64 [nodes] unless it says otherwise.

    Attributes:
        distances: [nodes, nodes], as routes pay them, with 0 on the diagonal.
        depots: How many of the first nodes are no customers. A tour has node 0 as its depot.
        kinds: The fleet.
        most_routes: A limit on all kinds together.
        one_route: A solution is one route, even if it serves nobody.
        times: [nodes, nodes], if travel times differ from distances.
        drops: What each customer gets from the depot.
        picks: What each puts aboard; negative at a pair's delivery.
        deliveries_first: No drop may follow a pick.
        pairs: Pickups with their deliveries.
        windows: [nodes, 2]. The depots' rows are not read: kinds have hours.
        service: How long a visit takes.
        penalties: What leaving a customer out costs, and infinity for a required one.
        prizes: What counts towards `min_prize`.
        prize_first: Penalties count before any distance, as in orienteering.
        fewest_routes: The number of routes counts before the cost.
        named_kinds: The instance lists its vehicles, so routes say which they use.
    """

    distances: np.ndarray
    depots: int = 1
    kinds: tuple[VehicleKind, ...] = (VehicleKind(),)
    most_routes: float = math.inf
    one_route: bool = False
    times: np.ndarray | None = None
    drops: np.ndarray | None = None
    picks: np.ndarray | None = None
    deliveries_first: bool = False
    pairs: tuple[tuple[int, int], ...] = ()
    windows: np.ndarray | None = None
    service: np.ndarray | None = None
    penalties: np.ndarray | None = None
    prizes: np.ndarray | None = None
    min_prize: float = 0.0
    prize_first: bool = False
    fewest_routes: bool = False
    named_kinds: bool = False

    @property
    def nodes(self) -> int:
        return len(self.distances)

    @property
    def customers(self) -> range:
        return range(self.depots, self.nodes)

    @property
    def jobs(self) -> list[list[int]]:
        """What moves as a whole: each pair, and each customer who is in none."""
        paired = {node for pair in self.pairs for node in pair}
        return [*map(list, self.pairs), *([n] for n in self.customers if n not in paired)]

    @property
    def is_plain_tour(self) -> bool:
        """Whether every order of the nodes is a solution, and there are no others."""
        limits = (self.drops, self.picks, self.windows, self.penalties)
        free = self.kinds == (VehicleKind(),) and self.depots == 1 and not self.pairs
        return self.most_routes == 1 and free and all(each is None for each in limits)

    @cached_property
    def reversible(self) -> bool:
        """Whether distances between customers are the same both ways."""
        between = self.distances[self.depots :, self.depots :]
        return np.array_equal(between, between.T)

    @cached_property
    def symmetric(self) -> bool:
        depots = slice(self.depots)
        return self.reversible and np.array_equal(
            self.distances[depots], self.distances[:, depots].T
        )

    @cached_property
    def near(self) -> np.ndarray:
        """int32 [nodes, count]: the closest other customers either way, closest first."""
        count = min(NEIGHBOURS, len(self.customers) - 1)
        return self.closest(count, self.depots, either_way=True)

    def closest(self, count: int, first: int, either_way: bool) -> np.ndarray:
        """int32 [nodes, count]: the other nodes from `first` on that are cheapest to come from."""
        found = np.zeros((self.nodes, count), np.int32)
        for start in range(0, self.nodes if count else 0, ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            ways = (self.distances[rows] if self.symmetric else self.distances[:, rows].T).copy()
            if either_way and not self.symmetric:
                np.minimum(ways, self.distances[rows], out=ways)
            np.fill_diagonal(ways[:, start:], math.inf)
            chosen = np.argpartition(ways[:, first:], count - 1)[:, :count] + first
            order = np.take_along_axis(ways, chosen, 1).argsort(kind="stable")
            found[rows] = np.take_along_axis(chosen, order, 1)
        return found

    def plan_of(self, routes: Routes) -> Plan:
        """Well-formed routes as trips. A route without a vehicle gets its depot's first kind."""
        plan = []
        for route in routes:
            start = route.index(0) if 0 in route else 0  # a tour may begin anywhere
            nodes = [*route[start:], *route[:start]]
            kind = getattr(route, "vehicle", None) if self.named_kinds else None
            if kind is None:
                kind = next((k for k, v in enumerate(self.kinds) if v.depot == nodes[0]), None)
            if kind is not None and len(nodes) > 1:
                plan.append(Trip(kind, nodes))
        return plan

    def routes_of(self, plan: Plan) -> Routes:
        if not self.named_kinds:
            return [Route(trip.nodes) for trip in plan]
        kinds = [trip.kind for trip in plan]
        return [Route(t.nodes, t.kind, kinds[:r].count(t.kind)) for r, t in enumerate(plan)]


def model_of(problem: Problem, instance: Instance, costs: np.ndarray | None = None) -> Model:
    """The part of a problem that `MODELLED_CONSTRAINTS` describe.

    `costs` [nodes, nodes] takes the place of the distances.
    """
    depots = max(instance["depots"], 1)

    def matrix(values: object) -> np.ndarray:
        travelled = np.array(values, np.float64)
        np.fill_diagonal(travelled, 0)
        if problem.open_routes:
            travelled[:, :depots] = 0
        return _without_huge_arcs(travelled)

    def column(key: str, *constraints: str) -> np.ndarray | None:
        return np.array(instance[key], np.float64) if any(map(problem.has, constraints)) else None

    demand = column("demand", "capacity", "backhauls", "paired_load")
    drops, picks = demand, None
    if demand is not None and problem.has("paired_load"):
        drops, picks = None, -demand
    elif demand is not None and problem.has("backhauls"):
        drops, picks = demand.clip(min=0), (-demand).clip(min=0)
    prizes = column(problem.counted_prize, "prize_collecting")
    return Model(
        matrix(instance["distance_matrix"] if costs is None else costs),
        depots,
        tuple(_kind_at(depot, problem, instance, demand is not None) for depot in range(depots)),
        1 if problem.one_route else instance.get("max_vehicles", math.inf),
        one_route=problem.one_route,
        times=None if problem.time_is_distance else matrix(instance[problem.time_matrix]),
        drops=drops,
        picks=picks,
        deliveries_first=problem.has("backhaul_priority"),
        pairs=tuple(map(tuple, instance["pairs"])) if problem.paired else (),
        windows=column("time_windows", "time_windows"),
        service=column("service_time", "time_windows", "duration_limit"),
        penalties=column(
            "prize" if problem.maximises else "penalty", "orienteering", "prize_collecting"
        ),
        prizes=prizes,
        min_prize=0.0 if prizes is None else min(instance["min_prize"], prizes[depots:].sum()),
        prize_first=problem.maximises,
    )


def _without_huge_arcs(matrix: np.ndarray) -> np.ndarray:
    """Cap arcs that are forbidden by a number so large that sums with it lose the other arcs."""
    rows = matrix[:: max(len(matrix) // ROWS_AT_ONCE, 1)]
    shortest = np.where(rows > 0, rows, math.inf).min(1)
    return np.minimum(matrix, HUGE_ARC * np.median(shortest), out=matrix)


def _kind_at(depot: int, problem: Problem, instance: Instance, loaded: bool) -> VehicleKind:
    opens, closes = instance["time_windows"][depot] if problem.has_windows else (0.0, math.inf)
    limits = [name for name in ("distance_limit", "duration_limit") if problem.has(name)]
    return VehicleKind(
        depot,
        instance.get("max_vehicles_per_depot", math.inf),
        instance["capacity"] if loaded else math.inf,
        opens=opens,
        closes=math.inf if problem.open_routes else closes,
        **{name: instance[name] for name in limits},
    )
