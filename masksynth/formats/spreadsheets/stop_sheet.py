"""Reading the routes back from a stop sheet, which a planner may have edited."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from masksynth._util.text import counted, csv_cell
from masksynth.errors import InputError
from masksynth.formats.json_planning import PLACE_KEYS
from masksynth.formats.lines import MAX_NODES
from masksynth.formats.spreadsheets import cells
from masksynth.formats.spreadsheets.table import (
    Cell,
    Sheet,
    SheetTable,
    column_key,
    head_of,
    header_of,
    parse_table,
    read_sheet,
    spellings_of,
)
from masksynth.formats.spreadsheets.workbooks.values import number_text
from masksynth.formats.text import MEGABYTE, quoted
from urs_core.instances.plain import Instance, RecordedRoute, Route, listed_kinds

COLUMNS = (
    *("route", "vehicle", "sequence", "id", "arrival", "start", "departure", "wait", "load"),
    *("distance", "vehicle_number"),
)
_READ = ("route", "vehicle", "sequence", "id", "vehicle_number")
_TIMES = ("arrival", "start", "departure")
_SPELLINGS = spellings_of(dict.fromkeys((*_READ, *_TIMES), ()))
_CLOCK_ROUNDING, _NUMBER_ROUNDING = 0.499, 0.000499
_MOST_ROWS = 4 * MAX_NODES
_MOST_BYTES = 20 * MEGABYTE  # it carries the orders' own columns

_Stop = dict[str, Cell]


class AddedColumn:
    """A column that a planner has added. `stops` has each row's node, vehicle and its number."""

    def __init__(self, stops: list[tuple[int | None, str, str]], texts: list[str]) -> None:
        self._by_node: dict[int | None, set[str]] = {}
        self._by_stop: dict[tuple[int | None, str, str], str] = {}
        for stop, text in zip(stops, texts, strict=True):
            self._by_node.setdefault(stop[0], set()).add(text)
            self._by_stop[stop] = self._by_stop.get(stop) or text

    def text_at(self, node: int, vehicle: str, number: str) -> str:
        """By id. Where the rows of one id differ, as a depot's may, each stays with its vehicle."""
        texts = self._by_node.get(node, {""})
        return min(texts) if len(texts) == 1 else self._by_stop.get((node, vehicle, number), "")


def read(path: str | Path) -> Sheet:
    """A stop sheet's text, or its sheet in a workbook."""
    return read_sheet(path, "stops", _MOST_ROWS, _MOST_BYTES)


def recognises(sheet: Sheet) -> bool:
    found = header_of(head_of(sheet), _is_known)
    return found is not None and {"route", "id"} <= set(map(column_key, found[1].cells))


class StopSheet(NamedTuple):
    """`gone` has a sentence for each stop that was passed over, with when its vehicle set out."""

    routes: list[Route]
    notes: list[str]
    gone: list[tuple[float, str]]


def parse(sheet: Sheet, source: str, instance: Instance, lenient: bool) -> StopSheet:
    """The routes with their times. `lenient` passes over stops and vehicles that are gone."""
    table = _table(sheet, source)
    node_of = _nodes_by_id(instance)
    kind_of = _by_spelling([kind["name"] for kind in listed_kinds(instance)])
    days: dict[str, list[_Stop]] = {}
    for found in zip(*map(table.column, (*_READ, *_TIMES)), strict=True):
        stop = dict(zip((*_READ, *_TIMES), found, strict=True))
        if stop["route"].text:
            days.setdefault(stop["route"].text, []).append(stop)
    routes, gone = list[Route](), list[tuple[str, str, float]]()
    for stops in days.values():
        if table.fills("sequence"):
            stops.sort(key=lambda stop: cells.number(stop["sequence"], signed=True))
        named = _most_common(stops, "vehicle") if kind_of else None
        if lenient:
            left = [_time(stop["departure"]) for stop in (stops[0], *stops[:-1])]
            ids = [stop["id"].text for stop in stops]
            gone += [("stop", i, t) for i, t in zip(ids, left, strict=True) if i not in node_of]
            stops = [stop for stop in stops if stop["id"].text in node_of]
            if named and named.text not in kind_of:
                gone.append(("vehicle", named.text, left[0]))
                continue
        if stops:
            routes += _route(stops, named, node_of, kind_of, instance)
    notes = [
        f"{source}: passed over {counted(len(names), noun)} that the instance no longer has: "
        f"{quoted(names)}"
        for noun in ("stop", "vehicle")
        if (names := sorted({name for kind, name, _ in gone if kind == noun}))
    ]
    sentences = [(time, f"the {noun} {quoted(name)}") for noun, name, time in gone]
    return StopSheet(_with_distinct_units(routes), notes, sentences)


def _route(
    stops: list[_Stop],
    named: Cell | None,
    node_of: Mapping[str, int],
    kind_of: Mapping[str, int],
    instance: Instance,
) -> Iterator[Route]:
    """The route of these rows, unless it serves nobody."""
    way = [cells.node(stop["id"], node_of, "a stop") for stop in stops]
    if named and named.text not in kind_of:
        raise named.error(f"the fleet has no vehicle {quoted(named.text)}")
    route = Route(vehicle=kind_of[named.text] if named else None)
    if named and (unit := _most_common(stops, "vehicle_number")):
        route.unit = cells.count(unit) - 1
    kind = {} if route.vehicle is None else instance["vehicles"][route.vehicle]
    # Rows that were moved from another vehicle may bring its places along.
    places = _places(instance)
    begins, ends = (kind.get(key) for key in PLACE_KEYS)
    if begins not in places and begins not in range(instance["depots"]):
        begins = None  # it is a spec's attribute, if it is there
    first = int(way[0] == begins)
    last = len(way) - (way[-1] == ends and way[-1] < instance["depots"])
    nodes = [node for node in way[first:last] if node not in places]
    if nodes and (day := _as_route(nodes, route.vehicle, instance, stops[0]["id"])):
        is_whole = way[first : first + len(day)] == day and first == (begins is not None)
        yield RecordedRoute.made(route.with_nodes(day), *_times(stops if is_whole else []))


