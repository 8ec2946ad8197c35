"""Reports: each is one HTML file with no script, and nothing to fetch."""

from pathlib import Path

from masksynth.errors import InputError


def write_report(folder: str | Path) -> Path:
    """Rebuild the report of a run or a comparison from its logs, and return its path."""
    from masksynth.compare.plan import PLAN_FILE, read_plan
    from masksynth.compare.results import read_comparison
    from masksynth.records import EVENTS_FILE, read_run
    from masksynth.reports.comparison import write_comparison_report
    from masksynth.reports.run import write_run_report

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
