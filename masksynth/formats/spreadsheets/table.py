"""A CSV file or a workbook's sheet as a table, with errors that name the cell."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from masksynth.errors import InputError
from masksynth.formats.lines import MAX_NODES
from masksynth.formats.spreadsheets.rows import MOST_TITLE_ROWS, SheetRow, letters, too_many_rows
from masksynth.formats.spreadsheets.units import Unit, unit_of_title
from masksynth.formats.spreadsheets.workbooks.worksheet import Request, Worksheet
from masksynth.formats.text import MAX_INSTANCE_BYTES, check_file, quoted, read_text, suggestion

SHEET_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_UNREAD_SUFFIXES = (".xlsb", ".numbers")
# Columns whose one merged cell may be meant for each row, or for all of them together.
_SUMMED = {"demand", "service", "penalty", "prize", "count"}
_HEAD = 10_000
_DELIMITERS = ",;\t|"
_NAME_AND_UNIT = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
_TEXT_FORMULA = re.compile(r'="(.*)"')  # how exports keep the zeros of 007
# Numbers whose point or comma cannot be a separator of thousands.
_PLAINLY_DECIMAL = re.compile(r"[^\w.,]*(?:\d*([.,])(?:\d{1,2}|\d{4,})|(?:0|\d{4,})([.,])\d{3})\W*")
_unit_of = lru_cache(unit_of_title)  # asked for every cell

HeaderTest = Callable[[str], bool]  # whether a cell is one that the header may have
Sheet = str | Worksheet  # a CSV file's text, or what a workbook has in its place


@dataclass
class SheetTable:
    """The header and the rows below it, without the empty ones. All have the header's length."""

    source: str
    delimiter: str  # none in a workbook
    header: SheetRow
    rows: list[SheetRow]
    title: str = ""  # what stands above the header
    places: dict[str, int] = field(default_factory=dict)  # of our columns, by name
    carried: set[int] = field(default_factory=set)  # the places of those that the user excepts

    def error(self, message: str) -> InputError:
        return InputError(f"{self.source}: {message}")

    def assign(self, name: str, place: int) -> None:
        if (first := self.places.setdefault(name, place)) != place:
            raise self.error(
                f"row {self.header.number}: columns {letters(first)} and {letters(place)} "
                f"both give {name}; keep one, or pass the other's title to --carry"
            )
        for cell in self.column(name):
            cell.refuse_fault()
            if name in _SUMMED and place in cell.row.merged:
                raise cell.error(f"it is merged with the cell above; give each row its own {name}")

    def cell(self, row: SheetRow, name: str) -> "Cell":
        return Cell(self, row, self.places.get(name), name)

    def column(self, name: str) -> list["Cell"]:
        """The column's cells, or blank ones if the sheet lacks it."""
        return [self.cell(row, name) for row in self.rows]

    def has(self, name: str) -> bool:
        return name in self.places

    def fills(self, name: str) -> bool:
        """Whether some row has a value in the column."""
        return self.has(name) and any(row.cells[self.places[name]] for row in self.rows)

    def require(self, name: str, why: str) -> None:
        if not self.has(name):
            near = suggestion(name, map(str.lower, self.other_columns(*self.places)), 0.75)
            raise self.error(
                f"row {self.header.number} has no column {name!r}; add it, {why}, "
                f"or name it with --column {name}=HEADER{near}"
            )

    def other_columns(self, *read: str, carried: bool = True) -> dict[str, list[str]]:
        """The cells by title of the columns that are not empty, but for those named."""
        skipped, columns = {self.places.get(name) for name in read}, dict[str, list[str]]()
        for place, title in enumerate(self.header.cells):
            cells = [row.cells[place] for row in self.rows]
            if place not in skipped and any(cells) and (carried or place not in self.carried):
                if not title or title in columns:
                    title = f"{title} (column {letters(place)})".lstrip()
                columns[title] = cells
        return columns

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks, point or comma, that the sheet's numbers plainly use before decimals."""
        ids = self.places.get("id")
        cells = {
            cell
            for row in self.rows
            for at, cell in enumerate(row.cells)
            if at != ids and row.is_typed(at)
        }
        found = map(_PLAINLY_DECIMAL.fullmatch, (cell for cell in cells if len(cell) < 40))
        return {match[1] or match[2] for match in found if match}


@dataclass(frozen=True)
class Cell:
    table: SheetTable
    row: SheetRow
    place: int | None  # None in a column that the sheet lacks
    name: str = ""  # none in a matrix, whose titles are ids

    @property
    def text(self) -> str:
        return "" if self.place is None else self.row.cells[self.place]

    @property
    def title(self) -> str:
        return self.name if self.place is None else self.table.header.cells[self.place]

    @property
    def remark(self) -> str:
        """What the column's title has in brackets, as in "Service (min)"."""
        found = self.name and _NAME_AND_UNIT.fullmatch(self.title[:200])
        return found[2].strip().casefold() if found else ""

    @property
    def unit(self) -> Unit | None:
        """The unit that the column's title states, in brackets or not."""
        return _unit_of(self.title, self.name) if self.name else None

    @property
    def is_typed(self) -> bool:
        """Whether it is text, and not a number or a time that a workbook stores as such."""
        return self.row.is_typed(self.place)

    def refuse_fault(self) -> None:
        if self.place is not None and self.place in self.row.faults:
            raise self.error(self.row.faults[self.place])

    def error(self, message: str) -> InputError:
        column = quoted(self.title)
        if self.place is not None and not self.table.delimiter:
            where = f"{letters(self.place)}{self.row.number}"
            return self.table.error(f"cell {where} ({column}): {message}")
        if self.place is not None:
            column = f"{letters(self.place)} ({column})"
        return self.table.error(f"row {self.row.number}, column {column}: {message}")


