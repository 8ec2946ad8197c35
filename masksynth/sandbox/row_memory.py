"""How much memory a mask takes for each row, so that a large batch is asked about in parts."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from urs_core.decoding.program import (
    Invoke,
    MaskProgram,
    Values,
    each_tensor,
    joined,
    some_rows,
)


class _Meter(TorchFunctionMode):
    """Notes the largest tensor that is made. A view of an argument takes no memory."""

    def __init__(self, arguments: Values) -> None:
        super().__init__()
        self.largest = 1
        self._given: set[int] = set()
        each_tensor(arguments, self._note_given)

    def _note_given(self, tensor: Tensor) -> Tensor:
        self._given.add(tensor.untyped_storage().data_ptr())
        return tensor

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        for made in result if isinstance(result, tuple) else [result]:
            if isinstance(made, Tensor) and made.untyped_storage().data_ptr() not in self._given:
                self.largest = max(self.largest, made.untyped_storage().nbytes())
        return result


def bytes_per_row(invoke: Invoke, function: str, values: Values) -> int:
    """The size of the largest tensor that `function` makes for the first row alone."""
    with _Meter(values) as meter:
        invoke(function, 1, some_rows(values, slice(1)))
    return meter.largest


def in_parts(program: MaskProgram, most_bytes: int) -> MaskProgram:
    """For instances of one size: the program, given so few rows that no tensor is larger."""
    most_rows: dict[str, int] = {}

    def invoke(function: str, rows: int, values: Values) -> Any:
        if function not in most_rows:
            needed = bytes_per_row(program.invoke, function, values)
            most_rows[function] = max(most_bytes // needed, 1)
        if (size := most_rows[function]) >= rows:
            return program.invoke(function, rows, values)
        parts = [
            program.invoke(function, min(size, rows - at), some_rows(values, slice(at, at + size)))
            for at in range(0, rows, size)
        ]
        return torch.cat(parts) if isinstance(parts[0], Tensor) else joined(parts)

    return MaskProgram(program.declared, invoke)
