"""The figures of a comparison. Each has its own legend, so that its file can go into a paper."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from masksynth._util.text import printable
from masksynth.evolution.charts import inline, pictures, share_against
from masksynth.experiments.cells import Row, capitalised, model_rows
from masksynth.experiments.cost_axis import CostAxis
from masksynth.experiments.measures import Measure
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.statistics import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = "#0072b2", "#e08a00", "#009e73", "#cc5fa0", "#56b4e9", "#d5451b", "#8a6fd1", "#8c8c8c"
_MARKERS = "os^DvPX<>*p"  # their number shares no factor with that of the colours
_DASHES = "-", "--", "-.", ":"
_MOST_STEPS = 30  # of a curve, since each needs its interval
_MARKS = 5  # on a curve
_WIDTH, _PLOT, _AXIS, _LEGEND_LINE = 530, 230, 50, 18  # pixels
_LONGEST_NAME, _LEGEND_LETTERS = 60, 76

Part = ComparisonResult[Any]


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    title: str
    caption: str
    files: Mapping[str, bytes]  # by suffix

    @property
    def svg(self) -> Markup:
        return inline(self.title, self.files["svg"])


@dataclass(frozen=True)
class _Step:
    spend: float
    score: float
    interval: Interval


def charts_of(measure: Measure, part: Part) -> list[Chart]:
    """The first answers "which model, at what cost". A unit that nobody spent gets none."""
    models = model_rows(part)
    spent = [unit for unit in ("dollars", "tokens") if any(_cost(m, unit) for m in models)]
    units = spent or ["tokens"]
    charts = [_against_cost(measure, models, unit) for unit in units]
    charts += [_against_spend(measure, part, unit) for unit in ["queries", *reversed(spent)]]
    if len(part.levels) > 1:
        charts += [_against_cost(measure, model_rows(part, n), units[0], n) for n in part.levels]
    return charts


def _cost(model: Row[Any], unit: str) -> float | None:
    if unit == "queries":
        return model.totals.mean_queries
    return model.totals.mean_cost_usd if unit == "dollars" else model.estimated.mean_tokens


def _against_cost(
    measure: Measure, models: Sequence[Row[Any]], unit: str, level: int | None = None
) -> Chart:
    """For each model, its score against the mean cost of a run."""
    costs = [_cost(model, unit) for model in models]
    axis = CostAxis(costs, unit == "dollars")
    scores = [measure.mean(model.runs) for model in models]

    def draw(axes: Axes) -> None:
        axis.lay_out(axes, f"mean {unit} a run")
        for place, (model, cost, score) in enumerate(zip(models, costs, scores, strict=True)):
            alike = costs.count(cost)
            x = axis.place(cost, (costs[:place].count(cost) + 0.5) / alike - 0.5)
            style = _style(place)
            style.update(ls="", gid=f"model-{place}", clip_on=False)
            if interval := measure.interval_within(model.runs):
                axes.vlines(x, *interval, style["color"], lw=5, alpha=0.25)
            # Later markers are smaller, so that equal points do not hide each other.
            size = 10 - 3.5 * place / len(models)
            axes.plot(x, score, **style, ms=size, mec="white", mew=0.6)

    name, title = f"{measure.key}-by-mean-{unit}", f"{measure.name} against cost in {unit}"
    if level is not None:
        name, title = f"{name}-level-{level}", f"Level {level}: {title}"
    corner = "Down" if measure.lower_is_better else "Up"
    caption = f"Each model's mean, with its 95% interval. {corner} and to the left is better."
    files = _drawn(draw, measure, _names(models, unit), min(scores))
    return Chart(name, capitalised(title), caption, files)


def _against_spend(measure: Measure, part: Part, unit: str) -> Chart:
    """For each model, its score had every run been stopped at a spend."""
    models = model_rows(part)
    known = [place for place, model in enumerate(models) if _cost(model, unit) is not None]
    curves = {place: _curve(measure, part, models[place], unit) for place in known}
    spends = [step.spend for curve in curves.values() for step in curve]
    # Before its first query a model has nothing to show, unless it never spends.
    free = [0.0] * any(len(curve) == 1 for curve in curves.values())
    axis = CostAxis([*filter(None, spends), *free], unit == "dollars")

    def draw(axes: Axes) -> None:
        if unit == "queries":
            share_against(axes, "queries a run", max(spends))
        else:
            axis.lay_out(axes, f"{unit} a run")
        for place, curve in curves.items():
            steps = curve[1:] or curve
            xs = [step.spend if unit == "queries" else axis.place(step.spend) for step in steps]
            xs.append(xs[-1] if curve[1:] and xs[-1] > xs[0] else axes.get_xlim()[1])
            steps, style = [*steps, steps[-1]], _style(place)
            lows, highs = zip(*(step.interval for step in steps), strict=True)
            axes.fill_between(xs, lows, highs, step="post", color=style["color"], alpha=0.11, lw=0)
            every = math.ceil(len(xs) / _MARKS)
            marked = sorted({*range(place % every, len(xs) - 1, every), len(xs) - 2})
            scores = [step.score for step in steps]
            axes.step(xs, scores, where="post", **style, lw=1.4, ms=5, markevery=marked)

    caption = "The mean had every run been stopped at that spend, with its 95% band."
    if unknown := [model.name for place, model in enumerate(models) if place not in known]:
        caption += f" Left out, with {unit} unknown: {', '.join(unknown)}."
    names = {place: name for place, name in _names(models, unit).items() if place in known}
    files = _drawn(draw, measure, names, min(s.score for curve in curves.values() for s in curve))
    title = f"{capitalised(measure.name)} against {unit}"
    return Chart(f"{measure.key}-within-{unit}", title, caption, files)


def _curve(measure: Measure, part: Part, model: Row[Any], unit: str) -> list[_Step]:
    """From no spend to the most that a run spent."""
    spent = [part.spent_by(run, unit) for run in model.runs]
    spends = sorted({spend for own in spent for spend in own} - {0})
    if len(spends) > _MOST_STEPS:
        wanted = np.geomspace(spends[0], spends[-1], _MOST_STEPS)[:-1]
        spends = sorted({spends[bisect.bisect_left(spends, at)] for at in wanted} | {spends[-1]})
    steps = []
    for spend in [0, *spends]:
        queries = [bisect.bisect_right(own, spend) - 1 for own in spent]
        scores = [*map(measure.of, model.runs, queries)]
        mean = fmean(scores)
        steps.append(_Step(spend, mean, measure.interval(model.runs, scores) or (mean, mean)))
    return steps


def _style(place: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[place % len(_COLOURS)],
        "marker": _MARKERS[place % len(_MARKERS)],
        "ls": _DASHES[place % len(_DASHES)],
    }


def _names(models: Sequence[Row[Any]], unit: str) -> dict[int, str]:
    """For the legend. The end of a long name tells most, since it has the strategy."""
    names = [" ".join(printable(model.name).split()) for model in models]
    names = [f"…{name[-_LONGEST_NAME:]}" if name[_LONGEST_NAME:] else name for name in names]
    return {
        place: name + models[place].mark * (unit == "tokens") for place, name in enumerate(names)
    }


def _drawn(
    draw: Callable[[Axes], None], measure: Measure, names: Mapping[int, str], lowest: float
) -> dict[str, bytes]:
    """`draw` adds one line for each of `names`. The legend goes under the plot."""
    columns = max(1, min(4, _LEGEND_LETTERS // (8 + max(map(len, names.values())))))
    legend = _LEGEND_LINE * math.ceil(len(names) / columns) + 8
    height = _PLOT + _AXIS + legend + 10

    def whole(axes: Axes) -> None:
        from matplotlib.ticker import MaxNLocator, PercentFormatter

        draw(axes)
        axes.set(ylabel=measure.name, ylim=(min(lowest, 0) - 0.04, 1.04))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2.5, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="y", visible=True)
        axes.set_axisbelow(True)
        axes.figure.legend(
            axes.lines, names.values(), loc="lower center", ncols=columns, frameon=False
        )

    area = 0.125, (_AXIS + legend) / height, 0.82, _PLOT / height
    return pictures(whole, (_WIDTH, height), area, ("svg", "pdf"))
