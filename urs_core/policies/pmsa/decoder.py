"""The decoder, which attends to the nodes and the preference and points at a node."""

import math

import torch
from torch import Tensor, nn

from urs_core.decoding.policy import Observation, exclusion
from urs_core.policies.network import Refinement, attend, rows_at, split_heads
from urs_core.policies.pmsa.longest_route import LongestRoute
from urs_core.policies.pmsa.settings import PMSASettings
from urs_core.problem.problem import Problem
from urs_core.tours.state import State


class PMSADecoder(nn.Module):
    """The decoder's parameters, which `PMSAScorer` applies to one batch."""

    def __init__(self, settings: PMSASettings):
        super().__init__()
        self.settings, width = settings, settings.width
        self.projection = nn.Linear(width, 4 * width, bias=False)
        self.free_capacity = nn.Parameter(torch.randn(width) * 0.5)
        self.combine = nn.Linear(width, width, bias=False)
        if settings.cost_prior:
            self.log_prior = nn.Parameter(torch.tensor(math.log(10.0)))
        if settings.sees_longest:
            self.spare_length = nn.Parameter(torch.randn(width) * 0.5)
            self.log_overshoot_prior = nn.Parameter(torch.tensor(math.log(40.0)))
        if settings.refinement:
            self.refinement = Refinement(width, settings.refinement, priors=2)


class PMSAScorer:
    """PMSA's decoder, applied to one batch.

    tokens [groups, nodes + 1, width]; costs [groups, nodes, nodes], weighted by preference.
    `weights` [groups, 2] is each group's preference.
    """

    def __init__(
        self, decoder: PMSADecoder, tokens: Tensor, costs: Tensor, weights: Tensor, state: State
    ):
        self._decoder, settings = decoder, decoder.settings
        first, last, keys, values = decoder.projection(tokens).chunk(4, 2)
        self._first, self._last = first.contiguous(), last.contiguous()
        coarse = torch.bfloat16 if tokens.is_cuda else tokens.dtype
        self._keys, self._values = (
            split_heads(part.to(coarse), settings.heads).contiguous() for part in (keys, values)
        )
        # The output projection is applied to the nodes once, not to every query.
        self._targets = (decoder.combine(tokens[:, :-1]) / math.sqrt(settings.width)).mT
        self._costs = costs
        self._prior = -decoder.log_prior.exp() if settings.cost_prior else None
        self._gauge = Problem.of(state).gauge
        state.track(self._gauge.needs if self._gauge else ())
        self._longest = LongestRoute(state) if settings.sees_longest else None
        if self._longest:
            self._overshoot_prior = -decoder.log_overshoot_prior.exp() * weights[:, 1, None, None]

    def observe(self, state: State) -> Observation:
        # What a problem lacks is never read, so any tensor can hold its place.
        free = self._gauge.read(state).float() if self._gauge else state.done
        spare = self._longest.spare(state) if self._longest else state.done
        return state.current, state.home, free, spare

    def logits(self, observation: Observation, allowed: Tensor, ranks_only: bool = False) -> Tensor:
        current, home, _, spare = observation
        decoder, queries = self._decoder, self._queries(observation)
        excluded = exclusion(allowed).view(*queries.shape[:2], -1)
        if self._longest:
            overshoot = self._longest.overshoot(current, home, spare).view_as(excluded)
            # As a bias too, so that attention passes over the nodes that are out of reach.
            bias = excluded.addcmul(overshoot, self._overshoot_prior.detach())
        else:
            bias = excluded
        context = attend(queries, self._keys, self._values, nn.functional.pad(bias, (0, 1))).float()
        gains = context.new_ones(2)
        if decoder.settings.refinement:
            context, gains = decoder.refinement(context, queries)
        logits = excluded.add((context @ self._targets).tanh(), alpha=decoder.settings.clip)
        if self._prior is not None:
            logits = logits.addcmul(rows_at(self._costs, current), self._prior * gains[..., :1])
        if self._longest:
            logits = logits.addcmul(overshoot, self._overshoot_prior * gains[..., 1:])
        return logits.flatten(0, 1)

    def _queries(self, observation: Observation) -> Tensor:
        """[groups, rows / groups, width]."""
        current, home, free, spare = observation
        queries = rows_at(self._first, home) + rows_at(self._last, current)
        per_row = (len(queries), -1, 1)
        if self._gauge:
            queries = queries.addcmul(free.view(per_row), self._decoder.free_capacity)
        if self._longest:
            queries = queries.addcmul(spare.view(per_row), self._decoder.spare_length)
        return queries
