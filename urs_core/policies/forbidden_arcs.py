"""Arcs that a matrix forbids with a huge number, such as 1e8.

Policies scale costs by the longest arc, so they see these as merely long, and are kept off them
separately. Masks and objectives always get the matrix as it was given.
"""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from urs_core.decoding.policy import Observation, Scorer
from urs_core.instances.batch import Instances
from urs_core.policies.network import rows_at
from urs_core.tours.rows import any_in_row
from urs_core.tours.state import State

_RADII = 20  # in a symmetric metric, no arc is longer than 2


def shortened(matrix: Tensor) -> Tensor:
    """matrix [batch, nodes, nodes], with its forbidden arcs as long as the longest of the rest.

    An arc is forbidden if a detour is far shorter, so a remote depot or cluster stays remote.
    """
    radius = _radius(matrix)
    forbidden = (matrix > _RADII * radius) & (radius > 0)
    if not forbidden.any():
        return matrix
    longest = matrix.masked_fill(forbidden, 0).amax((1, 2), keepdim=True)
    return torch.where(forbidden, longest.maximum(radius), matrix)


def _radius(matrix: Tensor) -> Tensor:
    """About the longest shortest way from node 0, taking arcs either way: [batch, 1, 1]."""
    ways = matrix[:, :1].minimum(matrix[:, :, :1].mT)
    while True:
        shorter = (ways.mT + matrix).amin(1, True).minimum((ways + matrix).amin(2, True).mT)
        if not (shorter < 0.9 * ways).any():
            return shorter.amax(2, keepdim=True)
        ways = shorter.minimum(ways)


def seen_instances(state: State) -> Instances:
    """The state's instances as a policy should see them, with every matrix `shortened`."""
    instances = state.instances
    matrices = {
        name: state.constant(f"shortened {name}", partial(shortened, tensor))
        for name, tensor in instances.tensors.items()
        if instances.fields[name].axis == "arc"
    }
    return replace(instances, tensors={**instances.tensors, **matrices})


def seen_distances(state: State) -> Tensor:
    """As `state.distances`, from `seen_instances`."""
    return state.constant(
        "seen distances",
        lambda: state.problem.as_travelled(seen_instances(state), "distance_matrix"),
    )


def avoiding_forbidden_arcs(scorer: Scorer, state: State) -> Scorer:
    """A scorer that takes a forbidden arc only where the mask allows no other."""
    usable = state.distances <= seen_distances(state)
    return scorer if usable.all() else _Avoiding(scorer, usable)


class _Avoiding:
    """A scorer kept to the `usable` arcs, bool [batch, nodes, nodes], while any is allowed."""

    def __init__(self, scorer: Scorer, usable: Tensor):
        self._scorer, self._usable = scorer, usable

    def observe(self, state: State) -> Observation:
        return state.current, *self._scorer.observe(state)

    def logits(self, observation: Observation, allowed: Tensor, ranks_only: bool = False) -> Tensor:
        preferred = allowed & rows_at(self._usable, observation[0]).flatten(0, 1)
        offered = torch.where(any_in_row(preferred)[:, None], preferred, allowed)
        return self._scorer.logits(observation[1:], offered, ranks_only)
