"""A day keeps the windows, its vehicle's hours and its shift, with loading and release times."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..common import (
    Instance,
    Route,
    kind_of,
    listed,
    moment,
    named,
    number,
    tolerance,
    travel_times,
)


class Visit(NamedTuple):
    """A stop in time. At a depot, the time from `start` to `departure` is loading."""

    node: int
    arrival: float
    start: float
    departure: float


def check(instance: Instance, days: Sequence[Route]) -> list[str]:
    return [
        f"route {listed(day, instance)} {fault}" for day in days if (fault := _fault(instance, day))
    ]


def visits(instance: Instance, day: Route) -> list[Visit]:
    """Every stop, the way home included. The day begins as early as its shift limit allows."""
    vehicle = _vehicle(instance, day)
    earliest = _visits_from(instance, day, vehicle["working_hours"][0])
    excess = earliest[-1].departure - earliest[0].arrival - vehicle["shift_limit"]
    delay = min(max(excess, 0), _useful_delay(instance, earliest))
    return _visits_from(instance, day, earliest[0].arrival + delay) if delay else earliest


def _fault(instance: Instance, day: Route) -> str | None:
    vehicle = _vehicle(instance, day)
    opens, closes = vehicle["working_hours"]
    stops = _visits_from(instance, day, opens)
    for stop in stops:
        if _passes(stop.arrival, deadline := _window(instance, stop.node)[1]):
            return (
                f"reaches customer {named(stop.node, instance)} "
                f"at {moment(stop.arrival, instance)}, "
                f"after its time window closes at {moment(deadline, instance)}"
            )
    ends = stops[-1].departure
    if _passes(ends, closes):
        limit = "the depot's time window closes"
        if "name" in vehicle:
            limit = f"the working hours of vehicle {vehicle['name']} end"
        verb = "ends" if instance.get("open_routes") else "is back"
        return f"{verb} at {moment(ends, instance)}, after {limit} at {moment(closes, instance)}"
    shift = ends - (opens + _useful_delay(instance, stops))
    if _passes(shift, vehicle["shift_limit"]):
        return (
            f"takes {number(shift)} even if it leaves as late as it can, above the shift limit "
            f"{number(vehicle['shift_limit'])} of vehicle {vehicle['name']}"
        )
    return None


def _visits_from(instance: Instance, day: Route, clock: float) -> list[Visit]:
    times, service = travel_times(instance), instance.get("service_time")
    loading = _vehicle(instance, day)["loading_time"]
    stops, here = [], day[0]
    for place, node in enumerate(day):
        arrival = clock + (times[here][node] if place else 0)
        if node == day[0] and instance["depots"]:
            start, work = max(arrival, _release(instance, day, place) - loading), loading
        else:
            start, work = max(arrival, _window(instance, node)[0]), service[node] if service else 0
        here, clock = node, start + work
        stops.append(Visit(node, arrival, start, clock))
    if here != day[0] and not instance.get("open_routes"):
        clock += times[here][day[0]]
        stops.append(Visit(day[0], clock, clock, clock))
    return stops


def _useful_delay(instance: Instance, stops: list[Visit]) -> float:
    """How much later the day can begin, without missing a window or ending later."""
    waited, delay = 0.0, math.inf
    for stop in stops:
        waited += stop.start - stop.arrival
        delay = min(delay, waited + max(_window(instance, stop.node)[1] - stop.start, 0))
    return min(delay, waited)


def _release(instance: Instance, day: Route, place: int) -> float:
    """The latest release time on the trip that begins at `place`."""
    latest = -math.inf
    for node in day[place + 1 :] if "release_time" in instance else ():
        if node == day[0]:
            break
        latest = max(latest, instance["release_time"][node])
    return latest


def _window(instance: Instance, node: int) -> Sequence[float]:
    """A customer's window. A depot's is part of its vehicles' hours."""
    if node < instance["depots"] or "time_windows" not in instance:
        return -math.inf, math.inf
    return instance["time_windows"][node]


def _vehicle(instance: Instance, day: Route) -> Mapping[str, Any]:
    if "vehicles" in instance:
        return kind_of(instance, day)
    windows = instance.get("time_windows")
    opens, closes = windows[day[0]] if windows else (0, math.inf)
    hours = opens, math.inf if instance.get("open_routes") else closes
    return {"working_hours": hours, "shift_limit": math.inf, "loading_time": 0}


def _passes(value: float, limit: float) -> bool:
    return value > limit + tolerance(limit)
