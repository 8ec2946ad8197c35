"""The figures of a comparison's tables, as text."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.evolution.summary import Summary
from masksynth.experiments import statistics
from masksynth.experiments.measures import Measure
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.statistics import Interval, SummaryT
from masksynth.experiments.totals import Spend, Totals, spend, totals
from masksynth.llm.prices import dollars
from masksynth.masks.results import MaskSummary

GRADED_HEADER = ("sound", "random_dead_end_rate")
GRADED_NOTE = (
    "random_dead_end_rate is the mean over the runs of best-effort specs whose best mask is sound."
)
PER_SUCCESS_NOTE = (
    "Spend per success is all that was spent, on failed runs too, over the successes."
)
_USUAL_K = (1, 2, 5, 10, 20, 50, 100)
_ESTIMATE = " (est.)"
_ESTIMATE_NOTE = "(est.) marks estimates from the length of the text, where no tokens were counted."


class Row(Generic[SummaryT]):
    """The runs behind one row, with what they spent."""

    def __init__(self, name: str, runs: Sequence[SummaryT]) -> None:
        self.name, self.runs = name, runs
        self.mark = _ESTIMATE if statistics.has_estimates(runs) else ""
        self.estimated_runs = [statistics.with_estimates(run) for run in runs]

    @cached_property
    def totals(self) -> Spend:
        return spend(self.runs)

    @cached_property
    def estimated(self) -> Spend:
        """The totals with estimates in place of unknown tokens."""
        return type(self)(self.name, self.estimated_runs).totals if self.mark else self.totals

    def tokens(self, figure: str) -> str:
        """One of the totals of tokens, or where that is unknown its estimate, marked as one."""
        counted, estimated = getattr(self.totals, figure), getattr(self.estimated, figure)
        if counted is None and estimated is not None:
            return amount(estimated) + _ESTIMATE
        return amount(counted)

    def mean_spend(self) -> list[str]:
        """Queries, tokens and dollars for each run."""
        t = self.totals
        return [amount(t.mean_queries, 1), self.tokens("mean_tokens"), dollars(t.mean_cost_usd)]

    def score(self, measure: Measure, queries: float = math.inf, interval: bool = True) -> str:
        """The mean score within so many queries, with its interval if it has one."""
        mean = f"{measure.mean(self.runs, queries):z.{measure.decimals}%}"
        found = measure.interval_within(self.runs, queries) if interval else None
        if found is None:
            return mean
        low, high = ends(found, "{:z.{}%}", measure.decimals)
        return f"{mean} [{low}, {high}]"

    def scores_at(
        self, measure: Measure, ks: Sequence[int], budget: int, intervals: bool = True
    ) -> list[str]:
        """The score within each k. There is no figure beyond the model's budget of queries."""
        return [self.score(measure, k, intervals) if k <= budget else NO_FIGURE for k in ks]

    def details(self, measure: Measure) -> list[str]:
        means = [(detail.form, detail.mean(self.runs)) for detail in measure.details]
        return [NO_FIGURE if mean is None else form.format(mean) for form, mean in means]


class SuccessRow(Row[MaskSummary]):
    """A row of runs that succeed or fail."""

    @cached_property
    def totals(self) -> Totals:
        return totals(self.runs)

    @property
    def won(self) -> str:
        return f"{self.totals.successes}/{self.totals.runs}"

    def until_valid(self, average: str) -> list[str]:
        """The "mean" or "median" queries and tokens up to the first 100%-valid mask."""
        if not self.totals.first_valid_runs:
            return [NO_FIGURE, NO_FIGURE]
        queries = getattr(self.totals, f"first_valid_{average}_queries")
        return [amount(queries, 1), self.tokens(f"first_valid_{average}_tokens")]

    def per_success(self) -> list[str]:
        """Queries, tokens and dollars for each success."""
        t = self.totals
        if not t.successes:
            return [NO_FIGURE] * 3
        tokens = self.tokens("tokens_per_success")
        return [amount(t.queries_per_success, 1), tokens, dollars(t.cost_usd_per_success)]

    def graded(self) -> list[str]:
        """The cells under `GRADED_HEADER`."""
        t = self.totals
        return [
            f"{t.sound_runs}/{t.graded_runs}" if t.graded_runs else NO_FIGURE,
            NO_FIGURE if t.random_dead_end_rate is None else f"{t.random_dead_end_rate:.1%}",
        ]


def model_rows(comparison: ComparisonResult[Any], level: int | None = None) -> list[Row[Any]]:
    """A row for each model, in the plan's order."""
    names = comparison.plan.names
    return [Row(name, comparison.runs_of(label, level=level)) for label, name in names.items()]


def shown_ks(budgets: Sequence[int]) -> list[int]:
    """The numbers of queries at which tables give a score."""
    return sorted({k for k in _USUAL_K if k < max(budgets)} | set(budgets))


def suite_in_words(runs: Sequence[Summary]) -> str:
    """Such as "suite version 1, seed 0", or nothing if no run is of the suite."""
    drawn = sorted({(run.suite_version, run.suite_seed) for run in runs if run.family})
    return " and ".join(f"suite version {version}, seed {seed}" for version, seed in drawn)


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def ends(interval: Interval, form: str, decimals: int) -> Iterable[str]:
    """An interval's ends in `form`, with more decimals if rounding would make them equal."""
    low, high = (form.format(end, decimals) for end in interval)
    return (low, high) if low != high else ends(interval, form, decimals + 1)


def with_estimates_explained(table: Table) -> Table:
    if any(cell.endswith(_ESTIMATE) for row in table.rows for cell in row[table.text_columns :]):
        return replace(table, note=f"{table.note} {_ESTIMATE_NOTE}")
    return table


def amount(value: float | None, decimals: int = 0) -> str:
    return "unknown" if value is None else f"{value:,.{decimals}f}"
