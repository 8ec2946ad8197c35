"""The encoder's layer: a mixed bias module of attention-free branches, then a feed-forward."""

import torch
from torch import Tensor, nn

from urs_core.policies.network import InstanceNorm, feed_forward
from urs_core.policies.urs.settings import URSSettings


def weighted_values(keys: Tensor, values: Tensor) -> Tensor:
    """exp(K)⊙V beside exp(K), for [batch, nodes, ..., width]: AAFM's sums need only these."""
    weights = (keys - keys.detach().amax(1, keepdim=True)).exp()
    return torch.cat([weights * values, weights], -1)


def gated_mean(queries: Tensor, sums: Tensor) -> Tensor:
    """AAFM's output, from the sums of `weighted_values` under exp(bias)."""
    numerator, denominator = sums.chunk(2, -1)
    return queries.sigmoid() * numerator / (denominator + 1e-18)


class URSEncoderLayer(nn.Module):
    """One layer of URS's encoder, with a branch for each prior."""

    def __init__(self, settings: URSSettings):
        super().__init__()
        width = settings.width
        self.projections = nn.ModuleList(
            nn.Linear(width, 3 * width, bias=False) for _ in settings.priors
        )
        # W^O by branch, so that an absent relation costs nothing.
        self.outputs = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in settings.priors)
        self.feed_forward = feed_forward(width, settings.feed_forward)
        self.norms = nn.ModuleList([InstanceNorm(width), InstanceNorm(width)])

    def forward(self, nodes: Tensor, priors: list[Tensor | None], alphas: Tensor) -> Tensor:
        """nodes [batch, nodes, views, width]; each branch's prior [batch, nodes, nodes] and α."""
        mixed = nodes
        for branch, prior in enumerate(priors):
            if prior is None:
                continue
            queries, keys, values = self.projections[branch](nodes).chunk(3, -1)
            with torch.autocast("cuda", enabled=False):
                terms = weighted_values(keys, values)
                attention = (alphas[branch] * prior).exp_().to(terms.dtype)
            # Views share the prior, so one product serves them all.
            sums = (attention @ terms.flatten(2)).view_as(terms)
            del attention  # before the next branch makes its own
            mixed = mixed + self.outputs[branch](gated_mean(queries, sums))
        nodes = self.norms[0](mixed)
        return self.norms[1](nodes + self.feed_forward(nodes))
