"""Rebuilding the report of a stored run or comparison."""

from pathlib import Path

from masksynth.errors import InputError
from masksynth.experiments.plan import PLAN_FILE, read_plan
from masksynth.experiments.report import write_comparison_report
from masksynth.experiments.results import read_comparison
from masksynth.synthesis.records.events import EVENTS_FILE, read_run
from masksynth.synthesis.report.run import write_run_report


def write_report(folder: str | Path) -> Path:
    """Rebuild the report of a run or a comparison from its logs, and return its path.

    Args:
        folder: The folder of a run or a comparison, which may still be going.

    Raises:
        InputError: The folder holds neither, or its log is damaged or of a newer format.
    """
    folder = Path(folder)
    if plan := read_plan(folder):
        for slot in plan.slots():
            if record := read_run(folder / slot.path):
                write_run_report(folder / slot.path, record)
        return write_comparison_report(read_comparison(plan, folder))
    if record := read_run(folder):
        return write_run_report(folder, record)
    raise InputError(
        f"{folder}: holds no {EVENTS_FILE} or {PLAN_FILE}; give the folder of a run or a comparison"
    )
