import itertools
from pathlib import Path

import pytest
from scipy import stats

from masksynth.evolution.settings import RunSettings
from masksynth.experiments import statistics, tables
from masksynth.experiments.plan import ComparisonPlan, Contender, PlannedSpec
from masksynth.experiments.results import ComparisonResult
from masksynth.masks.results import MaskSummary


def tables_of(budgets=(40, 40), **queries):
    """The tables for models that succeeded after so many queries; None is a run not started."""
    contenders = [
        Contender(label=name, folder=name, settings=RunSettings(max_queries=budget))
        for name, budget in zip(queries, budgets, strict=True)
    ]
    runs = [
        MaskSummary(llm=name, spec="s", seed=seed, strategy="eoh", stop="not_started").model_copy(
            update={
                "stop": "accepted",
                "found_by": "llm",
                "queries": n,
                "first_accepted_queries": n,
            }
            if n
            else {}
        )
        for name, counts in queries.items()
        for seed, n in enumerate(counts)
    ]
    plan = ComparisonPlan(contenders=contenders, specs=[PlannedSpec(name="s", folder="s", data={})])
    return {t.title: t.rows for t in tables.tables_of(ComparisonResult(plan, Path(), runs)).all}


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (5, 5), (1, 10), (42, 55)])
def test_wilson_agrees_with_its_formula(successes, trials):
    rate, weight = successes / trials, 1.959964**2 / trials
    half = (weight * rate * (1 - rate) + weight**2 / 4) ** 0.5
    expected = [(rate + weight / 2 + sign * half) / (1 + weight) for sign in (-1, 1)]
    assert statistics.wilson(successes, trials) == pytest.approx(expected, abs=1e-6)


def test_the_interval_of_a_difference_is_paired():
    hardness = [100.0 * spec for spec in range(40)]
    first = [value + index % 2 for index, value in enumerate(hardness)]
    interval = statistics.mean_difference_interval(first, hardness)
    assert interval == pytest.approx((0.338, 0.662), abs=0.001)


@pytest.mark.parametrize("pairs", [1, 4, 10])
def test_the_interval_of_success_covers_the_truth_at_any_size(pairs):
    outcomes = [(won, lost) for won in range(pairs + 1) for lost in range(pairs + 1 - won)]
    intervals = [statistics.success_difference_interval(*each, pairs) for each in outcomes]
    for win, loss in itertools.product([0.01, 0.1, 0.3, 0.49], repeat=2):
        covering = [
            (won, lost, pairs - won - lost)
            for (won, lost), (low, high) in zip(outcomes, intervals, strict=True)
            if low <= win - loss <= high
        ]
        assert stats.multinomial.pmf(covering, pairs, [win, loss, 1 - win - loss]).sum() >= 0.95


@pytest.mark.parametrize(
    ("a", "b", "cells"),
    [
        ([1] * 4, [1] * 4, ["4", "+0 [-67, +67]", "+0.0 (too few)"]),
        ([2] * 6, [1] * 6, ["6", "+0 [-52, +52]", "+1.0 (no spread)"]),
        ([2, 3, 4, 5, 6, 9], [1] * 5 + [None], ["5", "+0 [-58, +58]", "+3.0 [+1.0, +5.0]"]),
        ([2] + [1] * 99, [1] * 100, ["100", "+0 [-4, +4]", "+0.01 [-0.01, +0.03]"]),
        ([1], [None], ["0", "-", "-"]),
    ],
)
def test_no_interval_is_degenerate(a, b, cells):
    assert tables_of(a=a, b=b)["Differences"][0][2:5] == cells


def test_success_at_k_has_no_figure_beyond_a_models_budget():
    a, b = tables_of(budgets=(2, 5), a=[1, 2], b=[1, 5])["Success within k queries"]
    assert [cell.split()[0] for cell in a + b] == [
        "a",
        "50%",
        "100%",
        "-",
        "b",
        "50%",
        "50%",
        "100%",
    ]


def suite_runs(successes_by_family, each):
    """`each` runs of every family, of which so many succeed."""
    shared = {"llm": "m", "seed": 0, "strategy": "eoh", "stop": "max_queries", "level": 1}
    return [
        MaskSummary(
            spec=f"{family}-{n}", family=f"f{family}", found_by="llm" if n < won else None, **shared
        )
        for family, won in enumerate(successes_by_family)
        for n in range(each)
    ]


def test_repeating_a_familys_tasks_does_not_narrow_the_interval():
    few = statistics.success_interval(suite_runs([1, 1, 1, 0, 0, 0], 1))
    many = statistics.success_interval(suite_runs([50, 50, 50, 0, 0, 0], 50))
    assert many == pytest.approx(few)
    assert many[1] - many[0] > 0.6


@pytest.mark.parametrize("families", [1, 2, 6, 24])
@pytest.mark.parametrize("won", [0, 2, 4])
def test_families_that_agree_give_no_degenerate_interval(families, won):
    runs = suite_runs([won] * families, 4)
    low, high = statistics.success_interval(runs)
    assert 0 <= low <= won / 4 <= high <= 1
    assert high - low > 0.07
    low, high = statistics.family_interval(runs, [0] * len(runs), extremes=(-1, 1))
    assert low < 0 < high
    assert statistics.family_difference_interval(runs, [3] * len(runs)) is None


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.8])
def test_the_interval_covers_where_families_are_won_or_lost_whole(rate):
    def covers(won):
        low, high = statistics.success_interval(suite_runs([3] * won + [0] * (6 - won), 3))
        return low <= rate <= high

    assert sum(stats.binom.pmf(won, 6, rate) for won in range(7) if covers(won)) >= 0.95
