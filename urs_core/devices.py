"""Where tensors are computed, and how much room is there."""

import logging
from functools import cache

import torch

_CPU_WORKING_BYTES = 2**30


def pick_device(name: str = "auto") -> torch.device:
    """The device of that name. `auto` is CUDA if it works, and otherwise the CPU.

    Raises:
        ValueError: CUDA was asked for, and is missing or does not work.
    """
    if name == "auto":
        if not torch.cuda.is_available():
            return torch.device("cpu")
        if fault := _cuda_fault("cuda"):
            _note_once(f"Using the CPU, since {fault}")
        return torch.device("cpu" if fault else "cuda")
    if name.startswith("cuda"):
        fault = _cuda_fault(name) if torch.cuda.is_available() else "this torch sees no CUDA device"
        if fault:
            raise ValueError(f"{fault}; use --device cpu")
    return torch.device(name)


def _cuda_fault(name: str) -> str | None:
    """Why a GPU that torch lists cannot be used. One too old for the build fails any kernel."""
    try:
        probe = torch.ones(2, 2, dtype=torch.bfloat16, device=name)
        (probe @ probe).sum().item()
    except (RuntimeError, AssertionError) as error:  # torch asserts when it was built without CUDA
        reason = str(error).partition("\n")[0]
        return f"this build of torch cannot use the GPU ({reason})"
    return None


@cache
def _note_once(text: str) -> None:
    logging.getLogger(__name__).warning(text)


def working_bytes(device: torch.device) -> int:
    """The memory that one batch may fill. On a CPU, larger batches are no faster."""
    if device.type != "cuda":
        return _CPU_WORKING_BYTES
    free, _ = torch.cuda.mem_get_info(device)
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return (free + cached) // 2
