"""The rules of the benchmark, and the hidden checkers that play their user.

| Key of a rule | |
|---|---|
| `says` | The sentences. Only they and `base` or `like` are given to `masksynth.draft`. |
| `like` | The name of a pair of sheets in `sheets/`, whose columns fix the attributes' names |
| `base` | A variant. The sentences must then name every attribute. |
| `customers_have`, `instance_has` | With `base`: the values that each attribute is drawn from |
| `customers` | The fewest and the most in a drawn plan |
| `each_trip`, `plan` | An expression that is true if the trip, or the whole plan, is allowed |
| `price` | An expression for what one trip costs on top |
| `ambiguous` | What was `meant`, whether that is the `obvious` reading, and the `other` one |

Expressions read `given` (the instance), `trips`, `days` (each vehicle's trips), `everyone` (all
stops), `at` (stops by id) and `ordered(*ids)`. Those for one trip also read `trip`, its `stops` and
its `vehicle`. Loads and times are worked out here, and not by masksynth.
"""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from types import CodeType
from typing import Any

import yaml

FOLDER = Path(__file__).parent
Instance = Mapping[str, Any]
Routes = Sequence[Sequence[int]]


@cache
def cell(text: str) -> Any:
    """A cell of our own sheets as a flag, minutes, a whole number or a name."""
    if clock := re.fullmatch(r"(\d\d):(\d\d)", text):
        return 60 * int(clock[1]) + int(clock[2])
    return int(text) if text.isdigit() else {"yes": True, "no": False}.get(text, text)


def within(value: float, limit: float) -> bool:
    return value <= limit + 1e-9


class NotGiven(Exception):
    """The instance lacks a value that the rule reads."""


class Values:
    """An instance's or a vehicle's values as attributes, or with `node` those of one node."""

    def __init__(self, values: Instance, node: int | None = None) -> None:
        self._values, self._node = values, node

    def __getattr__(self, name: str) -> Any:
        try:
            value = self._values[name] if self._node is None else self._values[name][self._node]
        except (KeyError, TypeError):
            raise NotGiven(name) from None
        return cell(value) if isinstance(value, str) else value  # a draft may keep "no" as a name


class Stop(Values):
    """A customer on a trip. `place` counts from 1, and `load` is what is aboard on leaving."""

    def __init__(self, instance: Instance, trip: "Trip", node: int, before: "Stop | None") -> None:
        super().__init__(instance, node)
        self.trip = trip
        self.node: int = node
        here = before.node if before else trip.depot
        self.id = instance["ids"][node] if "ids" in instance else str(node)
        self.place: int = before.place + 1 if before else 1
        self.leg = instance["distance_matrix"][here][node]
        self.km: float = self.leg + (before.km if before else 0)
        self.load: float = (before.load if before else trip.load) - instance["demand"][node]
        for pickup, delivery in instance.get("pairs", ()):
            if node in (pickup, delivery):
                self.is_pickup, self.partner = node == pickup, pickup + delivery - node
        if windows := instance.get("time_windows"):
            left = before.start + before.service if before else windows[here][0]
            arrival = left + _minutes(instance)[here][node]
            self.start: float = max(arrival, windows[node][0])
            self.wait = self.start - arrival
            self.service: float = instance["service_time"][node]


class Trip:
    """A route. `driver` tells vehicles apart, and `number` counts a vehicle's trips from 0."""

    def __init__(self, instance: Instance, route: Any) -> None:
        self.depot, kind = route[0], getattr(route, "vehicle", None)
        is_listed = kind is not None and "vehicles" in instance
        self.vehicle = Values(instance["vehicles"][kind] if is_listed else instance)
        self.driver = (kind, route.unit) if is_listed else id(route)
        self.number = getattr(route, "trip", 0)
        delivered = sum(max(instance["demand"][node], 0) for node in route[1:])
        self.load = 0 if "pairs" in instance else delivered
        self.stops: list[Stop] = []
        for node in route[1:]:
            self.stops.append(Stop(instance, self, node, self.stops[-1] if self.stops else None))
        self.legs = [*(s.leg for s in self.stops), instance["distance_matrix"][route[-1]][route[0]]]
        self.km = sum(self.legs)


