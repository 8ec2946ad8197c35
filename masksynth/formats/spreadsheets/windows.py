"""The windows of a sheet's rows, and the closings between an order's first and second."""

import math
from collections.abc import Callable
from typing import Any

from masksynth.formats.spreadsheets import times
from masksynth.formats.spreadsheets.table import Cell
from masksynth.formats.spreadsheets.times import DAY, Span, TimesOfDay
from masksynth.formats.text import quoted

COLUMNS = ("open", "close", "open2", "close2")
_NOON = DAY / 2


class Windows:
    """Reads the windows, and moves the working hours of `kinds` to the day of their depots.

    `column` gives the cells of a name in node order. `orders` are the nodes after the depots and
    before the places.

    Attributes:
        day: The hours in which vehicles can be out.
        spans: Each node's window, from its first opening to its last closing.
        closed_between: For each node, the time between its two windows, if it has two.
    """

    def __init__(
        self,
        column: Callable[[str], list[Cell]],
        orders: range,
        kinds: list[dict[str, Any]],
        read: TimesOfDay,
    ) -> None:
        self._read = read
        rows = list(zip(*map(column, COLUMNS), strict=True))
        for node, row in enumerate(rows):
            for cell in row[2:] if node not in orders else ():
                if cell.text:
                    what = "depot" if node < orders.start else "place"
                    raise cell.error(f"this row is a {what}, which has no second window")
        spans = self.spans = [read.read_span(*row[:2]) for row in rows[: orders.start]]
        for kind in kinds:
            kind["working_hours"] = read.fitted(kind["working_hours"], spans[kind["depot"]])
        shifts = [times.overlap(k["working_hours"], spans[k["depot"]]) for k in kinds if k["count"]]
        self.day = times.whole(shifts or spans)
        self.closed_between: list[list[list[float]]] = [[] for _ in rows]
        for node in orders:
            span, self.closed_between[node] = self._of_order(*rows[node])
            spans.append(span)
        spans += [self._of_place(row[0], row[1], kinds) for row in rows[orders.stop :]]

    def _of_order(
        self, opens: Cell, closes: Cell, reopens: Cell, recloses: Cell
    ) -> tuple[Span, list[list[float]]]:
        first = self._read.read_span(opens, closes, self.day)
        if not (reopens.text or recloses.text):
            return first, []
        second = self._read.read_span(reopens, recloses, self.day)
        if not (opens.text or closes.text):
            return second, []
        if first[1] is None:
            raise closes.error("it is blank, but a second window follows; say when the first ends")
        if second[0] is None:
            raise reopens.error("it is blank; say when the second window begins")
        if second[0] >= first[1]:
            return (first[0], second[1]), [[first[1], second[0]]] * (second[0] > first[1])
        # 1:00 to 5:00 after 9:00 to 12:00 is the afternoon, and not a window that comes first.
        may_be_afternoon = second[0] < _NOON and second[0] + _NOON < (self.day[1] or math.inf)
        is_plain = not (may_be_afternoon and self._read.on_a_clock)
        if is_plain and first[0] is not None and second[1] is not None and second[1] < first[0]:
            return (second[0], first[1]), [[second[1], first[0]]]
        self._read.refuse_doubtful()
        raise reopens.error(
            f"{quoted(reopens.text)} is before the first window ends, at {quoted(closes.text)}; "
            "give the earlier window first, and write 2 PM as 14:00"
        )

    def _of_place(self, opens: Cell, closes: Cell, kinds: list[dict[str, Any]]) -> Span:
        """A place never closes, so only hours that span everybody's day are passed over."""
        begins, ends = self._read.read_span(opens, closes)
        stated = [time for kind in kinds for time in kind["working_hours"] if time is not None]
        late = (begins or 0) > min([self.day[0] or 0, *stated])
        if late or (ends is not None and ends < max([self.day[1] or math.inf, *stated])):
            raise (opens if late else closes).error(
                "this row is a place, which has no window; leave it blank, and give start and "
                "end in the fleet's sheet"
            )
        return None, None
