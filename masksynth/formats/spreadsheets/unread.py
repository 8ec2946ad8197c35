"""Refusing a column that is not read but seems to hold a rule, which a plan would then break."""

import re
from collections.abc import Callable, Collection
from difflib import SequenceMatcher
from itertools import product

from masksynth.errors import InputError
from masksynth.formats.spreadsheets import units
from masksynth.formats.spreadsheets.cells import TYPES
from masksynth.formats.spreadsheets.table import SheetTable, column_key
from masksynth.formats.spreadsheets.times import DATED
from masksynth.formats.spreadsheets.workbooks.worksheet import UNCOMPUTED
from masksynth.formats.text import quoted

_MOST_FAULTS = 10
_SHORTEST_MISSPELT = 4  # a shorter name is one letter from too many words

# Words of other titles that our columns commonly have.
_WINDOW = r"(window|tw|slot|time|deliver|delivery)"
_LIMIT = r"(max|maximum)"
_ORDER_TITLES = {
    "open": rf"earliest|ready time|opening|not before|{_WINDOW} (start|from|open|begin|after)",
    "close": rf"latest|deadline|due|closing|not after|{_WINDOW} (end|to|until|close|by|before)",
    "service": r"(service|stop|visit|unload|unloading|dwell|handling) (time|duration|min\w*|sec\w*)"
    r"|^duration|time on site",
    "penalty": r"penalty",
}
_FLEET_TITLES = {
    "overtime_after": r"(overtime|ot) (after|from|starts?|threshold)|(regular|paid) hours",
    "overtime_cost": r"overtime|ot (cost|rate|pay)",
    "time_cost": r"(cost|rate|price|pay) (per )?(hour|hr|h|minute|min)|hourly|wages?",
    "max_driving": r"driving$|(driving|drive) (time|limit|h|hours|min\w*)"
    r"|(break|rest) (after|every)",
    "break_duration": r"breaks?|rest|pause",
    "count": r"^(qty|quantity|available|vehicles)$|number (of vehicles|available)|how many",
    "shift_limit": rf"{_LIMIT} (shift|hours|duration|time|work\w*)|shift (length|hours|duration)",
    "distance_limit": rf"{_LIMIT} (distance|km|miles|mileage)|^range",
    "distance_cost": r"(cost|rate|price) (per )?(km|mile|distance)",
    "fixed_cost": r"(cost|rate|price) (per )?day|(daily|day) (cost|rate)",
    "max_trips": r"^trips|trips per",
    "loading_time": r"(load|reload|reloading) time",
}
_PLACE_TITLES = {
    "start_place": r"start\w*|from|origin|home",
    "end_place": r"end\w*|finish\w*|to|destination",
}
# Of a further window, or of the closing between two.
_FURTHER = re.compile(r"(?i)(?<!\d)[2-9](?!\d)|second\b|third|afternoon|re-?open|lunch|closed")
_LOAD = r"weight|mass|volume|load|payload|quantity|qty|amount|demand|units|boxes|cases|items"
_LABEL = r"id|no|nr|number|ref|reference|code|postcode|zip|phone|tel|mobile|floor|priority"
_RECORD = r"created|updated|modified|ordered|placed|received|timestamp|order (date|time)"
_FROM = r"from|start|begin|after|ready|earliest|open\w*"
_TO = r"to|until|till|end|by|before|finish|latest|clos\w*"
_CLOCK = r"\d{1,2}(:\d\d(:\d\d)?\s*([ap]\.?m\.?)?|h\d\d|\s*[ap]\.?m\.?)"
_TIMES = re.compile(
    rf"(?i)((by|before|after|from|until) )?(\d{{1,2}}\s*[-\u2013]\s*)?{_CLOCK}"
    rf"(\s*([-\u2013]|to)\s*{_CLOCK})?"
)
_AMOUNT = re.compile(r"[-£$€]?(0|[1-9][\d ,.']{0,8}|0[.,]\d+)\s*([^\W\d]+\d?)?")


def refuse_unread_rules(
    orders: SheetTable,
    fleet: SheetTable | None,
    wanted: tuple[Collection[str], Collection[str]],
    depots: int,
    has_demand: bool,
    words: Collection[str],
) -> None:
    """Raise one InputError for all such columns, so that one more run can mend them all.

    Args:
        orders: The sheet of orders, with its `depots` first.
        fleet: The fleet's sheet, if there is one.
        wanted: The names of the columns that each of the two may have.
        depots: How many of the first rows are depots.
        has_demand: Whether some order has one, or the problem has no use for any.
        words: The ids and the types, which some of our columns hold.
    """
    sheet = _Sheet(orders, wanted[0], depots)
    sheet.find_slips(words)
    if not has_demand:
        sheet.find_demand(fleet)
    sheet.find_clock_times("open", "close")
    sheet.find_further_windows()
    sheet.find_other_titles(_ORDER_TITLES)
    sheet.find_types()
    faults = sheet.faults
    if fleet:
        sheet = _Sheet(fleet, wanted[1], 0)
        sheet.find_slips(words)
        sheet.find_other_titles(_FLEET_TITLES)
        ids = {cell.text for cell in orders.column("id")}
        sheet.find_other_titles(_PLACE_TITLES, ids.__contains__)
        sheet.find_clock_times("start", "end")
        faults += sheet.faults
    if faults:
        raise InputError("\n".join(faults[:_MOST_FAULTS]))


