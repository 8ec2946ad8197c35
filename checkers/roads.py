"""No leg of a route is one that the instance has no road for. This holds in every problem."""

from itertools import pairwise

from .common import NO_ROAD, Instance, Routes, listed, named, way


def check(instance: Instance, routes: Routes) -> list[str]:
    if instance.get("missing_roads") is not True:
        return []
    lengths, violations = instance["distance_matrix"], []
    for route in routes:
        violations += [
            f"route {listed(route, instance)} cannot be driven: "
            f"there is no road from {named(here, instance)} to {named(there, instance)}"
            for here, there in pairwise(way(instance, route))
            if lengths[here][there] >= NO_ROAD
        ][:1]
    return violations
