"""The files of a comparison: CSV for analysis, LaTeX and figures for a paper, and a page."""

from pathlib import Path
from typing import Any

from masksynth._util import folders
from masksynth.evolution.report import write_page
from masksynth.experiments import charts
from masksynth.experiments.cells import suite_in_words
from masksynth.experiments.csv_files import csv_files
from masksynth.experiments.latex import latex
from masksynth.experiments.measures import measure_of
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.tables import tables_of

LATEX_FILE, FIGURES = "tables.tex", "figures"


def write_comparison_report(comparison: ComparisonResult[Any]) -> Path:
    """Write all of these files, and return the path of the page."""
    folder, plan, tables = comparison.folder, comparison.plan, tables_of(comparison)
    for name, text in {**csv_files(comparison), LATEX_FILE: latex(tables.all)}.items():
        folders.write_file(folder / name, text)
    drawn = {measure: charts.charts_of(measure, part) for measure, part in comparison.parts.items()}
    for chart in (chart for own in drawn.values() for chart in own):
        for suffix, content in chart.files.items():
            folders.write_file(folder / FIGURES / f"{chart.name}.{suffix}", content)
    return write_page(
        folder,
        "comparison",
        comparison=comparison,
        runs=list(zip(plan.slots(), comparison.runs, strict=True)),
        score_of=lambda run: measure_of(plan.task, run.level).in_words(run),
        suite=suite_in_words(comparison.runs),
        tables=tables,
        charts=drawn,
        names=plan.names,
    )
