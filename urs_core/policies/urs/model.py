"""The URS network as a policy."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from urs_core.constraints.features import AMOUNTS, NODE_TYPES
from urs_core.decoding.policy import Scorer
from urs_core.policies.forbidden_arcs import avoiding_forbidden_arcs, seen_instances
from urs_core.policies.network import Network, mixed_precision
from urs_core.policies.urs.decoder import URSDecoder, URSScorer
from urs_core.policies.urs.encoder import URSEncoderLayer
from urs_core.policies.urs.hypernetworks import BiasWeights
from urs_core.policies.urs.own_inputs import OwnInputs
from urs_core.policies.urs.representation import (
    EXTENDED_WIDTH,
    Representation,
    represent,
)
from urs_core.policies.urs.settings import NEIGHBOURHOOD_SETTINGS, URSSettings
from urs_core.problem.problem import Problem
from urs_core.tours.state import State


class URS(Network):
    """A network that routes any problem from its constraints' features."""

    Settings = URSSettings
    temperature = 0.5

    def __init__(self, settings: URSSettings):
        super().__init__()
        self.settings, width = settings, settings.width
        self.positions = nn.Linear(3, width, bias=False)
        self.attributes = nn.Linear(len(AMOUNTS), width, bias=False)
        if settings.node_types:
            self.node_types = nn.Linear(len(NODE_TYPES), width, bias=False)
        if settings.extended_inputs:
            self.extended = nn.Linear(EXTENDED_WIDTH, width, bias=False)
        self.bias_weights = BiasWeights(settings.layers * len(settings.priors), width)
        self.layers = nn.ModuleList(URSEncoderLayer(settings) for _ in range(settings.layers))
        self.decoder = URSDecoder(settings)
        if settings.own_inputs:
            self.own_inputs = OwnInputs(settings.own_inputs, width)

    def begin(self, state: State, views: int, generator: torch.Generator) -> Scorer:
        problem, seen = Problem.of(state), seen_instances(state)
        inputs = represent(problem, seen, views, generator, self.settings)
        own, prices = None, None
        if self.settings.own_inputs and problem.attributes:
            longest = seen["distance_matrix"].amax((1, 2))
            own, prices = self.own_inputs(problem, state.instances, longest)
        scorer = URSScorer(self.decoder, self._encode(inputs, own), inputs, state, prices)
        return avoiding_forbidden_arcs(scorer, state)

    def grown_settings(self, wanted: Mapping[str, Any]) -> dict[str, Any]:
        addable = () if self.settings.neighbours else NEIGHBOURHOOD_SETTINGS
        added = {k: wanted[k] for k in addable if k in wanted}
        added["own_inputs"] = (*self.settings.own_inputs, *wanted.get("own_inputs", ()))
        return super().grown_settings(wanted) | added

    def _encode(self, inputs: Representation, own: Tensor | None = None) -> Tensor:
        """Each node's embedding, [batch × views, nodes, width]. `own` is [batch, nodes, width]."""
        shared = self.attributes(inputs.attributes)
        if own is not None:
            shared = shared + own
        if self.settings.node_types:
            shared = shared + self.node_types(inputs.node_types)
        if self.settings.extended_inputs:
            shared = shared + 0.25 * self.extended(inputs.extended)
        nodes = self.positions(inputs.positions) + shared[:, :, None]

        # The scale goes into α, since a scaled copy of a large matrix takes much memory.
        by_name = {"out": inputs.costs, "in": inputs.costs.mT, "relation": inputs.relation}
        priors = [by_name[name] for name in self.settings.priors]
        by_size = math.log2(max(nodes.shape[1], 2))
        scales = [-1 if name == "relation" else -by_size for name in self.settings.priors]
        alphas = self.bias_weights(inputs.slots).view(len(self.layers), -1)
        alphas = alphas * alphas.new_tensor(scales)
        with mixed_precision(nodes.device):
            for layer, layer_alphas in zip(self.layers, alphas, strict=True):
                nodes = layer(nodes, priors, layer_alphas)
        return nodes.float().transpose(1, 2).flatten(0, 1)
