"""The encoder's layer, which refines nodes and edges together.

Tokens are [groups, nodes + 1, width], the preference last. Edges are [groups, heads, tokens²]:
with so few channels, keeping them first is much the faster layout.
"""

import math

import torch
from torch import Tensor, nn

from urs_core.policies.network import InstanceNorm, feed_forward, split_heads
from urs_core.policies.pmsa.settings import PMSASettings


class ChannelLinear(nn.Linear):
    """A linear layer over axis 1 of [groups, channels, length]."""

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias[:, None], self.weight.expand(len(values), -1, -1), values)


def channel_feed_forward(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        ChannelLinear(inputs, hidden), nn.ReLU(inplace=True), ChannelLinear(hidden, outputs)
    )


class _ChannelNorm(InstanceNorm):
    """Layer normalisation over axis 1 of [groups, channels, length]."""

    def forward(self, values: Tensor) -> Tensor:
        centred = values - values.mean(1, keepdim=True)
        scale = (centred.square().mean(1, keepdim=True) + 1e-5).rsqrt()
        return torch.addcmul(self.bias[:, None], centred * scale, self.weight[:, None])


class _EdgeAggregation(nn.Module):
    """What the nodes attended to refines the edges."""

    def __init__(self, heads: int, hidden: int):
        super().__init__()
        self.from_attention = ChannelLinear(heads, heads)
        self.feed_forward = channel_feed_forward(heads, hidden, heads)
        self.norms = nn.ModuleList([_ChannelNorm(heads), _ChannelNorm(heads)])

    def forward(self, edges: Tensor, attention: Tensor) -> Tensor:
        edges = self.norms[0](edges + self.from_attention(attention))
        return self.norms[1](edges + self.feed_forward(edges))


class PMSAEncoderLayer(nn.Module):
    """One layer of PMSA's encoder, over nodes and edges."""

    def __init__(self, settings: PMSASettings, last: bool):
        super().__init__()
        width, self._heads = settings.width, settings.heads
        self.scale_and_shift = nn.Linear(width, 2 * width)
        self.projection = nn.Linear(width, 3 * width, bias=False)
        self.output = nn.Linear(width, width)
        self.feed_forward = feed_forward(width, settings.feed_forward)
        self.norms = nn.ModuleList([InstanceNorm(width), InstanceNorm(width)])
        refines = settings.aggregation and not last  # nothing would read the last layer's edges
        self.aggregation = _EdgeAggregation(self._heads, settings.edge_width) if refines else None

    def forward(self, tokens: Tensor, edges: Tensor) -> tuple[Tensor, Tensor]:
        nodes, preference = tokens[:, :-1], tokens[:, -1:]
        scale, shift = self.scale_and_shift(preference).mul(0.25).chunk(2, 2)
        conditioned = torch.cat([nodes * (1 + scale) + shift, preference], 1)
        queries, keys, values = (
            split_heads(part, self._heads) for part in self.projection(conditioned).chunk(3, 2)
        )
        scores = (queries / math.sqrt(keys.shape[3])) @ keys.mT
        attention = (scores + edges.view_as(scores)).softmax(3)
        mixed = (attention @ values).transpose(1, 2).flatten(2)
        tokens = self.norms[0](tokens + self.output(mixed))
        tokens = self.norms[1](tokens + self.feed_forward(tokens))
        if self.aggregation is not None:
            edges = self.aggregation(edges, attention.flatten(2))
        return tokens, edges
