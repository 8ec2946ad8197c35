"""The vehicle leaves with all its deliveries, brings pickups home, and is never overloaded."""

from .common import Instance, Routes, listed, number, tolerance


def check(instance: Instance, routes: Routes) -> list[str]:
    demand, capacity = instance["demand"], instance["capacity"]
    violations = []
    for route in routes:
        load = sum([demand[node] for node in route[1:] if demand[node] > 0])
        place = "leaves the depot"
        for node in route[1:]:
            if load > capacity and load > capacity + tolerance(capacity):
                break
            load -= demand[node]
            place = f"leaves customer {node}"
        if load > capacity and load > capacity + tolerance(capacity):
            violations.append(
                f"route {listed(route)} {place} with load {number(load)}, "
                f"above the capacity {number(capacity)}"
            )
    return violations
