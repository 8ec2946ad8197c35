"""The fleet's sheet: one row for each kind of vehicle."""

import re
from collections.abc import Callable, Sequence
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
    SheetTable,
    column_key,
    parse_table,
    read_sheet_text,
)
from masksynth.formats.spreadsheets.times import TimesOfDay
from urs_core.instances.fields import Attribute

COLUMNS = {
    "name": ("vehicle",),
    **dict.fromkeys(("count", "capacity", "depot", "start", "end", "may_serve"), ()),
    **dict.fromkeys(("fixed_cost", "distance_cost", "distance_limit"), ()),
    **dict.fromkeys(("shift_limit", "max_trips", "loading_time"), ()),
}
TIME_COLUMNS = ("start", "end", "shift_limit", "loading_time")


def headers(given: Companions, attributes: Sequence[Attribute]) -> Headers:
    own = {a.name: () for a in attributes if a.per in ("vehicle", "instance")}
    return Headers(COLUMNS | own, given, prefix="vehicle")


def read_fleet(path: str | Path, known: Headers) -> SheetTable:
    expected = "column names such as name, count and capacity, or one that --column names"
    table = parse_table(read_sheet_text(path), str(path), known.is_known, expected, MAX_KINDS)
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
    depots: int,
    attributes: Sequence[Attribute],
    times: TimesOfDay,
    measures: Measures,
) -> list[dict[str, Any]]:
    """The instance's `vehicles`, one for each row. A count may be 0, for a kind that stays home."""
    node_of = {name: node for node, name in enumerate(ids)}
    depot_of = {name: node_of[name] for name in ids[:depots]}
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
        kind["depot"] = cells.node(row["depot"], depot_of, "a depot") if row["depot"].text else 0
        kind["working_hours"] = times.read_span(row["start"], row["end"])
        if row["may_serve"].text:
            kind["may_serve"] = _customers(row["may_serve"], node_of)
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


def _capacity(cell: Cell, measures: Measures) -> float:
    if capacity := measures.load(cell):
        return capacity
    raise cell.error("a capacity must be above 0")


def _customers(cell: Cell, node_of: dict[str, int]) -> list[int]:
    """Ids between commas, semicolons, bars or, where no id has one, spaces."""
    parts = [cell.text] if cell.text in node_of else re.split(r"[,;|\n]", cell.text)
    words = (w for p in map(str.strip, parts) for w in ([p] if p in node_of else p.split()))
    return [cells.node(cell, node_of, "a stop", word) for word in words]
