"""The decoder, which attends to the nodes and the preference and points at a node."""

import math

import torch
from torch import Tensor, nn

from urs_core.policies.base import Observation, exclusion
from urs_core.policies.network import attend, look_up, split_heads
from urs_core.policies.pmsa.settings import PMSASettings
from urs_core.state import State


class Decoder(nn.Module):
    """The parameters. `PMSAScorer` applies them to one batch."""

    def __init__(self, settings: PMSASettings):
        super().__init__()
        self.settings, width = settings, settings.width
        self.projection = nn.Linear(width, 4 * width, bias=False)
        self.free_capacity = nn.Parameter(torch.randn(width) * 0.5)
        self.combine = nn.Linear(width, width, bias=False)
        if settings.cost_prior:
            self.log_prior = nn.Parameter(torch.tensor(math.log(10.0)))


class PMSAScorer:
    """tokens [groups, nodes + 1, width]; costs [groups, nodes, nodes], weighted by preference."""

    def __init__(self, decoder: Decoder, tokens: Tensor, costs: Tensor, state: State):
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
        self._gauge = state.problem.gauge
        state.track(self._gauge.needs if self._gauge else ())

    def observe(self, state: State) -> Observation:
        free = [self._gauge.read(state).float()] if self._gauge else []
        return state.current, state.home, *free

    def logits(self, observation: Observation, allowed: Tensor, ranks_only: bool = False) -> Tensor:
        current, home, *free = observation
        queries = look_up(self._first, home) + look_up(self._last, current)
        groups, rows, _ = queries.shape
        if free:
            queries = queries.addcmul(free[0].view(groups, rows, 1), self._decoder.free_capacity)
        excluded = exclusion(allowed).view(groups, rows, -1)
        with_preference = nn.functional.pad(excluded, (0, 1))
        context = attend(queries, self._keys, self._values, with_preference).float()
        logits = excluded.add((context @ self._targets).tanh(), alpha=self._decoder.settings.clip)
        if self._prior is not None:
            logits = logits.addcmul(look_up(self._costs, current), self._prior)
        return logits.flatten(0, 1)
