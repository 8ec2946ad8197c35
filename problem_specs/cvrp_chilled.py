from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    violations, limit = [], instance["chilled_capacity"]
    for route in routes:
        load = sum(instance["demand"][node] for node in route[1:] if instance["chilled"][node])
        if load > limit:
            violations.append(f"route {route} carries a chilled load of {load}, above {limit}")
    return violations
