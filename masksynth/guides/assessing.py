"""From a guide's code to its verdict, scoring it on no more instances than need be."""

import math
from typing import Any

from masksynth.guides import feedback
from masksynth.guides.parameters import parameters_of
from masksynth.guides.scoring import Score, Scorer
from masksynth.guides.verdict import GuideVerdict, share_closed
from masksynth.sandbox import CandidateError
from masksynth.sandbox.errors import TooCostly

_NOISE = 0.3  # points of gap, within which the instances for evolving cannot rank two guides


def on_test_instances(scorer: Scorer, code: str) -> GuideVerdict:
    """The verdict of one guide that nothing has to choose."""
    try:
        parameters_of(code)
        figures = _test_figures(scorer, code)
    except CandidateError as failure:
        return _failed(scorer, failure)
    return GuideVerdict(verdict="accepted", helps=figures["closed"] > 0, **figures)


class Assessor:
    """Gives the verdicts of one run, in order.

    A guide near the best on the instances for evolving is scored on those for choosing, and the
    best there on the test instances. Guides as the model wrote them have a contest of their own
    besides, which shows what tuning adds.
    """

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._earlier: list[tuple[GuideVerdict, bool]] = []  # with whether it was tuned

    def assess(self, code: str, is_tuned: bool = False) -> GuideVerdict:
        try:
            parameters_of(code)
            verdict = self._scored(code, is_tuned)
        except CandidateError as failure:
            return _failed(self._scorer, failure)
        self._earlier.append((verdict, is_tuned))
        return verdict

    def leads_the_untuned(self, verdict: GuideVerdict) -> bool:
        rivals = [each for each, tuned in self._earlier if not tuned and each is not verdict]
        return verdict.sound and all(each.rank[0] < verdict.rank[0] for each in rivals)

    def _scored(self, code: str, is_tuned: bool) -> GuideVerdict:
        scorer = self._scorer
        rivals = [each for each, tuned in self._earlier if is_tuned or not tuned]
        score = scorer.score(code, "evolving")
        figures = _evolving_figures(scorer, score)
        if score.gap < min((-each.rank[0] for each in rivals), default=math.inf) + _NOISE:
            gap = scorer.score(code, "choosing").gap
            figures |= {"choosing_gap": gap, "helps": gap < scorer.unguided("choosing").gap}
            if gap < min((-each.choice[0] for each in rivals), default=math.inf):
                figures |= _test_figures(scorer, code)
        return GuideVerdict(verdict="accepted", **figures)


def _evolving_figures(scorer: Scorer, score: Score) -> dict[str, Any]:
    unguided, sample = scorer.unguided("evolving"), scorer.sample("evolving")
    return {
        "work": score.work,
        "operations": score.operations,
        "evolving_gap": score.gap,
        "evolving_gaps": [round(gap, 4) for gap in score.gaps],
        "evolving_closed": share_closed(score.gap, unguided.gap),
        "counterexample": feedback.score_in_words(score, unguided, sample),
        "routes_in_words": feedback.routes_in_words(scorer.spec, score, sample),
    }


def _test_figures(scorer: Scorer, code: str) -> dict[str, Any]:
    score = scorer.score(code, "test")
    unguided = scorer.unguided("test").gap
    return {
        "work": score.work,
        "operations": score.operations,
        "gap": score.gap,
        "unguided_gap": unguided,
        "gap_without_network": scorer.score(code, "test", network=False).gap,
        "closed": share_closed(score.gap, unguided),
    }


def _failed(scorer: Scorer, failure: CandidateError) -> GuideVerdict:
    return GuideVerdict(
        verdict="too_costly" if isinstance(failure, TooCostly) else failure.verdict,
        counterexample=failure.message,
        work=failure.work if isinstance(failure, TooCostly) else None,
        unguided_gap=scorer.unguided("test").gap,
    )
