"""What a run for a guide adds to the engine's summary and report."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field

from masksynth.evolution.log import Judged, RunRecord
from masksynth.evolution.report import Results
from masksynth.evolution.summary import Summary
from masksynth.guides.verdict import GuideVerdict, in_words
from masksynth.specs.suite_place import SuitePlace

MASK_REMARK = "mask_accepted"


class GuideSummary(Summary):
    """The figures of one run for a guide, on test instances that chose nothing.

    If no guide beat none on the instances for choosing, the result is to use none: `gap` is then
    `unguided_gap`, and `closed` is 0.
    """

    has_mask: bool = False
    work: float | None = None
    gap: float | None = None
    unguided_gap: float | None = None
    gap_without_network: float | None = None
    closed: float | None = 0.0
    closed_untuned: float = 0.0  # by the choice among guides as the model wrote them
    closed_by_queries: list[float] = Field(default_factory=list)  # after 1, 2, ... queries

    @classmethod
    def of(cls, record: RunRecord) -> Self:
        summary, judged = super().of(record), record.candidates
        place = SuitePlace.of(record.start.spec_data)
        figures: dict[str, object] = {**place.as_result_keys()} if place else {}
        figures |= {
            "has_mask": bool(judged or mask_of(record)),
            "closed": _closed(judged),
            "closed_untuned": _closed(each for each in judged if each.found_by != "tuning"),
            "closed_by_queries": [
                _closed(each for each in judged if each.queries_used <= queries)
                for queries in range(1, summary.queries + 1)
            ],
        }
        if summary.accepted:
            figures["counterexample"] = None
        else:
            figures["gap"] = summary.unguided_gap
        return summary.model_copy(update=figures)


def mask_of(record: RunRecord) -> str | None:
    """The mask that the run began with, or else the one that it found."""
    found = (remark.detail for remark in record.remarks if remark.outcome == MASK_REMARK)
    return record.start.spec_data.get("mask") or next(found, None)


def _closed(candidates: Iterable[Judged]) -> float:
    verdicts = (judged.verdict for judged in candidates)
    chosen = max(verdicts, key=lambda verdict: verdict.choice, default=None)
    return chosen.closed if chosen and chosen.accepted else 0.0


_ON_THE_PAGE = {"in_words": in_words, "mask_of": mask_of}
GUIDE_RESULTS = Results("guide", GuideVerdict, GuideSummary, "guide_run", _ON_THE_PAGE, "choice")
