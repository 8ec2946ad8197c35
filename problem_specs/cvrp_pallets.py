from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    violations = []
    for route in routes:
        pallets = sum(instance["pallets"][customer] for customer in route[1:])
        if pallets > instance["places"]:
            violations.append(
                f"route {route} has {pallets} pallets, for {instance['places']} places"
            )
    return violations
