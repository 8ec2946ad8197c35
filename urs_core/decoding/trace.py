"""The choices of sampled rollouts, kept so that training can score them all in one call."""

import torch
from torch import Tensor

from urs_core.decoding.policy import Observation, Scorer
from urs_core.decoding.rollouts import Rollouts
from urs_core.tours.state import State


class Trace:
    """Notes each choice of a rollout."""

    scorer: Scorer

    def __init__(self) -> None:
        self._notes: list[Tensor] = []

    def note(
        self, state: State, observation: Observation, allowed: Tensor, logits: Tensor, nodes: Tensor
    ) -> None:
        log_p = logits.log_softmax(1).gather(1, nodes[:, None])[:, 0]
        values = (*observation, allowed, nodes, ~state.done, log_p)
        if not self._notes:
            self._notes = [v.new_zeros(state.max_moves, *v.shape) for v in values]
        for notes, value in zip(self._notes, values, strict=True):
            notes.index_copy_(0, state.step_index, value[None])

    def log_likelihood(self, rollouts: Rollouts) -> Tensor:
        """Of each row's choices, with gradients: [rows]."""
        *notes, chosen, _ = self._by_row(rollouts)
        return (self._scored(notes) * chosen).view(len(rollouts.tours), -1).sum(1)

    def sampled_log_likelihood(
        self, rollouts: Rollouts, share: float, generator: torch.Generator
    ) -> Tensor:
        """The same values, with an unbiased gradient from only a `share` of the choices.

        Most choices are all but certain, and have next to no gradient. This is priority sampling
        (Duffield, Lund and Thorup) by the chance of having chosen otherwise.
        """
        *notes, chosen, log_p = self._by_row(rollouts)
        instances = len(rollouts.instances)
        doubt = (-log_p.expm1() * chosen).view(instances, -1).clamp(min=0)
        kept = max(round(share * doubt.shape[1]), 1)
        if kept >= doubt.shape[1]:
            return self.log_likelihood(rollouts)
        noise = torch.rand(doubt.shape, generator=generator, device=doubt.device).clamp(min=1e-9)
        priority, places = (doubt / noise).topk(kept + 1)
        places, doubt = places[:, :kept], doubt.gather(1, places[:, :kept])
        weight = (priority[:, kept:] / doubt.clamp(min=1e-20)).clamp(min=1) * (doubt > 0)
        each = torch.arange(instances, device=places.device)[:, None]
        places = (places + each * (len(log_p) // instances)).flatten()
        scored = self._scored([values[places] for values in notes]) * weight.flatten()
        with_gradient = (log_p * chosen).index_add(0, places, scored - scored.detach())
        return with_gradient.view(len(rollouts.tours), -1).sum(1)

    def _by_row(self, rollouts: Rollouts) -> list[Tensor]:
        """Each note as [rows × steps, ...]."""
        steps = rollouts.tours.shape[1] - 1
        return [notes[:steps].transpose(0, 1).flatten(0, 1) for notes in self._notes]

    def _scored(self, notes: list[Tensor]) -> Tensor:
        *observation, allowed, nodes = notes
        log_p = self.scorer.logits(tuple(observation), allowed).log_softmax(1)
        return log_p.gather(1, nodes[:, None])[:, 0]
