from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    pickup_for = {delivery: pickup for pickup, delivery in instance["pairs"]}
    violations = []
    for route in routes:
        stack = []
        for node in route[1:]:
            if node not in pickup_for:
                stack.append(node)
            elif pickup_for[node] in stack:  # otherwise the base's checker objects
                if stack[-1] != pickup_for[node]:
                    violations.append(f"the goods for {node} lie behind those from {stack[-1]}")
                stack.remove(pickup_for[node])
    return violations
