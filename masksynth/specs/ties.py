"""Telling exact ties, which count, from near ties, which count neither way.

A mask may round as float32 does and allow 1e-6, and a checker has a tolerance of its own. So a
finding counts only if it survives a nudge to every number that arithmetic could round.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from urs_core.instances.batch import Instances

FINEST_STEP = 2.0**-15  # above every tolerance that counts as right
_EXACT_BITS = 20  # sums of a few such numbers still fit a float32
_RELATIVE_NUDGE = 2e-3
_ABSOLUTE_NUDGE = 2e-5
_LARGEST = 1e9  # a thousand tonnes in grams, or a thousand kilometres in millimetres
_LIMIT_WEIGHT = 3  # a limit moves further than the terms under it can, so the two never cancel


def is_exact(values: Tensor) -> Tensor:
    """[batch, ...] -> bool [batch]: whether sums of the values are free of rounding."""
    flat = values.reshape(len(values), -1).double()
    largest = flat.abs().amax(1, keepdim=True).clamp(min=FINEST_STEP)
    step = torch.exp2(largest.log2().ceil() - _EXACT_BITS).clamp(min=FINEST_STEP)
    return (flat % step == 0).all(1)


def values_in(instances: Instances, unit: str) -> Tensor:
    """[batch, any]: every number of one unit."""
    fields = (t for name, t in instances.tensors.items() if instances.fields[name].unit == unit)
    return torch.cat([field.reshape(len(instances), -1) for field in fields], 1)


def doublings_left(instances: Instances, unit: str, largest: float = _LARGEST) -> list[int]:
    """How often each instance's numbers of a unit can be doubled, which keeps ties as they are."""
    sizes = values_in(instances, unit).abs().nan_to_num(posinf=0).amax(1).clamp(min=FINEST_STEP)
    return (largest / sizes).log2().floor().clamp(min=0).long().tolist()


def nudged(instances: Instances, seed: int = 0, share: float = 1) -> tuple[Instances, Instances]:
    """Two copies whose inexact fields are moved a little, in opposite directions.

    Whole numbers of a user's own unit, such as codes, never move. `share` scales the nudge.
    """
    rng = np.random.default_rng(seed)
    up, down = dict(instances.tensors), dict(instances.tensors)
    for name, values in instances.tensors.items():
        moves = ~_stays(instances, name)
        if moves.any():
            shift = _shift(values, instances.fields[name].axis == "instance", rng, share)
            shift *= moves.view(-1, *[1] * (values.dim() - 1))
            up[name], down[name] = values + shift, values - shift
    return replace(instances, tensors=up), replace(instances, tensors=down)


def can_round(instances: Instances) -> Tensor:
    """bool [batch]: the instances that `nudged` changes."""
    return ~torch.stack([_stays(instances, name) for name in instances.tensors]).all(0)


def _stays(instances: Instances, name: str) -> Tensor:
    values = instances[name]
    if instances.fields[name].unit in ("distance", "load", "prize"):
        return is_exact(values)
    return is_exact(values) | (values % 1 == 0).reshape(len(values), -1).all(1)


def _shift(values: Tensor, is_limit: bool, rng: np.random.Generator, share: float) -> Tensor:
    """Equal amounts move alike, and 0 stays: symmetry, pairs and equalities all survive."""
    amounts, inverse = values.abs().unique(return_inverse=True)
    direction = torch.from_numpy(rng.uniform(-1, 1, len(amounts)))
    if is_limit:
        direction = torch.full_like(direction, _LIMIT_WEIGHT)
    size = (share * _RELATIVE_NUDGE * amounts + _ABSOLUTE_NUDGE).minimum(amounts / 4)
    return (direction * size)[inverse] * values.sign()
