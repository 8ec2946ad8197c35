"""Where tensors are computed, and how much room is there."""

import torch

_CPU_WORKING_BYTES = 2**30


def pick_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise ValueError("this torch sees no CUDA device; use --device cpu")
    return torch.device(name)


def working_bytes(device: torch.device) -> int:
    """The memory that one batch may fill. On a CPU, larger batches are no faster."""
    if device.type != "cuda":
        return _CPU_WORKING_BYTES
    free, _ = torch.cuda.mem_get_info(device)
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return (free + cached) // 2
