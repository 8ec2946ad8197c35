"""Solution files: VRPLIB `.sol`, TSPLIB `.tour`, stop sheets, and the JSON that `solve` prints."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from masksynth._util.folders import write_file
from masksynth.errors import InputError
from masksynth.formats.arrays import as_number, entries
from masksynth.formats.lines import MAX_NODES, Line, lines_of
from masksynth.formats.spreadsheets import stop_sheet
from masksynth.formats.spreadsheets.table import SHEET_SUFFIXES, WORKBOOK_SUFFIXES
from masksynth.formats.text import parse_json, quoted, read_text
from urs_core.instances.plain import Instance, RecordedRoute, Route, Routes, listed_kinds

_ROUTE = re.compile(r"route\s*+#?\s*+(\d*+)\s*+:(.*)", re.IGNORECASE)
_REMARK = re.compile(r"(cost|depots)\b\s*:?\s*(.*)", re.IGNORECASE)
_TIMES = re.compile(r"times with (\d{1,9}):(.*)", re.IGNORECASE)
_WORDS = re.compile(r"#|[^\W\d]")  # of a title, or of a line that solvers add, such as Time
_TOUR_SECTION = re.compile(r"^[ \t]*TOUR_SECTION", re.IGNORECASE | re.MULTILINE)
_DIMENSION = re.compile(r"^[ \t]*DIMENSION[ \t:]*(\d{1,9})\b", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class SolutionFile:
    """What a solution file says. `other_tours` are further whole tours in a `.tour` file."""

    routes: Routes
    stated_cost: float | None = None
    other_tours: tuple[Routes, ...] = ()
    notes: tuple[str, ...] = ()
    gone: tuple[tuple[float, str], ...] = ()  # as `stop_sheet.StopSheet` has them


def read_solution(path: str | Path, instance: Instance, lenient: bool = False) -> SolutionFile:
    """Routes in our numbering, each led by its depot. Whether they are feasible is not asked.

    A route is all that one vehicle drives, and names that vehicle if the file does. `lenient`
    passes over the stops and vehicles of a stop sheet that the instance no longer has.
    """
    source = str(path)
    is_sheet = source.lower().endswith(SHEET_SUFFIXES + WORKBOOK_SUFFIXES)
    text = stop_sheet.read(path) if is_sheet else read_text(path)
    if not isinstance(text, str) or stop_sheet.recognises(text):
        routes, notes, gone = stop_sheet.parse(text, source, instance, lenient)
        return SolutionFile([*routes], notes=tuple(notes), gone=tuple(gone))
    if text.lstrip().startswith(("{", "[")):
        return SolutionFile(routes_from_data(parse_json(text, source), source))
    if _TOUR_SECTION.search(text):
        return _tour_solution(text, source, instance)
    return _vrplib_solution(text, source, instance)


def write_solution(path: Path, instance: Instance, routes: Routes, objective: float) -> None:
    write_file(path, solution_text(instance, routes, objective))


def solution_text(instance: Instance, routes: Routes, objective: float) -> str:
    """A VRPLIB solution, which leaves each route's first node out.

    That node is 0, but for several depots, where a line `Depots` names one per route. With a list
    of vehicles, route k is the k-th vehicle's, and begins at that vehicle's depot. A route
    with recorded times has a line for those, under its first customer.
    """
    if instance["depots"] == 0:
        routes = [route[route.index(0) :] + route[: route.index(0)] for route in routes]
    numbered = dict(enumerate(routes or [[0]], start=1))
    if firsts := _first_vehicle_numbers(instance):
        # Other tools count lines, so those who stay home are listed, unless they are countless.
        numbered = {number: [] for number in range(1, firsts[-1] if firsts[-1] <= MAX_NODES else 2)}
        for route in map(Route.of, routes):
            assert route.vehicle is not None and route.unit is not None
            numbered[firsts[route.vehicle] + route.unit] = route
    lines = [
        " ".join([f"Route #{number}:", *map(str, route[1:])])
        for number, route in sorted(numbered.items())
    ]
    if instance["depots"] > 1 and not firsts:
        lines.append(" ".join(["Depots:", *(str(route[0]) for route in routes)]))
    lines += [
        " ".join([f"Times with {route[1]}:", *map(repr, route.times)])
        for route in routes
        if isinstance(route, RecordedRoute)
    ]
    lines.append(f"Cost: {objective:.12g}")
    return "\n".join(lines) + "\n"


def routes_from_data(data: Any, source: str) -> Routes:
    """The routes in parsed JSON: a list of node lists, alone or under the key `routes`.

    The keys `vehicles` and `units` beside it give each route its vehicle, and `times` its times.
    """
    routes = data.get("routes") if isinstance(data, dict) else data
    if not isinstance(routes, list) or not all(isinstance(route, list) for route in routes):
        raise InputError(
            f"{source}: routes must be a list of node lists, such as [[0, 3, 1], [0, 2]], "
            f"not {quoted(routes)}"
        )
    for route in routes:
        for node in route:
            if type(node) is not int:
                raise InputError(f"{source}: routes: {quoted(node)} is not a node's number")
    if isinstance(data, dict) and data.get("vehicles") is not None:
        kinds, units = (_per_route(data, key, len(routes), source) for key in ("vehicles", "units"))
        routes = [Route(*each) for each in zip(routes, kinds, units, strict=True)]
    if isinstance(data, dict) and data.get("times") is not None:
        given = entries(data["times"], len(routes), f"{source}: times")
        routes = [
            RecordedRoute.made(r, _flat(t, source)) for r, t in zip(routes, given, strict=True)
        ]
    return routes


def _flat(stops: Any, source: str) -> list[float]:
    where = f"{source}: times"
    if not isinstance(stops, list):
        raise InputError(
            f"{where} must have each stop's [arrival, start, departure] for each route"
        )
    return [as_number(time, where) for stop in stops for time in entries(stop, 3, where)]


def _per_route(data: dict[str, Any], key: str, routes: int, source: str) -> list[int | None]:
    values = [None] * routes if data.get(key) is None else data[key]
    is_list = isinstance(values, list) and len(values) == routes
    if not is_list or not all(value is None or type(value) is int for value in values):
        raise InputError(
            f"{source}: {key} must have one index for each route, not {quoted(values)}"
        )
    return values


def _first_vehicle_numbers(instance: Instance) -> list[int]:
    """The number of each kind's first vehicle, and the one after the last. Empty without kinds."""
    counts = [kind["count"] for kind in listed_kinds(instance)]
    return list(accumulate(counts, initial=1)) if counts else []


