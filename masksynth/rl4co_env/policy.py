"""rl4co's attention model, with embeddings for a spec's features."""

from typing import Any

import torch
from rl4co.models.nn.env_embeddings.dynamic import StaticEmbedding
from rl4co.models.zoo.am import AttentionModelPolicy
from tensordict import TensorDict
from torch import Tensor, nn

from masksynth.errors import InputError
from masksynth.rl4co_env.env import SpecEnv


def make_policy(env: SpecEnv, embed_dim: int = 128, **options: Any) -> AttentionModelPolicy:
    """An attention model that sees the attributes of `env`'s spec.

    `options` go to `AttentionModelPolicy`, such as `num_encoder_layers` or `normalization`.
    """
    if not isinstance(env, SpecEnv):
        raise InputError(
            f"make_policy takes an environment of make_env, not a {type(env).__name__}"
        )
    td = env.reset(env.generator.to_td(env.generator.sample.select([0])))
    embeddings = {
        "init_embedding": NodeEmbedding(_node_inputs(td).shape[-1], embed_dim),
        "context_embedding": RouteEmbedding(td["context"].shape[-1], embed_dim),
        "dynamic_embedding": (
            ArcEmbedding(td["arcs"].shape[-1], embed_dim) if "arcs" in td else StaticEmbedding()
        ),
    }
    return AttentionModelPolicy(
        embed_dim=embed_dim, **{"env_name": env.name} | embeddings | options
    )


class NodeEmbedding(nn.Module):
    def __init__(self, inputs: int, embed_dim: int) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, embed_dim)

    def forward(self, td: TensorDict) -> Tensor:
        """[batch, nodes, embed_dim]."""
        return self.project(_node_inputs(td))


class RouteEmbedding(nn.Module):
    """The decoder's query: where the route stands, where it began, and what it has used up."""

    def __init__(self, inputs: int, embed_dim: int) -> None:
        super().__init__()
        self.project = nn.Linear(2 * embed_dim + inputs, embed_dim, bias=False)

    def forward(self, embeddings: Tensor, td: TensorDict) -> Tensor:
        """[batch, nodes, embed_dim], and td of [batch] or [batch, starts] -> [*td, embed_dim]."""
        nodes = torch.stack([td["current_node"], td["first_node"]], -1)
        ends = _at(embeddings, nodes.flatten(1)).view(*td.batch_size, -1)
        return self.project(torch.cat([ends, td["context"]], -1))


class ArcEmbedding(nn.Module):
    """Adds the data of the arc to each node, where coordinates do not tell them."""

    def __init__(self, inputs: int, embed_dim: int) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, 3 * embed_dim, bias=False)

    def forward(self, td: TensorDict) -> tuple[Tensor, ...]:
        """Two keys and a value, each [rows, nodes, embed_dim]."""
        return self.project(td["arcs"]).chunk(3, -1)


def _node_inputs(td: TensorDict) -> Tensor:
    """The points are joined here, and not at the reset, since rl4co mirrors them in between."""
    own = torch.cat([td["locs"], td["node_features"]], -1)
    return torch.cat([own, _at(own, td["partner"])], -1) if "partner" in td else own


def _at(values: Tensor, nodes: Tensor) -> Tensor:
    """values [batch, nodes, width] at nodes [batch, any] -> [batch, any, width]."""
    return values.gather(1, nodes[:, :, None].expand(-1, -1, values.shape[2]))
