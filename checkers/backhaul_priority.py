"""No delivery follows a pickup on a route."""

from .common import Instance, Routes, listed, named


def check(instance: Instance, routes: Routes) -> list[str]:
    demand = instance["demand"]
    violations = []
    for route in routes:
        pickup = None
        for node in route[1:]:
            if demand[node] < 0:
                pickup = node
            elif demand[node] > 0 and pickup is not None:
                violations.append(
                    f"route {listed(route, instance)} delivers to customer {named(node, instance)} "
                    f"after the backhaul pickup at customer {named(pickup, instance)}"
                )
                break
    return violations
