"""Routes begin at a depot, none is empty, and each customer is served once."""

from collections import Counter

from .common import Instance, Routes, listed, named


def check(instance: Instance, routes: Routes) -> list[str]:
    depots, nodes = instance["depots"], len(instance["distance_matrix"])
    lead = 1 if depots else 0
    served, well_begun = list[int](), True
    for route in routes:
        served += route[lead:]
        if len(route) <= lead or (depots and not 0 <= route[0] < depots):
            well_begun = False
    customers = range(depots, nodes)
    is_whole = len(served) == len(customers) and set(served).issuperset(customers)
    if well_begun and is_whole and "places" not in instance:
        return []
    return malformed(instance, routes) or _miscounted(instance, routes, served)


def malformed(instance: Instance, routes: Routes) -> list[str]:
    """Faults after which the other checkers cannot read the routes."""
    depots, nodes = instance["depots"], len(instance["distance_matrix"])
    violations = []
    for route in routes:
        if not route:
            violations.append("a route has no nodes")
        elif min(route) < 0 or max(route) >= nodes:
            unknown = next(node for node in route if not 0 <= node < nodes)
            violations.append(f"node {unknown} does not exist: the nodes are 0 to {nodes - 1}")
        elif depots and route[0] >= depots:
            violations.append(f"route {listed(route, instance)} does not begin at a depot")
        elif min(route[1:], default=depots) < depots:
            violations.append(f"route {listed(route, instance)} has a depot after its first node")
        elif places := [node for node in instance.get("places", ()) if node in route]:
            violations.append(
                f"route {listed(route, instance)} lists {named(places[0], instance)}, which is a "
                "place where a day begins or ends; routes have only depots and customers"
            )
    return violations


def _miscounted(instance: Instance, routes: Routes, served: list[int]) -> list[str]:
    depots, nodes = instance["depots"], len(instance["distance_matrix"])
    visits = Counter(sorted(served))
    violations = [
        f"customer {named(node, instance)} is served {times} times"
        for node, times in visits.items()
        if times > 1
    ]
    if instance.get("optional_customers"):
        return violations
    if depots:
        violations += [
            f"route {listed(r, instance)} serves no customer" for r in routes if len(r) == 1
        ]
    excused = {*instance.get("may_be_left_out", ()), *instance.get("places", ())}
    missing = [node for node in range(depots, nodes) if node not in visits and node not in excused]
    if len(missing) == 1:
        violations.append(f"customer {named(missing[0], instance)} is not served")
    elif missing:
        violations.append(f"{len(missing)} customers are not served: {listed(missing, instance)}")
    return violations
