"""The fleet's sheet: one row for each kind of vehicle."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from masksynth.checkers.common import moment
from masksynth.formats.json_planning import MAX_KINDS
from masksynth.formats.spreadsheets import cells
from masksynth.formats.spreadsheets.table import (
    Cell,
    SheetTable,
    column_key,
    parse_table,
    read_sheet_text,
    spellings_of,
)
from urs_core.instances.fields import Attribute

COLUMNS = {
    "name": ("vehicle",),
    **dict.fromkeys(("count", "capacity", "depot", "start", "end", "may_serve"), ()),
    **dict.fromkeys(("fixed_cost", "distance_cost", "distance_limit"), ()),
    **dict.fromkeys(("shift_limit", "max_trips", "loading_time"), ()),
}
TIME_COLUMNS = ("start", "end", "shift_limit", "loading_time")
_AMOUNTS: dict[str, Callable[[Cell], float]] = {
    "fixed_cost": cells.number,
    "distance_cost": cells.number,
    "distance_limit": cells.kilometres,
    "shift_limit": cells.minutes,
    "loading_time": cells.minutes,
    "max_trips": cells.count,
}


def read_fleet(path: str | Path, attributes: Sequence[Attribute]) -> SheetTable:
    own = {a.name: () for a in attributes if a.per in ("vehicle", "instance")}
    spellings = spellings_of(COLUMNS | own)
    table = parse_table(
        read_sheet_text(path),
        str(path),
        lambda title: column_key(title) in spellings,
        "column names such as name, count and capacity",
        MAX_KINDS,
    )
    table.find_columns(spellings)
    if not table.rows:
        raise table.error(f"no vehicle is listed below row {table.header.number}")
    return table


def kinds_in(
    table: SheetTable,
    ids: list[str],
    depots: int,
    attributes: Sequence[Attribute],
    times: cells.TimesOfDay,
) -> list[dict[str, Any]]:
    """The instance's `vehicles`, one for each row. A count may be 0, for a kind that stays home."""
    node_of = {name: node for node, name in enumerate(ids)}
    depot_of = {name: node_of[name] for name in ids[:depots]}
    per_vehicle = [attribute for attribute in attributes if attribute.per == "vehicle"]
    for attribute in per_vehicle:
        table.require(attribute.name, "since the spec has it for each vehicle")
    if table.has("name"):
        cells.distinct_names(table.column("name"))
        for cell in table.column("name"):
            if re.fullmatch(r"(grand |sub ?)?(totals?|sum):?", cell.text, re.IGNORECASE):
                raise cell.error("this looks like a row of totals; delete or rename it")
    names = [*COLUMNS, *(attribute.name for attribute in per_vehicle)]
    kinds = []
    for found in zip(*map(table.column, names), strict=True):
        row = dict(zip(names, found, strict=True))
        kind: dict[str, Any] = {k: read(row[k]) for k, read in _AMOUNTS.items() if row[k].text}
        kind["name"] = row["name"].text or None
        kind["count"] = cells.count(row["count"], least=0) if row["count"].text else 1
        kind["capacity"] = _capacity(row["capacity"]) if table.has("capacity") else 1
        kind["depot"] = cells.node(row["depot"], depot_of, "a depot") if row["depot"].text else 0
        kind["working_hours"] = list(times.read_span(row["start"], row["end"]))
        if row["may_serve"].text:
            kind["may_serve"] = _customers(row["may_serve"], node_of)
        kinds.append(kind | {a.name: cells.attribute_value(row[a.name], a) for a in per_vehicle})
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


def _capacity(cell: Cell) -> float:
    if capacity := cells.number(cell):
        return capacity
    raise cell.error("a capacity must be above 0")


def _customers(cell: Cell, node_of: dict[str, int]) -> list[int]:
    """Ids between commas, semicolons, bars or, where no id has one, spaces."""
    parts = [cell.text] if cell.text in node_of else re.split(r"[,;|\n]", cell.text)
    words = (w for p in map(str.strip, parts) for w in ([p] if p in node_of else p.split()))
    return [cells.node(cell, node_of, "a stop", word) for word in words]
