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
from masksynth.experiments.results import Comparison
from masksynth.experiments.statistics import is_success, totals
from masksynth.experiments.tables import overview_tables, tables_by_spec
from masksynth.synthesis.records.summary import Summary
from masksynth.synthesis.report import drawings
from masksynth.synthesis.report.page import write_page

RUNS_CSV, TOTALS_CSV, LATEX_FILE = "runs.csv", "totals.csv", "tables.tex"
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


@dataclass(frozen=True)
class Curves:
    """For each model, the share of its runs that succeeded within a spend."""

    axis: drawings.Axis
    steps: dict[str, list[drawings.Point]]  # without the models whose spend is unknown


def write_comparison_report(comparison: Comparison) -> Path:
    folder = comparison.folder
    tables = overview_tables(comparison) + tables_by_spec(comparison)
    folders.write_file(folder / RUNS_CSV, _csv([_run_row(run) for run in comparison.runs]))
    folders.write_file(folder / TOTALS_CSV, _csv(_total_rows(comparison)))
    latex = "\n".join(["% Needs the packages booktabs and adjustbox.", *map(_latex, tables)])
    folders.write_file(folder / LATEX_FILE, latex)
    return write_page(
        folder,
        "comparison",
        comparison=comparison,
        runs=list(zip(comparison.plan.slots(), comparison.runs, strict=True)),
        tables=tables,
        by_tokens=_curves(comparison, "tokens"),
        by_dollars=_curves(comparison, "cost_usd"),
        drawings=drawings,
    )


def _curves(comparison: Comparison, measure: str) -> Curves:
    steps, largest = {}, 0.0
    for contender in comparison.plan.contenders:
        runs = comparison.runs_of(contender.label)
        spends = [getattr(run, measure) for run in runs]
        if None not in spends:
            largest = max(largest, *spends)
            won = sorted(getattr(run, measure) for run in runs if is_success(run))
            steps[contender.label] = [(spend, n / len(runs)) for n, spend in enumerate(won, 1)]
    return Curves(drawings.Axis.up_to(largest, whole=measure == "tokens"), steps)


def _run_row(run: Summary) -> dict[str, object]:
    row = run.model_dump(exclude={"version", "counterexample"})
    return row | {
        "outcomes": json.dumps(run.outcomes),
        "served_models": " ".join(run.served_models),
    }


def _total_rows(comparison: Comparison) -> list[dict[str, object]]:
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
