"""A matrix of distances or travel times, with ids in its first row and column."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from masksynth.formats.arrays import MAX_MAGNITUDE
from masksynth.formats.distances import Matrix
from masksynth.formats.spreadsheets.table import (
    Cell,
    SheetRow,
    SheetTable,
    parse_table,
    read_sheet_text,
)
from masksynth.formats.text import quoted


def read_matrix(path: str | Path, ids: list[str], read: Callable[[Cell], float]) -> Matrix:
    """The matrix [from, to] in the order of `ids`. The file may have more, in any order."""
    expected = f"the ids of the stops, such as {quoted(ids[0])}"
    known = set(map(str.casefold, ids))
    table = parse_table(read_sheet_text(path), str(path), lambda x: x.casefold() in known, expected)
    header = table.header
    filled = (at for at in range(len(header.cells)) if any(row.cells[at] for row in table.rows))
    corner = next(filled, 0)
    tops = [Cell(table, header, place) for place in range(corner + 1, len(header.cells))]
    columns = _by_id(table, tops, ids, f"row {header.number} has no column")
    rows = _by_id(table, [Cell(table, row, corner) for row in table.rows], ids, "there is no row")
    places = [corner + 1 + index for index in columns]
    return np.array(
        [_values(table, table.rows[index], places, node, read) for node, index in enumerate(rows)]
    )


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


def _values(
    table: SheetTable, row: SheetRow, places: list[int], node: int, read: Callable[[Cell], float]
) -> Matrix:
    words = [row.cells[place] for place in places]
    words[node] = "0"  # nobody travels the diagonal, and sheets put anything there
    if table.delimiter == ",":  # the usual matrix has millions of plain numbers
        with suppress(ValueError):
            values = np.array(words, dtype=np.float64)
            if ((values >= 0) & (values <= MAX_MAGNITUDE)).all():
                return values
    cells = (Cell(table, row, place) for place in places)
    return np.array([0 if other == node else read(cell) for other, cell in enumerate(cells)], float)
