"""What a mask could remember from one call to the next."""

from collections.abc import Iterator
from types import FunctionType
from typing import Any

import torch

_MAX_DEPTH = 6


def snapshot(module: dict[str, Any]) -> dict[str, object]:
    """The module's variables as comparable values, with default arguments and closures."""
    return {name: _freeze(value, 0) for name, value in module.items() if not name.startswith("__")}


def _freeze(value: object, depth: int) -> object:
    if isinstance(value, torch.Tensor):
        # This runs after every call, so a constant table must cost no more than copying it.
        plain = value.float() if value.dtype == torch.bfloat16 else value
        return value.dtype, value.shape, plain.numpy(force=True).tobytes()
    if isinstance(value, Iterator):
        return object()  # its position cannot be read, so it always counts as changed
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        value = [value.__defaults__, value.__kwdefaults__, cells]
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | set):
        if set(map(type, value)) == {int}:
            return tuple(value)
        return [_freeze(item, depth + 1) for item in value] if depth < _MAX_DEPTH else len(value)
    return repr(value) if isinstance(value, int | float | str) else id(value)
