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
        axis=drawings.ChartAxis.up_to(len(record.replies), whole=True),
        best_so_far=list(zip(queries, itertools.accumulate(validities, max), strict=True)),
        climbs=_climbs(record),
        lineage=drawings.lineage(record.candidates),
        drawings=drawings,
    )


def _climbs(record: RunRecord) -> dict[str, drawings.Climb]:
    """The grades of the sound masks against queries and against tokens, if there are any."""
    grades = {j.number: j.verdict.grade for j in record.candidates if j.verdict.grade is not None}
    if not grades:
        return {}
    tokens = [0, *itertools.accumulate(reply.estimated_usage.total for reply in record.replies)]
    unit = "tokens" if all(reply.usage for reply in record.replies) else "tokens (estimated)"
    spends = {"queries": range(len(tokens)), unit: tokens}
    return {
        name: drawings.Climb(
            drawings.ChartAxis.up_to(spent[-1], whole=True),
            {
                j.number: (spent[j.queries_used], grades[j.number])
                for j in record.candidates
                if j.number in grades
            },
            [(parent, j.number) for j in record.candidates for parent in j.parents],
        )
        for name, spent in spends.items()
    }
