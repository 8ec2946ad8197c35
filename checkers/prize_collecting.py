"""The route collects the minimum prize, or visits everyone."""

from .common import Instance, Routes, number, tolerance


def check(instance: Instance, routes: Routes) -> list[str]:
    # Where prizes are stochastic, the ones that count are those revealed on a visit.
    prize = instance.get("realised_prize") or instance["prize"]
    visited = {node for route in routes for node in route[1:]}
    collected = sum(prize[node] for node in visited)
    everyone = len(visited) == len(prize) - instance["depots"]
    least = instance["min_prize"]
    if collected < least - tolerance(least) and not everyone:
        return [
            f"the route collects prize {number(collected)}, below the minimum prize "
            f"{number(least)}, and leaves customers out"
        ]
    return []


def objective(instance: Instance, routes: Routes, distance: float) -> float:
    visited = {node for route in routes for node in route[1:]}
    customers = range(instance["depots"], len(instance["penalty"]))
    return distance + sum(instance["penalty"][node] for node in customers if node not in visited)
