"""No route is longer than the limit. Waiting and service do not count."""

from .common import Instance, Routes, listed, number, tolerance, travelled


def check(instance: Instance, routes: Routes) -> list[str]:
    distances, limit = instance["distance_matrix"], instance["distance_limit"]
    violations = []
    for route in routes:
        length = travelled(instance, route, distances)
        if length > limit and length > limit + tolerance(limit):
            way_back = "" if instance.get("open_routes") else " with the way back"
            violations.append(
                f"route {listed(route, instance)} has length {number(length)}{way_back}, "
                f"above the distance limit {number(limit)}"
            )
    return violations
