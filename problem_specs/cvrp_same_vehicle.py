from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    first_route: dict[float, list[int]] = {}
    violations = []
    for route in routes:
        for group in sorted({instance["group"][customer] for customer in route[1:]}):
            if (other := first_route.setdefault(group, route)) is not route:
                violations.append(f"group {group:g} is split between routes {other} and {route}")
    return violations
