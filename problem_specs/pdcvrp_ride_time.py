from itertools import pairwise
from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    violations, limit = [], instance["max_ride"]
    for route in routes:
        driven, driven_at = 0.0, {}
        for previous, node in pairwise(route):
            driven += instance["distance_matrix"][previous][node]
            driven_at[node] = driven
        for pickup, delivery in instance["pairs"]:
            if pickup in driven_at and delivery in driven_at:
                ride = driven_at[delivery] - driven_at[pickup]
                if ride > limit + min(5e-6, 1e-5 * limit):
                    violations.append(f"the goods from {pickup} ride {ride:g}, over {limit:g}")
    return violations
