from typing import Any


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    least = instance["min_stops"]
    short = [route for route in routes if len(route) - 1 < least]
    return [f"route {route} has fewer than {least} customers" for route in short]
