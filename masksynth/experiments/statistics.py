"""Totals over runs, and how sure one can be of them. All intervals are at 95%."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from masksynth.synthesis.records.summary import Summary, total

_Z = 1.959964
_RESAMPLES = 10_000
BUDGET_STOPS = ("max_queries", "max_tokens", "max_cost", "total_budget")
UNFINISHED_STOPS = ("provider_failed", "interrupted", "not_started")


def wilson(successes: int, trials: int) -> tuple[float, float]:
    rate, weight = successes / trials, _Z**2 / trials
    centre = (rate + weight / 2) / (1 + weight)
    half = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return (centre - half if successes else 0.0), (centre + half if successes < trials else 1.0)


def paired_bootstrap(first: Sequence[float], second: Sequence[float]) -> tuple[float, float, float]:
    """The mean of `first - second`, and its percentile interval over resampled pairs."""
    differences = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    rng = np.random.default_rng(0)
    size = len(differences)
    means = np.concatenate(
        [rng.choice(differences, (_RESAMPLES // 20, size)).mean(1) for _ in range(20)]
    )
    low, high = np.percentile(means, [2.5, 97.5])
    return float(differences.mean()), float(low), float(high)


def is_success(run: Summary) -> bool:
    """Whether the contender itself wrote the mask. What repair mended is not a model's success."""
    return run.found_by == ("search" if run.strategy == "search" else "llm")


@dataclass(frozen=True)
class Totals:
    """Means are over all runs, failed ones too. A figure is None if unknown or undefined."""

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


def totals(runs: Sequence[Summary]) -> Totals:
    successes = sum(map(is_success, runs))
    valid = [run for run in runs if run.first_valid_queries is not None]
    low, high = wilson(successes, len(runs))

    def mean(name: str, of: Sequence[Summary] = runs, over: int | None = None) -> float | None:
        amount = total(getattr(run, name) for run in of)
        count = len(of) if over is None else over
        return amount / count if count and amount is not None else None

    return Totals(
        runs=len(runs),
        successes=successes,
        success_rate=successes / len(runs),
        success_low=low,
        success_high=high,
        found_by_llm=sum(run.found_by == "llm" for run in runs),
        found_by_repair=sum(run.found_by == "repair" for run in runs),
        found_by_search=sum(run.found_by == "search" for run in runs),
        hit_budget=sum(run.stop in BUDGET_STOPS for run in runs),
        gave_up=sum(run.stop == "exhausted" for run in runs),
        unfinished=sum(run.stop in UNFINISHED_STOPS and not run.accepted for run in runs),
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
    )
