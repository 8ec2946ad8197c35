"""The demands on a route fit in the vehicle."""

from .common import Instance, Routes, listed, number, tolerance


def check(instance: Instance, routes: Routes) -> list[str]:
    demand, capacity = instance["demand"], instance["capacity"]
    violations = []
    for route in routes:
        load = 0
        for node in route[1:]:
            load += demand[node]
        if load > capacity and load > capacity + tolerance(capacity):
            violations.append(
                f"route {listed(route)} carries load {number(load)}, "
                f"above the capacity {number(capacity)}"
            )
    return violations
