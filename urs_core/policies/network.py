"""What the trainer and the weight files ask of a policy that learns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from urs_core.decoding.policy import Policy, Scorer
from urs_core.decoding.rollouts import Rollouts
from urs_core.tours.state import State

TO_ONE = math.log(math.e - 1)  # where softplus is 1


class Lesson(NamedTuple):
    """The policy to sample for one batch, and the cost [rows] that it should lower."""

    policy: Policy
    cost: Callable[[Rollouts], Tensor]


class Network(nn.Module):
    """A policy that learns. It is built from its `Settings`, a frozen dataclass of plain data."""

    Settings: ClassVar[type]
    settings: Any
    layers: nn.ModuleList

    def begin(self, state: State, views: int, generator: torch.Generator) -> Scorer:
        raise NotImplementedError

    def grown_settings(self, wanted: Mapping[str, Any]) -> dict[str, Any]:
        """Its own settings, and any `wanted` ones for parts that it can gain without a loss."""
        return asdict(self.settings)

    def lesson(self, count: int, generator: torch.Generator) -> Lesson:
        """What to learn from a batch of `count` instances."""
        return Lesson(self, lambda r: -r.objective if r.problem.maximises else r.objective)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 on CUDA, for encoders only: clipping multiplies the logits' rounding errors."""
    return torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda")


def feed_forward(width: int, hidden: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, width))


class Refinement(nn.Module):
    """A small feed-forward that adjusts a decoder's context and the gain of each of its priors.

    It starts as no change at all.
    """

    def __init__(self, width: int, hidden: int, priors: int):
        super().__init__()
        self.hidden = nn.Linear(width, hidden)
        self.change = nn.Linear(hidden, width, bias=False)
        self.gains = nn.Linear(hidden, priors, bias=False)
        nn.init.zeros_(self.change.weight)
        nn.init.zeros_(self.gains.weight)

    def forward(self, context: Tensor, queries: Tensor) -> tuple[Tensor, Tensor]:
        """Both [..., width] -> the new context, and positive gains [..., priors]."""
        hidden = self.hidden(context + queries).relu_()
        return context + self.change(hidden), nn.functional.softplus(self.gains(hidden) + TO_ONE)


class InstanceNorm(nn.Module):
    """Normalises [batch, nodes, ..., width] over the nodes. Unlike torch's, it takes one node."""

    def __init__(self, width: int):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, values: Tensor) -> Tensor:
        centred = values - values.mean(1, keepdim=True)
        variance = centred.square().mean(1, keepdim=True)
        return torch.addcmul(self.bias, centred, (variance + 1e-5).rsqrt() * self.weight)


def rows_at(table: Tensor, nodes: Tensor) -> Tensor:
    """table [groups, nodes, width] at nodes [rows] -> [groups, rows / groups, width]."""
    groups, size, width = table.shape
    offsets = torch.arange(0, groups * size, size, device=nodes.device)[:, None]
    rows = (nodes.view(groups, -1) + offsets).flatten()
    return table.flatten(0, 1).index_select(0, rows).view(groups, -1, width)


def split_heads(values: Tensor, heads: int) -> Tensor:
    """[groups, length, width] -> [groups, heads, length, width / heads]."""
    return values.unflatten(2, (heads, -1)).transpose(1, 2)


def attend(queries: Tensor, keys: Tensor, values: Tensor, exclusion: Tensor) -> Tensor:
    """Multi-head attention over the allowed nodes: [groups, queries, width].

    Keys and values are split into heads, and `exclusion` is [groups, queries, nodes].
    """
    heads = split_heads(queries.to(keys.dtype), keys.shape[1])
    bias = exclusion[:, None].to(keys.dtype)
    mixed = nn.functional.scaled_dot_product_attention(heads, keys, values, bias)
    return mixed.transpose(1, 2).flatten(2)
