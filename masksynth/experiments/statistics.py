"""Totals over runs, and how sure one can be of them. All intervals are at 95%."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from masksynth.evolution.summary import total
from masksynth.masks.results import MaskSummary

Interval = tuple[float, float]

FEWEST_PAIRS = 5  # fewer say too little about their spread for an interval
_RESAMPLES = 4000
BUDGET_STOPS = ("max_queries", "max_tokens", "max_cost", "total_budget")
UNFINISHED_STOPS = ("provider_failed", "refused", "interrupted", "not_started")


def wilson(successes: int, trials: int) -> Interval:
    """Wilson's interval for a rate of success."""
    low, high = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    return float(low), float(high)


def success_difference_interval(wins: int, losses: int, pairs: int) -> Interval:
    """An interval for the difference of two paired rates of success, valid at any size.

    The difference is the share of pairs that only the first won, less the share that only the
    second won. Exact 97.5% intervals of the two shares both hold at least 95% of the time.
    """
    won, lost = (stats.binomtest(count, pairs).proportion_ci(0.975) for count in (wins, losses))
    return float(won.low - lost.high), float(won.high - lost.low)


def mean_difference_interval(first: Sequence[float], second: Sequence[float]) -> Interval | None:
    """Student's interval for the mean of `first - second`.

    It is None for too few pairs, and for equal differences, whose interval would claim certainty.
    """
    if not _has_spread(list(np.subtract(first, second))):
        return None
    low, high = stats.ttest_rel(first, second).confidence_interval()
    return float(low), float(high)


def has_families(runs: Iterable[MaskSummary]) -> bool:
    """Whether some runs are of the suite, whose tasks of one family are not independent."""
    return any(run.family for run in runs)


def success_interval(runs: Sequence[MaskSummary], queries: float = math.inf) -> Interval:
    """An interval for the share of runs that succeed within so many queries."""
    won = [successes_within([run], queries) for run in runs]
    if has_families(runs):
        return family_interval(runs, won, extremes=(0, 1))
    return wilson(sum(won), len(runs))


def family_interval(
    runs: Sequence[MaskSummary], values: Sequence[float], extremes: Sequence[float] = ()
) -> Interval:
    """A percentile bootstrap interval for the mean of a value per run, over whole families.

    Families that all agree would give an interval of no width. So for a bounded value, a made-up
    family of average size at each of its `extremes` is resampled with the real ones.
    """
    families = list(_by_family(runs, values))
    size = len(runs) / len(families)
    tallies = [(math.fsum(family), float(len(family))) for family in families]
    low, high = _bootstrap(tuple(sorted(tallies + [(end * size, size) for end in extremes])))
    mean = math.fsum(values) / len(values)
    return min(low, mean), max(high, mean)


def family_difference_interval(
    runs: Sequence[MaskSummary], differences: Sequence[float]
) -> Interval | None:
    """`family_interval` for an unbounded value. None for too few families, or no spread."""
    means = [float(np.mean(family)) for family in _by_family(runs, differences)]
    if not _has_spread(means):
        return None
    low, high = family_interval(runs, differences)
    return None if math.isclose(low, high, rel_tol=1e-9, abs_tol=1e-12) else (low, high)


def independent_units(runs: Sequence[MaskSummary]) -> int:
    """The number of families where there are any, else of runs."""
    return len({run.family or run.spec for run in runs}) if has_families(runs) else len(runs)


def _has_spread(values: Sequence[float]) -> bool:
    return len(values) >= FEWEST_PAIRS and not np.allclose(values, values[0], 1e-9, 1e-12)


def _by_family(runs: Sequence[MaskSummary], values: Sequence[float]) -> Iterable[list[float]]:
    """A spec from outside the suite is a family of its own."""
    families = defaultdict(list)
    for run, value in zip(runs, values, strict=True):
        families[run.family or run.spec].append(value)
    return families.values()


@functools.lru_cache(4096)
def _bootstrap(tallies: tuple[tuple[float, float], ...]) -> Interval:
    """For each family its sum and its count. Seeded, so that a rebuilt report is the same."""
    # Percentiles of a small sample are too narrow, so they are moved out as Student's t would be.
    freedom = len(tallies) - 1
    tail = stats.norm.sf(stats.t.isf(0.025, freedom) * math.sqrt(len(tallies) / freedom))
    low, high = stats.bootstrap(
        tuple(np.transpose(tallies)),
        lambda sums, counts, axis: sums.sum(axis) / counts.sum(axis),
        paired=True,
        confidence_level=1 - 2 * tail,
        n_resamples=_RESAMPLES,
        method="percentile",
        rng=0,
    ).confidence_interval
    return float(low), float(high)


def is_success(run: MaskSummary) -> bool:
    """Whether the contender itself wrote the mask. What repair mended is not a model's success."""
    return run.found_by == ("search" if run.strategy == "search" else "llm")


def is_unfinished(run: MaskSummary) -> bool:
    return run.stop in UNFINISHED_STOPS and not run.accepted


