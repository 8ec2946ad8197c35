"""Times of day as minutes after midnight, in a day that may last past the next one."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from masksynth.formats.spreadsheets import cells, units
from masksynth.formats.spreadsheets.table import Cell
from masksynth.formats.text import quoted

DAY = 24 * 60
Span = tuple[float | None, float | None]  # a blank end is None

_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(?:\d\d?[ -]\w{3,9}|\w{3,9} \d\d?,)[ -]\d{4}")
DATED = re.compile(
    rf"(?P<date>{_DATE.pattern})(?:T|,?\s+)(?P<time>.+?) ?(?P<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?"
)
_BARE = re.compile(r"\d+(\.\d+)?")
_NEXT_DAY = "2 AM of the next day as 26:00"


class TimesOfDay:
    """Reads times as minutes after midnight, and remembers how the sheets wrote them.

    `written` are all the cells that it will read, and `real` says that travel takes real minutes.
    """

    def __init__(self, written: Sequence[Cell], real: bool) -> None:
        self._night = _dates_of_night(written)
        self._fractions = real and _are_fractions(written)
        self._clocks: dict[str, Cell] = {}  # the first of each file
        self._numbers: list[tuple[Cell, float]] = []
        self._dated: tuple[Cell, re.Match[str]] | None = None  # the first
        self._undated: Cell | None = None

    @property
    def on_a_clock(self) -> bool:
        return bool(self._clocks)

    def read(self, cell: Cell) -> float | None:
        """The time, or None if the cell is blank. One before 0 is as good as 0 for an opening."""
        if not cell.text:
            return None
        dated = DATED.fullmatch(cell.text[:100])
        if (minutes := cells.clock(cell, dated["time"] if dated else None)) is not None:
            self._clocks.setdefault(cell.table.source, cell)
            self._note_date(cell, dated)
            return minutes + DAY * bool(dated and dated["date"] in self._night[1:])
        if self._fractions and not cell.is_typed and _BARE.fullmatch(cell.text):
            self._clocks.setdefault(cell.table.source, cell)
            return units.scaled(round(float(cell.text) * DAY * 60) / 60, 1)
        if _DATE.match(cell.text):
            raise cell.error(f"{quoted(cell.text)} has a date but no time, such as 08:30")
        if re.search(r"(?i)[:a-df-z]|^0\d", cell.text):
            mend = "; give a window's two ends a column each" * (cell.text.count(":") > 1)
            raise cell.error(f"{quoted(cell.text)} is not a time such as 08:30 or 8:30 AM{mend}")
        if cell.unit != units.MINUTES and (stated := cell.unit.name if cell.unit else cell.remark):
            raise cell.error(f"a time of day is not read in {stated}; write it as 08:30")
        if value := max(cells.number(cell, signed=cell.name not in ("close", "end")), 0):
            self._numbers.append((cell, value))
        return value

    def read_span(self, first: Cell, last: Cell, within: Span | None = None) -> Span:
        """Hours of work, or with `within` the window of an order in a day of those hours."""
        begins, ends = self.read(first), self.read(last)
        if ends == 0 and not last.text.isdecimal():  # a spreadsheet shows 24:00 as 0:00
            ends = DAY
        if begins is not None and ends is not None and begins > ends:
            overnight = within is None or _closing(within) > DAY
            # 22:00 to 6:00 can only be a night, but 9:00 to 5:00 may end in the afternoon.
            if not (self._may_be_tomorrow and overnight and ends + DAY / 2 <= begins <= DAY):
                self.refuse_doubtful()
                raise last.error(
                    f"{quoted(last.text)} is before {quoted(first.text)} in column "
                    f"{quoted(first.title)}; write 2 PM as 14:00, and {_NEXT_DAY}"
                )
            ends += DAY
        return self.fitted((begins, ends), within) if within else (begins, ends)

    def fitted(self, span: Span, day: Span) -> Span:
        """`span`, on the next day if only there it falls within the hours `day`."""
        (begins, ends), opens, closes = span, day[0] or 0, _closing(day)
        if ends is None:  # in a day of 24 hours, "from 5:00" is as likely to be its start
            too_early = begins is not None and 0 < begins < opens and closes - opens < DAY
        else:
            too_early = 0 < ends <= opens
        if self._may_be_tomorrow and too_early and (begins or 0) + DAY < closes:
            return None if begins is None else begins + DAY, None if ends is None else ends + DAY
        return span

    def refuse_doubtful(self) -> None:
        """Beside clock times, a bare 8 or 830 is unlikely to mean minutes after midnight."""
        for cell, value in self._numbers:
            elsewhere = next(iter(self._clocks.values()), None) if value <= 24 else None
            if clock := self._clocks.get(cell.table.source, elsewhere):
                raise cell.error(
                    f"{quoted(cell.text)} could be hours or minutes; "
                    f"write it as a clock time, like {quoted(clock.text)}"
                )

    def refuse_unlikely_minutes(self) -> None:
        """Where travel takes real minutes, bare times must not all be tiny or all huge."""
        if not self._numbers or any(cell.unit for cell, _ in self._numbers):
            return
        values, (cell, _) = [value for _, value in self._numbers], self._numbers[0]
        if max(values) <= 24 or min(values) > 7 * DAY:
            likely = "hours" if values[0] <= 24 else "seconds, or a spreadsheet's dates"
            raise cell.error(
                f"{quoted(cell.text)} and the other times seem to be {likely}; write them as "
                "08:30, or if they are minutes, add (min) to the title"
            )

    @property
    def _may_be_tomorrow(self) -> bool:
        return self.on_a_clock and (self._dated is None or bool(self._night))

    def _note_date(self, cell: Cell, dated: re.Match[str] | None) -> None:
        if dated is None:
            self._undated = self._undated or cell
        self._dated = self._dated or (dated and (cell, dated))
        if self._dated is None:
            return
        first, usual = self._dated
        dates = (usual["date"], *self._night)
        if dated and (dated["date"] not in dates or dated["zone"] != usual["zone"]):
            raise cell.error(
                f"{quoted(cell.text)} has another date or time zone than {quoted(first.text)}; "
                f"a sheet spans at most 24 hours, so give the times alone, and {_NEXT_DAY}"
            )
        if self._undated and usual["zone"] and not usual["zone"].strip("ZUTC+-0:"):
            raise first.error(
                f"{quoted(first.text)} is in UTC, but {quoted(self._undated.text)} in "
                f"{self._undated.table.source} may be local time; write all times in the same way"
            )


def overlap(one: Span, other: Span) -> Span:
    begins, ends = ([t for t in side if t is not None] for side in zip(one, other, strict=True))
    return max(begins, default=None), min(ends, default=None)


def whole(spans: Sequence[Span]) -> Span:
    """From the first beginning to the last end."""
    last = max(math.inf if ends is None else ends for _, ends in spans)
    return min(begins or 0 for begins, _ in spans), None if last == math.inf else last


def _dates_of_night(written: Iterable[Cell]) -> tuple[str, ...]:
    """The two dates, as in 2026-05-04, if the times that have one span a midnight and 24 hours."""
    moments = []
    for cell in written:
        if dated := DATED.fullmatch(cell.text[:100]):
            with suppress(
                ValueError, OverflowError
            ):  # in any other form, day and month may be swapped
                day = datetime.strptime(dated["date"], "%Y-%m-%d")
                time = timedelta(minutes=cells.clock(cell, dated["time"]) or 0)
                moments.append((day + time, dated["date"]))
    dates = tuple(dict.fromkeys(date for _, date in sorted(moments)))
    is_night = len(dates) == 2 and max(moments)[0] - min(moments)[0] <= timedelta(days=1)
    return dates if is_night else ()


def _are_fractions(written: Iterable[Cell]) -> bool:
    """Whether a workbook's bare numbers are times that have lost their format: 0.5 for noon."""
    bare = [cell for cell in written if not cell.is_typed and _BARE.fullmatch(cell.text)]
    values = [float(cell.text) for cell in bare]
    is_within_days = any(0 < value < 1 for value in values) and max(values) < 2
    return is_within_days and not any(cell.unit for cell in bare)


def _closing(day: Span) -> float:
    """Without an end, a day that begins after noon lasts the night, and others until midnight."""
    opens, closes = day[0] or 0, day[1]
    if closes is not None:
        return closes
    return opens + DAY * 3 / 4 if opens > DAY / 2 else DAY
