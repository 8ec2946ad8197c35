"""What the decoder and the trainer ask of a policy."""

from typing import Protocol

import torch
from torch import Tensor

from urs_core.tours.state import State

Observation = tuple[Tensor, ...]
FORBIDDEN = -1e9  # finite, so that a row with nothing allowed gives no NaN


class Scorer(Protocol):
    """A policy that has read one batch of instances."""

    def observe(self, state: State) -> Observation:
        """All that `logits` needs to know of this step, each [rows, ...]."""

    def logits(self, observation: Observation, allowed: Tensor, ranks_only: bool = False) -> Tensor:
        """Score each node: bool [rows, nodes] -> [rows, nodes], about FORBIDDEN if not allowed.

        Rows are instance × view × anything, so one call can score every step of a rollout. With
        `ranks_only`, only their order matters.
        """


class Policy(Protocol):
    """Anything that can score the next node."""

    def begin(self, state: State, views: int, generator: torch.Generator) -> Scorer:
        """Read `views` augmentations of each of the state's instances, before the first move."""


def temperature_of(policy: Policy) -> float:
    """What suits the best of many rollouts, if the policy says so itself. 0 is greedy."""
    return getattr(policy, "temperature", 0)


def exclusion(allowed: Tensor) -> Tensor:
    """0 where allowed, else FORBIDDEN. On a CPU, adding it beats `masked_fill`."""
    if allowed.is_cuda:
        return torch.where(allowed, 0.0, FORBIDDEN)
    return allowed.view(torch.uint8).float().sub_(1).mul_(-FORBIDDEN)
