"""An instance as the compiled search reads it: plain arrays, and kinds of vehicle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from urs_core.constraints.asymmetric import is_symmetric

NEIGHBOURS = 100
ROWS_AT_ONCE = 32


class Day(NamedTuple):
    """A vehicle's day: its kind, and its nodes, with its depot first and wherever it reloads."""

    kind: int
    nodes: list[int]


Plan = list[Day]


class Home(NamedTuple):
    """A route of an earlier plan: the kind and unit that drove it, and its customers."""

    kind: int
    unit: int | None
    customers: frozenset[int]


class Lead(NamedTuple):
    """The way from a vehicle's start place to its depot."""

    distance: float
    time: float


class Past(NamedTuple):
    """What a vehicle has done, or has set out to do, when its day is planned again."""

    nodes: tuple[int, ...]  # of its day so far
    departures: tuple[float, ...]  # from each of them
    aboard: tuple[int, ...]  # the other customers whom this trip must serve
    then: str  # "trip", "depot", "end" or "stop": where it may go on to
    driven: float  # since its last rest
    trip_left: float
    shift: float  # if it serves no more

    @property
    def bound(self) -> set[int]:
        """The customers who stay with this vehicle."""
        return {*self.nodes, *self.aboard} - {self.nodes[0]}

    def is_kept_by(self, nodes: list[int]) -> bool:
        return tuple(nodes[: len(self.nodes)]) == self.nodes and set(self.aboard) <= set(nodes)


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
    max_trips: int = 1
    loading_time: float = 0.0
    home_of: Home | None = None  # if it is one vehicle of an earlier plan
    past: Past | None = None  # and has begun
    lead: Lead | None = None
    end_place: int | None = None
    loading_opens: float = -math.inf
    loading_closes: float = math.inf
    max_driving: float = math.inf
    break_duration: float = 0.0
    time_cost: float = 0.0
    overtime_after: float = math.inf
    overtime_cost: float = 0.0

    @property
    def has_timetable(self) -> bool:
        """Whether its times or their cost show only when its day is driven stop by stop."""
        has_ends = self.lead is not None or self.end_place is not None or self.past is not None
        return has_ends or self.max_driving < math.inf or self.time_cost + self.overtime_cost > 0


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
        deliveries: What each customer gets from the depot.
        pickups: What each puts aboard; negative at a pair's delivery.
        deliveries_first: No delivery may follow a pickup.
        pairs: Pickups with their deliveries.
        windows: [nodes, 2]. The depots' rows are not read: kinds have hours.
        service: How long a visit takes.
        closings: For each node, the spans within which no service starts, in order.
        places: Nodes that are neither depots nor customers.
        releases: When each customer's trip may leave at the earliest.
        penalties: What leaving a customer out costs, and infinity for a required one.
        prizes: What counts towards `min_prize`.
        prize_first: Penalties count before any distance, as in orienteering.
        fewest_routes: The number of routes counts before the cost.
        may_drop: Serving as many required customers as possible counts before all else.
        unservable: Customers who are left out from the outset.
        move_cost: For each customer of a `Home` who ends on another vehicle.
        reload_places: The matrices end in so many copies of the depots, because with open routes
            the way to a depot is free unless the vehicle reloads there.
        ends: Behind those, the matrices have a depot's row with an end place's column for each of
            these pairs. Without an end place, the day ends at the last stop.
        named_kinds: The instance lists its vehicles, so routes say which they use.
        longest_day: If some legs have no road, a length that only a day with such a leg exceeds.
    """

    distances: np.ndarray
    depots: int = 1
    kinds: tuple[VehicleKind, ...] = (VehicleKind(),)
    most_routes: float = math.inf
    one_route: bool = False
    times: np.ndarray | None = None
    deliveries: np.ndarray | None = None
    pickups: np.ndarray | None = None
    deliveries_first: bool = False
    pairs: tuple[tuple[int, int], ...] = ()
    windows: np.ndarray | None = None
    service: np.ndarray | None = None
    closings: Sequence[Sequence[Sequence[float]]] = ()
    places: frozenset[int] = frozenset()
    releases: np.ndarray | None = None
    penalties: np.ndarray | None = None
    prizes: np.ndarray | None = None
    min_prize: float = 0.0
    prize_first: bool = False
    fewest_routes: bool = False
    may_drop: bool = False
    unservable: frozenset[int] = frozenset()
    move_cost: float = 0.0
    reload_places: int = 0
    ends: tuple[tuple[int, int | None], ...] = ()
    named_kinds: bool = False
    longest_day: float = math.inf

    @property
    def nodes(self) -> int:
        return len(self.distances) - self.reload_places - len(self.ends)

    def reload_place(self, kind: VehicleKind) -> int:
        """The row and column of a kind's depot when it reloads."""
        return kind.depot + (self.nodes if self.reload_places else 0)

    def end_place(self, kind: VehicleKind) -> int:
        """The row from which a kind's first trip leaves, and the column at which its day ends."""
        stops = kind.past is not None and kind.past.then == "stop"
        if not stops and kind.end_place is None:
            return kind.depot
        ends = kind.depot, None if stops else kind.end_place
        return self.nodes + self.reload_places + self.ends.index(ends)

    @property
    def customers(self) -> range:
        return range(self.depots, self.nodes)

    @cached_property
    def jobs(self) -> list[list[int]]:
        """What moves as a whole: each pair, and each customer who is in none."""
        paired = {node for pair in self.pairs for node in pair}
        jobs = [*map(list, self.pairs), *([n] for n in self.customers if n not in paired)]
        return [
            job for job in jobs if self.unservable.isdisjoint(job) and job[0] not in self.places
        ]

    @cached_property
    def required(self) -> list[int]:
        """The customers who must be served, of those who can be."""
        penalties = self.penalties
        jobs = (job for job in self.jobs if penalties is None or np.isinf(penalties[job]).any())
        return [node for job in jobs for node in job]

    @property
    def has_optional_customers(self) -> bool:
        return len(self.required) < sum(map(len, self.jobs))

    @property
    def reloads(self) -> bool:
        return any(kind.max_trips > 1 for kind in self.kinds)

    @property
    def is_plain_tour(self) -> bool:
        """Whether every order of the nodes is a solution, and there are no others."""
        limits = (self.deliveries, self.pickups, self.windows, self.penalties)
        free = self.kinds == (VehicleKind(),) and self.depots == 1 and not self.pairs
        if self.may_drop and self.longest_day < math.inf:
            return False
        return self.most_routes == 1 and free and all(each is None for each in limits)

    @cached_property
    def reversible(self) -> bool:
        """Whether distances between customers are the same both ways."""
        return is_symmetric(self.distances[self.depots : self.nodes, self.depots : self.nodes])

    @cached_property
    def symmetric(self) -> bool:
        depots = slice(self.depots)
        return (
            not self.ends
            and self.reversible
            and np.array_equal(self.distances[depots], self.distances[:, depots].T)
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
            rows = slice(start, min(start + ROWS_AT_ONCE, self.nodes))
            ways = (self.distances[rows] if self.symmetric else self.distances[:, rows].T).copy()
            if either_way and not self.symmetric:
                np.minimum(ways, self.distances[rows], out=ways)
            np.fill_diagonal(ways[:, start:], math.inf)
            chosen = np.argpartition(ways[:, first : self.nodes], count - 1)[:, :count] + first
            order = np.take_along_axis(ways, chosen, 1).argsort(kind="stable")
            found[rows] = np.take_along_axis(chosen, order, 1)
        return found
