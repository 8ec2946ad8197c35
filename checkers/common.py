"""What several checkers share.

A checker is `check(instance, routes) -> list[str]`. `instance` holds the keys of a JSON instance,
always with `distance_matrix`, `depots` and `vehicles`. Where the user listed no vehicles, there is
one kind for each depot, whose name is None. These flags are false if they are missing:

- `open_routes` and `optional_customers` describe the problem;
- `lists_vehicles` says that routes name their vehicles;
- `missing_roads` says that some distance is NO_ROAD;
- `other_ends` says that some day may begin or end away from its depot.

A trip runs from one loading to the next. A day is all that one vehicle drives, with its depot again
wherever it reloads. Each constraint says which of the two its checker gets as routes.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

Instance = Mapping[str, Any]
Kind = Mapping[str, Any]
Route = Sequence[int]
Routes = Sequence[Route]
Matrix = Sequence[Sequence[float]]

TOLERANCE = 5e-6
TOLERATED_SHARE = 1e-5
NO_ROAD = 1e15  # the distance and the travel time of a leg that cannot be driven


def tolerance(limit: float) -> float:
    """How far a sum of reals may pass an inclusive limit: 5e-6, or less if the limit is small."""
    share = TOLERATED_SHARE * abs(limit)
    return share if share < TOLERANCE else TOLERANCE


def travelled(instance: Instance, route: Route, matrix: Matrix) -> float:
    """The sum of `matrix` over the legs of a day's way."""
    total = 0.0
    here, *nodes = way(instance, route)
    for node in nodes:
        total += matrix[here][node]
        here = node
    return total


def way(instance: Instance, day: Route) -> list[int]:
    """Every node at which a vehicle stands, from where its day begins to where it ends."""
    ends = [] if instance.get("open_routes") or day[-1] == day[0] else [day[0]]
    if not instance.get("other_ends"):
        return [*day, *ends]
    kind, past = kind_of(instance, day), past_of(instance, day)
    if past and past["then"] == "stop":
        ends = []
    elif "end_place" in kind:
        ends = [kind["end_place"]]
    return [kind["start_place"], *day, *ends] if "start_place" in kind else [*day, *ends]


def past_of(instance: Instance, day: Route) -> Instance | None:
    """The record of what this day has done already, as `past.py` describes it."""
    if "past" not in instance or len(day) < 2:
        return None
    record = instance["past"]["days"].get(day[1])
    return record if record and day[: len(record["nodes"])] == record["nodes"] else None


def kind_of(instance: Instance, route: Any) -> Kind:
    """The kind of vehicle that drives a route."""
    kinds = instance["vehicles"]
    if len(kinds) == 1:
        return kinds[0]
    return kinds[route.vehicle if instance.get("lists_vehicles") else route[0]]


def travel_times(instance: Instance) -> Matrix:
    """Travel time equals distance unless the instance gives times of its own."""
    return instance.get("duration_matrix") or instance["distance_matrix"]


def number(value: float) -> str:
    """A number for a message, with just enough digits to show a breach of the tolerance."""
    if value >= NO_ROAD:
        return "infinity"
    return f"{value:.6g}" if abs(value) < 0.1 else f"{round(value, 6):.15g}"


def moment(value: float, instance: Instance) -> str:
    """A time for a message: as on a clock if the instance came with clock times, in minutes."""
    if instance.get("clock_times") is not True or value >= NO_ROAD:
        return number(value)
    minutes, seconds = divmod(math.ceil(round(value * 60, 4)), 60)  # up, so that late reads late
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")


def named(node: int, instance: Instance) -> str:
    """A node for a message: its id if the instance has ids, else its number."""
    ids = instance.get("ids")
    return ids[node] if ids else str(node)


def listed(nodes: Sequence[int], instance: Instance | None = None) -> str:
    """Nodes for a message, the middle of a long list left out."""
    ids = instance and instance.get("ids")
    names: Sequence[object] = [ids[node] for node in nodes] if ids else nodes
    shown = names if len(names) <= 12 else [*names[:8], "...", *names[-3:]]
    return f"[{', '.join([f'{name}' for name in shown])}]"
