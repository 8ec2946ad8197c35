"""What ranks models: one score for each run, which depends on the kind of task."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from masksynth.evolution.summary import Summary
from masksynth.experiments import statistics
from masksynth.experiments.statistics import Interval
from masksynth.experiments.suite import OPEN_LEVEL


@dataclass(frozen=True)
class Detail:
    """A further figure of a run, which tables give as a mean over the runs that have it."""

    key: str  # in CSV files
    title: str
    form: str
    of: Callable[[Any], float | None]

    def mean(self, runs: Sequence[Summary]) -> float | None:
        known = [value for value in map(self.of, runs) if value is not None]
        return fmean(known) if known else None


@dataclass(frozen=True)
class Measure:
    """A score of at most 1. This class is for runs that better it until their budget ends."""

    key: str  # in the names of files and of their columns
    name: str
    note: str
    of: Callable[[Any, float], float]  # a run's score within so many queries
    details: tuple[Detail, ...] = ()
    details_note: str = ""
    lower_is_better: bool = False
    least: float = 0.0
    decimals: int = 1

    def mean(self, runs: Sequence[Summary], queries: float = math.inf) -> float:
        return fmean(self.of(run, queries) for run in runs)

    def in_words(self, run: Summary) -> str:
        return f"{self.name} {self.mean([run]):z.1%}"

    def interval(self, runs: Sequence[Summary], scores: Sequence[float]) -> Interval | None:
        """For the mean of `scores`, one for each run."""
        found = statistics.mean_interval(runs, scores)
        return found and (max(found[0], self.least), min(found[1], 1.0))

    def interval_within(
        self, runs: Sequence[Summary], queries: float = math.inf
    ) -> Interval | None:
        return self.interval(runs, [self.of(run, queries) for run in runs])

    def interval_method(self, runs: Sequence[Summary]) -> str:
        units = "families of tasks" if statistics.has_families(runs) else "runs"
        return f"The 95% intervals are Student's over {units}, and need two that differ."

    def is_unfinished(self, run: Summary) -> bool:
        return run.stop in (*statistics.UNFINISHED_STOPS, "total_budget")


class _Success(Measure):
    """A run is won or lost, and ends when it is won."""

    def in_words(self, run: Summary) -> str:
        return f"accepted, by {run.found_by}" if run.accepted else "not accepted"

    def interval(self, runs: Sequence[Summary], scores: Sequence[float]) -> Interval:
        return statistics.rate_interval(runs, scores)

    def interval_method(self, runs: Sequence[Summary]) -> str:
        if statistics.has_families(runs):
            return "The 95% intervals resample whole families of tasks."
        return "The 95% intervals are Wilson's."

    def is_unfinished(self, run: Summary) -> bool:
        return statistics.is_unfinished(run)


def _within(
    by_queries: Sequence[float | None], queries: float, final: float | None
) -> float | None:
    """`by_queries` begins with the figure after one query. A run without queries has its final."""
    if queries >= len(by_queries):
        return final
    return by_queries[int(queries) - 1] if queries else None


def _dead_ends(run: Any, queries: float) -> float:
    rate = _within(run.dead_end_rate_by_queries, queries, run.random_dead_end_rate)
    return 1.0 if rate is None else rate


def _closed(run: Any, queries: float) -> float:
    return _within(run.closed_by_queries, queries, run.closed) or 0.0


SUCCESS = _Success(
    "success",
    "success",
    "A success is an accepted mask that the model itself wrote.",
    lambda run, queries: statistics.successes_within([run], queries),
    decimals=0,
)
DEAD_ENDS = Measure(
    "dead_ends",
    "dead ends",
    f"At level {OPEN_LEVEL} a run scores the random_dead_end_rate of its best sound mask, and "
    "100% if it has none. Lower is better.",
    _dead_ends,
    (Detail("sound", "sound", "{:.0%}", lambda run: run.random_dead_end_rate is not None),),
    "Sound is the share of runs that ended with a sound mask.",
    lower_is_better=True,
)
CLOSED = Measure(
    "closed",
    "gap closed",
    "A run scores the share of the unguided gap that its guide closes, on test instances that "
    "chose nothing, and 0 if it has no mask or no guide.",
    _closed,
    (
        Detail("closed_untuned", "untuned", "{:.1%}", lambda run: run.closed_untuned),
        Detail("has_mask", "has a mask", "{:.0%}", lambda run: run.has_mask),
        Detail("unguided_gap", "unguided gap", "{:.1f}%", lambda run: run.unguided_gap),
        Detail("gap", "gap", "{:.1f}%", lambda run: run.gap),
        Detail(
            "gap_without_network", "without network", "{:.1f}%", lambda run: run.gap_without_network
        ),
        Detail("work", "work", "{:,.0f}", lambda run: run.work),
    ),
    "Untuned is the share closed with the guides' parameters as they were written. Gaps are "
    "percent above the compiled search, and like work are means over the runs that have them.",
    least=-math.inf,
)
MEASURES = SUCCESS, DEAD_ENDS, CLOSED


def measure_of(task: str, level: int | None) -> Measure:
    """What scores a run of that kind of task, at that level of the suite or outside it."""
    if task == "guide":
        return CLOSED
    return DEAD_ENDS if level == OPEN_LEVEL else SUCCESS
