"""`masksynth.verify`: judging a user's own mask, and scoring a guide under it."""

from pathlib import Path

import torch

from masksynth.errors import InputError
from masksynth.evolution.settings import Method, validated
from masksynth.guides.assessing import on_test_instances
from masksynth.guides.keeping import keep_if_best
from masksynth.guides.scoring import Scorer
from masksynth.guides.verdict import GuideVerdict
from masksynth.masks import cache, judge
from masksynth.solving import DEFAULT_WORK
from masksynth.specs import Spec, load_spec


class VerdictWithGuide(judge.Verdict):
    """A mask's verdict, and that of a guide under it. `guide` is None if the mask fails."""

    guide: GuideVerdict | None = None
    guide_kept: bool = False


def verify(
    spec: str | Path | Spec,
    code: str,
    *,
    guide: str | None = None,
    work: int = DEFAULT_WORK,
    seed: int = 0,
    device: torch.device | str = "cpu",
    keep: bool = False,
) -> judge.Verdict:
    """Judge the source of a mask, in the sandbox, against a spec, its file or its name.

    Given the source of a `guide`, which may take `work` units a step, the result's `guide` has
    its verdict and gaps. With `keep`, an accepted mask goes into the cache, in the place of the
    spec's earlier one, and so does a guide that beats the one that `solve` has.
    """
    loaded, work = load_spec(spec), validated(Method, {"work": work}).work
    verdict = judge.verify(loaded, code, seed=seed, device=device)
    if keep and verdict.accepted and not cache.store(loaded, code, verdict, "user"):
        raise InputError("the mask is accepted, but not kept, since the cache cannot be written")
    if guide is None:
        return verdict
    if not verdict.accepted:
        return VerdictWithGuide(**dict(verdict))
    scorer = Scorer(loaded, code, work, seed, str(device))
    scored, kept = on_test_instances(scorer, guide), False
    if keep and scored.sound:
        kept = keep_if_best(scorer, guide, scorer.score(guide, "choosing").gap, "a user's file")
    return VerdictWithGuide(**dict(verdict), guide=scored, guide_kept=kept)
