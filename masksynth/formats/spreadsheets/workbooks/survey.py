"""What calamine does not tell of a sheet's XML: formulas without a value, and ODS's merged cells.

Both would pass for blank cells. The survey also refuses a sheet that is too large, before calamine
takes memory for it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from masksynth.errors import InputError
from masksynth.formats.spreadsheets.rows import MOST_TITLE_ROWS, letters, too_many_rows
from masksynth.formats.spreadsheets.workbooks.worksheet import UNCOMPUTED

MOST_CELLS = 5_000_000  # from A1 to the last row and column. 100 MB of XML hold fewer
ODS_CONTENT = "content.xml"
Position = tuple[int, int]  # a row and a column, from 0


@dataclass
class Survey:
    source: str
    most_rows: int
    errors: dict[Position, str] = field(default_factory=dict)  # such as #REF!, or UNCOMPUTED
    merges: list[tuple[Position, Position]] = field(default_factory=list)  # first and last cells
    _rows: set[int] = field(default_factory=set)
    _end: Position = (0, 0)

    def reach(self, row: int, column: int) -> None:
        """Note a cell that is not empty."""
        self._rows.add(row)
        if len(self._rows) > self.most_rows + MOST_TITLE_ROWS:
            raise InputError(f"{self.source}: {too_many_rows(self.most_rows)}")
        self._end = max(row, self._end[0]), max(column, self._end[1])
        if (self._end[0] + 1) * (self._end[1] + 1) > MOST_CELLS:
            raise InputError(
                f"{self.source}: it reaches to cell {letters(self._end[1])}{self._end[0] + 1}, "
                f"which is past the limit of {MOST_CELLS:,} cells; delete what lies far from the "
                'table, or save the sheet as "CSV UTF-8"'
            )

    def of_xlsx(self, archive: ZipFile, name: str) -> None:
        part, is_stale = _xlsx_part(archive, name)
        row = -1
        for element in _elements(archive.open(part), "row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                named = cell.get("r", "").rstrip("0123456789")
                column = _place(named) if named else column + 1
                parts = {_local(child.tag): child.text for child in cell}
                if "f" in parts and _lacks_value(parts, cell.get("t"), is_stale):
                    self.errors[row, column] = UNCOMPUTED
                elif not (parts.get("v") or "is" in parts):
                    continue
                self.reach(row, column)

    def of_ods(self, archive: ZipFile, name: str) -> None:
        row, is_ours = 0, False
        for event, element in ElementTree.iterparse(archive.open(ODS_CONTENT), ("start", "end")):
            tag = _local(element.tag)
            if tag == "table" and event == "start":
                is_ours = _attributes(element).get("name") == name
            elif tag == "table" and is_ours:
                return
            elif tag == "table-row" and event == "end":
                if is_ours:
                    repeats = int(_attributes(element).get("number-rows-repeated", 1))
                    self._of_ods_rows(element, range(row, row + repeats))
                    row += repeats
                element.clear()

    def _of_ods_rows(self, element: Element, rows: range) -> None:
        end = 0
        for cell in element:
            said = _attributes(cell)
            columns = range(end, end := end + int(said.get("number-columns-repeated", 1)))
            text = "".join(cell.itertext()).strip()
            error = UNCOMPUTED if "formula" in said and _lacks_ods_value(cell, said) else None
            if said.get("value-type") == "error":
                error = text[:20] or "#N/A"
            if not (error or text or any(said[key] for key in said if key.endswith("value"))):
                continue
            down, across = (
                int(said.get(f"number-{s}-spanned", 1)) - 1 for s in ("rows", "columns")
            )
            for row in rows:
                self.reach(row, columns[-1])
                if error:
                    self.errors |= {(row, column): error for column in columns}
                if down or across:
                    self.merges.append(((row, columns[0]), (row + down, columns[0] + across)))


def _xlsx_part(archive: ZipFile, name: str) -> tuple[str, bool]:
    """The sheet's file in the archive, and whether the workbook asks to be computed on opening."""
    files = {file.lower(): file for file in archive.namelist()}
    book, links = (
        list(map(_attributes, ElementTree.parse(archive.open(files[file])).iter()))
        for file in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    link = next(said["id"] for said in book if said.get("name") == name and "id" in said)
    target = next(said["Target"] for said in links if said.get("Id") == link)
    is_stale = any(said.get("fullCalcOnLoad") in ("1", "true") for said in book)
    return files[re.sub("^/?(xl/)?", "xl/", target.lower())], is_stale


def _lacks_value(parts: dict[str, str | None], kind: str | None, is_stale: bool) -> bool:
    """Programs that compute nothing store no value for a formula, or 0."""
    if parts.get("v"):
        return is_stale and parts["v"] == "0" and kind != "b"
    return "is" not in parts and not (kind == "str" and "v" in parts)


def _lacks_ods_value(cell: Element, said: dict[str, str]) -> bool:
    """A formula that gives "" has an empty paragraph."""
    return not (len(cell) or any(key.endswith("value") for key in said))


def _elements(file: IO[bytes], tag: str) -> Iterator[Element]:
    for _, element in ElementTree.iterparse(file):
        if _local(element.tag) == tag:
            yield element
            element.clear()


def _attributes(element: Element) -> dict[str, str]:
    """Without namespaces. LibreOffice's own value-type, which knows errors, comes last and wins."""
    return {_local(key): value for key, value in element.attrib.items()}


@cache
def _local(name: str) -> str:
    return name.rpartition("}")[2]


@cache
def _place(column: str) -> int:
    """0 for A, and 26 for AA."""
    return (
        (26 * (_place(column[:-1]) + 1) if column[1:] else 0) + ord(column[-1].upper()) - ord("A")
    )
