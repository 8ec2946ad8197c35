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
        self, state: State, observation: Observation, allowed: Tensor, nodes: Tensor, logits: Tensor
    ) -> None:
        """Keep a step, whose `nodes` (long [rows]) were sampled from `logits` [rows, nodes]."""
        values = (*observation, allowed, nodes, ~state.done, _log_p(logits, nodes))
        if not self._notes:
            self._notes = [v.new_zeros(state.max_moves, *v.shape) for v in values]
        for notes, value in zip(self._notes, values, strict=True):
            notes.index_copy_(0, state.step_index, value[None])

    def log_likelihood(self, rollouts: Rollouts) -> Tensor:
        """Of each row's choices, with gradients: [rows]."""
        *notes, chosen, _ = (self._by_row(rollouts, notes) for notes in self._notes)
        slopes = self._slopes([values.flatten(0, 1) for values in notes])
        return self.noted_log_likelihood(rollouts) + (slopes.view(chosen.shape) * chosen).sum(1)

    def noted_log_likelihood(self, rollouts: Rollouts) -> Tensor:
        """The same values, at no cost and without gradients."""
        chosen, log_p = (self._by_row(rollouts, notes) for notes in self._notes[-2:])
        return (log_p * chosen).sum(1)

    def sampled_log_likelihood(
        self,
        rollouts: Rollouts,
        share: float,
        generator: torch.Generator,
        importance: Tensor | None = None,
    ) -> Tensor:
        """The same values, with an unbiased gradient from only a `share` of the choices.

        Most choices are all but certain, and have next to no gradient. This is priority sampling
        (Duffield, Lund and Thorup) by the chance of having chosen otherwise, times the `importance`
        [rows] of the row: the size of the loss's slope in it.
        """
        *notes, chosen, log_p = (self._by_row(rollouts, notes) for notes in self._notes)
        instances, steps = len(rollouts.instances), chosen.shape[1]
        doubt = (-log_p.expm1() * chosen).clamp(min=0)
        if importance is not None:
            doubt = doubt * importance[:, None]
        doubt = doubt.reshape(instances, -1)
        kept = max(round(share * doubt.shape[1]), 1)
        if kept >= doubt.shape[1]:
            return self.log_likelihood(rollouts)
        noise = torch.rand(doubt.shape, generator=generator, device=doubt.device).clamp(min=1e-9)
        priority, places = (doubt / noise).topk(kept + 1)
        places, each = places[:, :kept], torch.arange(instances, device=places.device)[:, None]
        own = doubt.gather(1, places)
        weight = (priority[:, kept:] / own.clamp(min=1e-30)).clamp(min=1) * (own > 0)
        places = (places + each * doubt.shape[1]).flatten()
        rows, at = places // steps, places % steps
        slopes = self._slopes([values[rows, at] for values in notes]) * weight.flatten()
        return self.noted_log_likelihood(rollouts).index_add(0, rows, slopes)

    def _by_row(self, rollouts: Rollouts, notes: Tensor) -> Tensor:
        """[rows, steps, ...]."""
        return notes[: rollouts.tours.shape[1] - 1].transpose(0, 1)

    def _slopes(self, notes: list[Tensor]) -> Tensor:
        """Zeros, with the gradient of each noted choice's log-probability."""
        *observation, allowed, nodes = notes
        log_p = _log_p(self.scorer.logits(tuple(observation), allowed), nodes)
        return log_p - log_p.detach()


def _log_p(logits: Tensor, nodes: Tensor) -> Tensor:
    return logits.log_softmax(1).gather(1, nodes[:, None])[:, 0]
