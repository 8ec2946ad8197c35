"""The process that reads one sheet: a pickled `Request` in, a `Worksheet` or an InputError out."""

import os
import pickle
import re
import resource
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from python_calamine import (
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
    load_workbook,
)

from masksynth.errors import InputError
from masksynth.formats.spreadsheets.rows import SheetRow, letters
from masksynth.formats.spreadsheets.workbooks import values
from masksynth.formats.spreadsheets.workbooks.survey import ODS_CONTENT, Survey
from masksynth.formats.spreadsheets.workbooks.worksheet import (
    SHEET_NAMES,
    TOO_WIDE,
    UNCOMPUTED,
    Request,
    Worksheet,
)

_LEAST_MEMORY = 250_000_000
_MEMORY_PER_BYTE = 20
_Grid = dict[int, list[Any]]  # the rows that are not empty by index, from column A


def read(request: Request) -> Worksheet:
    path = Path(request.path)
    archive = ZipFile(path) if is_zipfile(path) else None
    size = sum(file.file_size for file in archive.infolist()) if archive else path.stat().st_size
    if size > request.most_bytes:
        raise InputError(
            f"{path}: unpacked, it is larger than the limit of {request.most_bytes / 1e6:g} MB; "
            'save the sheet as "CSV UTF-8", or in a workbook of its own'
        )
    with suppress(ValueError, OSError):  # there is a lower limit already, or the system has none
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (_LEAST_MEMORY + _MEMORY_PER_BYTE * size,) * 2)
    book = load_workbook(path)
    name, has_fleet, others = _chosen(book, request)
    survey = Survey(f"{path}, sheet {name[:60]!r}", request.most_rows)
    is_ods = archive is not None and ODS_CONTENT in archive.namelist()
    if archive:
        (survey.of_ods if is_ods else survey.of_xlsx)(archive, name)
    sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
    if not is_ods:
        survey.merges = sheet.merged_cell_ranges
    # In an .xls file, a formula that was never computed looks like one that gives "". The programs
    # that compute say when they made the file.
    is_stale = archive is None and book.workbook_properties.created is None
    top, left = sheet.start or (0, 0)
    grid: _Grid = {}
    for row, cells in enumerate(sheet.to_python(preserve_errors=True, empty_as_none=True), top):
        if cells.count(None) + (not is_stale) * cells.count("") < len(cells):
            survey.reach(row, left + len(cells) - 1)
            grid[row] = [None] * left + [UNCOMPUTED if is_stale and c == "" else c for c in cells]
    rows = list(_rows(grid, survey, values.ODS_EPOCHS if is_ods else values.EXCEL_EPOCHS))
    if not rows:
        raise InputError(f"{survey.source}: the sheet is empty")
    return Worksheet(survey.source, rows, has_fleet, others)


def _chosen(book: CalamineWorkbook, request: Request) -> tuple[str, bool, list[str]]:
    """The sheet to read, whether another is a fleet, and the names of the further ones.

    It is the one that is named for what it holds, or else the first not named for another thing.
    """
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    named = {
        holding: [
            s.name for s in sheets if re.fullmatch(names, re.sub(r"[\W_]", "", s.name.lower()))
        ]
        for holding, names in SHEET_NAMES.items()
    }
    own = [name for name in named[request.holding] if name in visible] or named[request.holding]
    if own[1:]:
        raise InputError(
            f"{request.path}: the sheets {own[0]!r} and {own[1]!r} both seem to hold the "
            f"{request.holding}; rename one"
        )
    taken = named["vehicles"] + named["orders"]
    if request.holding != "orders":
        taken += named["distances"] + named["durations"]
    if not (found := own or [name for name in visible if name not in taken]):
        raise InputError(f"{request.path}: no sheet is named {request.holding!r}; rename one")
    others = [name for name in visible if name not in (found[0], *named["vehicles"])]
    return found[0], bool(named["vehicles"]), others


def _rows(grid: _Grid, survey: Survey, epochs: tuple[datetime, ...]) -> Iterator[SheetRow]:
    """A merged cell's value is repeated down its first column."""
    width = max([0, *map(len, grid.values()), *(column + 1 for _, column in survey.errors)])
    for row in {*grid, *(row for row, _ in survey.errors)}:
        grid[row] = (grid.get(row, []) + [None] * width)[:width]
    for (row, column), error in survey.errors.items():
        grid[row][column] = error
    merged, faults = defaultdict[int, set[int]](set), defaultdict[int, dict[int, str]](dict)
    for (top, left), (bottom, right) in survey.merges:
        if top not in grid or left >= width or grid[top][left] is None:
            continue
        fault = f"it is merged with {letters(left)}{top + 1}; unmerge them, and fill each"
        for row in filter(grid.__contains__, range(top, bottom + 1)):
            across = range(left + 1, min(right + 1, width))
            grid[row][left : across.stop] = [grid[top][left]] + [None] * len(across)
            faults[row] |= dict.fromkeys(across, fault)
            merged[row] |= {left} if row > top else set()
    timed = {at for cells in grid.values() for at, c in enumerate(cells) if type(c) is datetime}
    for row, cells in sorted(grid.items()):
        texts, typed = [""] * width, set()
        for place, cell in enumerate(cells):
            if isinstance(cell, CellError):
                cell = cell.value
            if cell is not None:
                texts[place] = values.shown(cell, epochs, place in timed)
            if isinstance(cell, str):
                typed.add(place)
                if fault := _fault(cell, cells[place] is not cell or (row, place) in survey.errors):
                    faults[row][place] = fault
        if any(texts):
            yield SheetRow(row + 1, texts, width, typed, merged[row], faults[row])


def _fault(text: str, is_error: bool) -> str:
    if text == UNCOMPUTED:
        return (
            "its formula has no stored value; open the workbook in a spreadsheet program, "
            "recalculate it and save it"
        )
    return f"it holds the error {text!r}; mend its formula, or type the value" * is_error


def _answer(request: Request) -> Worksheet | InputError:
    try:
        return read(request)
    except InputError as error:
        return error
    except PasswordError:
        return InputError(f"{request.path}: it is encrypted; save a copy without a password")
    except MemoryError:
        os.abort()  # as calamine does
    except BaseException as error:  # damage raises anything, and Rust's panic is no Exception
        if str(error).startswith("Cell limit"):
            return InputError(f"{request.path}: {TOO_WIDE}")
        return InputError(
            f"{request.path}: it is damaged, or is no {Path(request.path).suffix} workbook "
            f"({str(error)[:100]!r}); open it in a spreadsheet program and save it again, or give "
            "it its real suffix, such as .csv or .xlsx"
        )


if __name__ == "__main__":
    pickle.dump(_answer(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
