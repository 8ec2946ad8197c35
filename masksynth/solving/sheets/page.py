"""The page of a plan: its map, each vehicle's timeline and stops, and the unserved."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from masksynth._util.pages import page_templates
from masksynth._util.text import counted, printable
from masksynth.formats.spreadsheets.stop_sheet import AddedColumn
from masksynth.solving.sheets.days import DriverDay, SheetPlan, amount
from masksynth.solving.sheets.summary import PlanSummary

_MOST_TICKS = 13
# By their titles, the columns that a driver reads first. The others follow with their titles.
_ADDRESS = re.compile(
    r"^(?!.*mail).*(add?res|street|post.*code|\b(zip|city|town|location)\b)"
    r"|^(customer|client|company|name|(customer|client|company) name)$"
)
_NOTE = re.compile(r"\b(note|comment|remark|instruction)s?$")
_SAID_OTHERWISE = {("type", word) for word in ("depot", "place", "pickup", "delivery")}
_FORMULA_GUARD = re.compile(r"^'(?=[=+@-])")  # which the stop sheet puts before +44 and the like


@dataclass(frozen=True)
class _Axis:
    """The span of the timelines, which is in distance if travel times are unknown."""

    first: float
    last: float
    ticks: list[tuple[float, str]]

    def share(self, value: float) -> str:
        return f"{100 * (value - self.first) / (self.last - self.first):.3f}%"

    def span(self, begins: float, ends: float) -> str:
        return f"left: {self.share(begins)}; width: {self.share(self.first + ends - begins)}"


@dataclass(frozen=True)
class _Words:
    """What the planner has written about a stop."""

    address: list[str]
    notes: list[str]
    others: dict[str, str]  # by title


def page(
    plan: SheetPlan, summary: PlanSummary, added: Mapping[str, AddedColumn], name: str, record: str
) -> str:
    """`record` is hidden in it, and lets a later run tell whether the sheets were edited."""
    from masksynth.solving.sheets.route_map import COLOURS, route_map  # matplotlib loads slowly

    environment = page_templates()
    environment.filters.update(amount=amount, counted=counted, rounded=_rounded)
    environment.filters.update(hours=_hours if plan.in_minutes else _rounded)
    text = environment.get_template("plan.html.j2").render(
        name=name,
        record=record,
        plan=plan,
        summary=summary,
        words={day.number: _words(plan, day, added) for day in plan.days},
        route_map=route_map(plan),
        colours=COLOURS,
        axis=_axis(plan),
        unit=" km" if plan.lon_lat else "",
    )
    return printable(text)


def _words(plan: SheetPlan, day: DriverDay, added: Mapping[str, AddedColumn]) -> list[_Words]:
    titles, found = [*plan.columns, *added], []
    plain = {title: title[:200].casefold().replace("_", " ") for title in titles}
    addresses = {title for title in titles if _ADDRESS.search(plain[title])}
    notes = {title for title in titles if _NOTE.search(plain[title])}
    for stop in day.stops:
        texts = [cells[stop.node] for cells in plan.columns.values()]
        cells = (column.text_at(stop.node, *day.vehicle_cells) for column in added.values())
        texts += (_FORMULA_GUARD.sub("", cell) for cell in cells)
        words = _Words([], [], {})
        for title, text in zip(titles, texts, strict=True):
            if text and title in notes:
                words.notes.append(text)
            elif text and title in addresses:
                words.address.append(text)
            elif text and (plain[title], text.casefold()) not in _SAID_OTHERWISE:
                words.others[title] = text
        found.append(words)
    return found


def _axis(plan: SheetPlan) -> _Axis:
    first = min((day.stops[0].arrival for day in plan.days), default=0)
    last = max((day.stops[-1].departure for day in plan.days), default=0)
    if plan.now is not None:
        first, last = min(first, plan.now), max(last, plan.now)
    least = (last - first or 1) / _MOST_TICKS
    step = _round_step(least)
    if plan.clock_times:
        step = next((step for step in (15, 30) if step >= least), 60 * math.ceil(least / 60))
    steps = range(
        math.floor(first / step), max(math.ceil(last / step), math.floor(first / step) + 1) + 1
    )
    ticks = [(n * step, plan.time(n * step) or amount(n * step)) for n in steps]
    return _Axis(ticks[0][0], ticks[-1][0], ticks)


def _round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, ... and their tenths that is at least `least`."""
    power = 10 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def _hours(minutes: float) -> str:
    return "{}:{:02}".format(*divmod(round(minutes), 60))


def _rounded(value: float, decimals: int = 1) -> str:
    return f"{value:,.{decimals}f}" if abs(value) >= 1 else amount(value)
