"""Routes are no more than the vehicles, where the instance limits those without listing them."""

from collections import Counter

from .common import Instance, Routes, named


def check(instance: Instance, routes: Routes) -> list[str]:
    violations = []
    vehicles = instance.get("max_vehicles")
    if vehicles is not None and len(routes) > vehicles:
        violations.append(f"{len(routes)} routes need more vehicles than max_vehicles {vehicles}")
    per_depot = instance.get("max_vehicles_per_depot")
    if per_depot is not None:
        violations += [
            f"{used} routes leave depot {named(depot, instance)}, "
            f"more than max_vehicles_per_depot {per_depot}"
            for depot, used in Counter(route[0] for route in routes).items()
            if used > per_depot
        ]
    return violations
