"""The page of a plan: its map, each vehicle's timeline and stops, and the unserved."""

import math
from dataclasses import dataclass

from masksynth._util.pages import page_templates
from masksynth._util.text import counted, printable
from masksynth.solving.sheets.days import SheetPlan, amount

_MOST_TICKS = 13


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


def page(plan: SheetPlan, name: str, record: str) -> str:
    """`record` is hidden in it, and lets a later run tell whether the stop sheet was edited."""
    from masksynth.solving.sheets.route_map import COLOURS, route_map  # matplotlib loads slowly

    environment = page_templates()
    environment.filters.update(amount=amount, counted=counted, rounded=_rounded)
    text = environment.get_template("plan.html.j2").render(
        name=name,
        record=record,
        plan=plan,
        route_map=route_map(plan),
        colours=COLOURS,
        axis=_axis(plan),
        distance=sum(day.stops[-1].distance for day in plan.days),
        unit=" km" if plan.lon_lat else "",
    )
    return printable(text)


def _axis(plan: SheetPlan) -> _Axis:
    first = min((day.stops[0].arrival for day in plan.days), default=0)
    last = max((day.stops[-1].departure for day in plan.days), default=0)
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


def _rounded(value: float, decimals: int = 1) -> str:
    return f"{value:,.{decimals}f}" if abs(value) >= 1 else amount(value)
