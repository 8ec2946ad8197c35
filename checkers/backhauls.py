"""The vehicle leaves with all its deliveries, brings pickups home, and is never overloaded."""

from .common import Instance, Routes, kind_of, listed, named, number, tolerance


def check(instance: Instance, routes: Routes) -> list[str]:
    demand, shared_capacity = instance["demand"], instance.get("capacity")
    violations = []
    for route in routes:
        capacity = shared_capacity or kind_of(instance, route)["capacity"]
        load = sum([demand[node] for node in route[1:] if demand[node] > 0])
        last = None
        for node in route[1:]:
            if load > capacity and load > capacity + tolerance(capacity):
                break
            load -= demand[node]
            last = node
        if load > capacity and load > capacity + tolerance(capacity):
            place = "the depot" if last is None else f"customer {named(last, instance)}"
            violations.append(
                f"route {listed(route, instance)} leaves {place} with load {number(load)}, "
                f"above the capacity {number(capacity)}"
            )
    return violations
