"""Judging a user's own mask, and keeping it for the commands that route."""

from pathlib import Path

import torch

from masksynth.errors import InputError
from masksynth.masks import cache, judge
from masksynth.specs import Spec, load_spec


def verify(
    spec: str | Path | Spec,
    code: str,
    *,
    seed: int = 0,
    device: torch.device | str = "cpu",
    keep: bool = False,
) -> judge.Verdict:
    """Judge the source of a mask, in the sandbox, against a spec, its file or its name.

    With `keep`, an accepted mask goes into the cache, in the place of the spec's earlier one.
    """
    loaded = load_spec(spec)
    verdict = judge.verify(loaded, code, seed=seed, device=device)
    if keep and verdict.accepted and not cache.store(loaded, code, verdict, "user"):
        raise InputError("the mask is accepted, but not kept, since the cache cannot be written")
    return verdict