def successes_within(runs: Sequence[MaskSummary], queries: float) -> int:
    """The number of runs that succeeded with at most so many queries: success@k, as a count."""
    return sum(is_success(run) and (run.first_accepted_queries or 0) <= queries for run in runs)


def has_estimates(runs: Sequence[MaskSummary]) -> bool:
    return any(run.estimated_tokens is not None for run in runs)


def with_estimates(run: MaskSummary) -> MaskSummary:
    """`run` with estimates in place of its unknown totals of tokens. Mark what follows from it."""
    if run.estimated_tokens is None:
        return run
    first_valid = run.first_valid_estimated_tokens or run.first_valid_tokens
    return run.model_copy(
        update={
            "input_tokens": run.estimated_tokens,
            "output_tokens": 0,
            "first_valid_tokens": first_valid,
        }
    )


@dataclass(frozen=True)
class Totals:
    """Figures over some runs, failed ones too. A figure is None if it is unknown or undefined."""

    runs: int
    successes: int
    success_rate: float
    success_low: float
    success_high: float
    found_by_llm: int
    found_by_repair: int
    found_by_search: int
    hit_budget: int
    gave_up: int
    unfinished: int
    mean_queries: float | None
    mean_tokens: float | None
    mean_input_tokens: float | None
    mean_output_tokens: float | None
    mean_cached_tokens: float | None
    mean_reasoning_tokens: float | None
    mean_cost_usd: float | None
    mean_seconds: float | None
    total_cost_usd: float | None
    queries_per_success: float | None  # all that was spent, over the number of successes
    tokens_per_success: float | None
    cost_usd_per_success: float | None
    first_valid_runs: int
    first_valid_mean_queries: float | None  # over the runs that reached a 100%-valid mask
    first_valid_mean_tokens: float | None
    median_queries: float | None
    median_tokens: float | None
    median_cost_usd: float | None
    median_seconds: float | None
    first_valid_median_queries: float | None
    first_valid_median_tokens: float | None
    mean_estimated_tokens: float | None  # only where `mean_tokens` is unknown
    median_estimated_tokens: float | None
    graded_runs: int  # those of best-effort specs
    sound_runs: int  # those of them whose best mask is sound, and so has a dead-end rate
    random_dead_end_rate: float | None  # the mean over the sound ones


def totals(runs: Sequence[MaskSummary], of_one_spec: bool = False) -> Totals:
    """With `of_one_spec`, the interval speaks of that spec alone, whose runs are independent."""
    successes = sum(map(is_success, runs))
    valid = [run for run in runs if run.first_valid_queries is not None]
    sound = [run for run in runs if run.random_dead_end_rate is not None]
    low, high = wilson(successes, len(runs)) if of_one_spec else success_interval(runs)

    def mean(name: str, of: Sequence[MaskSummary] = runs, over: int | None = None) -> float | None:
        amount = total(getattr(run, name) for run in of)
        count = len(of) if over is None else over
        return amount / count if count and amount is not None else None

    def median(name: str, of: Sequence[MaskSummary] = runs) -> float | None:
        amounts = [getattr(run, name) for run in of]
        return float(np.median(amounts)) if amounts and None not in amounts else None

    estimated = [with_estimates(run) for run in runs] if has_estimates(runs) else []
    return Totals(
        runs=len(runs),
        successes=successes,
        success_rate=successes / len(runs),
        success_low=low,
        success_high=high,
        found_by_llm=sum(run.found_by == "llm" for run in runs),
        found_by_repair=sum(run.found_by == "repair" for run in runs),
        found_by_search=sum(run.found_by == "search" for run in runs),
        hit_budget=sum(run.stop in BUDGET_STOPS and not run.accepted for run in runs),
        gave_up=sum(run.stop == "exhausted" and not run.accepted for run in runs),
        unfinished=sum(map(is_unfinished, runs)),
        mean_queries=mean("queries"),
        mean_tokens=mean("tokens"),
        mean_input_tokens=mean("input_tokens"),
        mean_output_tokens=mean("output_tokens"),
        mean_cached_tokens=mean("cached_tokens"),
        mean_reasoning_tokens=mean("reasoning_tokens"),
        mean_cost_usd=mean("cost_usd"),
        mean_seconds=mean("seconds"),
        total_cost_usd=total(run.cost_usd for run in runs),
        queries_per_success=mean("queries", over=successes),
        tokens_per_success=mean("tokens", over=successes),
        cost_usd_per_success=mean("cost_usd", over=successes),
        first_valid_runs=len(valid),
        first_valid_mean_queries=mean("first_valid_queries", valid),
        first_valid_mean_tokens=mean("first_valid_tokens", valid),
        median_queries=median("queries"),
        median_tokens=median("tokens"),
        median_cost_usd=median("cost_usd"),
        median_seconds=median("seconds"),
        first_valid_median_queries=median("first_valid_queries", valid),
        first_valid_median_tokens=median("first_valid_tokens", valid),
        mean_estimated_tokens=mean("tokens", estimated),
        median_estimated_tokens=median("tokens", estimated),
        graded_runs=sum(run.best_effort for run in runs),
        sound_runs=len(sound),
        random_dead_end_rate=mean("random_dead_end_rate", sound),
    )
