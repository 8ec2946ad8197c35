from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    precedes, nodes = instance["precedes"], len(instance["precedes"])
    orders = [(i, j) for i in range(nodes) for j in range(nodes) if precedes[i][j]]
    violations = []
    for route in routes:
        start = route.index(0) if 0 in route else 0  # a closed tour may be written from any node
        place = [-1] * nodes
        for index, node in enumerate(route):
            place[node] = index - start if index >= start else index - start + len(route)
        for first, second in orders:
            if 0 <= place[second] < place[first]:
                violations.append(f"node {first} must come before node {second}")
    return violations
