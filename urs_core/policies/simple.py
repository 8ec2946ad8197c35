"""Policies without weights, for judging masks and as baselines."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from urs_core.constraints.base import share
from urs_core.decoding.policy import Observation, Scorer, exclusion
from urs_core.policies.forbidden_arcs import seen_distances
from urs_core.tours.state import State

DECISIVE = 100.0  # a gap in logits that sampling never bridges


class _Heuristic(ABC):
    """A policy that needs nothing prepared, and so is its own scorer."""

    def begin(self, state: State, views: int, generator: torch.Generator) -> Scorer:
        return self

    def observe(self, state: State) -> Observation:
        return (self._preference(state),)

    def logits(self, observation: Observation, allowed: Tensor, ranks_only: bool = False) -> Tensor:
        return observation[0] + exclusion(allowed)

    @abstractmethod
    def _preference(self, state: State) -> Tensor:
        """The logits before the mask, [rows or 1, nodes]."""


class RandomPolicy(_Heuristic):
    """Picks any allowed node with equal chance, when decoded with `sample=True`."""

    def _preference(self, state: State) -> Tensor:
        return torch.zeros(1, state.nodes, device=state.device)


class BrimPolicy(_Heuristic):
    """As RandomPolicy, but it goes home only when nothing else is allowed."""

    def _preference(self, state: State) -> Tensor:
        return -DECISIVE * (torch.arange(state.nodes, device=state.device) < state.depots)[None]


class NearestPolicy(BrimPolicy):
    """The nearest allowed customer, and home only when there is none."""

    def _preference(self, state: State) -> Tensor:
        distances = state.leaving(seen_distances(state), state.current)
        nearness = 1 - share(distances, distances.amax(1, keepdim=True)).float()
        return DECISIVE * nearness + 2 * super()._preference(state)
