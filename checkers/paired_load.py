"""The vehicle leaves empty, and the goods between pickup and delivery fit in it."""

from .common import Instance, Routes, listed, number, tolerance


def check(instance: Instance, routes: Routes) -> list[str]:
    demand, capacity = instance["demand"], instance["capacity"]
    violations = []
    for route in routes:
        load = 0
        for node in route[1:]:
            load -= demand[node]  # a pickup's demand is negative
            if load > capacity and load > capacity + tolerance(capacity):
                violations.append(
                    f"route {listed(route)} leaves pickup {node} with load {number(load)}, "
                    f"above the capacity {number(capacity)}"
                )
                break
    return violations
