"""The decoder: from a tour's state to scores for the next node."""

import math

import torch
from torch import Tensor, nn

from urs_core.constraints.base import share
from urs_core.constraints.features import Timetable
from urs_core.decoding.policy import Observation, exclusion
from urs_core.policies.forbidden_arcs import seen_instances
from urs_core.policies.network import Refinement, attend, feed_forward, rows_at, split_heads
from urs_core.policies.urs.encoder import gated_mean, weighted_values
from urs_core.policies.urs.hypernetworks import BiasWeights, WeightGenerator
from urs_core.policies.urs.neighbourhood import Neighbourhood, NeighbourhoodScorer, Situation
from urs_core.policies.urs.representation import Representation
from urs_core.policies.urs.settings import HEADS, URSSettings
from urs_core.problem.problem import Problem
from urs_core.tours.state import State


class URSDecoder(nn.Module):
    """The decoder's parameters, which `URSScorer` applies to one batch."""

    def __init__(self, settings: URSSettings):
        super().__init__()
        self.settings, width = settings, settings.width
        self.weights = WeightGenerator(width, settings.hyper_width)
        if settings.decoder == "aafm":
            self.bias_weights = BiasWeights(2, width)
        else:
            self.combine = nn.Linear(width, width)
        if settings.refinement:
            self.refinement = Refinement(width, settings.refinement, priors=1)
        if settings.decoder == "reld":
            self.feed_forward = feed_forward(width, settings.feed_forward)
        if settings.extended_inputs:
            self.clock = nn.Parameter(torch.randn(1, width) * 0.5)
            self.waiting_and_slack = nn.Parameter(torch.tensor([0.2, 0.0]))
        if settings.neighbours:
            self.neighbourhood = Neighbourhood(width, settings.neighbours, settings.neighbour_width)


class _Timing:
    """What waiting for a node, and the time to spare there, add to its cost."""

    def __init__(self, timetable: Timetable, weights: Tensor):
        self.clock = timetable.clock
        self.opens, self.closes = (t.float()[:, None] for t in (timetable.opens, timetable.closes))
        self.travel = timetable.travel.float()
        self.prices = 4 * weights  # of waiting, and of slack

    def added_to(self, costs: Tensor, current: Tensor, clock: Tensor) -> Tensor:
        """costs [batch, rows / batch, nodes], with waiting and slack priced in."""
        arrival = rows_at(self.travel, current).add_(clock.view(len(costs), -1, 1))
        costs = costs.addcmul(self.prices[0], (self.opens - arrival).relu_())
        return costs.addcmul(self.prices[1], self.closes - arrival)


