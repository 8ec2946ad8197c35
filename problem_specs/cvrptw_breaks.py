from itertools import pairwise
from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    violations, windows = [], instance["time_windows"]
    travel = instance.get("duration_matrix") or instance["distance_matrix"]
    for route in routes:
        time, rested = windows[route[0]][0], False
        for previous, node in pairwise([*route, route[0]]):
            time += travel[previous][node]
            closes = windows[node][1]
            if rested and time > closes + min(5e-6, 1e-5 * closes):  # the base judges the rest
                violations.append(f"after its break, a route reaches {node} at {time:g}, too late")
                break
            time = max(time, windows[node][0]) + instance["service_time"][node]
            if not rested and time >= instance["break_after"]:
                time, rested = time + instance["break_time"], True
    return violations
