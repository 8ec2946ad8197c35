"""Rebuilding the report of a stored run or comparison."""

from pathlib import Path

from masksynth.drafts.results import DRAFT_RESULTS
from masksynth.errors import InputError
from masksynth.evolution.log import EVENTS_FILE, read_run
from masksynth.experiments.plan import PLAN_FILE, read_plan
from masksynth.experiments.report import write_comparison_report
from masksynth.experiments.results import read_comparison
from masksynth.experiments.task_kinds import task_of_kind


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
            _write_run_report(folder / slot.path)
        return write_comparison_report(read_comparison(plan, folder))
    if path := _write_run_report(folder):
        return path
    raise InputError(
        f"{folder}: holds no {EVENTS_FILE} or {PLAN_FILE}; give the folder of a run or a comparison"
    )


def _write_run_report(folder: Path) -> Path | None:
    if untyped := read_run(folder):
        kind = untyped.start.task  # drafts need a user, so no comparison runs them
        results = DRAFT_RESULTS if kind == DRAFT_RESULTS.kind else task_of_kind(kind).results
        if record := results.read(folder):
            return results.write_report(folder, record)
    return None