def column_key(title: str) -> str:
    """A title without its letter case, spacing and unit: "Fixed cost (£)" is "fixedcost"."""
    found = _NAME_AND_UNIT.fullmatch(title[:200])
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", found[1] if found else title).casefold()


def spellings_of(names: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """The name for each `column_key`, given each name's other spellings. Names themselves win."""
    others = {column_key(other): name for name, spelt in names.items() for other in spelt}
    return others | {column_key(name): name for name in names}


def read_sheet(
    path: str | Path,
    holding: str = "orders",
    most_rows: int = MAX_NODES,
    most_bytes: int = MAX_INSTANCE_BYTES,
) -> Sheet:
    """A workbook's sheet that is `holding` something, or the text of any other file."""
    suffix = Path(path).suffix.lower()
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f'{path}: {suffix} is not read; save it as .xlsx or as "CSV UTF-8"')
    if suffix not in WORKBOOK_SUFFIXES:
        return read_text(path, most_bytes)
    from masksynth.formats.spreadsheets.workbooks.opening import read_worksheet

    check_file(Path(path), most_bytes)
    return read_worksheet(Request(str(path), holding, most_rows, most_bytes))


def head_of(sheet: Sheet) -> str:
    """The text that a sheet begins with."""
    if isinstance(sheet, str):
        return sheet[:_HEAD]
    return "\n".join(",".join(row.cells) for row in sheet.rows[:MOST_TITLE_ROWS])[:_HEAD]


def header_of(sheet: Sheet, is_known: HeaderTest) -> tuple[str, SheetRow] | None:
    """The delimiter and the header: the first row with two known cells, or else with one."""
    candidates = []
    for delimiter in _DELIMITERS if isinstance(sheet, str) else [""]:
        rows = _rows(sheet, "", delimiter, strict=False) if isinstance(sheet, str) else sheet.rows
        with suppress(InputError):  # under another delimiter, quotes may fall anywhere
            for row in islice(rows, MOST_TITLE_ROWS):
                if known := sum(map(is_known, row.cells)):
                    candidates.append(((known < 2, row.number, -known), delimiter, row))
                if known >= 2:
                    break
    return min(candidates, key=lambda candidate: candidate[0])[1:] if candidates else None


def parse_table(
    sheet: Sheet, source: str, is_known: HeaderTest, expected: str, most_rows: int = MAX_NODES
) -> SheetTable:
    """`expected` says what the header holds, for a sheet that has none."""
    found = header_of(sheet, is_known)
    if isinstance(sheet, str):
        if found is None:
            first = quoted(sheet.strip().partition("\n")[0])
            raise InputError(f"{source}: no row has {expected}; the file begins with {first}")
        table, rows = _csv_table(sheet, source, *found)
    else:
        if found is None:
            first = quoted(", ".join(filter(None, sheet.rows[0].cells)))
            raise InputError(f"{sheet.source}: no row has {expected}; it begins with {first}")
        table, rows = _worksheet_table(sheet, found[1], is_known)
    table.rows = list(islice(rows, most_rows + 1))
    if len(table.rows) > most_rows:
        raise table.error(too_many_rows(most_rows))
    return table


def _worksheet_table(
    sheet: Worksheet, header: SheetRow, is_known: HeaderTest
) -> tuple[SheetTable, Iterable[SheetRow]]:
    """A header whose cells are merged over several rows is the last of those."""
    at = sheet.rows.index(header)
    title = "\n".join(" ".join(row.cells).strip() for row in sheet.rows[:at])
    for row in sheet.rows[at + 1 :]:
        if not any(is_known(row.cells[place]) for place in row.merged):
            break
        header, at = row, at + 1
    table = SheetTable(sheet.source, "", header, [], title)
    for place in header.faults:
        if header.cells[place]:  # else it is merged with the title on its left
            Cell(table, header, place).refuse_fault()
    return table, sheet.rows[at + 1 :]


def _csv_table(
    text: str, source: str, delimiter: str, header: SheetRow
) -> tuple[SheetTable, Iterable[SheetRow]]:
    lines = io.StringIO(text).readlines()
    titles = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for _ in range(header.number):  # a title may have quotes as it likes
        next(titles)
    below = "".join(lines[titles.line_num :])
    title = "".join(lines[: titles.line_num - 1]).strip(f"{delimiter}\n \t")
    table = SheetTable(source, delimiter, header, [], title)
    rows = _rows(below, source, delimiter, strict=True, first=header.number + 1)
    return table, (_as_wide_as_header(row, table) for row in rows)


def _as_wide_as_header(row: SheetRow, table: SheetTable) -> SheetRow:
    width = len(table.header.cells)
    if any(row.cells[width:]):
        raise table.error(
            f"row {row.number}, column {letters(width)}: there are more cells than in row "
            f"{table.header.number}; put quotes round a cell that holds {table.delimiter!r}"
        )
    return SheetRow(row.number, (row.cells + [""] * width)[:width], row.width)


def _rows(
    text: str, source: str, delimiter: str, strict: bool, first: int = 1
) -> Iterator[SheetRow]:
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    number = first - 1
    try:
        for number, record in enumerate(reader, start=first):
            if any(cells := [cell.strip() for cell in record]):
                shown = [_as_shown(cell) if "=" in cell else cell for cell in cells]
                yield SheetRow(number, shown, len(shown))
    except csv.Error as error:
        raise InputError(
            f"{source}: row {number + 1}: a quoted cell does not end as it should ({error}); "
            "close its quotes, and double each quote inside it"
        ) from None


def _as_shown(cell: str) -> str:
    formula = _TEXT_FORMULA.fullmatch(cell)
    return formula[1] if formula else cell
