"""What several checkers share.

A checker is `check(instance, routes) -> list[str]`. `instance` holds the keys of a JSON instance,
always with `distance_matrix` and `depots`, and two flags that describe the problem:
`open_routes` and `optional_customers`. A missing flag is false.
"""

from collections.abc import Mapping, Sequence
from typing import Any

Instance = Mapping[str, Any]
Route = Sequence[int]
Routes = Sequence[Route]
Matrix = Sequence[Sequence[float]]

TOLERANCE = 5e-6
TOLERATED_SHARE = 1e-5


def tolerance(limit: float) -> float:
    """How far a sum of reals may pass an inclusive limit: 5e-6, or less if the limit is small."""
    return min(TOLERANCE, TOLERATED_SHARE * abs(limit))


def travelled(instance: Instance, route: Route, matrix: Matrix) -> float:
    """The sum of `matrix` over a route's legs, with the way back unless routes are open."""
    total = 0.0
    here = route[0]
    for node in route[1:]:
        total += matrix[here][node]
        here = node
    if here != route[0] and not instance.get("open_routes"):
        total += matrix[here][route[0]]
    return total


def travel_times(instance: Instance) -> Matrix:
    """Travel time equals distance unless the instance gives times of its own."""
    return instance.get("duration_matrix") or instance["distance_matrix"]


def number(value: float) -> str:
    """A number for a message, with just enough digits to show a breach of the tolerance."""
    return f"{value:.6g}" if abs(value) < 0.1 else f"{round(value, 6):.15g}"


def listed(nodes: Sequence[int]) -> str:
    """Nodes for a message, the middle of a long list left out."""
    shown = nodes if len(nodes) <= 12 else [*nodes[:8], "...", *nodes[-3:]]
    return f"[{', '.join(map(str, shown))}]"
