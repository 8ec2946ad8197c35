"""Each day is driven by a vehicle that exists, from its depot and within what it may do."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .common import Instance, kind_of, listed, named, number, tolerance, travelled
from .timetable import day_times


def check(instance: Instance, days: Sequence[Any]) -> list[str]:
    return _too_many(instance, days) + [v for day in days for v in _not_allowed(instance, day)]


def cost(instance: Instance, day: Any) -> float:
    return sum(cost_parts(instance, day).values())


def cost_parts(instance: Instance, day: Any) -> dict[str, float]:
    """What the vehicle costs for being used, for the distance, and for its shift."""
    kind, shift = kind_of(instance, day), 0.0
    rate, overtime_rate = kind.get("time_cost", 0), kind.get("overtime_cost", 0)
    if rate or overtime_rate:
        times = day_times(instance, day)
        shift = times[-1] - times[0]
    return {
        "fixed": kind["fixed_cost"],
        "distance": kind["distance_cost"] * travelled(instance, day, instance["distance_matrix"]),
        "time": rate * shift,
        "overtime": overtime_rate * max(shift - kind.get("overtime_after", 0), 0),
    }


def _too_many(instance: Instance, days: Sequence[Any]) -> list[str]:
    violations = []
    for index, used in Counter(day.vehicle for day in days).items():
        name, count = instance["vehicles"][index]["name"], instance["vehicles"][index]["count"]
        units = Counter(day.unit for day in days if day.vehicle == index)
        if used > count:
            violations.append(f"{used} routes use vehicles of kind {name}, but it has only {count}")
        elif max(units.values()) > 1:
            violations.append(
                f"two routes use unit {units.most_common(1)[0][0]} of vehicle kind {name}; "
                "write one vehicle's trips as one route, with the depot between them"
            )
        elif unknown := [unit for unit in units if not 0 <= unit < count]:
            violations.append(
                f"vehicle kind {name} has no unit {unknown[0]}: its units are 0 to {count - 1}"
            )
    return violations


def _not_allowed(instance: Instance, day: Any) -> list[str]:
    kind, faults = kind_of(instance, day), []
    vehicle = f"vehicle {kind['name']}"
    if day[0] != kind["depot"]:
        faults.append(
            f"leaves depot {named(day[0], instance)}, "
            f"but {vehicle} belongs to depot {named(kind['depot'], instance)}"
        )
    if (trips := day.count(day[0])) > kind["max_trips"]:
        faults.append(f"makes {trips} trips, but max_trips of {vehicle} is {kind['max_trips']}")
    if len(kind["may_serve"]) < len(instance["distance_matrix"]) - instance["depots"]:
        allowed = {day[0], *kind["may_serve"]}
        faults += [
            f"visits customer {named(node, instance)}, whom {vehicle} may not serve"
            for node in day
            if node not in allowed
        ]
    length, limit = travelled(instance, day, instance["distance_matrix"]), kind["distance_limit"]
    if length > limit + tolerance(limit):
        faults.append(
            f"has length {number(length)}, above the distance limit {number(limit)} of {vehicle}"
        )
    return [f"route {listed(day, instance)} {fault}" for fault in faults]
