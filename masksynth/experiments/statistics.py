"""How sure one can be of a figure over runs. All intervals are at 95%."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from scipy import stats

from masksynth.evolution.summary import Summary

Interval = tuple[float, float]
SummaryT = TypeVar("SummaryT", bound=Summary)

FEWEST_PAIRS = 5  # fewer say too little about their spread for an interval
_RESAMPLES = 4000
BUDGET_STOPS = ("max_queries", "max_tokens", "max_cost", "total_budget")
UNFINISHED_STOPS = ("provider_failed", "refused", "interrupted", "not_started")


@functools.lru_cache(4096)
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


def has_families(runs: Iterable[Summary]) -> bool:
    """Whether some runs are of the suite, whose tasks of one family are not independent."""
    return any(run.family for run in runs)


def success_interval(runs: Sequence[Summary]) -> Interval:
    """An interval for the share of runs that succeed."""
    return rate_interval(runs, [*map(is_success, runs)])


def rate_interval(runs: Sequence[Summary], won: Sequence[float]) -> Interval:
    """An interval for the share of runs that have 1 in `won`, and not 0."""
    if has_families(runs):
        return family_interval(runs, won, extremes=(0, 1))
    return wilson(int(sum(won)), len(runs))


def mean_interval(runs: Sequence[Summary], values: Sequence[float]) -> Interval | None:
    """Student's interval for the mean of a value per run, over families if there are any.

    It is None unless two of them differ.
    """
    units = [np.mean(each) for each in _by_family(runs, values)] if has_families(runs) else values
    if np.ptp(units) < 1e-9:
        return None
    mean = np.mean(values)
    reach = stats.t.isf(0.025, len(units) - 1) * np.std(units, ddof=1) / math.sqrt(len(units))
    return float(mean - reach), float(mean + reach)


def family_interval(
    runs: Sequence[Summary], values: Sequence[float], extremes: Sequence[float] = ()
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
    runs: Sequence[Summary], differences: Sequence[float]
) -> Interval | None:
    """`family_interval` for an unbounded value. None for too few families, or no spread."""
    means = [float(np.mean(family)) for family in _by_family(runs, differences)]
    if not _has_spread(means):
        return None
    low, high = family_interval(runs, differences)
    return None if math.isclose(low, high, rel_tol=1e-9, abs_tol=1e-12) else (low, high)


def independent_units(runs: Sequence[Summary]) -> int:
    """The number of families where there are any, else of runs."""
    return len({run.family or run.spec for run in runs}) if has_families(runs) else len(runs)


def _has_spread(values: Sequence[float]) -> bool:
    return len(values) >= FEWEST_PAIRS and not np.allclose(values, values[0], 1e-9, 1e-12)


def _by_family(runs: Sequence[Summary], values: Sequence[float]) -> Iterable[list[float]]:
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


def is_success(run: Summary) -> bool:
    """Whether the contender itself wrote the mask. What repair mended is not a model's success."""
    return run.found_by == ("search" if run.strategy == "search" else "llm")


def is_unfinished(run: Summary) -> bool:
    return run.stop in UNFINISHED_STOPS and not run.accepted


def successes_within(runs: Sequence[Summary], queries: float) -> int:
    """The number of runs that succeeded with at most so many queries: success@k, as a count."""
    return sum(is_success(run) and (run.first_accepted_queries or 0) <= queries for run in runs)


def has_estimates(runs: Sequence[Summary]) -> bool:
    return any(run.estimated_tokens is not None for run in runs)


def with_estimates(run: SummaryT) -> SummaryT:
    """`run` with estimates in place of its unknown totals of tokens. Mark what follows from it."""
    if run.estimated_tokens is None:
        return run
    estimates = {"input_tokens": run.estimated_tokens, "output_tokens": 0}
    if until_valid := getattr(run, "first_valid_estimated_tokens", None):
        estimates["first_valid_tokens"] = until_valid
    return run.model_copy(update=estimates)