class URSScorer:
    """URS's decoder, applied to one batch.

    `nodes` is the encoder's output, [groups, nodes, width], with a group per instance and view.
    `prices`, [batch, nodes, nodes], are added to the costs of arcs.
    """

    def __init__(
        self,
        decoder: URSDecoder,
        nodes: Tensor,
        inputs: Representation,
        state: State,
        prices: Tensor | None = None,
    ):
        self._decoder, settings = decoder, decoder.settings
        weights = decoder.weights(inputs.slots)
        on_cuda = nodes.is_cuda
        self._coarse = torch.bfloat16 if on_cuda else nodes.dtype
        # float16 is fine enough for logits, but its gradients would underflow.
        fine = torch.float16 if on_cuda and not torch.is_grad_enabled() else nodes.dtype
        self._targets = (nodes.mT / math.sqrt(settings.width)).to(fine).contiguous()
        self._costs = share(inputs.costs, inputs.costs.amax(2, keepdim=True))
        if prices is not None:
            self._costs = self._costs + prices

        first, last = nodes @ weights.first, nodes @ weights.last
        one_home = state.depots == 1
        self._first = None if one_home else first
        self._last = last + first[:, :1] if one_home else last
        keys, values = nodes @ weights.key, nodes @ weights.value
        if settings.decoder == "aafm":
            self._terms = weighted_values(keys, values).to(self._coarse)
            self._alphas = -math.log2(max(state.nodes, 2)) * decoder.bias_weights(inputs.slots)
        else:
            self._keys, self._values = split_heads(keys, HEADS), split_heads(values, HEADS)

        problem = Problem.of(state)
        self._gauge = problem.gauge if settings.problem_state else None
        state.track(self._gauge.needs if self._gauge else ())
        self._gauge_weight = weights.state
        timetable = problem.timetable(seen_instances(state)) if settings.extended_inputs else None
        self._timing = _Timing(timetable, decoder.waiting_and_slack) if timetable else None
        state.track(self._timing.clock.needs if self._timing else ())
        self._neighbourhood = (
            NeighbourhoodScorer(decoder.neighbourhood, nodes, inputs, timetable)
            if settings.neighbours
            else None
        )

    def observe(self, state: State) -> Observation:
        # What a problem lacks is never read, so any tensor can hold its place.
        gauge = self._gauge.read(state).float() if self._gauge else state.done
        clock = self._timing.clock.read(state).float() if self._timing else state.done
        return state.current, state.home, gauge, clock

    def logits(self, observation: Observation, allowed: Tensor, ranks_only: bool = False) -> Tensor:
        current, home, gauge, clock = observation
        queries = self._queries(observation)
        costs = rows_at(self._costs, current)
        if self._timing:
            costs = self._timing.added_to(costs, current, clock)
        shape = (*queries.shape[:2], -1)
        excluded = exclusion(allowed).view(shape)
        scores = self._scores(queries, costs.view(shape), excluded).flatten(0, 1)
        excluded = excluded.flatten(0, 1)
        if self._neighbourhood:
            known = gauge if self._gauge else None, clock if self._timing else None
            at = Situation(current, home, *known, queries.flatten(0, 1))
            scores = self._neighbourhood.adjusted(scores, costs.flatten(0, 1), excluded, at)
        if ranks_only:
            return scores.add_(excluded)
        # This is clip × (tanh(scores) + 1). On a CPU, a sigmoid takes a fraction of tanh's time.
        return excluded.add((2 * scores).sigmoid_(), alpha=2 * self._decoder.settings.clip)

    def _queries(self, observation: Observation) -> Tensor:
        """What each row asks of the nodes, [groups, rows / groups, width]."""
        current, home, gauge, clock = observation
        queries = rows_at(self._last, current)
        per_row = (len(queries), -1, 1)
        if self._first is not None:
            queries = queries + rows_at(self._first, home)
        if self._gauge:
            queries = queries.addcmul(gauge.view(per_row), self._gauge_weight)
        if self._timing:
            queries = queries.addcmul(clock.view(per_row), self._decoder.clock)
        return queries

    def _scores(self, queries: Tensor, costs: Tensor, excluded: Tensor) -> Tensor:
        """Scores before clipping. All but `queries` are [groups, rows / groups, nodes]."""
        decoder = self._decoder
        if decoder.settings.decoder == "aafm":
            # Softmax subtracts the maximum over allowed nodes; its divisor cancels in the mean.
            attention = excluded.addcmul(costs, self._alphas[0]).softmax(2).to(self._coarse)
            context = gated_mean(queries.to(self._coarse), attention @ self._terms)
            context, gain = self._refined(context, queries)
            return torch.addcmul(self._point(context), costs, self._alphas[1] * gain)
        context = decoder.combine(attend(queries, self._keys, self._values, excluded))
        context, gain = self._refined(context, queries)
        if decoder.settings.decoder == "pomo":
            return self._point(context).float()
        context = context + queries
        pointed = self._point(context + decoder.feed_forward(context))
        return pointed - gain * costs.clamp(min=1e-3).log()

    def _refined(self, context: Tensor, queries: Tensor) -> tuple[Tensor, Tensor | float]:
        """The context to point with, and how much the distance bias counts."""
        if not self._decoder.settings.refinement:
            return context, 1.0
        refined, gain = self._decoder.refinement(context, queries)
        return refined, gain

    def _point(self, context: Tensor) -> Tensor:
        return context.to(self._targets.dtype) @ self._targets
