"""What a run for a mask adds to the engine's summary and report, and its verdicts in words."""

from typing import Self

from pydantic import Field

from masksynth._util.text import percent
from masksynth.evolution.log import RunRecord
from masksynth.evolution.report import Results
from masksynth.evolution.summary import Summary, counted_tokens, estimated_tokens
from masksynth.masks import charts
from masksynth.masks.judge import Verdict
from masksynth.specs.suite_place import SuitePlace


class MaskSummary(Summary):
    """The figures of one run for a mask."""

    stage: str | None = None  # at which the best mask failed; the rates are its own too
    validity_rate: float | None = None
    completeness: float | None = None
    random_dead_end_rate: float | None = None
    urs_validity_rate: float | None = None
    microseconds_per_row_step: float | None = None
    best_effort: bool = False
    first_valid_queries: int | None = None  # up to the model's first mask with 100% validity
    first_valid_tokens: int | None = None
    first_valid_estimated_tokens: int | None = None
    # Of the best mask, if any was ever sound.
    dead_end_rate_by_queries: list[float | None] = Field(default_factory=list)

    @classmethod
    def of(cls, record: RunRecord) -> Self:
        place = SuitePlace.of(record.start.spec_data)
        figures: dict[str, object] = {**place.as_result_keys()} if place else {}
        own = (judged for judged in record.candidates if judged.found_by != "repair")
        if valid := next((judged for judged in own if judged.verdict.validity_rate == 1), None):
            until_valid = record.replies[: valid.queries_used]
            figures |= {
                "first_valid_queries": valid.queries_used,
                "first_valid_tokens": counted_tokens(until_valid, "total"),
                "first_valid_estimated_tokens": estimated_tokens(until_valid),
            }
        if sound := [j for j in record.candidates if j.verdict.random_dead_end_rate is not None]:
            figures["dead_end_rate_by_queries"] = [
                _best_rate([judged.verdict for judged in sound if judged.queries_used <= queries])
                for queries in range(1, len(record.replies) + 1)
            ]
        return super().of(record).model_copy(update=figures)


def _best_rate(verdicts: list[Verdict]) -> float | None:
    return max(verdicts, key=lambda each: each.rank).random_dead_end_rate if verdicts else None


def verdict_in_words(verdict: Verdict) -> str:
    """The verdict, with the stage at which the mask failed, if it did."""
    return f"{verdict.verdict} at the {verdict.stage} stage" if verdict.stage else verdict.verdict


def rates_were_earlier(verdict: Verdict) -> bool:
    """Whether the mask failed after its rates were measured, so that they may well be 100%."""
    return verdict.stage not in (None, "static", "exhaustive")


def grade_in_words(verdict: Verdict) -> str:
    """The figures of a sound best-effort mask."""
    urs = verdict.urs_validity_rate
    return (
        f"sound, completeness {percent(verdict.completeness)}, "
        f"random dead-end rate {verdict.random_dead_end_rate:.1%}, "
        + ("" if urs is None else f"URS validity {percent(urs)}, ")
        + f"{verdict.microseconds_per_row_step:g} microseconds a row and step"
    )


def scores_in_words(verdict: Verdict) -> str:
    """The verdict with its validity and completeness."""
    if verdict.random_dead_end_rate is not None:
        return f"{verdict_in_words(verdict)}, {grade_in_words(verdict)}"
    rates = {"validity": verdict.validity_rate, "completeness": verdict.completeness}
    shown = [f"{name} {percent(rate)}" for name, rate in rates.items() if rate is not None]
    if shown and rates_were_earlier(verdict):
        return f"{verdict_in_words(verdict)} (before it: {', '.join(shown)})"
    return ", ".join([verdict_in_words(verdict), *shown])


_ON_THE_PAGE = {
    "mask_charts": charts,
    "verdict_in_words": verdict_in_words,
    "grade_in_words": grade_in_words,
    "rates_were_earlier": rates_were_earlier,
}
MASK_RESULTS = Results("mask", Verdict, MaskSummary, "mask_run", _ON_THE_PAGE)
