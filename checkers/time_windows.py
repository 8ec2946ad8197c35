"""A day keeps the windows, its vehicle's hours and its shift, with loading and release times.

`_drive` is the one definition of time, for the verdict and for the stop sheet.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .common import (
    Instance,
    Route,
    Routes,
    kind_of,
    listed,
    moment,
    named,
    number,
    tolerance,
    travel_times,
)

Kind = Mapping[str, Any]


class Visit(NamedTuple):
    """A stop in time. At a depot, the time from `start` to `departure` is loading."""

    node: int
    arrival: float
    start: float
    departure: float


def check(instance: Instance, routes: Routes) -> list[str]:
    violations = []
    for day in routes:
        kind = kind_of(instance, day)
        opens, closes = kind["working_hours"]
        late, clock = _drive(instance, day, kind, opens)
        if late is not None:
            fault = (
                f"reaches customer {named(late, instance)} at {moment(clock, instance)}, "
                f"after its time window closes at {moment(_window(instance, late)[1], instance)}"
            )
        elif clock > closes and clock > closes + tolerance(closes):
            fault = _ends_late(instance, kind, clock)
        elif clock - opens <= kind["shift_limit"] or not (
            fault := _long_shift(instance, day, kind)
        ):
            continue
        violations.append(f"route {listed(day, instance)} {fault}")
    return violations


def visits(instance: Instance, day: Route) -> list[Visit]:
    """Every stop, the way home included. The day begins as early as its shift limit allows."""
    kind = kind_of(instance, day)
    opens = kind["working_hours"][0]
    earliest = _visits_from(instance, day, kind, opens)
    excess = earliest[-1].departure - opens - kind["shift_limit"]
    delay = min(max(excess, 0), _useful_delay(instance, earliest))
    return _visits_from(instance, day, kind, opens + delay) if delay else earliest


def _drive(
    instance: Instance, day: Route, kind: Kind, clock: float, stops: list[Visit] | None = None
) -> tuple[int | None, float]:
    """The first customer who is reached too late and when, or else None and the end of the day.

    Given `stops`, it adds every stop to those and drives on past a late one. Without, it builds
    nothing, because the judge asks about millions of routes.
    """
    times, depots, home = travel_times(instance), instance["depots"], day[0]
    windows, service = instance.get("time_windows"), instance.get("service_time")
    releases = _releases(instance, day) if "release_time" in instance else None
    legs: Sequence[float] = [0.0] * (home + 1)  # from where the vehicle is; it begins at home
    for node in day:
        start = arrival = clock + legs[node]
        if node < depots:
            if releases:
                start = max(arrival, releases.pop(0) - kind["loading_time"])
            clock = start + kind["loading_time"]
        else:
            if windows:
                opens, closes = windows[node]
                if arrival < opens:
                    start = opens
                elif arrival > closes and stops is None and arrival > closes + tolerance(closes):
                    return node, arrival
            clock = start + service[node] if service else start
        if stops is not None:
            stops.append(Visit(node, arrival, start, clock))
        legs = times[node]
    if node != home and not instance.get("open_routes"):
        clock += legs[home]
        if stops is not None:
            stops.append(Visit(home, clock, clock, clock))
    return None, clock


def _visits_from(instance: Instance, day: Route, kind: Kind, clock: float) -> list[Visit]:
    stops: list[Visit] = []
    _drive(instance, day, kind, clock, stops)
    return stops


def _releases(instance: Instance, day: Route) -> list[float]:
    """The latest release time on each trip."""
    latest = []
    for node in day:
        if node == day[0]:
            latest.append(-math.inf)
        else:
            latest[-1] = max(latest[-1], instance["release_time"][node])
    return latest


def _ends_late(instance: Instance, kind: Kind, ends: float) -> str:
    limit = "the depot's time window closes"
    if kind["name"] is not None:
        limit = f"the working hours of vehicle {kind['name']} end"
    verb, closes = "ends" if instance.get("open_routes") else "is back", kind["working_hours"][1]
    return f"{verb} at {moment(ends, instance)}, after {limit} at {moment(closes, instance)}"


def _long_shift(instance: Instance, day: Route, kind: Kind) -> str:
    opens, limit = kind["working_hours"][0], kind["shift_limit"]
    stops = _visits_from(instance, day, kind, opens)
    shift = stops[-1].departure - (opens + _useful_delay(instance, stops))
    if shift <= limit + tolerance(limit):
        return ""
    return (
        f"takes {number(shift)} even if it leaves as late as it can, above the shift limit "
        f"{number(limit)} of vehicle {kind['name']}"
    )


def _useful_delay(instance: Instance, stops: list[Visit]) -> float:
    """How much later the day can begin, without missing a window or ending later."""
    waited, delay = 0.0, math.inf
    for stop in stops:
        waited += stop.start - stop.arrival
        delay = min(delay, waited + max(_window(instance, stop.node)[1] - stop.start, 0))
    return min(delay, waited)


def _window(instance: Instance, node: int) -> Sequence[float]:
    """A customer's window. A depot's is part of its vehicles' hours."""
    if node < instance["depots"] or "time_windows" not in instance:
        return -math.inf, math.inf
    return instance["time_windows"][node]
