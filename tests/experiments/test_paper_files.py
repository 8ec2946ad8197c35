"""What goes into a paper: the ranking, LaTeX and the axis of costs."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from scipy import stats

from masksynth._util.tables import Table
from masksynth.evolution.settings import RunSettings
from masksynth.experiments.cost_axis import CostAxis
from masksynth.experiments.latex import latex
from masksynth.experiments.measures import DEAD_ENDS
from masksynth.experiments.plan import ComparisonPlan, Contender, PlannedSpec
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.tables import tables_of
from masksynth.masks.results import MaskSummary

AWKWARD = "[a]* & 5% $x_1^2$ #{~}\\ <|> é ÿ Þ 日本 \U0001f600 --x\n\ny\x1b"


def compared(*entries):
    """A run for each model, strategy, whether it won, and cost."""
    contenders, runs = [], []
    for model, strategy, won, cost in entries:
        suffix = f" ({strategy})"
        label, settings = model + suffix, RunSettings(strategy=strategy)
        contenders.append(Contender(label=label, folder="f", settings=settings, suffix=suffix))
        shared = {"spec": "s", "seed": 0, "stop": "exhausted", "found_by": "llm" if won else None}
        runs.append(MaskSummary(llm=label, strategy=strategy, cost_usd=cost, **shared))
    plan = ComparisonPlan(contenders=contenders, specs=[PlannedSpec(name="s", folder="s", data={})])
    return tables_of(ComparisonResult(plan, Path(), runs))


def test_equal_scores_share_a_rank_and_the_cheaper_comes_first():
    tables = compared(
        ("a", "eoh", False, 0),
        ("a", "sample", True, None),
        ("b", "eoh", True, 2),
        ("c", "eoh", True, 1),
    )
    ranked = [" ".join(row[:2]) for row in tables.rankings[0].rows]
    assert ranked == ["1 c (eoh)", "1 b (eoh)", "1 a (sample)", "4 a (eoh)"]
    grid = tables.scores[0]
    assert grid.header == ["model", "eoh", "sample"]
    assert [[cell.split()[0] for cell in row] for row in grid.rows] == [
        ["a", "0%", "100%"],
        ["b", "100%", "-"],
        ["c", "100%", "-"],
    ]


def test_a_rates_interval_is_over_families_however_many_runs_they_have():
    def interval(rates, each):
        shared = {"llm": "m", "spec": "s", "seed": 0, "strategy": "eoh", "stop": "max_queries"}
        runs = [
            MaskSummary(family=f"f{n}", random_dead_end_rate=rate, **shared)
            for n, rate in enumerate(rates)
        ]
        return DEAD_ENDS.interval_within(runs * each)

    rates = [0.4, 0.5, 0.55, 0.7]
    expected = tuple(stats.ttest_1samp(rates, 0).confidence_interval())
    assert interval(rates, 1) == pytest.approx(expected) == interval(rates, 20)
    assert interval([0.5], 9) is interval([0.5, 0.5], 1) is None
    assert interval([0.1, None], 1) == (0, 1)


def test_each_table_has_a_label_of_its_own_that_no_seed_changes():
    titles = "Spend per run", "By family: 日本 (suite version 1, seed 7)", "By family: 中国"
    text = latex([Table(title, ["a"], [["b"]]) for title in titles])
    labels = re.findall(r"\\label\{(.*)\}", text)
    assert labels == ["tab:spend-per-run", "tab:by-family", "tab:by-family-2"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_compile_and_fit_their_pages(tmp_path):
    tall = Table(AWKWARD, [AWKWARD] * 9, [[AWKWARD] * 9] * 2 + [["x"] * 9] * 200, AWKWARD)
    narrow = Table("Narrow", ["a"], [["b"]] * 100)
    tables = [*compared((AWKWARD, "eoh", True, 1), ("b", "sample", False, None)).all, tall]
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        + latex(tables + [narrow] * 60)
        + r"\end{document}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="latin-1")
    assert done.returncode == 0, done.stdout[-1000:]
    assert not re.search("too large|multiply", done.stdout)


@pytest.mark.parametrize(
    "costs", [[0, 0.0004, 3, None], [0], [None], [0, None], [1], [0.02, 0.03], [1e-7, 1e5]]
)
def test_free_costs_stand_left_of_the_scale_and_unknown_ones_right(costs):
    axes, axis = Figure().subplots(), CostAxis(costs, in_dollars=True)
    axis.lay_out(axes, "dollars")
    left, right = axes.get_xlim()
    places = [left, *map(axis.place, costs), right]
    assert places == sorted(set(places))
    names = [label.get_text() for label in axes.get_xticklabels()]
    assert ("free" in names, "unknown" in names) == (0 in costs, None in costs)
    assert (axes.get_xscale(), len(set(names))) == ("log", len(names))
    assert len(names) <= 8
