"""An instance and its routes as plain Python data, the form that checkers and files use."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any


class Route(list[int]):
    """A list of nodes, its depot first, that also knows its vehicle.

    It equals, prints and turns into JSON as the list does. Copies and pickles keep the vehicle;
    slices and sums are plain lists.

    Attributes:
        vehicle: The index of the vehicle's kind in `instance["vehicles"]`, or None without those.
        unit: Which vehicle of that kind drives it, from 0, or None.
        trip: How many trips that vehicle has made before this one.
    """

    __slots__ = ("trip", "unit", "vehicle")  # checkers get millions of copies

    def __init__(
        self,
        nodes: Iterable[int] = (),
        vehicle: int | None = None,
        unit: int | None = None,
        trip: int = 0,
    ):
        self.extend(nodes)
        self.vehicle, self.unit, self.trip = vehicle, unit, trip

    @classmethod
    def of(cls, route: Iterable[int]) -> "Route":
        """A copy of any route. A `Route` keeps its vehicle, and a plain list has none."""
        if isinstance(route, Route):
            return cls(route, route.vehicle, route.unit, route.trip)
        return cls(route)

    def with_nodes(self, nodes: Iterable[int]) -> "Route":
        """The same trip of the same vehicle, through other nodes."""
        return Route(nodes, self.vehicle, self.unit, self.trip)

    def copy(self) -> "Route":
        return self.with_nodes(self)


class TimedRoute(Route):
    """A trip as a checker gets it if it reads times. They are those that the stop sheet shows.

    Attributes:
        arrival: At each node.
        start: Of each service, and at the depot of loading.
        departure: From each node.
        end: When the trip is over: at the depot, at the end place, or on an open route's last stop.
    """

    __slots__ = ("arrival", "departure", "end", "start")

    def set_times(
        self, arrival: list[float], start: list[float], departure: list[float], end: float
    ) -> "TimedRoute":
        self.arrival, self.start, self.departure, self.end = arrival, start, departure, end
        return self

    def copy(self) -> "TimedRoute":
        copy = TimedRoute(self, self.vehicle, self.unit, self.trip)
        return copy.set_times(self.arrival[:], self.start[:], self.departure[:], self.end)


class RecordedRoute(Route):
    """A day with the times that were planned for it, from which replanning takes the past.

    Attributes:
        times: An arrival, a start and a departure for each place on its way. Infinity stands for
            one that is not known.
        rounding: By how much each may be off.
    """

    __slots__ = ("rounding", "times")
    rounding: float
    times: list[float]

    @classmethod
    def made(cls, day: list[int], times: list[float], rounding: float = 0.0) -> "RecordedRoute":
        plain = Route.of(day)
        route = cls(plain, plain.vehicle, plain.unit)
        route.times, route.rounding = times, rounding
        return route


Instance = dict[str, Any]
Routes = list[list[int]]  # users may pass plain lists where the solver gives a `Route`
Check = Callable[[Instance, Routes], list[str]]

# Keys that a real day may add to any problem's instance. No mask depends on them.
PLANNING_KEYS = (
    *("vehicles", "penalty", "release_time", "minimise_vehicles", "ids"),
    *("closed_between", "places"),
)
# A kind of vehicle has these only if they are given. A spec's attribute may have such a name.
TIMETABLE_KEYS = (
    *("max_driving", "break_duration", "start_place", "end_place"),
    *("time_cost", "overtime_after", "overtime_cost"),
)
NO_ROAD = 1e15  # the distance and the travel time of a leg that cannot be driven


def listed_kinds(instance: Instance) -> list[Instance]:
    """The kinds of vehicle that a valid instance lists, if any. `Problem.vehicles` always has some.

    A spec's own attribute called `vehicles` lists none.
    """
    kinds = instance.get("vehicles")
    return kinds if isinstance(kinds, list) and kinds and isinstance(kinds[0], dict) else []


def empty_routes(instance: Instance) -> list[Route]:
    """A route without a customer for each listed kind of vehicle, or else for each depot."""
    listed = [Route([kind["depot"]], index, 0) for index, kind in enumerate(listed_kinds(instance))]
    return listed or [Route([depot]) for depot in range(instance["depots"])]


def trips_of(routes: Iterable[list[int]]) -> list[Route]:
    """One route per trip: each is split wherever it comes back to its first node to reload."""
    trips = []
    for route in map(Route.of, routes):
        starts = [place for place, node in enumerate(route) if node == route[0]] or [0]
        for number, (start, end) in enumerate(pairwise([*starts, len(route)])):
            trips.append(Route(route[start:end], route.vehicle, route.unit, route.trip + number))
    return trips


def days_of(routes: Iterable[list[int]]) -> list[Route]:
    """One route per vehicle: each later trip is joined to the first trip of its vehicle."""
    days: list[Route] = []
    first_trips: dict[tuple[int | None, int | None], Route] = {}
    for route in sorted(map(Route.of, routes), key=lambda route: route.trip):
        key = route.vehicle, route.unit
        if route.trip and key in first_trips:
            first_trips[key].extend(route)
        else:
            first_trips[key] = Route(route, *key)
            days.append(first_trips[key])
    return days
