"""What a cell says: a number, a length, a time, a place or a name."""

import re
from collections.abc import Mapping

from masksynth.formats.arrays import MAX_MAGNITUDE
from masksynth.formats.json_planning import MAX_NAME_LENGTH
from masksynth.formats.spreadsheets import units
from masksynth.formats.spreadsheets.table import Cell
from masksynth.formats.text import quoted, suggestion

# What the column `type` may say, by `column_key`.
TYPES = {"depot": "depot", "place": "place"}
TYPES |= dict.fromkeys(("", "order", "customer", "stop"), "order")
TYPES |= dict.fromkeys(("delivery", "deliver", "drop", "dropoff"), "delivery")
TYPES |= dict.fromkeys(("pickup", "collection", "collect"), "pickup")
_ORNAMENTS = str.maketrans({"\u2212": "-"} | dict.fromkeys("$£€¥"))
_GAP = r"[ \xa0\u202f'\u2019]"
_PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(
    rf"([+-]?[1-9]\d{{0,2}}([.,]|{_GAP})\d{{3}}(?:\2\d{{3}})*)(?:(?!\2)[.,](\d+))?"
)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1,200 is 1200 or 1.2
_CLOCK = re.compile(
    r"(\d{1,3})(?:[:h]([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?)?\s*(?:([ap])\.?\s?m\.?)?", re.IGNORECASE
)
_DEGREES = re.compile(r"([+\-\u2212]?[\d.,]+(?:[eE][+-]?\d+)?)\s*°?\s*([NSEW])?", re.IGNORECASE)
_LONGEST_NUMBER = 60


def number(cell: Cell, signed: bool = False, text: str | None = None) -> float:
    """The number in the cell, or in a part of it. A whole one is an int."""
    word = (cell.text if text is None else text).translate(_ORNAMENTS).strip().removeprefix("'")
    if not cell.text:
        raise cell.error("it is blank; give a number")
    spelt = _with_point(word, cell) if len(word) <= _LONGEST_NUMBER else None
    if spelt is None:
        raise cell.error(f"{quoted(cell.text)} is not a number")
    value = float(spelt)
    if abs(value) > MAX_MAGNITUDE:
        raise cell.error(f"{quoted(cell.text)} is above the limit of {MAX_MAGNITUDE:g}")
    if value < 0 and not signed:
        raise cell.error(f"{quoted(cell.text)} must not be negative")
    return int(value) if value.is_integer() else value


def count(cell: Cell, least: int = 1) -> int:
    value = number(cell)
    if not isinstance(value, int) or value < least:
        raise cell.error(f"{quoted(cell.text)} must be a whole number, at least {least}")
    return value


def kilometres(cell: Cell) -> float:
    return units.scaled(number(cell), _size(cell, units.KILOMETRES))


def minutes(cell: Cell) -> float:
    """A length of time: in the title's unit or else in minutes, or hours and minutes as in 1:30."""
    if (value := clock(cell)) is not None:
        if cell.unit == units.SECONDS or re.match(r"m\w*:s", cell.remark):
            raise cell.error(f"{quoted(cell.text)} would be read as hours; give one number")
        return value
    if (bare := re.sub(r"(?i)min(?:ute)?s?\.?$", "", cell.text)) != cell.text:
        return number(cell, text=bare)
    value = number(cell)
    # A service of 0.5 may well be minutes, but one of 0.0104166 is 0:15 that has lost its format.
    is_bare = cell.name and not (cell.is_typed or cell.unit)
    if is_bare and 0 < value < 1 and (cell.name != "service" or round(value, 2) != value):
        raise cell.error(
            f"{quoted(cell.text)} may be a fraction of a day; format the column as a time, "
            "or add (min) to its title"
        )
    return units.scaled(value, _size(cell, units.MINUTES))


def clock(cell: Cell, text: str | None = None) -> float | None:
    """The minutes that the cell, or a part of it, shows as a clock does. None if it does not."""
    found = _CLOCK.fullmatch((text or cell.text).removeprefix("'"))
    return _clock_minutes(found, cell) if found and (found[2] or found[4]) else None


def clock_text(text: str) -> float | None:
    """As `clock`, for a time that is in no sheet."""
    found = _CLOCK.fullmatch(text.strip())
    return _minutes_of(found) if found and (found[2] or found[4]) else None


