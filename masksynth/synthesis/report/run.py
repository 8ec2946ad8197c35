"""The report of one run."""

import itertools
from collections import defaultdict
from pathlib import Path

from masksynth.synthesis.records.events import Judged, Remark, RunRecord
from masksynth.synthesis.records.summary import summarise
from masksynth.synthesis.report import drawings, phrases
from masksynth.synthesis.report.page import write_page


def write_run_report(folder: Path, record: RunRecord) -> Path:
    """Write the run's `report.html` into `folder`, and return its path."""
    summary = summarise(record)
    judged_after: dict[int, list[Judged]] = defaultdict(list)  # by the number of replies so far
    for judged in record.candidates:
        judged_after[judged.queries_used].append(judged)
    remarks: dict[int, list[Remark]] = defaultdict(list)
    for remark in record.remarks:
        remarks[remark.query].append(remark)
    validities = (judged.verdict.validity_rate or 0.0 for judged in record.candidates)
    queries = (judged.queries_used for judged in record.candidates)
    return write_page(
        folder,
        "run",
        record=record,
        summary=summary,
        phrases=phrases,
        judged_after=judged_after,
        remarks=remarks,
        axis=drawings.Axis.up_to(len(record.replies), whole=True),
        best_so_far=list(zip(queries, itertools.accumulate(validities, max), strict=True)),
        lineage=drawings.lineage(record.candidates),
        drawings=drawings,
    )
