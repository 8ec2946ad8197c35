"""Small whole plans that keep every built-in rule, so that only the user's rule is in question."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from masksynth.checkers import capacity, common, timetable
from masksynth.specs.checking import BuiltinCheckers, builtin_view
from urs_core.instances.kinds import usual_kind, without_infinities
from urs_core.instances.plain import Instance, Route, days_of, listed_kinds, trips_of
from urs_core.problem.problem import Problem

# Keys that an instance may have although its problem does not declare them.
_OTHER_AXES = dict.fromkeys(("ids", "penalty", "release_time", "service_time"), "node")
_OTHER_AXES |= {"coordinates": "node", "duration_matrix": "arc", "depots": "instance"}


class Trip(NamedTuple):
    stops: tuple[int, ...]
    start: int  # the kind of vehicle if the instance lists some, else the depot
    reloads: bool = False  # whether the vehicle of the trip before drives it too, if it may


class Sketch(NamedTuple):
    """Trips through some customers of a larger instance. The search changes these."""

    instance: Instance
    trips: tuple[Trip, ...]

    @property
    def stops(self) -> list[int]:
        return [stop for trip in self.trips for stop in trip.stops]


@dataclass(frozen=True, eq=False)
class Plan:
    """An instance, and one route for each trip. They serve all of its customers."""

    instance: Instance
    routes: list[Route]
    is_eased: bool = field(default=False, repr=False)  # whether a limit had to be raised for it

    @property
    def size(self) -> tuple[int, int, bool]:
        """Smaller is easier to read."""
        return len(self.instance["distance_matrix"]), len(self.routes), self.is_eased

    def to_example(self) -> dict[str, Any]:
        """The keys `instance`, `routes` and perhaps `vehicles` of a spec's example."""
        instance = self.instance
        if not (kinds := listed_kinds(instance)):
            return {"instance": instance, "routes": [list(route) for route in self.routes]}
        usual = usual_kind(instance, -1, 0, open_routes=False)
        brief = [{k: v for k, v in kind.items() if usual.get(k) != v} for kind in kinds]
        days = days_of(self.routes)
        return {
            "instance": without_infinities(instance | {"vehicles": brief}),
            "routes": [list(day) for day in days],
            "vehicles": [day.vehicle for day in days],
        }

    @classmethod
    def of_days(cls, instance: Instance, days: list[list[int]], kinds: list[int] | None) -> "Plan":
        """The reverse of `to_example`, for a valid instance."""
        if kinds is None:
            return cls(instance, list(map(Route, days)))
        units = [kinds[:place].count(kind) for place, kind in enumerate(kinds)]
        return cls(instance, trips_of(map(Route, days, kinds, units)))


def axes_of(problem: Problem) -> dict[str, str]:
    """For each key at the top of an instance: "instance", "node", "arc" or "pair"."""
    return _OTHER_AXES | {n: f.axis for n, f in problem.fields.items() if not f.per_vehicle}


def cut(instance: Instance, axes: dict[str, str], customers: Sequence[int]) -> Instance:
    """The depots and these customers, in this order. Where there are pairs, they must be whole."""
    nodes = [*range(instance["depots"]), *customers]
    part: Instance = {}
    for key, value in instance.items():
        match axes.get(key):
            case "instance":
                part[key] = value
            case "node":
                part[key] = [value[node] for node in nodes]
            case "arc":
                part[key] = [[row[node] for node in nodes] for row in map(value.__getitem__, nodes)]
            case "pair":
                number = {node: place for place, node in enumerate(nodes)}
                part[key] = [[number[a], number[b]] for a, b in value if a in number]
    if kinds := listed_kinds(instance):
        everyone = list(range(instance["depots"], len(nodes)))
        part["vehicles"] = [kind | {"may_serve": everyone} for kind in kinds]
    return part


