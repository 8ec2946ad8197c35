"""The vehicle leaves empty, and the goods between pickup and delivery fit in it."""

from .common import Instance, Routes, kind_of, listed, named, number, tolerance


def check(instance: Instance, routes: Routes) -> list[str]:
    demand, shared_capacity = instance["demand"], instance.get("capacity")
    violations = []
    for route in routes:
        capacity = shared_capacity or kind_of(instance, route)["capacity"]
        load = 0
        for node in route[1:]:
            load -= demand[node]  # a pickup's demand is negative
            if load > capacity and load > capacity + tolerance(capacity):
                violations.append(
                    f"route {listed(route, instance)} leaves pickup {named(node, instance)} "
                    f"with load {number(load)}, above the capacity {number(capacity)}"
                )
                break
    return violations