class _Sheet:
    """A sheet's unread columns. Each is reported once, by the first test that finds it."""

    def __init__(self, table: SheetTable, wanted: Collection[str], depots: int) -> None:
        self.faults: list[str] = []
        self._table, self._depots = table, depots
        self._unread = table.other_columns(*table.places, carried=False)
        self._missing = [n for n in wanted if not any(c.text for c in table.column(n)[depots:])]
        self._guessed: set[str] = set()

    def find_slips(self, words: Collection[str]) -> None:
        def fits(cell: str) -> bool:
            return _is_figure(cell) or re.split(r"[,;|\s]", cell)[0].casefold() in words

        for title, name in product(self._titles(fits), self._missing):
            if _is_slip(column_key(title), column_key(name)):
                self._report(title, name, f"is not read; did you mean {name!r}?")

    def find_other_titles(
        self, usual: dict[str, str], fits: Callable[[str], bool] | None = None
    ) -> None:
        for title, name in product(self._titles(fits or _is_figure), usual):
            if name in self._missing and _says(title, usual[name]):
                self._report(title, name, f"is not read, but seems to be {name}.")

    def find_further_windows(self) -> None:
        for title in filter(_FURTHER.search, self._titles(_is_time)):
            fault = "holds clock times, but is not read. An order has at most two windows, open "
            self._report(title, "NAME", f"{fault}to close and open2 to close2.")

    def find_clock_times(self, first: str, last: str) -> None:
        """With one of the two ends read, only a column whose title speaks of the other counts."""
        ends = {
            name: words for name, words in ((first, _FROM), (last, _TO)) if name in self._missing
        }
        for title in self._titles(_is_time):
            if _says(title, _RECORD) and _mostly(self._unread[title], _is_dated):
                continue
            name = next((name for name, words in ends.items() if _says(title, words)), None)
            if name or (len(ends) == 2 and not ends.keys() <= self._guessed):
                fault = f"holds clock times, but is not read as {name or f'{first} or {last}'}."
                self._report(title, name or "NAME", fault)

    def find_types(self) -> None:
        for title, cells in list(self._unread.items()) if "type" in self._missing else ():
            types = [TYPES.get(column_key(cell)) for cell in cells]
            if all(types) and {"pickup", "depot", "place"} & set(types[self._depots :]):
                self._report(title, "type", "is not read, but seems to be type.")

    def find_demand(self, fleet: SheetTable | None) -> None:
        """For orders that have no demand, though there are capacities or vehicles to fill."""
        amounts, table = self._titles(_is_amount), self._table
        likely = [title for title in amounts if _says(title, _LOAD) or _has_load_unit(title)]
        limited = fleet is not None and fleet.has("capacity")
        if "demand" in self._guessed or not (fleet or table.fills("capacity")):
            return
        if limited and not likely and not table.carried:
            likely = [
                t for t in amounts if not _says(t, _LABEL) and _mostly(self._unread[t], _is_bare)
            ]
        lead = f"{fleet.source} has capacities, but " if fleet and limited else ""
        if likely:
            self._report(likely[0], "demand", f"is not read: {lead}no order has a demand.")
        elif limited and "demand" in self._missing and not table.carried:
            self.faults.append(
                f"{table.source}: {lead}no order has a demand. Add that column, name it with "
                "--column demand=HEADER, or pass --carry capacity if loads do not matter"
            )

    def _titles(self, test: Callable[[str], bool]) -> list[str]:
        return [title for title, cells in self._unread.items() if _mostly(cells, test)]

    def _report(self, title: str, name: str, fault: str) -> None:
        if self._unread.pop(title, None):
            self._guessed.add(name)
            self.faults.append(
                f"{self._table.source}: column {quoted(title)} {fault} Pass "
                f"--column {name}={quoted(title)}, or --carry {quoted(title)} if it is no rule"
            )


def _is_slip(typed: str, name: str) -> bool:
    """Whether they differ by one letter or two swapped ones, or a little more if they are long."""
    if len(name) < _SHORTEST_MISSPELT:
        return False
    one, other = typed[:100], name
    for _ in ("beginning", "end"):
        while one and one[:1] == other[:1]:
            one, other = one[1:], other[1:]
        one, other = one[::-1], other[::-1]
    if max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1]):
        return True
    return SequenceMatcher(None, typed[:100], name).ratio() >= 0.85


def _says(title: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})\b", " ".join(units.words_of(title))))


def _has_load_unit(title: str) -> bool:
    unit = units.unit_of_title(title)
    return unit is not None and unit.kind not in (units.LENGTH, units.TIME)


def _mostly(cells: list[str], test: Callable[[str], bool]) -> bool:
    filled = [cell[:100] for cell in cells if cell]
    return 2 * sum(map(test, filled)) > len(filled)


def _is_dated(cell: str) -> bool:
    return bool(DATED.fullmatch(cell))


def _is_time(cell: str) -> bool:
    dated = DATED.fullmatch(cell)
    return bool(_TIMES.match(dated["time"]) if dated else _TIMES.fullmatch(cell))


def _is_amount(cell: str) -> bool:
    return bool(_AMOUNT.fullmatch(cell)) and not _is_time(cell)


def _is_bare(cell: str) -> bool:
    return not any(map(str.isalpha, cell))


def _is_figure(cell: str) -> bool:
    return _is_amount(cell) or _is_time(cell) or cell == UNCOMPUTED
