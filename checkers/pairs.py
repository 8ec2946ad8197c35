"""Each pickup precedes its delivery, on the same route."""

from .common import Instance, Routes, named


def check(instance: Instance, routes: Routes) -> list[str]:
    place = {
        node: (vehicle, stop)
        for vehicle, route in enumerate(routes)
        for stop, node in enumerate(route)
    }
    nowhere = (None, 0)
    violations = []
    for pickup, delivery in instance["pairs"]:
        collector, collected = place.get(pickup, nowhere)
        deliverer, delivered = place.get(delivery, nowhere)
        if collector != deliverer:
            violations.append(
                f"pickup {named(pickup, instance)} and its delivery {named(delivery, instance)} "
                "are not on the same route"
            )
        elif delivered < collected:
            violations.append(
                f"delivery {named(delivery, instance)} comes before "
                f"its pickup {named(pickup, instance)}"
            )
    return violations