def degrees(cell: Cell, latitude: bool) -> float:
    """Decimal degrees. Three decimals are no thousands here."""
    what, most, sides = ("latitude", 90, "NS") if latitude else ("longitude", 180, "EW")
    found = _DEGREES.fullmatch(cell.text.removeprefix("'")[:_LONGEST_NUMBER])
    word = found[1].translate(_ORNAMENTS).replace(",", ".") if found else ""
    side = (found[2] or "").upper() if found else ""
    if not _PLAIN.fullmatch(word) or side not in sides or (side and word.startswith("-")):
        fault = f"{quoted(cell.text)} is not a {what}" if cell.text else "it is blank"
        raise cell.error(f"{fault}; give decimal degrees, such as 53.4668")
    if abs(float(word)) > most:
        raise cell.error(f"{quoted(cell.text)} is out of range; a {what} is from -{most} to {most}")
    return -float(word) if side == sides[1] else float(word)


def name(cell: Cell) -> str:
    if not cell.text:
        raise cell.error("it is blank; give each row a name of its own")
    if len(cell.text) > MAX_NAME_LENGTH:
        raise cell.error(f"the name is longer than the limit of {MAX_NAME_LENGTH} characters")
    return cell.text


def distinct_names(cells: list[Cell]) -> list[str]:
    first: dict[str, Cell] = {}
    for cell in cells:
        if (other := first.setdefault(name(cell), cell)) is not cell:
            raise cell.error(
                f"{quoted(cell.text)} is a duplicate of row {other.row.number}; "
                "give each row a name of its own"
            )
    return list(first)


def node(cell: Cell, node_of: Mapping[str, int], what: str, text: str | None = None) -> int:
    """The node whose id is the cell, or a part of it. `what` says what it has to be."""
    word = cell.text if text is None else text
    if word not in node_of:
        raise cell.error(f"{quoted(word)} is not the id of {what}{suggestion(word, node_of, 0.85)}")
    return node_of[word]


def _size(cell: Cell, usual: units.Unit) -> float:
    """Of the title's unit, in `usual`."""
    if cell.unit and cell.unit.kind == usual.kind:
        return cell.unit.size
    if stated := cell.unit.name if cell.unit else cell.remark:
        raise cell.error(
            f"{quoted(stated)} is no unit of {usual.kind} that is read; "
            f"give the column in {usual.name}, and change its title"
        )
    return 1


def _clock_minutes(found: re.Match[str], cell: Cell) -> float:
    if (minutes := _minutes_of(found)) is None:
        raise cell.error(f"{quoted(cell.text)} is not a time such as 14:30 or 2:30 PM")
    return minutes


def _minutes_of(found: re.Match[str]) -> float | None:
    hours, half = int(found[1]), (found[4] or "").lower()
    if half and hours > 12:
        return None
    if half:
        hours = hours % 12 + 12 * (half == "p")
    value = 60 * hours + int(found[2] or 0) + float((found[3] or "0").replace(",", ".")) / 60
    return int(value) if value.is_integer() else value


def _with_point(word: str, cell: Cell) -> str | None:
    """The number as Python spells it, or None if it is none."""
    either = _EITHER.fullmatch(word) if cell.is_typed else None
    if either and _groups_thousands(either[1], cell):
        return word.replace(either[1], "")
    if _PLAIN.fullmatch(word):
        return word.replace(",", ".")
    if grouped := _GROUPED.fullmatch(word):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    return None


def _groups_thousands(mark: str, cell: Cell) -> bool:
    """Whether the mark of a number such as 1,200 does, by the sheet's delimiter and its numbers."""
    usual, seen = "," if cell.table.delimiter == ";" else ".", cell.table.decimal_marks
    is_csv = bool(cell.table.delimiter)  # a workbook has no usual mark
    if seen == {mark} or (mark == usual and is_csv and not seen):
        return False
    if seen == {usual} or (len(seen) == 1 and not is_csv):
        return True
    raise cell.error(
        f"{quoted(cell.text)} could have thousands or decimals; "
        f"write it as {cell.text.replace(mark, '')} or as {cell.text}0"
    )
