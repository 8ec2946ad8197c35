"""The files of a comparison: CSV for analysis, LaTeX for a paper, and HTML to look at."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from masksynth._util import folders
from masksynth._util.tables import Table
from masksynth._util.text import csv_cell, printable
from masksynth.evolution.report import write_page
from masksynth.experiments import charts
from masksynth.experiments.cells import shown_ks
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.statistics import (
    success_interval,
    successes_within,
    totals,
)
from masksynth.experiments.suite_tables import (
    suite_in_words,
    tables_by_family,
    tables_by_level,
)
from masksynth.experiments.tables import overview_tables, tables_by_spec
from masksynth.masks.results import MaskSummary

RUNS_CSV, TOTALS_CSV, LATEX_FILE = "runs.csv", "totals.csv", "tables.tex"
SUCCESS_CSV, SUITE_CSV = "success_at_k.csv", "suite.csv"
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def write_comparison_report(comparison: ComparisonResult) -> Path:
    """Write the CSV, LaTeX and HTML files, and return the path of the last."""
    folder = comparison.folder
    overview = overview_tables(comparison)
    about_success = overview[:2] + tables_by_level(comparison)
    others = overview[2:] + tables_by_family(comparison) + tables_by_spec(comparison)
    tables = about_success + others
    folders.write_file(folder / RUNS_CSV, _csv([_run_row(run) for run in comparison.runs]))
    folders.write_file(folder / TOTALS_CSV, _csv(_total_rows(comparison)))
    folders.write_file(folder / SUCCESS_CSV, _csv(_success_rows(comparison)))
    if comparison.levels:
        folders.write_file(folder / SUITE_CSV, _csv(_suite_rows(comparison)))
    latex = "\n".join(["% Needs the packages booktabs and adjustbox.", *map(_latex, tables)])
    folders.write_file(folder / LATEX_FILE, latex)
    return write_page(
        folder,
        "comparison",
        comparison=comparison,
        runs=list(zip(comparison.plan.slots(), comparison.runs, strict=True)),
        suite=suite_in_words(comparison.runs),
        about_success=about_success,
        other_tables=others,
        names=comparison.plan.names,
        colours=charts.COLOURS,
        against_cost=charts.success_against_cost(comparison),
        against_spend=charts.success_against_spend(comparison),
    )


def _suite_rows(comparison: ComparisonResult) -> list[dict[str, object]]:
    """For each model, a row for each level, where `family` is empty, and one for each family."""
    rows: list[dict[str, object]] = []
    ks = shown_ks([contender.settings.max_queries for contender in comparison.plan.contenders])
    for contender in comparison.plan.contenders:
        label, budget = contender.label, contender.settings.max_queries
        levels = [((n, None), comparison.runs_of(label, level=n)) for n in comparison.levels]
        for (level, family), runs in [*levels, *comparison.by_family(label).items()]:
            row = {"llm": label, **_suite_keys(runs), "level": level, "family": family}
            for k in ks:
                share = successes_within(runs, k) / len(runs)
                row[f"success_at_{k}"] = share if k <= budget else None
            no_interval = {"success_low": None, "success_high": None} if family else {}
            rows.append(row | asdict(totals(runs)) | no_interval)
    return rows


def _suite_keys(runs: Sequence[MaskSummary]) -> dict[str, object]:
    """The suite's version and seed, each where the runs of the suite agree on it."""
    keys: dict[str, object] = {}
    for key in ("suite_version", "suite_seed"):
        values = {getattr(run, key) for run in runs if run.family}
        keys[key] = values.pop() if len(values) == 1 else None
    return keys


def _success_rows(comparison: ComparisonResult) -> list[dict[str, object]]:
    """Success@k for each model, at every k up to its budget or the longest run of any model."""
    longest = max(1, *(run.queries for run in comparison.runs))
    rows: list[dict[str, object]] = []
    for contender in comparison.plan.contenders:
        runs = comparison.runs_of(contender.label)
        for k in range(1, max(1, min(longest, contender.settings.max_queries)) + 1):
            successes = successes_within(runs, k)
            low, high = success_interval(runs, k)
            rows.append(
                {"llm": contender.label, "k": k, "runs": len(runs), "successes": successes}
                | {"success_rate": successes / len(runs), "success_low": low, "success_high": high}
                | _suite_keys(runs)
            )
    return rows


def _run_row(run: MaskSummary) -> dict[str, object]:
    row = run.model_dump(exclude={"version", "counterexample"})
    return row | {
        "extra_body": json.dumps(run.extra_body) if run.extra_body else None,
        "outcomes": json.dumps(run.outcomes),
        "served_models": " ".join(run.served_models),
        "cost_sources": " ".join(run.cost_sources),
    }


def _total_rows(comparison: ComparisonResult) -> list[dict[str, object]]:
    """A row for each model over all specs, where `spec` is empty, and then one for each spec."""
    return [
        {"llm": contender.label, "spec": spec}
        | asdict(totals(runs, of_one_spec=spec is not None))
        | _suite_keys(runs)
        for spec in [None, *(planned.name for planned in comparison.plan.specs)]
        for contender in comparison.plan.contenders
        for runs in [comparison.runs_of(contender.label, spec)]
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
