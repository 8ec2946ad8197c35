"""The tables by level and by family, for the runs of a comparison that are of the suite."""

from collections.abc import Iterator, Sequence

from masksynth._util.tables import Table
from masksynth.experiments import cells, statistics
from masksynth.experiments.cells import Row
from masksynth.experiments.plan import Contender
from masksynth.experiments.results import ComparisonResult
from masksynth.masks.results import MaskSummary

_PER_SUCCESS = ("queries per success", "tokens per success", "dollars per success")


def suite_in_words(runs: Sequence[MaskSummary]) -> str:
    """Such as "suite version 1, seed 0", or nothing if no run is of the suite."""
    drawn = sorted({(run.suite_version, run.suite_seed) for run in runs if run.family})
    return " and ".join(f"suite version {version}, seed {seed}" for version, seed in drawn)


def tables_by_level(comparison: ComparisonResult) -> list[Table]:
    """Success, and then spend, with a row for each level and model."""
    if not (suite := suite_in_words(comparison.runs)):
        return []
    ks = cells.shown_ks([each.settings.max_queries for each in comparison.plan.contenders])
    success, spend = [], []
    for level, contender, row in rows_by_level(comparison):
        sizes = len({run.spec for run in row.runs}), statistics.independent_units(row.runs)
        at_k = row.success_at(ks, contender.settings.max_queries)
        lead, won = [str(level), row.name], _won(row)
        success.append([*lead, *map(str, sizes), won, *at_k, str(row.totals.unfinished)])
        spend.append([*lead, won, *row.per_success(), *row.graded()])
    at = [f"success@{k}" for k in ks]
    tables = [
        Table(
            f"Success by level ({suite})",
            ["level", "model", "tasks", "families", "success", *at, "unfinished"],
            success,
            f"Shares of all runs, unfinished ones too. {cells.interval_method(comparison.runs)}",
            text_columns=2,
        ),
        Table(
            f"Spend and dead ends by level ({suite})",
            ["level", "model", "success", *_PER_SUCCESS, *cells.GRADED_HEADER],
            spend,
            f"{cells.PER_SUCCESS_NOTE} {cells.GRADED_NOTE}",
            text_columns=2,
        ),
    ]
    return list(map(cells.with_estimates_explained, tables))


def tables_by_family(comparison: ComparisonResult) -> list[Table]:
    """A table for each model, with a row for each family."""
    if not (suite := suite_in_words(comparison.runs)):
        return []
    note = f"One family is too few for an interval. {cells.PER_SUCCESS_NOTE} {cells.GRADED_NOTE}"
    tables = []
    for contender in comparison.plan.contenders:
        budget = contender.settings.max_queries
        ks, rows = cells.shown_ks([budget]), []
        for (level, family), runs in comparison.by_family(contender.label).items():
            row = Row(family, runs)
            at_k = row.success_at(ks, budget, intervals=False)
            rows.append([str(level), family, _won(row), *at_k, *row.per_success(), *row.graded()])
        header = ["level", "family", "success", *(f"success@{k}" for k in ks), *_PER_SUCCESS]
        title = f"By family: {comparison.plan.names[contender.label]} ({suite})"
        tables.append(Table(title, [*header, *cells.GRADED_HEADER], rows, note, text_columns=2))
    return list(map(cells.with_estimates_explained, tables))


def rows_by_level(comparison: ComparisonResult) -> Iterator[tuple[int, Contender, Row]]:
    """Level by level, a row for each model."""
    names = comparison.plan.names
    for level in comparison.levels:
        for contender in comparison.plan.contenders:
            runs = comparison.runs_of(contender.label, level=level)
            yield level, contender, Row(names[contender.label], runs)


def _won(row: Row) -> str:
    return f"{row.totals.successes}/{row.totals.runs}"