class Planner:
    """Makes plans of sketches. Where a built-in limit is in the way, it raises that limit."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._axes = problem, axes_of(problem)
        self._builtin = BuiltinCheckers(problem)
        self._own = {attribute.name for attribute in problem.attributes}

    def plan(self, sketch: Sketch) -> Plan | None:
        """None if it breaks a rule that has no limit to raise, such as an order of visits."""
        served = sorted(sketch.stops)
        instance = cut(sketch.instance, self._axes, served)
        number = {stop: place for place, stop in enumerate(served, instance["depots"])}
        if len(set(ids := instance.get("ids", ()))) < len(ids) and "ids" not in self._own:
            times = [ids[:place].count(name) for place, name in enumerate(ids)]
            instance["ids"] = [
                f"{a} ({n + 1})" if n else a for a, n in zip(ids, times, strict=True)
            ]
        routes = self._routes(instance, sketch.trips, number)
        if not self._builtin.violations(builtin_view(self._problem, instance), [*routes]):
            return Plan(instance, routes)
        self._ease(instance, routes)
        if self._builtin.violations(builtin_view(self._problem, instance), [*routes]):
            return None
        return Plan(instance, routes, is_eased=True)

    def _routes(
        self, instance: Instance, trips: Sequence[Trip], number: dict[int, int]
    ) -> list[Route]:
        kinds, used = listed_kinds(instance), Counter[int]()
        routes: list[Route] = []
        for trip in trips:
            stops = [number[stop] for stop in trip.stops]
            for pickup, delivery in instance.get("pairs", ()):
                if pickup in stops and (i := stops.index(pickup)) > (j := stops.index(delivery)):
                    stops[i], stops[j] = delivery, pickup
            last = routes[-1] if routes and trip.reloads else None
            if not kinds:
                routes.append(Route([trip.start] * bool(instance["depots"]) + stops))
            elif last and last.trip + 1 < kinds[last.vehicle or 0]["max_trips"]:
                routes.append(Route([last[0], *stops], last.vehicle, last.unit, last.trip + 1))
            else:
                kind = trip.start
                routes.append(Route([kinds[kind]["depot"], *stops], kind, used[kind]))
                used[kind] += 1
        return routes

    def _ease(self, instance: Instance, routes: list[Route]) -> None:
        """Edits `instance`, but none of the lists in it, which other plans share."""
        view, kinds = builtin_view(self._problem, instance), listed_kinds(instance)

        def at_least(owner: Instance, key: str, needed: float) -> None:
            if key in owner and key not in self._own and owner[key] < needed:
                owner[key] = _tidy_above(needed)

        for trip in routes if "demand" in view else ():
            owner = kinds[trip.vehicle or 0] if kinds else instance
            at_least(owner, "capacity", max(capacity.loads(view, trip)))
        for day in days_of(routes):
            kind = kinds[day.vehicle or 0] if kinds else {}
            for owner in instance, kind:
                at_least(
                    owner, "distance_limit", common.travelled(view, day, view["distance_matrix"])
                )
            at_least(kind, "count", (day.unit or 0) + 1)
            if kinds or "time_windows" in view:
                self._ease_times(instance, kind, day, timetable.visits(view, day))
        if "min_prize" in view:
            prizes = (sum(view[key]) for key in ("prize", "realised_prize") if key in view)
            instance["min_prize"] = min(instance["min_prize"], *prizes)

    def _ease_times(
        self, instance: Instance, kind: Instance, day: Route, visits: list[timetable.Visit]
    ) -> None:
        end = visits[-1].departure
        if kind:
            opens, closes = kind["working_hours"]
            kind["working_hours"] = [opens, max(closes, _tidy_above(end))]
            if end - opens > kind["shift_limit"]:
                kind["shift_limit"] = math.inf
        if "time_windows" in instance:
            windows = instance["time_windows"] = list(instance["time_windows"])
            for node, time in [*((v.node, v.start) for v in visits), (day[0], end)]:
                if time > windows[node][1]:
                    windows[node] = [windows[node][0], _tidy_above(time)]


def _tidy_above(value: float) -> float:
    return math.ceil(value) if value > 16 or value % 1 == 0 else math.ceil(value * 16) / 16
