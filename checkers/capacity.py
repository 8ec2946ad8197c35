"""The demands on a route fit in the vehicle."""

from .common import Instance, Routes, kind_of, listed, number, tolerance


def check(instance: Instance, routes: Routes) -> list[str]:
    demand, shared_capacity = instance["demand"], instance.get("capacity")
    violations = []
    for route in routes:
        capacity = shared_capacity or kind_of(instance, route)["capacity"]
        load = 0
        for node in route[1:]:
            load += demand[node]
        if load > capacity and load > capacity + tolerance(capacity):
            violations.append(
                f"route {listed(route, instance)} carries load {number(load)}, "
                f"above the capacity {number(capacity)}"
            )
    return violations
