"""A matrix of distances or travel times, with ids in its first row and column."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from masksynth.checkers.common import NO_ROAD
from masksynth.formats.distances import Matrix
from masksynth.formats.forbidden_arcs import without_road
from masksynth.formats.spreadsheets import cells, units
from masksynth.formats.spreadsheets.rows import SheetRow
from masksynth.formats.spreadsheets.table import (
    Cell,
    Sheet,
    SheetTable,
    header_of,
    parse_table,
    read_sheet,
)
from masksynth.formats.spreadsheets.units import Unit
from masksynth.formats.text import quoted

# What routing services and spreadsheets write where there is no road.
_NO_ROAD_WORDS = {"", "-", "null", "none", "na", "n/a", "#n/a", "nan", "inf", "infinity", "∞"}
_OF_TRAVEL = {w: u for w, u in units.MEASURES.items() if u.kind in (units.LENGTH, units.TIME)}
_UNIT_IN_TITLE = re.compile(r"(?:\bin | [(\[])([a-z]+)\b(?!/)")  # in seconds, or (km)
_NUMBER = re.compile(r"\d[\d.,:eE+\-]*")


@dataclass(frozen=True)
class SheetMatrix:
    """`values` [from, to] are kilometres or minutes, or NO_ROAD."""

    source: str
    values: Matrix
    states_unit: bool
    has_ids: bool


def read_matrix(path: str | Path, ids: list[str], listed: list[str], usual: Unit) -> SheetMatrix:
    """The matrix in the order of `ids`. The file may have more, in any order.

    One without ids is in the order of `listed`. `usual` is its unit unless it states another.
    """
    sheet = read_sheet(path, "durations" if usual.kind == units.TIME else "distances")
    known = set(map(str.casefold, ids))
    if table := _without_ids(sheet, str(path), known, len(ids)):
        place_of = {name: place for place, name in enumerate(listed)}
        rows = places = [place_of[name] for name in ids]
        corner = None
    else:
        expected = f"the ids of the stops, such as {quoted(ids[0])}"
        table = parse_table(sheet, str(path), lambda x: x.casefold() in known, expected)
        corner, rows, places = _layout(table, ids)
    stated = _stated_unit(table, corner, usual)
    values = np.array(
        [_values(table, table.rows[row], places, node, usual) for node, row in enumerate(rows)]
    )
    missing = without_road(values)
    _refuse_half(table, missing, rows)
    clocks = usual.kind == units.TIME and any(":" in table.rows[rows[0]].cells[p] for p in places)
    if stated and stated != usual:
        if clocks and stated != units.HOURS:
            raise table.error(f"it is in {stated.name}, but has times such as 1:30; keep to one")
        values = values if clocks else (values.clip(max=NO_ROAD) * stated.size).round(9)
    values[missing] = NO_ROAD
    return SheetMatrix(table.source, values, bool(stated) or clocks, has_ids=corner is not None)


def _without_ids(sheet: Sheet, source: str, known: set[str], count: int) -> SheetTable | None:
    """The table, with its first row among the others, if it is a square of numbers alone."""
    found = header_of(sheet, _is_number)
    first = found[1].cells if found else [""]
    if not all(_is_number(word) or word.casefold() in _NO_ROAD_WORDS for word in first):
        return None
    if first[0].strip("0.,:") or not first[0] or (len(first) > count and known <= set(first)):
        return None  # it does not begin with the diagonal's 0, or its numbers are the ids
    named = header_of(sheet, lambda word: word.casefold() in known)
    if named and found and named[1].number < found[1].number:
        return None
    table = parse_table(sheet, source, _is_number, "numbers")
    table.rows.insert(0, table.header)
    width = max(place for row in table.rows for place, word in enumerate(row.cells) if word) + 1
    if (len(table.rows), width) != (count, count):
        raise table.error(
            f"it has {len(table.rows)} rows of {width} numbers for the {count} rows of the "
            "orders; put the ids of the stops in its first row and column"
        )
    return table


def _is_number(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word))


def _layout(table: SheetTable, ids: list[str]) -> tuple[Cell, list[int], list[int]]:
    """The corner, and for each id the index of its row and the place of its column."""
    header = table.header
    filled = (at for at in range(len(header.cells)) if any(row.cells[at] for row in table.rows))
    corner = Cell(table, header, left := next(filled, 0))
    sides = [Cell(table, row, left) for row in table.rows]
    if corner.text in ids and corner.text not in header.cells[left + 1 :]:
        raise corner.error("the rows have no ids; add a first column with the id of each")
    tops = [Cell(table, header, place) for place in range(left + 1, len(header.cells))]
    columns = _by_id(table, tops, ids, f"row {header.number} has no column")
    return corner, _by_id(table, sides, ids, "there is no row"), [left + 1 + at for at in columns]


def _stated_unit(table: SheetTable, corner: Cell | None, usual: Unit) -> Unit | None:
    """The unit in the corner, or else in a title above the matrix."""
    stated = units.unit_of_title(corner.text, known=_OF_TRAVEL) if corner else None
    if corner and stated and stated.kind != usual.kind:
        raise corner.error(
            f"it says {stated.name}, but this matrix is to give the {usual.kind} of each way; "
            f"pass the right file, or write a unit such as {usual.name} there"
        )
    named = (_OF_TRAVEL.get(word) for word in _UNIT_IN_TITLE.findall(table.title.casefold()))
    return stated or next((unit for unit in named if unit and unit.kind == usual.kind), None)


def _by_id(table: SheetTable, cells: list[Cell], ids: list[str], lacks: str) -> list[int]:
    """For each id, which of the cells holds it. Letter case counts only if it tells ids apart."""
    index_of: dict[str, int] = {}
    for index, cell in enumerate(cells):
        if cell.text and index_of.setdefault(cell.text, index) != index:
            raise cell.error(f"the id {quoted(cell.text)} is a duplicate; keep one")
    folded = {name.casefold(): index for name, index in index_of.items()}
    if len(folded) == len(index_of) and len(set(map(str.casefold, ids))) == len(ids):
        index_of |= {name: folded[name.casefold()] for name in ids if name.casefold() in folded}
    if missing := [name for name in ids if name not in index_of]:
        more = f", nor for {len(missing) - 1} more" if missing[1:] else ""
        zeros = missing[0].lstrip("0") in index_of
        mend = "format the ids as text, which keeps their zeros" if zeros else "add it"
        raise table.error(f"{lacks} for the id {quoted(missing[0])}{more}; {mend}")
    return [index_of[name] for name in ids]


def _values(table: SheetTable, row: SheetRow, places: list[int], node: int, usual: Unit) -> Matrix:
    if row.width <= max(places[:node] + places[node + 1 :]):
        raise Cell(table, row, row.width).error(
            "the row ends here, as if it were cut off; fill it, with NA where there is no road"
        )
    for place in sorted(set(row.faults).intersection(places) - {places[node]}):
        Cell(table, row, place).refuse_fault()
    words = [row.cells[place] for place in places]
    words[node] = "0"  # nobody travels the diagonal, and sheets put anything there
    # The usual matrix has millions of plain numbers.
    if table.delimiter == "," or not any(map(row.is_typed, places)):
        with suppress(ValueError):
            plain = ["inf" if word.casefold() in _NO_ROAD_WORDS else word for word in words]
            if ((values := np.array(plain, dtype=np.float64)) >= 0).all():
                return values
    others = (None if other == node else Cell(table, row, at) for other, at in enumerate(places))
    return np.array([_value(cell, usual) if cell else 0 for cell in others], float)


def _value(cell: Cell, usual: Unit) -> float:
    if cell.text.casefold() in _NO_ROAD_WORDS:
        return math.inf
    with suppress(ValueError):
        if float(cell.text.replace(",", ".")) >= NO_ROAD:
            return math.inf
    return cells.minutes(cell) if usual.kind == units.TIME else cells.number(cell)


def _refuse_half(table: SheetTable, missing: np.ndarray, rows: list[int]) -> None:
    """A triangle is meant to hold both ways, and would be read as roads that never lead back."""
    if len(rows) < 3 or not missing.any():
        return
    above = np.less.outer(rows, rows)
    if missing[above].all() != missing[above.T].all():
        raise table.error(
            "only one side of its diagonal is filled, and an empty cell means that there is no "
            "road; fill both sides"
        )
