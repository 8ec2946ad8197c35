from itertools import groupby
from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    violations = []
    for route in routes:
        zones = [zone for zone, _ in groupby(instance["zone"][node] for node in route[1:])]
        if len(set(zones)) < len(zones):
            violations.append(f"route {route} returns to a zone: it passes through {zones}")
    return violations