def _places(instance: Instance) -> set[int]:
    """A spec's attribute of that name has one value, or one for each node."""
    places = instance.get("places")
    are_ours = isinstance(places, list) and len(places) < len(instance["distance_matrix"])
    return set(instance["places"]) if are_ours else set()


def _times(stops: list[_Stop]) -> tuple[list[float], float]:
    """With their rounding. From a row that is blank or out of order on, they are not known."""
    texts = [stop[name] for stop in stops for name in _TIMES]
    times = list(map(_time, texts))
    wrong = (
        at for at, time in enumerate(times) if time == math.inf or (at and time < times[at - 1])
    )
    known = next(wrong, len(times)) // 3 * 3
    rounding = _CLOCK_ROUNDING if any(":" in cell.text for cell in texts) else _NUMBER_ROUNDING
    return (times[:known] + [math.inf] * (len(times) - known) if known else []), rounding


def _time(cell: Cell) -> float:
    """Infinite if it is none, since only replanning needs it."""
    with suppress(InputError):
        return cells.number(cell) if (time := cells.clock(cell)) is None else time
    return math.inf


def added_columns(
    sheet: Sheet, source: str, instance: Instance, written: Collection[str]
) -> dict[str, AddedColumn]:
    """The columns by title that are neither ours nor among `written`, so the planner's own."""
    table, node_of = _table(sheet, source), _nodes_by_id(instance)
    ours = {title.casefold().replace(" ", "_") for title in (*COLUMNS, *written)}
    stops = [
        (node_of.get(name.text), vehicle.text.removeprefix("'"), number.text)
        for name, vehicle, number in zip(
            *map(table.column, ("id", "vehicle", "vehicle_number")), strict=True
        )
    ]
    return {
        title: AddedColumn(stops, texts)
        for title, texts in table.other_columns(*_READ, *_TIMES).items()
        if title.casefold().replace(" ", "_") not in ours
    }


def _table(sheet: Sheet, source: str) -> SheetTable:
    table = parse_table(sheet, source, _is_known, "the columns route and id", _MOST_ROWS)
    for place, title in enumerate(table.header.cells):
        # "Vehicle (as booked)" beside "vehicle" is the planner's own.
        if (name := _SPELLINGS.get(column_key(title))) and not (
            table.has(name) and title[-1] in ")]"
        ):
            table.assign(name, place)
    for name in ("route", "id"):
        table.require(name, "as in the stop sheet that solve writes")
    return table


def _nodes_by_id(instance: Instance) -> Mapping[str, int]:
    numbers = map(str, range(len(instance["distance_matrix"])))
    return _by_spelling(instance.get("ids") or list(numbers))


def _is_known(title: str) -> bool:
    return column_key(title) in _SPELLINGS


def _by_spelling(names: list[str]) -> Mapping[str, int]:
    """Each name's index: as given, as our sheet writes it, and as a spreadsheet saves 007 again."""
    bare = list(map(_resaved, names))
    uses = Counter(bare)
    resaved = {name: index for index, name in enumerate(bare) if name and uses[name] == 1}
    marked = {f"'{name}": index for index, name in enumerate(names)}
    written = {str(csv_cell(name)).strip(): index for index, name in enumerate(names)}
    return resaved | marked | written | {name: index for index, name in enumerate(names)}


def _resaved(name: str) -> str:
    """What a spreadsheet makes of a name that looks like a number: 7 of 007, and 1.1 of 1.10."""
    is_number = re.fullmatch(r"\d+\.?\d*([eE]\d\d?)?", name)
    return number_text(float(f"{float(name):.15g}")) if is_number else name


def _most_common(stops: list[_Stop], column: str) -> Cell | None:
    """A row that was moved to another route may still name its old vehicle."""
    filled = [stop[column] for stop in stops if stop[column].text]
    votes = Counter(cell.text for cell in filled)
    return max(filled, key=lambda cell: votes[cell.text], default=None)


def _as_route(nodes: list[int], kind: int | None, instance: Instance, first: Cell) -> list[int]:
    """The depot and then the stops, whether or not the sheet lists the depot at either end."""
    depots = instance["depots"]
    if not depots:
        return nodes[:-1] if nodes[1:] and nodes[0] == nodes[-1] else nodes
    if all(node < depots for node in nodes):
        return []
    if nodes[0] >= depots and depots > 1 and kind is None:
        raise first.error("the instance has several depots, so begin each route with its own")
    home = (
        nodes[0]
        if nodes[0] < depots
        else 0
        if kind is None
        else instance["vehicles"][kind]["depot"]
    )
    trips = groupby(nodes, key=lambda node: node == home)
    return [node for at_home, trip in trips if not at_home for node in (home, *trip)]


def _with_distinct_units(routes: list[Route]) -> list[Route]:
    """A route that was begun by copying rows has another's vehicle, and gets a free one later."""
    taken = set()
    for route in routes:
        if (route.vehicle, route.unit) in taken:
            route.unit = None
        taken.add((route.vehicle, route.unit))
    return routes