def _driven(stops: Routes, labels: list[str], instance: Instance) -> Routes:
    """Route k is the k-th vehicle's. Those beyond the fleet count against its last kind."""
    numbers = [int(label[:18] or 0) for label in labels]
    if min(numbers) < 1 or len(set(numbers)) < len(numbers):
        numbers = list(range(1, len(stops) + 1))
    firsts, routes = _first_vehicle_numbers(instance)[:-1], Routes()
    for number, nodes in zip(numbers, stops, strict=True):
        kind = bisect_right(firsts, number) - 1
        home = instance["vehicles"][kind]["depot"]
        if nodes and 0 <= nodes[0] < instance["depots"]:  # some tools write the depot
            home = nodes[0]
        trips = groupby(nodes, key=home.__eq__)
        if day := [node for at_home, trip in trips if not at_home for node in (home, *trip)]:
            routes.append(Route(day, kind, number - firsts[kind]))
    return routes


def _vrplib_solution(text: str, source: str, instance: Instance) -> SolutionFile:
    stops: Routes = []
    labels: list[str] = []
    remarks: dict[str, Line] = {}
    times: dict[int, list[float]] = {}
    for line in lines_of(text, source):
        if route := _ROUTE.fullmatch(line.text):
            labels.append(route[1])
            stops.append(_nodes(Line(source, line.number, route[2])))
        elif line.text.lower().startswith("route"):
            raise line.error(f"expected 'Route #1: 3 1 2', not {quoted(line.text)}")
        elif found := _TIMES.fullmatch(line.text):
            numbers = Line(source, line.number, found[2]).numbers("times", most=6 * MAX_NODES)
            times[int(found[1])] = numbers[: len(numbers) // 3 * 3]
        elif remark := _REMARK.fullmatch(line.text):
            remarks[remark[1].lower()] = Line(source, line.number, remark[2])
        elif not (_WORDS.match if stops else _WORDS.search)(line.text):
            raise line.error(f"expected 'Route #1: 3 1 2' or 'Cost 42', not {quoted(line.text)}")
    if not stops:
        raise InputError(f"{source}: there is no line such as 'Route #1: 3 1 2'")
    if listed_kinds(instance) and "depots" not in remarks:
        routes = _driven(stops, labels, instance)
    else:
        routes = _with_first_nodes(stops, remarks.get("depots"), source, instance)
    routes = [RecordedRoute.made(r, times[r[1]]) if r[1:] and r[1] in times else r for r in routes]
    cost = remarks.get("cost")
    return SolutionFile(routes, cost.to_number(cost.text, "Cost") if cost else None)


def _with_first_nodes(
    stops: Routes, depots_line: Line | None, source: str, instance: Instance
) -> Routes:
    depots = instance["depots"]
    if depots == 0:
        return [_whole_tour(route, len(instance["distance_matrix"])) for route in stops if route]
    if depots_line is not None:
        homes = _nodes(depots_line)
        if len(homes) != len(stops):
            raise depots_line.error(f"Depots names {len(homes)} depots for {len(stops)} routes")
        return [[home, *route] for home, route in zip(homes, stops, strict=True) if route]
    routes = []
    for route in filter(None, stops):  # an empty line is a vehicle that stays at home
        if 0 <= route[0] < depots:  # some tools write the depot, at one end or both
            routes.append(route[:-1] if len(route) > 1 and route[-1] == route[0] else route)
        elif depots == 1:
            routes.append([0, *route])
        else:
            raise InputError(
                f"{source}: the instance has {depots} depots, so add a line such as "
                "'Depots: 0 0 1' with each route's depot"
            )
    return routes


def _whole_tour(route: list[int], nodes: int) -> list[int]:
    """A tour that leaves node 0 out, lists it, or counts its nodes from 1."""
    if len(route) > 1 and route[0] == route[-1]:
        route = route[:-1]
    if 0 in route:
        return route
    return [node - 1 for node in route] if nodes in route else [0, *route]


def _tour_solution(text: str, source: str, instance: Instance) -> SolutionFile:
    """Each tour ends with -1. Tours are routes, unless each of them visits every node."""
    lines = lines_of(text, source)
    next(line for line in lines if _TOUR_SECTION.match(line.text))
    numbers = [node for line in lines if line.text.upper() != "EOF" for node in _nodes(line)]
    tours = [
        [number - 1 for number in tour]
        for is_end, tour in groupby(numbers, key=lambda number: number == -1)
        if not is_end
    ]
    if not tours:
        raise InputError(f"{source}: TOUR_SECTION lists no node")
    depots, nodes = instance["depots"], len(instance["distance_matrix"])
    if depots == 1 and (stated := _DIMENSION.search(text)):
        copies = range(nodes, int(stated[1]))  # LKH adds a copy of the depot for each vehicle
        tours = [[0 if node in copies else node for node in tour] for tour in tours]
    split = [_routes_of_tour(tour, depots) for tour in tours]
    if all(len(set(tour)) == nodes for tour in tours):
        return SolutionFile(split[0], other_tours=tuple(split[1:]))
    return SolutionFile([route for routes in split for route in routes])


def _routes_of_tour(tour: list[int], depots: int) -> Routes:
    """A tour is a ring, and each visit to its depot begins a route."""
    if depots == 0:
        return [tour[:-1] if len(tour) > 1 and tour[0] == tour[-1] else tour]
    home = next((node for node in tour if 0 <= node < depots), None)
    if home is None:
        return [[0, *tour] if depots == 1 else tour]
    start = tour.index(home)
    trips = groupby(tour[start:] + tour[:start], key=lambda node: node == home)
    return [[home, *stops] for at_home, stops in trips if not at_home]


def _nodes(line: Line) -> list[int]:
    nodes = []
    for value in line.numbers("the route", most=2 * MAX_NODES):
        if not isinstance(value, int):
            raise line.error(f"{value} is not a node's number")
        nodes.append(value)
    return nodes
