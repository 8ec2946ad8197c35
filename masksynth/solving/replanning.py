"""An earlier plan as the start of a new one."""

import math
from pathlib import Path

from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.formats.solutions import read_solution, routes_from_data
from masksynth.specs import Spec
from urs_core.instances.plain import Route, Routes

EarlierPlan = str | Path | Routes  # a file that `check` reads, a stop sheet, or the routes


def check_move_cost(move_cost: float, earlier: EarlierPlan | None) -> None:
    if not (math.isfinite(move_cost) and move_cost >= 0):
        raise InputError(f"the move cost is {move_cost}; give a number, 0 or more")
    if move_cost and earlier is None:
        raise InputError("a move cost needs --start-from, the plan from which customers move")


def earlier_routes(
    source: EarlierPlan, file: InstanceFile, spec: Spec
) -> tuple[Routes, tuple[str, ...]]:
    """The plan's routes with their vehicles and each customer once, and notes on reading it.

    They may miss customers and break rules. Raises InputError if they cannot be read as routes.
    """
    if isinstance(source, str | Path):
        given = read_solution(source, file.instance, lenient=True)
        routes, notes, name = given.routes, tuple(given.notes), str(source)
    else:
        routes, notes, name = routes_from_data(source, "start_from"), (), "start_from"
    referee, routes = spec.referee(file.instance, drop=True), list(filter(None, routes))
    if faults := referee.malformed(routes):
        raise InputError(f"{name}: this is no plan for {file.source}: {faults[0]}")
    seen: set[int] = set()
    kept: Routes = []
    for route in map(Route.of, routes):
        nodes = route[:1]
        for node in route[1:]:
            if node not in seen and node != nodes[-1]:
                nodes.append(node)
                seen |= {node} - {route[0]}
        if len(nodes) > 1:
            kept.append(route.with_nodes(nodes[:-1] if nodes[-1] == nodes[0] else nodes))
    return referee.assigned(kept), notes
