"""A workbook's sheet once it is read, and the request for one."""

from dataclasses import dataclass

from masksynth.formats.spreadsheets.rows import SheetRow

UNCOMPUTED = "#UNCOMPUTED"  # the text of a formula that has no stored value
TOO_WIDE = (
    "a sheet spans more cells than the limit; in each sheet, press Ctrl+End, and delete what lies "
    "far from the table"
)
# The names of the sheets that hold each thing, in lower case and with only their letters.
SHEET_NAMES = {
    "orders": "orders",
    "vehicles": "vehicles|fleet",
    "distances": "distances?(matrix)?",
    "durations": "durations?(matrix)?|(travel)?times",
    "stops": ".*stops|plan",
}


@dataclass(frozen=True)
class Request:
    path: str
    holding: str  # a key of SHEET_NAMES
    most_rows: int
    most_bytes: int


@dataclass(frozen=True)
class Worksheet:
    source: str  # the file and the sheet, for messages
    rows: list[SheetRow]  # without the empty ones
    has_fleet: bool  # whether another sheet is named for one
    others: list[str]  # the names of the further visible sheets
