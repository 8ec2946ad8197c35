"""The figures of a comparison's tables, as text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.experiments import statistics
from masksynth.experiments.statistics import Interval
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


class Row:
    """The runs behind one row, with their totals."""

    def __init__(self, name: str, runs: Sequence[MaskSummary], of_one_spec: bool = False) -> None:
        self.name, self.runs = name, runs
        self.totals = statistics.totals(runs, of_one_spec)
        self.mark = _ESTIMATE if statistics.has_estimates(runs) else ""
        self.estimated_runs = [statistics.with_estimates(run) for run in runs]
        self.estimated = (
            statistics.totals(self.estimated_runs, of_one_spec) if self.mark else self.totals
        )

    def tokens(self, figure: str) -> str:
        """One of the totals of tokens, or where that is unknown its estimate, marked as one."""
        counted, estimated = getattr(self.totals, figure), getattr(self.estimated, figure)
        if counted is None and estimated is not None:
            return amount(estimated) + _ESTIMATE
        return amount(counted)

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

    def success_at(self, ks: Sequence[int], budget: int, intervals: bool = True) -> list[str]:
        """Success@k for each k. There is no figure beyond the model's budget of queries."""

        def cell(k: int) -> str:
            share = f"{statistics.successes_within(self.runs, k) / len(self.runs):.0%}"
            if not intervals:
                return share
            low, high = ends(statistics.success_interval(self.runs, k), "{:.{}%}", 0)
            return f"{share} [{low}, {high}]"

        return [cell(k) if k <= budget else NO_FIGURE for k in ks]

    def graded(self) -> list[str]:
        """The cells under `GRADED_HEADER`."""
        t = self.totals
        return [
            f"{t.sound_runs}/{t.graded_runs}" if t.graded_runs else NO_FIGURE,
            NO_FIGURE if t.random_dead_end_rate is None else f"{t.random_dead_end_rate:.1%}",
        ]


def shown_ks(budgets: Sequence[int]) -> list[int]:
    """The numbers of queries at which tables give success."""
    return sorted({k for k in _USUAL_K if k < max(budgets)} | set(budgets))


def interval_method(runs: Sequence[MaskSummary]) -> str:
    """Says where an interval for a rate of success comes from."""
    if statistics.has_families(runs):
        return "The 95% intervals resample whole families of tasks."
    return "The 95% intervals are Wilson's."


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
