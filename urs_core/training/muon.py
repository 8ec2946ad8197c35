"""Muon: momentum, with each matrix's update made nearly orthogonal.

torch's own works on one matrix at a time and in bfloat16. That is bound by kernel launches on a
GPU, and took seconds a step on a CPU without bfloat16.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ROUNDS = 5
_ADAMW_RMS = 0.2  # updates are scaled to this, so that one learning rate serves both optimisers


class Muon(torch.optim.Optimizer):
    """The Muon optimiser for matrices, batched by shape."""

    def __init__(self, matrices: list[torch.nn.Parameter], weight_decay: float):
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                by_shape[matrix.shape].append(matrix)
                if not self.state[matrix]:
                    self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        for shape, matrices in by_shape.items():
            gradients = [matrix.grad for matrix in matrices]
            momenta = [self.state[matrix]["momentum"] for matrix in matrices]
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            updates = _orthogonalised(torch.stack(gradients).lerp(torch.stack(momenta), _MOMENTUM))
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            size = group["lr"] * _ADAMW_RMS * max(shape) ** 0.5
            torch._foreach_add_(matrices, updates.contiguous().unbind(), alpha=-size)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """[count, rows, columns], with every singular value moved close to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    result = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(_ROUNDS):
        gram = result @ result.mT
        result = result.baddbmm(
            gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), result, beta=linear
        )
    return result
