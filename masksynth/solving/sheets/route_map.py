"""The map on a plan's page."""

import re
from typing import Any

import numpy as np
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from masksynth._util.text import printable
from masksynth.evolution import charts
from masksynth.solving.plots import estimated_positions
from masksynth.solving.sheets.days import DriverDay, SheetPlan, amount

COLOURS = (
    *("#0072b2", "#d98200", "#00916a", "#c2559a", "#7d5fd0"),
    *("#d5451b", "#1d9bc4", "#7f8f14", "#9a6a45", "#66758a"),
)
_PIXELS = 1080, 560
_MOST_NUMBERED, _MOST_NAMED, _LONGEST_NAME = 150, 20, 22


def route_map(plan: SheetPlan) -> Markup:
    """North is up. Where stops are few enough to be numbered, each has a tooltip."""
    drawing = _Map(plan)
    picture = charts.svg("Map of the routes", drawing.draw, _PIXELS, charts.NO_MARGINS)

    def with_tooltip(group: re.Match[str]) -> str:
        return f"{group[0]}<title>{escape(drawing.tooltips[int(group[1])])}</title>"

    return Markup(re.sub(r'<g id="stop-(\d+)">', with_tooltip, str(picture)))


class _Map:
    def __init__(self, plan: SheetPlan) -> None:
        self._plan, positions = plan, plan.file.positions
        self._points = np.array(positions) if positions else estimated_positions(plan.file)
        self._numbered = len(self._points) <= _MOST_NUMBERED
        self.tooltips: dict[int, str] = {}

    def draw(self, axes: Axes) -> None:
        plan, points = self._plan, self._points
        axes.set_axis_off()
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.07)
        for index, day in enumerate(plan.days):
            self._draw_day(axes, day, COLOURS[index % len(COLOURS)])
        missed = [customer.node for customer in plan.result.unserved]
        self._mark(axes, dict.fromkeys(missed, "unserved"), marker="x", color=charts.BAD, mew=2)
        depots = list(filter(plan.is_depot, range(len(points))))
        axes.plot(*points[depots].T, "s", color=charts.INK, markersize=12)
        places = sorted(plan.places)
        axes.plot(*points[places].T, "^", color=charts.INK, markersize=11)
        for node in range(len(points)) if len(points) <= _MOST_NAMED else depots + places:
            name = printable(plan.ids[node])
            name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
            axes.annotate(name, points[node], (0, 10), textcoords="offset points", ha="center")
        if plan.lon_lat:
            span = max(np.ptp(points, axis=0) * [1, _PIXELS[0] / _PIXELS[1]]) or 1
            step = np.diff(MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, span))[0]
            label = f"{amount(step)} km"
            bar = AnchoredSizeBar(
                axes.transData, step, label, "lower left", 1, color=charts.SOFT, frameon=False
            )
            axes.add_artist(bar)

    def _draw_day(self, axes: Axes, day: DriverDay, colour: str) -> None:
        plan, nodes = self._plan, [stop.node for stop in day.stops]
        comes_home = not plan.is_order(nodes[-1])
        axes.plot(*self._points[nodes[: len(nodes) - comes_home]].T, color=colour, linewidth=1.6)
        if comes_home:
            axes.plot(*self._points[nodes[-2:]].T, "--", color=colour, linewidth=1)
        stops = {n: stop for n, stop in enumerate(day.stops) if plan.is_order(stop.node)}
        words = {stop.node: f"{day.title} {plan.time(stop.start)}" for stop in stops.values()}
        self._mark(axes, words, marker="o", color=colour, markeredgecolor="white")
        for number, stop in stops.items() if self._numbered else ():
            x, y = self._points[stop.node]
            axes.text(x, y, str(number), color="white", size=7.5, ha="center", va="center_baseline")

    def _mark(self, axes: Axes, words: dict[int, str], **style: Any) -> None:
        if not self._numbered:
            axes.plot(*self._points[list(words)].T, linestyle="", markersize=5, **style)
            return
        for node, text in words.items():
            self.tooltips[node] = f"{self._plan.ids[node]}: {text}"
            axes.plot(*self._points[node], markersize=13, gid=f"stop-{node}", zorder=2.5, **style)
