"""The files of a comparison: CSV for analysis, LaTeX for a paper, and HTML to look at."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from masksynth._util import folders
from masksynth._util.tables import Table
from masksynth._util.text import csv_cell, printable
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.statistics import (
    has_estimates,
    is_success,
    successes_within,
    totals,
    wilson,
    with_estimates,
)
from masksynth.experiments.tables import overview_tables, tables_by_spec
from masksynth.synthesis.records.summary import Summary
from masksynth.synthesis.report import drawings
from masksynth.synthesis.report.page import write_page

RUNS_CSV, TOTALS_CSV, LATEX_FILE = "runs.csv", "totals.csv", "tables.tex"
SUCCESS_CSV = "success_at_k.csv"
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


@dataclass(frozen=True)
class Curves:
    """For each model, the share of its runs that succeeded within a spend."""

    axis: drawings.ChartAxis
    steps: dict[str, list[drawings.Point]]  # without the models whose spend is unknown
    estimated: list[str]  # the models whose spend is an estimate


def write_comparison_report(comparison: ComparisonResult) -> Path:
    """Write the CSV, LaTeX and HTML files, and return the path of the last."""
    folder = comparison.folder
    tables = overview_tables(comparison) + tables_by_spec(comparison)
    folders.write_file(folder / RUNS_CSV, _csv([_run_row(run) for run in comparison.runs]))
    folders.write_file(folder / TOTALS_CSV, _csv(_total_rows(comparison)))
    folders.write_file(folder / SUCCESS_CSV, _csv(_success_rows(comparison)))
    latex = "\n".join(["% Needs the packages booktabs and adjustbox.", *map(_latex, tables)])
    folders.write_file(folder / LATEX_FILE, latex)
    return write_page(
        folder,
        "comparison",
        comparison=comparison,
        runs=list(zip(comparison.plan.slots(), comparison.runs, strict=True)),
        tables=tables,
        names=comparison.plan.names,
        by_queries=_curves(comparison, "queries"),
        by_tokens=_curves(comparison, "tokens"),
        by_dollars=_curves(comparison, "cost_usd"),
        drawings=drawings,
    )


def _curves(comparison: ComparisonResult, measure: str) -> Curves:
    """Success against "queries", "tokens" or "cost_usd"."""
    at_success = "first_accepted_queries" if measure == "queries" else measure
    steps, estimated, largest = {}, [], 0.0
    for label, name in comparison.plan.names.items():
        runs = comparison.runs_of(label)
        if measure == "tokens" and has_estimates(runs):
            estimated.append(name)
            runs = [with_estimates(run) for run in runs]
        spends = [getattr(run, measure) for run in runs]
        if None not in spends:
            largest = max(largest, *spends)
            won = sorted(getattr(run, at_success) for run in runs if is_success(run))
            steps[name] = [(spend, n / len(runs)) for n, spend in enumerate(won, 1)]
    return Curves(drawings.ChartAxis.up_to(largest, whole=measure != "cost_usd"), steps, estimated)


def _success_rows(comparison: ComparisonResult) -> list[dict[str, object]]:
    """Success@k for each model, at every k up to its budget or the longest run of any model."""
    longest = max(1, *(run.queries for run in comparison.runs))
    rows: list[dict[str, object]] = []
    for contender in comparison.plan.contenders:
        runs = comparison.runs_of(contender.label)
        for k in range(1, max(1, min(longest, contender.settings.max_queries)) + 1):
            successes = successes_within(runs, k)
            low, high = wilson(successes, len(runs))
            rows.append(
                {"llm": contender.label, "k": k, "runs": len(runs), "successes": successes}
                | {"success_rate": successes / len(runs), "success_low": low, "success_high": high}
            )
    return rows


def _run_row(run: Summary) -> dict[str, object]:
    row = run.model_dump(exclude={"version", "counterexample"})
    return row | {
        "outcomes": json.dumps(run.outcomes),
        "served_models": " ".join(run.served_models),
        "cost_sources": " ".join(run.cost_sources),
    }


def _total_rows(comparison: ComparisonResult) -> list[dict[str, object]]:
    """A row for each model over all specs, where `spec` is empty, and then one for each spec."""
    return [
        {"llm": contender.label, "spec": spec}
        | asdict(totals(comparison.runs_of(contender.label, spec)))
        for spec in [None, *(planned.name for planned in comparison.plan.specs)]
        for contender in comparison.plan.contenders
    ]


def _csv(rows: Sequence[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows([csv_cell(value) for value in row.values()] for row in rows)
    return text.getvalue()


def _latex(table: Table) -> str:
    def escaped(text: str) -> str:
        return printable(text).translate(_LATEX)

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(escaped, cells)) + r" \\"

    columns = ("l" * table.text_columns).ljust(len(table.header), "r")
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{escaped(table.title)}. {escaped(table.note)}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
