"""Scoring the guides of replies outside a run, for `reward` and for Inspect."""

import functools

from masksynth._util.code import digest
from masksynth.guides.parameters import parameters_of
from masksynth.guides.scoring import Scorer
from masksynth.guides.verdict import share_closed
from masksynth.masks.accepted import mask_for, require_accepted, search_once
from masksynth.masks.judge import LabelStore
from masksynth.sandbox import CandidateError
from masksynth.specs import Spec

_SPECS_KEPT = 128
_NO_GAIN = 0.1  # what a guide earns that runs and changes nothing


def accepted_mask(spec: Spec, given: str | None) -> str:
    """`given` if the judge accepts it. Without one, the cache's mask or search's."""
    if given is None:
        return mask_for(spec, coordinates=True)
    _kept_for(spec, "masks").get(given, lambda: require_accepted(spec, given))
    return given


def searched_mask(spec: Spec) -> str | None:
    """As in a comparison, which uses no cache."""
    return _kept_for(spec, "masks").get(None, lambda: search_once(spec))


def scorer_for(spec: Spec, mask: str, work: int, seed: int = 0) -> Scorer:
    return Scorer(spec, mask, work, seed, "cpu", _kept_for(spec, seed))


def guide_reward(scorer: Scorer, code: str) -> float:
    """On the instances for evolving, so that nothing is trained on those that report results."""
    try:
        parameters_of(code)
        gap = scorer.score(code, "evolving").gap
    except CandidateError:
        return 0.0
    return reward_for_closing(share_closed(gap, scorer.unguided("evolving").gap))


def reward_for_closing(closed: float) -> float:
    """A guide that does harm still earns more than one that fails, and the more the less harm."""
    if closed < 0:
        return _NO_GAIN / (1 - closed)
    return _NO_GAIN + (1 - _NO_GAIN) * min(closed, 1.0)


def _kept_for(spec: Spec, what: str | int) -> LabelStore:
    return _store(digest(spec.to_data()), spec.file, what)


@functools.lru_cache(_SPECS_KEPT)
def _store(spec_digest: str, file: str | None, what: str | int) -> LabelStore:
    return LabelStore()
