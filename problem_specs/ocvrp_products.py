from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    violations, tanks = [], instance["tanks"]
    for route in routes:
        products = {instance["product"][customer] for customer in route[1:]}
        if len(products) > tanks:
            violations.append(f"route {route} carries {len(products)} products in {tanks} tanks")
    return violations