def keeps_the_base(instance: Instance, route: Sequence[int]) -> bool:
    """Whether a trip keeps to its capacity, the windows and the order of pairs."""
    trip = Trip(instance, route)
    stops, last = trip.stops, trip.stops[-1]
    if max(trip.load, *(s.load for s in stops)) > trip.vehicle.capacity:
        return False
    if "pairs" in instance:
        return all(s.is_pickup or s.partner in route[: s.place] for s in stops)
    if windows := instance.get("time_windows"):
        home = last.start + last.service + _minutes(instance)[last.node][trip.depot]
        return home <= windows[trip.depot][1] and all(s.start <= windows[s.node][1] for s in stops)
    return True


@dataclass(frozen=True)
class Verdict:
    allowed: bool
    price: float = 0.0


@dataclass(frozen=True)
class Rule:
    name: str
    group: str
    says: str
    like: str | None = None
    base: str | None = None
    customers_have: dict[str, list[Any]] = field(default_factory=dict)
    instance_has: dict[str, list[Any]] = field(default_factory=dict)
    customers: Sequence[int] = (3, 10)
    each_trip: str = "True"
    plan: str = "True"
    price: str = "0"
    ambiguous: dict[str, Any] | None = None

    @property
    def sheets(self) -> tuple[Path, Path]:
        """The orders and the fleet."""
        stem = FOLDER / "sheets" / str(self.like)
        return stem.with_suffix(".orders.csv"), stem.with_suffix(".fleet.csv")

    @cached_property
    def other_reading(self) -> "Rule":
        assert self.ambiguous
        each_trip, plan = (self.ambiguous.get(key, "True") for key in ("each_trip", "plan"))
        return replace(self, each_trip=each_trip, plan=plan, ambiguous=None)

    def verdict(self, instance: Instance, routes: Routes) -> Verdict:
        """Raises `NotGiven`. A plan that is not allowed has no price."""
        trips = [Trip(instance, route) for route in routes if len(route) > 1]
        names = _names(instance, trips)

        def for_each_trip(expression: str) -> Iterator[Any]:
            for trip in trips:
                names.update(trip=trip, stops=trip.stops, vehicle=trip.vehicle)
                yield eval(_compiled(expression), names)

        if trips and not (eval(_compiled(self.plan), names) and all(for_each_trip(self.each_trip))):
            return Verdict(False)
        return Verdict(True, sum(for_each_trip(self.price)))


def read_rules(path: Path) -> dict[str, Rule]:
    """A file of rules is code, and is trusted as a checker is."""
    entries = yaml.safe_load(path.read_text(encoding="utf-8"))
    return {name: Rule(name, **entry) for name, entry in entries.items()}


_TOOLS = {"within": within} | {
    name: getattr(itertools, name)
    for name in ("accumulate", "combinations", "groupby", "pairwise", "permutations")
}


def _names(instance: Instance, trips: list[Trip]) -> dict[str, Any]:
    everyone = [stop for trip in trips for stop in trip.stops]
    at = {stop.id: stop for stop in everyone}
    days: dict[Any, list[Trip]] = {}
    for trip in trips:
        days.setdefault(trip.driver, []).append(trip)
    return _TOOLS | {
        "given": Values(instance),
        "trips": trips,
        "days": list(days.values()),
        "everyone": everyone,
        "at": at,
        "ordered": lambda *ids: all(each in at for each in ids),
    }


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "rule", "eval")


def _minutes(instance: Instance) -> Sequence[Sequence[float]]:
    return instance.get("duration_matrix") or instance["distance_matrix"]
