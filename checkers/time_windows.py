"""A day keeps the windows, its vehicle's hours and its shift. `timetable.py` has the times."""

import math

from .common import (
    Instance,
    Kind,
    Route,
    Routes,
    kind_of,
    listed,
    moment,
    named,
    number,
    past_of,
    way,
)
from .timetable import attempts, is_over


def check(instance: Instance, routes: Routes) -> list[str]:
    violations = []
    for day in routes:
        if fault := _fault(instance, day):
            violations.append(f"route {listed(day, instance)} {fault}")
    return violations


def _fault(instance: Instance, day: Route) -> str:
    """Nothing, if the day keeps every limit from some start."""
    kind, shortest, earliest = kind_of(instance, day), math.inf, None
    past = past_of(instance, day)
    if past and len(past["times"]) == 3 * len(way(instance, day)):
        return ""  # it is over, and no plan can change it
    for times, late, slack in attempts(instance, day):
        earliest = earliest or (times, late)
        if late < 0 and not is_over(times[-1], kind["working_hours"][1]):
            shortest = min(shortest, times[-1] - times[0] - slack)
            if not is_over(shortest, kind["shift_limit"]):
                return ""
    if shortest < math.inf:
        return (
            f"takes {number(shortest)}{'' if past else ' even if it leaves as late as it can'}, "
            f"above the shift limit {number(kind['shift_limit'])} of vehicle {kind['name']}"
        )
    assert earliest is not None
    times, late = earliest
    if late < 0:
        return _ends_late(instance, kind, times[-1])
    node = way(instance, day)[late]
    return _comes_late(instance, node, times[3 * late], times[3 * late + 1])


def _comes_late(instance: Instance, node: int, arrival: float, start: float) -> str:
    closes = instance["time_windows"][node][1]
    stop = f"{'depot' if node < instance['depots'] else 'customer'} {named(node, instance)}"
    event = f"reaches {stop} at {moment(arrival, instance)}"
    if not is_over(arrival, closes):
        event += f" and cannot begin there until {moment(start, instance)}"
    return f"{event}, after its time window closes at {moment(closes, instance)}"


def _ends_late(instance: Instance, kind: Kind, ends: float) -> str:
    limit = "the depot's time window closes"
    if kind["name"] is not None:
        limit = f"the working hours of vehicle {kind['name']} end"
    verb = "ends" if instance.get("open_routes") or "end_place" in kind else "is back"
    closes = kind["working_hours"][1]
    return f"{verb} at {moment(ends, instance)}, after {limit} at {moment(closes, instance)}"
