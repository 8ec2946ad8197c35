"""Cordeau's multi-depot files. Their depots come last, and become our first nodes."""

import re
from typing import Any

from masksynth.formats.lines import MAX_NODES, Line, Parsed, lines_below_title, next_line

_HEADER = re.compile(r"\d+(?:[ \t]+\d+){3}")
_MULTI_DEPOT, _MULTI_DEPOT_WITH_WINDOWS = 2, 6
_LEADING_COLUMNS = 7  # number, x, y, service, demand, frequency, how many visit patterns follow


def recognises(head: str) -> bool:
    first = next(lines_below_title(head, ""), None)
    return first is not None and _HEADER.fullmatch(first.text) is not None


def parse(text: str, source: str) -> Parsed:
    lines = lines_below_title(text, source)
    header = next(lines)
    kind, vehicles, customers, depots = header.columns(
        "the first line", "type", "vehicles", "customers", "depots"
    )
    if kind not in (_MULTI_DEPOT, _MULTI_DEPOT_WITH_WINDOWS):
        raise header.error(f"Cordeau type {kind} is not modelled; 2 (MDVRP) and 6 (MDVRPTW) are")
    windows = kind == _MULTI_DEPOT_WITH_WINDOWS
    customers = header.to_count(customers, "the number of customers")
    depots = header.to_count(depots, "the number of depots")
    nodes = header.to_count(customers + depots, "the number of nodes", MAX_NODES)
    limits = [
        next_line(lines, source, "each depot's duration and capacity").columns(
            "a depot's limits", "route duration", "capacity"
        )
        for _ in range(depots)
    ]
    rows = [
        _node(next_line(lines, source, f"node {number} of {nodes}"), number, windows)
        for number in range(1, nodes + 1)
    ]
    if line := next(lines, None):
        raise line.error(f"the first line announces {nodes} nodes, but there are more")
    rows = rows[customers:] + rows[:customers]
    data: dict[str, Any] = {
        "variant": ("md" if depots > 1 else "") + "cvrp" + ("tw" if windows else ""),
        "depots": depots,
        "coordinates": [row[1:3] for row in rows],
        "demand": [row[4] for row in rows],
        **_fleet(limits, header.to_count(vehicles, "the number of vehicles"), windows, header),
    }
    if "duration_limit" in data or windows:
        data["service_time"] = [row[3] for row in rows]
    if windows:
        data["time_windows"] = [row[-2:] for row in rows]
    return Parsed(data)


def _fleet(limits: list[list[float]], count: int, windows: bool, header: Line) -> dict[str, Any]:
    """The keys for `count` vehicles at each depot. `limits` has its duration, or 0, and capacity.

    With windows, a duration counts waiting, and the vehicle may leave late to meet it.
    """
    durations, capacities = map(set, zip(*limits, strict=True))
    if len(durations) > 1 and not windows:
        raise header.error(
            "without windows, a route duration that differs by depot is not modelled"
        )
    duration, capacity = limits[0]
    keys: dict[str, Any] = {"duration_limit": duration} if duration and not windows else {}
    if len(capacities) == 1 and not (windows and any(durations)):
        return keys | {"capacity": capacity, "max_vehicles_per_depot": count}
    kinds = [
        {"count": count, "capacity": capacity, "depot": depot}
        | ({"shift_limit": duration} if duration and windows else {})
        for depot, (duration, capacity) in enumerate(limits)
    ]
    return keys | {"vehicles": kinds}


def _node(line: Line, number: int, windows: bool) -> list[float]:
    row = line.numbers(f"node {number}", most=MAX_NODES)
    patterns = row[_LEADING_COLUMNS - 1] if len(row) >= _LEADING_COLUMNS else 0
    expected = _LEADING_COLUMNS + patterns + 2 * windows
    # Without windows the visit patterns say nothing, and some copies leave them out.
    if len(row) != expected and (windows or len(row) != 5):
        raise line.error(f"node {number} needs {expected} values, but has {len(row)}")
    if row[0] != number:
        raise line.error(f"the node's number is {row[0]}, but {number} comes next")
    if len(row) > 5 and row[5] > 1:
        raise line.error(f"a visit frequency of {row[5]} is not modelled; each customer has one")
    return row
