"""The charts of a comparison. The page holds their legend, so no model's name is drawn."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from markupsafe import Markup

from masksynth.evolution.charts import share_against, staircase, svg
from masksynth.experiments.cells import Row
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.statistics import is_success
from masksynth.experiments.suite_tables import rows_by_level

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = "#0072b2", "#e08a00", "#009e73", "#cc5fa0", "#56b4e9", "#d5451b", "#8a6fd1", "#8c8c8c"
_MEASURES = {"queries": "queries", "tokens": "tokens", "dollars": "cost_usd"}


@dataclass(frozen=True)
class Chart:
    svg: Markup
    unit: str  # of the spend
    unknown: list[str]  # the models that are left out, since their spend is unknown
    estimated: list[str]
    title: str = ""


def success_against_spend(comparison: ComparisonResult) -> list[Chart]:
    """For each model, the share of its runs that succeeded within a spend, in each unit."""
    models = _models(comparison)
    return [_curves(models, unit) for unit in _MEASURES]


def success_against_cost(comparison: ComparisonResult) -> list[Chart]:
    """For the suite: all tasks in both units, then each level in the unit that shows more."""
    if not comparison.levels:
        return []
    models = _models(comparison)
    costs = [model.totals.mean_cost_usd for model in models]
    unit = "dollars" if any(costs) and None not in costs else "tokens"
    charts = [_scatter("All tasks", models, each) for each in ("dollars", "tokens")]
    if len(comparison.levels) > 1:
        for level, group in itertools.groupby(rows_by_level(comparison), lambda entry: entry[0]):
            charts.append(_scatter(f"Level {level}", [row for *_, row in group], unit))
    return charts


def _models(comparison: ComparisonResult) -> list[Row]:
    return [Row(name, comparison.runs_of(label)) for label, name in comparison.plan.names.items()]


def _curves(models: Sequence[Row], unit: str) -> Chart:
    measure = _MEASURES[unit]
    at_success = "first_accepted_queries" if unit == "queries" else measure
    spends = [[getattr(run, measure) for run in model.estimated_runs] for model in models]
    known = {place: max(spent) for place, spent in enumerate(spends) if None not in spent}

    def draw(axes: Axes) -> None:
        largest = max(known.values(), default=0)
        share_against(axes, f"{unit} spent on a run", largest, unit == "dollars")
        for place in known:
            runs = models[place].estimated_runs
            won = sorted(getattr(run, at_success) for run in runs if is_success(run))
            steps = [(spend, count / len(runs)) for count, spend in enumerate(won, 1)]
            # Earlier lines are wider, so that equal ones do not hide each other.
            width = 1.3 + 1.7 * (len(models) - 1 - place) / len(models)
            line = "-" if place < len(COLOURS) else "--"
            staircase(axes, steps, color=COLOURS[place % len(COLOURS)], lw=width, ls=line)

    return Chart(svg(f"Success against {unit}", draw), unit, *_caveats(models, known, unit))


def _scatter(title: str, models: Sequence[Row], unit: str) -> Chart:
    """For each model, its rate of success against the mean cost of a run."""
    costs = [
        m.totals.mean_cost_usd if unit == "dollars" else m.estimated.mean_tokens for m in models
    ]
    known = {place: cost for place, cost in enumerate(costs) if cost is not None}

    def draw(axes: Axes) -> None:
        largest = max(known.values(), default=0)
        share_against(axes, f"mean {unit} a run", largest, unit == "dollars")
        for place, cost in known.items():
            totals, colour = models[place].totals, COLOURS[place % len(COLOURS)]
            # Models that cost the same stand a little apart.
            x = cost + 0.004 * axes.get_xlim()[1] * (place - (len(models) - 1) / 2)
            axes.vlines(x, totals.success_low, totals.success_high, colour, alpha=0.5)
            face = colour if place < len(COLOURS) else "white"
            axes.plot(x, totals.success_rate, "o", color=colour, mfc=face, gid=f"model-{place}")

    picture = svg(f"{title}: success against cost in {unit}", draw)
    return Chart(picture, unit, *_caveats(models, known, unit), title)


def _caveats(
    models: Sequence[Row], known: dict[int, float], unit: str
) -> tuple[list[str], list[str]]:
    unknown = [model.name for place, model in enumerate(models) if place not in known]
    return unknown, [model.name for model in models if model.mark and unit == "tokens"]
