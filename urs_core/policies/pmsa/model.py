"""The PMSA network, and the policy that it gives for chosen preferences."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from urs_core.decoding.policy import Policy, Scorer
from urs_core.decoding.rollouts import Rollouts
from urs_core.policies.forbidden_arcs import avoiding_forbidden_arcs, seen_instances
from urs_core.policies.geometry import SYMMETRIES, mirrored, over_maximum, unit_points
from urs_core.policies.network import Lesson, Network, mixed_precision
from urs_core.policies.pmsa.decoder import PMSADecoder, PMSAScorer
from urs_core.policies.pmsa.encoder import PMSAEncoderLayer, channel_feed_forward
from urs_core.policies.pmsa.settings import PMSASettings
from urs_core.problem.objective import two_objectives
from urs_core.problem.problem import Problem
from urs_core.tours.state import State

_NODE_FEATURES = 4  # two points, or a point, a share of the capacity and a depot flag
_EDGE_GAIN = 4.0  # distances are at most 1, and attention needs larger differences


class PMSA(Network):
    """A network that trades two objectives by a preference."""

    Settings = PMSASettings

    def __init__(self, settings: PMSASettings):
        super().__init__()
        self.settings, heads = settings, settings.heads
        self.nodes = nn.Linear(_NODE_FEATURES, settings.width)
        self.preference = nn.Linear(2, settings.width)
        self.edges = channel_feed_forward(1 + settings.two_costs, settings.edge_width, heads)
        if settings.modulation:
            self.modulation = nn.Linear(2, heads)
            nn.init.ones_(self.modulation.bias)
        self.layers = nn.ModuleList(
            PMSAEncoderLayer(settings, last=index == settings.layers - 1)
            for index in range(settings.layers)
        )
        self.decoder = PMSADecoder(settings)

    def prefer(self, weights: Tensor) -> Policy:
        """The policy for `weights` [k, 2], or [batch, k, 2], each pair summing to 1.

        Decode it with k × views augmentations: rows are instance × weight × view × start.
        """
        return _Preferring(self, weights)

    def begin(self, state: State, views: int, generator: torch.Generator) -> Scorer:
        return self.score(state, views, torch.tensor([[0.5, 0.5]]))

    def lesson(self, count: int, generator: torch.Generator) -> Lesson:
        drawn = count if self.settings.preference_per_instance else 1
        first = torch.rand(drawn, 1, generator=generator, device=generator.device).expand(count, 1)
        weights = torch.stack([first, 1 - first], 2)

        def weighted_sum(rollouts: Rollouts) -> Tensor:
            both = two_objectives(
                rollouts.problem, rollouts.instances, rollouts.owner, rollouts.tours
            )
            return (both * weights[rollouts.owner, 0]).sum(1)

        return Lesson(self.prefer(weights), weighted_sum)

    def score(self, state: State, augmentations: int, weights: Tensor) -> Scorer:
        if self.settings.two_costs != state.problem.two_costs:
            raise ValueError("these PMSA weights were trained for the other pair of objectives")
        count, preferences = len(state.instances), weights.shape[-2]
        views, remainder = divmod(augmentations, preferences)
        if remainder:
            raise ValueError(f"{preferences} weights need a multiple of that many augmentations")
        weights = weights.to(state.device, torch.float32).expand(count, -1, -1)
        costs = self._costs(state)
        tokens = self._encode(self._node_features(state, views), costs, weights)
        if self.settings.two_costs:
            weighted = torch.einsum("bko,boij->bkij", weights, costs)
        else:
            weighted = costs.expand(-1, preferences, -1, -1)
        weighted, weights = (
            v.flatten(0, 1).repeat_interleave(views, 0) for v in (weighted, weights)
        )
        scorer = PMSAScorer(self.decoder, tokens, weighted, weights, state)
        return avoiding_forbidden_arcs(scorer, state)

    def _costs(self, state: State) -> Tensor:
        """Each cost over its maximum, [batch, costs, nodes, nodes]."""
        names = ["distance_matrix", "distance_matrix_2"][: 1 + self.settings.two_costs]
        return torch.stack([over_maximum(seen_instances(state)[name]).float() for name in names], 1)

    def _node_features(self, state: State, views: int) -> Tensor:
        """The inputs, [batch, views, nodes, features]. The first 8 views turn both point sets."""
        instances, turns = seen_instances(state), torch.arange(views, device=state.device)
        points = mirrored(unit_points(instances), turns)
        if self.settings.two_costs:
            rest = mirrored(unit_points(instances, "_2"), turns + turns // SYMMETRIES)
        else:
            features = Problem.of(state).features(instances)
            load = 4 * features.get("load_share", torch.zeros_like(features["depot"])).abs()
            rest = torch.stack([load, features["depot"]], 2)[:, :, None].expand_as(points)
        return torch.cat([points, rest], 3).transpose(1, 2)

    def _encode(self, features: Tensor, costs: Tensor, weights: Tensor) -> Tensor:
        """The nodes' and the preference's tokens, [batch × weights × views, nodes + 1, width]."""
        _, views, nodes, _ = features.shape
        embedded = self.nodes(features)[:, None].expand(-1, weights.shape[1], -1, -1, -1)
        preference = self.preference(weights)[:, :, None, None].expand(-1, -1, views, -1, -1)
        tokens = torch.cat([embedded, preference], 3).flatten(0, 2)

        edges = self.edges(_EDGE_GAIN * costs.flatten(2)).unflatten(2, (nodes, nodes))
        edges = nn.functional.pad(edges, (0, 1, 0, 1)).flatten(2)[:, None]
        if self.settings.modulation:
            edges = edges * self.modulation(weights)[..., None]
        edges = edges.expand(-1, weights.shape[1], -1, -1).flatten(0, 1).repeat_interleave(views, 0)
        with mixed_precision(tokens.device):
            for layer in self.layers:
                tokens, edges = layer(tokens, edges)
        return tokens.float()


@dataclass(frozen=True)
class _Preferring:
    """PMSA as a policy, with its preferences fixed."""

    network: PMSA
    weights: Tensor

    def begin(self, state: State, views: int, generator: torch.Generator) -> Scorer:
        return self.network.score(state, views, self.weights)
