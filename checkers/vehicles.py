"""Each day is driven by a vehicle that exists, from its depot and within what it may do."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .common import Instance, kind_of, listed, named, number, tolerance, travelled


def check(instance: Instance, days: Sequence[Any]) -> list[str]:
    return _too_many(instance, days) + [v for day in days for v in _not_allowed(instance, day)]


def cost(instance: Instance, day: Any) -> float:
    """What the vehicle costs for being used, and for the distance."""
    kind = kind_of(instance, day)
    length = travelled(instance, day, instance["distance_matrix"])
    return kind["fixed_cost"] + kind["distance_cost"] * length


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
