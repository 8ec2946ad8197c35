"""No route's travel and service take longer than the limit. Waiting does not count."""

from .common import Instance, Routes, listed, number, tolerance, travel_times, travelled


def check(instance: Instance, routes: Routes) -> list[str]:
    times, service = travel_times(instance), instance["service_time"]
    limit = instance["duration_limit"]
    violations = []
    for route in routes:
        duration = travelled(instance, route, times) + sum(service[node] for node in route[1:])
        if duration > limit and duration > limit + tolerance(limit):
            violations.append(
                f"route {listed(route, instance)} takes {number(duration)} in travel and service, "
                f"above the duration limit {number(limit)}"
            )
    return violations
