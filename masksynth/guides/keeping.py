"""Putting a guide into the cache, unless the one that `solve` has is better."""

from masksynth.guides.scoring import Scorer
from masksynth.sandbox import CandidateError
from masksynth.solving import guide_store
from masksynth.solving.guide_store import StoredGuide


def keep_if_best(scorer: Scorer, code: str, choosing_gap: float, provenance: str) -> bool:
    """Whether `code`, which has this gap on the instances for choosing, is now the cached guide."""
    spec = scorer.spec
    rival = guide_store.cached_guide(spec) or guide_store.shipped_guide(spec.problem)
    if choosing_gap >= scorer.unguided("choosing").gap:
        return False
    if rival and rival.code != code:
        try:
            if scorer.score(rival.packed, "choosing").gap < choosing_gap:
                return False
        except CandidateError:
            pass
    scales = dict(scorer.packed(code).scales)
    guide = StoredGuide(
        spec=spec.name, allowance=scorer.work, scales=scales, provenance=provenance, code=code
    )
    return guide_store.store(spec, guide)
