from itertools import pairwise
from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    violations, windows = [], instance["time_windows"]
    for route in routes:
        time = windows[route[0]][0]
        for previous, customer in pairwise(route):
            time += instance["distance_matrix"][previous][customer]
            wait = max(0, windows[customer][0] - time)
            if previous != route[0] and wait > instance["max_wait"] + 5e-6:
                violations.append(f"the driver waits {wait:g} at customer {customer}")
            time += wait + instance["service_time"][customer]
    return violations
