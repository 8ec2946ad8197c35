"""Training on several devices under `torchrun`. Alone, each of these does nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import distributed, nn


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """Join torchrun's process group, and yield this process's device."""
    if _alone():
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def _alone() -> bool:
    return int(os.environ.get("WORLD_SIZE", "1")) == 1


def speaks() -> bool:
    """Whether this process reports for all. Unlike `own_rank`, it outlasts the group."""
    return _alone() or os.environ["RANK"] == "0"


def own_rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def group_size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def agreed(value: float, device: torch.device) -> float:
    """The first process's value, so that all follow one clock."""
    if group_size() == 1:
        return value
    shared = torch.tensor(value, dtype=torch.float64, device=device)
    distributed.broadcast(shared, 0)
    return float(shared)


def sum_gradients(network: nn.Module) -> None:
    """Add up the processes' gradients. All have one problem, so the same parameters have any."""
    if group_size() == 1:
        return
    gradients = [p.grad for p in network.parameters() if p.grad is not None]
    total = torch.cat([gradient.flatten() for gradient in gradients])
    distributed.all_reduce(total)
    for gradient, part in zip(gradients, total.split([g.numel() for g in gradients]), strict=True):
        gradient.copy_(part.view_as(gradient))
