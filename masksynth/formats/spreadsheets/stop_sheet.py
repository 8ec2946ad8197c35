"""Reading the routes back from a stop sheet, which a planner may have edited."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import groupby
from pathlib import Path

from masksynth._util.text import counted, csv_cell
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
from urs_core.instances.plain import Instance, Route, listed_kinds

COLUMNS = (
    *("route", "vehicle", "sequence", "id", "arrival", "start", "departure", "wait", "load"),
    *("distance", "vehicle_number"),
)
_READ = ("route", "vehicle", "sequence", "id", "vehicle_number")
_SPELLINGS = spellings_of(dict.fromkeys(_READ, ()))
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


def parse(
    sheet: Sheet, source: str, instance: Instance, lenient: bool
) -> tuple[list[Route], list[str]]:
    """The routes, and notes on what `lenient` has passed over: stops and vehicles that are gone."""
    table = _table(sheet, source)
    node_of = _nodes_by_id(instance)
    kind_of = _by_spelling([kind["name"] for kind in listed_kinds(instance)])
    days: dict[str, list[_Stop]] = {}
    for found in zip(*map(table.column, _READ), strict=True):
        stop = dict(zip(_READ, found, strict=True))
        if stop["route"].text:
            days.setdefault(stop["route"].text, []).append(stop)
    routes, gone_stops, gone_vehicles = [], list[str](), list[str]()
    for stops in days.values():
        if table.fills("sequence"):
            stops.sort(key=lambda stop: cells.number(stop["sequence"], signed=True))
        gone = [s["id"].text for s in stops if s["id"].text not in node_of] if lenient else []
        nodes = [cells.node(s["id"], node_of, "a stop") for s in stops if s["id"].text not in gone]
        gone_stops += gone
        named = _most_common(stops, "vehicle") if kind_of else None
        if named and named.text not in kind_of:
            if not lenient:
                raise named.error(f"the fleet has no vehicle {quoted(named.text)}")
            gone_vehicles.append(named.text)
            continue
        route = Route(vehicle=kind_of[named.text] if named else None)
        if named and (unit := _most_common(stops, "vehicle_number")):
            route.unit = cells.count(unit) - 1
        if day := _as_route(nodes, route.vehicle, instance, stops[0]["id"]):
            routes.append(route.with_nodes(day))
    notes = [
        f"{source}: passed over {counted(len(set(gone)), noun)} that the instance no longer has: "
        f"{quoted(sorted(set(gone)))}"
        for noun, gone in (("stop", gone_stops), ("vehicle", gone_vehicles))
        if gone
    ]
    return _with_distinct_units(routes), notes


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
        for title, texts in table.other_columns(*_READ).items()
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
