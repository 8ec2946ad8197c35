"""Totals over runs, failed ones too. A figure is None if it is unknown or undefined."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from masksynth.evolution.summary import Summary, total
from masksynth.experiments import statistics
from masksynth.masks.results import MaskSummary


@dataclass(frozen=True)
class Spend:
    """What runs of any kind have spent."""

    runs: int
    mean_queries: float | None
    mean_tokens: float | None
    mean_input_tokens: float | None
    mean_output_tokens: float | None
    mean_cached_tokens: float | None
    mean_reasoning_tokens: float | None
    mean_cost_usd: float | None
    mean_seconds: float | None
    total_cost_usd: float | None
    median_queries: float | None
    median_tokens: float | None
    median_cost_usd: float | None
    median_seconds: float | None
    mean_estimated_tokens: float | None  # only where `mean_tokens` is unknown
    median_estimated_tokens: float | None


@dataclass(frozen=True)
class Totals(Spend):
    """The same for runs that succeed or fail, with how they ended."""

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
    queries_per_success: float | None  # all that was spent, over the number of successes
    tokens_per_success: float | None
    cost_usd_per_success: float | None
    first_valid_runs: int
    first_valid_mean_queries: float | None  # over the runs that reached a 100%-valid mask
    first_valid_mean_tokens: float | None
    first_valid_median_queries: float | None
    first_valid_median_tokens: float | None
    graded_runs: int  # those of best-effort specs
    sound_runs: int  # those of them whose best mask is sound, and so has a dead-end rate
    random_dead_end_rate: float | None  # the mean over the sound ones


def spend(runs: Sequence[Summary]) -> Spend:
    estimated = [*map(statistics.with_estimates, runs)] if statistics.has_estimates(runs) else []
    return Spend(
        runs=len(runs),
        mean_queries=_mean("queries", runs),
        mean_tokens=_mean("tokens", runs),
        mean_input_tokens=_mean("input_tokens", runs),
        mean_output_tokens=_mean("output_tokens", runs),
        mean_cached_tokens=_mean("cached_tokens", runs),
        mean_reasoning_tokens=_mean("reasoning_tokens", runs),
        mean_cost_usd=_mean("cost_usd", runs),
        mean_seconds=_mean("seconds", runs),
        total_cost_usd=total(run.cost_usd for run in runs),
        median_queries=_median("queries", runs),
        median_tokens=_median("tokens", runs),
        median_cost_usd=_median("cost_usd", runs),
        median_seconds=_median("seconds", runs),
        mean_estimated_tokens=_mean("tokens", estimated),
        median_estimated_tokens=_median("tokens", estimated),
    )


def totals(runs: Sequence[MaskSummary], of_one_spec: bool = False) -> Totals:
    """With `of_one_spec`, the interval speaks of that spec alone, whose runs are independent."""
    successes = sum(map(statistics.is_success, runs))
    valid = [run for run in runs if run.first_valid_queries is not None]
    sound = [run for run in runs if run.random_dead_end_rate is not None]
    low, high = (
        statistics.wilson(successes, len(runs))
        if of_one_spec
        else statistics.success_interval(runs)
    )
    return Totals(
        **vars(spend(runs)),
        successes=successes,
        success_rate=successes / len(runs),
        success_low=low,
        success_high=high,
        found_by_llm=sum(run.found_by == "llm" for run in runs),
        found_by_repair=sum(run.found_by == "repair" for run in runs),
        found_by_search=sum(run.found_by == "search" for run in runs),
        hit_budget=sum(run.stop in statistics.BUDGET_STOPS and not run.accepted for run in runs),
        gave_up=sum(run.stop == "exhausted" and not run.accepted for run in runs),
        unfinished=sum(map(statistics.is_unfinished, runs)),
        queries_per_success=_mean("queries", runs, over=successes),
        tokens_per_success=_mean("tokens", runs, over=successes),
        cost_usd_per_success=_mean("cost_usd", runs, over=successes),
        first_valid_runs=len(valid),
        first_valid_mean_queries=_mean("first_valid_queries", valid),
        first_valid_mean_tokens=_mean("first_valid_tokens", valid),
        first_valid_median_queries=_median("first_valid_queries", valid),
        first_valid_median_tokens=_median("first_valid_tokens", valid),
        graded_runs=sum(run.best_effort for run in runs),
        sound_runs=len(sound),
        random_dead_end_rate=_mean("random_dead_end_rate", sound),
    )


def _mean(name: str, runs: Sequence[Summary], over: int | None = None) -> float | None:
    amount = total(getattr(run, name) for run in runs)
    count = len(runs) if over is None else over
    return amount / count if count and amount is not None else None


def _median(name: str, runs: Sequence[Summary]) -> float | None:
    amounts = [getattr(run, name) for run in runs]
    return float(median(amounts)) if amounts and None not in amounts else None
