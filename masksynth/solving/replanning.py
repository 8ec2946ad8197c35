"""An earlier plan as the start of a new one, and as its past if the day has begun."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from masksynth._util.text import counted
from masksynth.checkers.common import kind_of, moment, named
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.formats.solutions import SolutionFile, read_solution, routes_from_data
from masksynth.solving.past import times_of, with_past
from masksynth.specs import Spec
from masksynth.specs.checking import builtin_view
from urs_core.instances.plain import Instance, RecordedRoute, Route, Routes

EarlierPlan = str | Path | Routes  # a file that `check` reads, a stop sheet, or the routes


class Earlier(NamedTuple):
    """An earlier plan's routes, with their vehicles and each customer once.

    They may miss customers and break rules. `file` has their past, if the day has begun.
    """

    file: InstanceFile
    routes: Routes
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Replanning:
    """The options that go with an earlier plan, as `solve` describes them."""

    start_from: EarlierPlan | None = None
    move_cost: float = 0.0
    now: float | str | None = None
    out_of_service: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (math.isfinite(self.move_cost) and self.move_cost >= 0):
            raise InputError(f"the move cost is {self.move_cost}; give a number, 0 or more")
        if self.move_cost and self.start_from is None:
            raise InputError("a move cost needs --start-from, the plan from which customers move")
        if self.now is not None and self.start_from is None:
            raise InputError("--now needs --start-from, the plan that the vehicles have followed")
        if self.out_of_service and self.now is None:
            raise InputError("--out-of-service needs --now, from when the vehicle does nothing")

    def read(self, file: InstanceFile, spec: Spec) -> Earlier:
        """Raises InputError if the plan cannot be read as routes for this file."""
        source = self.start_from
        if isinstance(source, str | Path):
            given, name = read_solution(source, file.instance, lenient=True), str(source)
        else:
            given, name = SolutionFile(routes_from_data(source, "start_from")), "start_from"
        routes = _tidied(given.routes, file, spec, name)
        if self.now is None:
            return Earlier(file, routes, given.notes)
        if spec.own_timetable:
            raise InputError(
                f"{spec.source} keeps a timetable of its own, which --now cannot follow"
            )
        file, routes = with_past(file, routes, self.now, self.out_of_service)
        if gone := [what for time, what in given.gone if time <= file.instance["past"]["now"]]:
            raise InputError(
                f"{name}: {gone[0]} belongs to what has happened by --now, but the day no longer "
                "has it; put its row back, so that the past stays as it was"
            )
        return Earlier(file, routes, given.notes)


AFRESH = Replanning()


def moved_departures(earlier: Earlier, routes: Routes) -> tuple[str, ...]:
    """A note if a plan for a day that has not begun sends somebody's trip off at another time."""
    view = builtin_view(earlier.file.problem, earlier.file.instance)
    if "past" in view or view.get("no_travel_times") or not view["depots"]:
        return ()
    before, after = _departures(view, earlier.routes), _departures(view, routes)
    least = 1 if view.get("clock_times") is True else 1e-3
    moved = [n for n in before if n in after and abs(before[n] - after[n]) >= least]
    if not moved:
        return ()
    first = max(moved, key=lambda node: abs(before[node] - after[node]))
    old, new = (moment(round(t[first] / least) * least, view) for t in (before, after))
    return (
        f"this plan moves the departure of the trip for {counted(len(moved), 'order')}: "
        f"{named(first, view)} leaves at {new}, not {old}. If the day has begun, give --now",
    )


def _departures(view: Instance, routes: Routes) -> dict[int, float]:
    """When each customer's trip leaves its depot."""
    departures = {}
    for day in routes:
        times = times_of(view, day)[0][2 + 3 * ("start_place" in kind_of(view, day)) :: 3]
        for node, time in zip(day, times, strict=False):
            if node == day[0]:
                left = time
            else:
                departures[node] = left
    return departures


def _tidied(routes: Routes, file: InstanceFile, spec: Spec, name: str) -> Routes:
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
    recorded = {tuple(route): route for route in routes if isinstance(route, RecordedRoute)}
    return [
        RecordedRoute.made(day, own.times, own.rounding)
        if (own := recorded.get(tuple(day)))
        else day
        for day in referee.assigned(kept)
    ]
