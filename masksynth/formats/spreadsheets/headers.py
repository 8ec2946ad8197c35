"""Which of a sheet's columns is which of ours: by its title, or by `--column` and `--carry`."""

import re
from collections.abc import Mapping, Sequence

from masksynth.errors import InputError
from masksynth.formats.spreadsheets import units
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.formats.spreadsheets.table import SheetTable, column_key, spellings_of
from masksynth.formats.text import quoted, suggestion

_TIME_NAME = re.compile("time|service|open|close|start|end$|shift|duration|driving")


class Headers:
    """The columns that one sheet may have. `names` gives each one's other spellings.

    A title may also have `prefix` before a name or a unit after it, as "Vehicle capacity kg" has,
    if no column has the name alone.
    """

    def __init__(
        self, names: Mapping[str, tuple[str, ...]], given: Companions, prefix: str = ""
    ) -> None:
        self.spellings, self._prefix = spellings_of(names), prefix
        self._carry = given.carry or ()
        self._chosen: dict[str, str] = {}
        for written, header in (given.columns or {}).items():
            name = self.spellings.get(column_key(written))
            if name and self._chosen.setdefault(name, header) != header:
                raise InputError(f"--column: {name} is given twice; keep one")
        self._given_keys = set(map(column_key, [*self._chosen.values(), *self._carry]))

    def is_known(self, title: str) -> bool:
        key = column_key(title)
        return key in self.spellings or key in self._given_keys or bool(self._loosely(title))

    def find(self, table: SheetTable) -> None:
        """Tell `table` where its columns are, and which are only carried."""
        table.carried = {place for header in self._carry for place in _places(table, header)}
        for name, header in self._chosen.items():
            for place in _places(table, header):
                if place in table.carried:
                    raise table.error(f"{quoted(header)} is in both --column and --carry; keep one")
                table.assign(name, place)
        for name_of in (lambda title: self.spellings.get(column_key(title)), self._loosely):
            settled = dict(table.places)
            for place, title in enumerate(table.header.cells):
                ours, free = name_of(title), place not in {*table.carried, *settled.values()}
                if ours and free and ours not in settled:
                    table.assign(ours, place)

    def _loosely(self, title: str) -> str | None:
        words = units.words_of(title.partition("(")[0].partition("[")[0])
        if words[:1] == [self._prefix]:
            words = words[1:]
        if name := self.spellings.get("".join(words)):
            return name if self._prefix and title.casefold().startswith(self._prefix) else None
        if not words or (unit := units.MEASURES.get(words[-1])) is None or words[-1] == "days":
            return None
        before = [word for word in words[:-1] if word not in ("in", "per", *units.CURRENCIES)]
        name = self.spellings.get("".join(before))
        # "Demand min" is the least demand.
        return None if unit == units.MINUTES and not _TIME_NAME.search(name or "") else name


def refuse_unused(given: Companions, sheets: Sequence[tuple[SheetTable, Headers]]) -> None:
    """Raise InputError for a `--column` or a `--carry` that no sheet has a use for."""
    names = sorted({name for _, headers in sheets for name in headers.spellings.values()})
    for written, header in (given.columns or {}).items():
        tables = [table for table, headers in sheets if column_key(written) in headers.spellings]
        if not tables:
            hint = suggestion(written, names) or f"; the names are {', '.join(names)}"
            raise InputError(f"--column: {quoted(written)} is no column of ours{hint}")
        _require(header, tables, f"--column {written}")
    for header in given.carry or ():
        _require(header, [table for table, _ in sheets], "--carry")


def _require(header: str, tables: list[SheetTable], option: str) -> None:
    if not any(_places(table, header) for table in tables):
        titles = [title for table in tables for title in table.header.cells if title]
        hint = suggestion(header, titles) or f"; there are {', '.join(map(quoted, titles[:30]))}"
        sources = " or ".join(table.source for table in tables)
        raise InputError(f"{option}: no column of {sources} is titled {quoted(header)}{hint}")


def _places(table: SheetTable, header: str) -> list[int]:
    """The columns titled `header`, or else those that differ only in case, spacing or brackets."""
    titles = list(enumerate(table.header.cells))
    for form in (str.strip, lambda text: "".join(text.casefold().split()), column_key):
        if found := [at for at, title in titles if title and form(title) == form(header)]:
            return found
    return []
