"""The demands on a trip fit in the vehicle. Every other load is worked out here too."""

from .common import Instance, Route, Routes, kind_of, listed, named, number, tolerance


def check(instance: Instance, routes: Routes) -> list[str]:
    violations = []
    for route in routes:
        load, capacity = first_load(instance, route), kind_of(instance, route)["capacity"]
        if load > capacity and load > capacity + tolerance(capacity):
            violations.append(
                f"route {listed(route, instance)} carries load {number(load)}, "
                f"above the capacity {number(capacity)}"
            )
    return violations


def first_load(instance: Instance, trip: Route) -> float:
    """What leaves the depot: all deliveries, unless they are picked up on the way."""
    if "pairs" in instance:
        return 0
    demand, load = instance["demand"], 0
    for node in trip:
        if (amount := demand[node]) > 0:
            load += amount
    return load


def loads(instance: Instance, trip: Route) -> list[float]:
    """What is aboard on leaving each node of a trip. A pickup's demand is negative."""
    demand, load = instance["demand"], first_load(instance, trip)
    aboard = [load]
    for node in trip[1:]:
        load -= demand[node]
        aboard.append(load)
    return aboard


def overloads(instance: Instance, routes: Routes, stop: str) -> list[str]:
    """The first place where each trip carries too much. `stop` is the word for a customer there."""
    violations = []
    for route in routes:
        aboard, capacity = loads(instance, route), kind_of(instance, route)["capacity"]
        for load in aboard:
            if load > capacity and load > capacity + tolerance(capacity):
                at = aboard.index(load)
                place = f"{stop} {named(route[at], instance)}" if at else "the depot"
                violations.append(
                    f"route {listed(route, instance)} leaves {place} with load {number(load)}, "
                    f"above the capacity {number(capacity)}"
                )
                break
    return violations
