"""The objective is the prize collected. The budget is a distance limit."""

from .common import Instance, Routes


def objective(instance: Instance, routes: Routes, distance: float) -> float:
    visited = {node for route in routes for node in route[1:]}
    return sum(instance["prize"][node] for node in sorted(visited))
