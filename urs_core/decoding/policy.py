"""What the decoder and the trainer ask of a policy."""

from typing import NamedTuple, Protocol, runtime_checkable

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


class Draws(NamedTuple):
    """What decides a sampled step. Logits are divided by the temperature."""

    uniform: Tensor  # [rows]
    temperature: float


class Choice(NamedTuple):
    """Each row's next node."""

    nodes: Tensor  # long [rows]
    log_p: Tensor | None  # of those nodes, [rows]; only a trace needs it


@runtime_checkable
class Chooser(Scorer, Protocol):
    """A scorer with quicker ways to the next nodes and their gradients than its logits."""

    def choose(
        self, observation: Observation, allowed: Tensor, done: Tensor, draws: Draws | None
    ) -> Choice:
        """Sample a node for each row, or without `draws` take the best. Those done may get any."""

    def slopes(self, observation: Observation, allowed: Tensor, nodes: Tensor) -> Tensor:
        """Zeros [rows], whose gradient is that of each node's log-probability."""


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
