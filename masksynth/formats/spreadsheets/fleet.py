"""The fleet's sheet: one row for each kind of vehicle."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from masksynth.checkers.common import moment
from masksynth.formats.json_planning import MAX_KINDS
from masksynth.formats.spreadsheets import cells
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.formats.spreadsheets.headers import Headers
from masksynth.formats.spreadsheets.measures import Measures
from masksynth.formats.spreadsheets.table import (
    Cell,
    Sheet,
    SheetTable,
    column_key,
    parse_table,
    read_sheet,
)
from masksynth.formats.spreadsheets.times import TimesOfDay
from masksynth.formats.text import quoted
from urs_core.instances.fields import Attribute

_TIMETABLE_COLUMNS = (
    *("max_driving", "break_duration", "time_cost", "overtime_after", "overtime_cost"),
    *("start_place", "end_place"),
)
COLUMNS = {
    "name": ("vehicle",),
    **dict.fromkeys(("count", "capacity", "depot", "start", "end", "may_serve"), ()),
    **dict.fromkeys(("fixed_cost", "distance_cost", "distance_limit"), ()),
    **dict.fromkeys(("shift_limit", "max_trips", "loading_time", *_TIMETABLE_COLUMNS), ()),
}
# A column, and the one that it means nothing without.
_NEEDS = {"max_driving": "break_duration", "break_duration": "max_driving"}
_NEEDS |= {"overtime_cost": "overtime_after"}
_MOST_BARE_HOURS = 12


def time_columns(attributes: Sequence[Attribute]) -> list[str]:
    """Those that need travel times."""
    return ["start", "end", "shift_limit", "loading_time", *_timetable_columns(attributes)]


def headers(given: Companions, attributes: Sequence[Attribute]) -> Headers:
    own = {a.name: () for a in attributes if a.per in ("vehicle", "instance")}
    return Headers(COLUMNS | own, given, prefix="vehicle")


def with_own_fleet(given: Companions, orders: Sheet, path: str | Path) -> Companions:
    """A workbook of orders brings its fleet, unless another is given."""
    if given.vehicles is None and not isinstance(orders, str) and orders.has_fleet:
        return replace(given, vehicles=path)
    return given


def read_fleet(path: str | Path, known: Headers) -> SheetTable:
    expected = "column names such as name, count and capacity, or one that --column names"
    sheet = read_sheet(path, "vehicles", MAX_KINDS)
    table = parse_table(sheet, str(path), known.is_known, expected, MAX_KINDS)
    known.find(table)
    for place, title in enumerate(table.header.cells):
        is_free = place not in {*table.carried, *table.places.values()}
        if column_key(title) == "vehicleid" and is_free and not table.has("name"):
            table.assign("name", place)
    if not table.rows:
        raise table.error(f"no vehicle is listed below row {table.header.number}")
    return table


def kinds_in(
    table: SheetTable,
    ids: list[str],
    orders: range,
    attributes: Sequence[Attribute],
    times: TimesOfDay,
    measures: Measures,
) -> list[dict[str, Any]]:
    """The instance's `vehicles`, one for each row. A count may be 0, for a kind that stays home.

    `orders` are the nodes after the depots and before the places.
    """
    node_of = {name: node for node, name in enumerate(ids)}
    depot_of = {name: node_of[name] for name in ids[: orders.start]}
    place_of = {name: node for name, node in node_of.items() if node not in orders}
    per_vehicle = [attribute for attribute in attributes if attribute.per == "vehicle"]
    for attribute in per_vehicle:
        if attribute.default is None:
            table.require(attribute.name, "since the spec has it for each vehicle")
    if table.has("name"):
        cells.distinct_names(table.column("name"))
        for cell in table.column("name"):
            if re.fullmatch(r"(grand |sub ?)?(totals?|sum):?", cell.text, re.IGNORECASE):
                raise cell.error("this looks like a row of totals; delete or rename it")
    names = [*COLUMNS, *(attribute.name for attribute in per_vehicle)]
    amounts: dict[str, Callable[[Cell], float]] = {
        "fixed_cost": measures.money,
        "distance_cost": measures.money_per_kilometre,
        "distance_limit": cells.kilometres,
        "shift_limit": cells.minutes,
        "loading_time": cells.minutes,
        "max_trips": cells.count,
    }
    timetable: dict[str, Callable[[Cell], float]] = {
        "max_driving": _max_driving,
        **dict.fromkeys(("break_duration", "overtime_after"), cells.minutes),
        **dict.fromkeys(("time_cost", "overtime_cost"), measures.money_per_minute),
        **dict.fromkeys(("start_place", "end_place"), lambda cell: _place(cell, place_of, node_of)),
    }
    amounts |= {name: timetable[name] for name in _timetable_columns(attributes)}
    kinds = []
    for found in zip(*map(table.column, names), strict=True):
        row = dict(zip(names, found, strict=True))
        kind: dict[str, Any] = {k: read(row[k]) for k, read in amounts.items() if row[k].text}
        kind["name"] = row["name"].text or None
        kind["count"] = cells.count(row["count"], least=0) if row["count"].text else 1
        kind["capacity"] = _capacity(row["capacity"], measures) if table.has("capacity") else 1
        if kind["count"] and "distance_cost" not in kind and table.fills("distance_cost"):
            raise row["distance_cost"].error(
                "it is blank, while other vehicles have a cost; give this one's, or 0"
            )
        for name, needed in _NEEDS.items():
            if kind.get(name) and needed not in kind:
                raise row[name].error(f"it needs {needed} too; give that in this row")
        kind["depot"] = cells.node(row["depot"], depot_of, "a depot") if row["depot"].text else 0
        kind["working_hours"] = times.read_span(row["start"], row["end"])
        if row["may_serve"].text:
            kind["may_serve"] = [n for n in _customers(row["may_serve"], node_of) if n in orders]
        kinds.append(kind | {a.name: measures.attribute(row[a.name], a) for a in per_vehicle})
    if not any(kind["count"] for kind in kinds):
        raise table.column("count")[0].error("every count is 0, which leaves no vehicle")
    return kinds


def refuse_hours_outside(
    table: SheetTable, kinds: list[dict[str, Any]], windows: list[list[float]], clock_times: bool
) -> None:
    """Raise InputError if a kind works only while its depot is closed."""
    for kind, first, last in zip(kinds, table.column("start"), table.column("end"), strict=True):
        (start, end), (opens, closes) = kind["working_hours"], windows[kind["depot"]]
        late, early = start is not None and start > closes, end is not None and end < opens
        if late or early:
            time = moment(closes if late else opens, {"clock_times": clock_times})
            fault = "after its depot closes" if late else "before its depot opens"
            raise (first if late else last).error(f"it is {fault}, at {time}")


def refuse_bare_hours(table: SheetTable, attributes: Sequence[Attribute]) -> None:
    """In a day of real minutes, a rest after 4.5 or overtime after 8 is meant in hours."""
    for name in ("max_driving", "overtime_after"):
        for cell in table.column(name) if name in _timetable_columns(attributes) else ():
            is_bare = re.fullmatch(r"[\d.,]+", cell.text) and not cell.unit
            if is_bare and 0 < cells.number(cell) <= _MOST_BARE_HOURS:
                raise cell.error(
                    f"{quoted(cell.text)} could be hours or minutes; write it like 4:30, "
                    "or add (h) or (min) to the title"
                )


def time_not_driving(kind: dict[str, Any], driving: float, trips: int) -> float:
    """The most that a vehicle rests and loads in a day of so much driving and so many trips."""
    rests = driving // kind.get("max_driving", math.inf)
    return rests * kind.get("break_duration", 0) + trips * kind.get("loading_time", 0)


def _timetable_columns(attributes: Sequence[Attribute]) -> list[str]:
    """A spec's attribute wins over a column of these."""
    own = {attribute.name for attribute in attributes if attribute.per in ("vehicle", "instance")}
    return [name for name in _TIMETABLE_COLUMNS if name not in own]


def _max_driving(cell: Cell) -> float:
    if minutes := cells.minutes(cell):
        return minutes
    raise cell.error("it must be above 0; leave it blank for a vehicle that needs no rest")


def _place(cell: Cell, place_of: dict[str, int], node_of: dict[str, int]) -> int:
    if cell.text in node_of and cell.text not in place_of:
        raise cell.error(
            f"{quoted(cell.text)} is an order; give the id of a depot, or of a row whose type "
            "is place"
        )
    return cells.node(cell, place_of, "a place or a depot")


def _capacity(cell: Cell, measures: Measures) -> float:
    if capacity := measures.load(cell):
        return capacity
    raise cell.error("a capacity must be above 0")


def _customers(cell: Cell, node_of: dict[str, int]) -> list[int]:
    """Ids between commas, semicolons, bars or, where no id has one, spaces."""
    parts = [cell.text] if cell.text in node_of else re.split(r"[,;|\n]", cell.text)
    words = (w for p in map(str.strip, parts) for w in ([p] if p in node_of else p.split()))
    return [cells.node(cell, node_of, "a stop", word) for word in words]
