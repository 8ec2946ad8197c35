"""BIAS(λ) and WEIGHT(λ), which adapt one network to each problem.

Both damp their last layer, so that problems start out alike and drift apart no faster than the
rest of the network learns.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from urs_core.policies.urs.representation import SLOTS


class BiasWeights(nn.Module):
    """`count` separate small networks: λ [slots] -> α [count], each at least 1."""

    def __init__(self, count: int, width: int):
        super().__init__()
        self.hidden = nn.Linear(len(SLOTS), count * width)
        self.output = nn.Parameter(torch.zeros(count, width))
        self.offset = nn.Parameter(torch.full((count,), 0.5))

    def forward(self, slots: Tensor) -> Tensor:
        hidden = self.hidden(slots).view_as(self.output)
        # Unlike max(1, ·), this has a gradient at the start.
        return 1 + ((hidden * self.output).sum(1) * hidden.shape[1] ** -0.5 + self.offset).relu()


class DecoderWeights(NamedTuple):
    """[width, width] each, but for `state`, which is [1, width]."""

    first: Tensor
    last: Tensor
    state: Tensor
    key: Tensor
    value: Tensor


class WeightGenerator(nn.Module):
    """λ -> a short code for each projection -> that projection."""

    def __init__(self, width: int, hyper_width: int):
        super().__init__()
        size = len(SLOTS)
        heights = (width, width, 1, width, width)
        self.codes = nn.Sequential(
            nn.Linear(size, hyper_width),
            nn.Linear(hyper_width, hyper_width),
            nn.Linear(hyper_width, len(heights) * size, bias=False),
        )
        self.shared_code = nn.Parameter(torch.randn(len(heights), size) * size**-0.5)
        self.bases = nn.ParameterList(
            torch.randn(size, height, width) * (3 * height) ** -0.5 for height in heights
        )
        self._damping = hyper_width**-0.5

    def forward(self, slots: Tensor) -> DecoderWeights:
        codes = self.shared_code + self._damping * self.codes(slots).view_as(self.shared_code)
        pairs = zip(codes, self.bases, strict=True)
        return DecoderWeights(*(torch.tensordot(code, basis, 1) for code, basis in pairs))
