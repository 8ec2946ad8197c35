"""A row of a CSV file or of a workbook's sheet, and the names of its cells."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class SheetRow:
    """The last three fields are about a workbook's cells, by their places."""

    number: int  # as a spreadsheet counts them, from 1
    cells: list[str]
    width: int  # how many cells the file has in it
    typed: Collection[int] | None = None  # those stored as text. None in a CSV file, where all are
    merged: Collection[int] = ()  # those that repeat the cell above, with which they are merged
    faults: Mapping[int, str] = field(default_factory=dict)  # why a cell has no value to read

    def is_typed(self, place: int | None) -> bool:
        return self.typed is None or place in self.typed


def letters(place: int) -> str:
    """A column's name in a spreadsheet: A for 0, and AA for 26."""
    return (letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def too_many_rows(most: int) -> str:
    return f"it has more than the limit of {most:,} rows"
