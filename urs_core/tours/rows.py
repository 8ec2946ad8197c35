"""Reductions along each row of [rows, nodes], which every decoding step needs.

On a CPU, numpy's are four times as fast as torch's, and share the tensor's memory.
"""

import numpy as np
import torch
from torch import Tensor

_SORTED_WHOLE = 128  # longer rows are quicker to partition first


def any_in_row(flags: Tensor) -> Tensor:
    """Whether any flag is set: bool [rows, nodes] -> bool [rows]."""
    return torch.from_numpy(flags.numpy().any(1)) if flags.is_cpu else flags.any(1)


def all_in_row(flags: Tensor) -> Tensor:
    """Whether every flag is set: bool [rows, nodes] -> bool [rows]."""
    return torch.from_numpy(flags.numpy().all(1)) if flags.is_cpu else flags.all(1)


def best_in_row(scores: Tensor) -> Tensor:
    """The first of the highest scores: [rows, nodes], without gradients -> long [rows]."""
    return torch.from_numpy(scores.numpy().argmax(1)) if scores.is_cpu else scores.argmax(1)


def lowest_in_row(keys: Tensor, count: int) -> Tensor:
    """Where the lowest keys are, lowest first: float32 [rows, nodes] -> long [rows, count].

    The keys are used up. On a CPU each one's last bits make way for its column, since sorting plain
    numbers is several times as fast as `topk`; keys that differ only there count as equal.
    """
    if not keys.is_cpu:
        return keys.topk(count, largest=False).indices
    columns = (1 << keys.shape[1].bit_length()) - 1
    values = keys.add_(1e-20).numpy()  # 0 with a column is a denormal, which training flushes
    bits = values.view(np.int32)
    bits &= ~columns
    bits |= np.arange(keys.shape[1], dtype=np.int32)
    if keys.shape[1] > _SORTED_WHOLE:
        values.partition(count - 1, 1)
        values = values[:, :count]
    values.sort(1)
    return torch.from_numpy(bits[:, :count] & columns).long()
