"""Calling a compiled function on tensors, in parts that threads share out."""

import ctypes
import os
from collections.abc import Mapping, Sequence

import llvmlite.binding as llvm
import numpy as np
import torch
from torch import Tensor

Arguments = Mapping[str, Tensor | int]

# Each thread takes parts until none is left. The words are the next part, the number of parts and
# the words in each, and then the parts' arguments.
_HEADER = 3
ENTRY = f"""
define void @run(ptr %words) {{
  %count_at = getelementptr i64, ptr %words, i64 1
  %size_at = getelementptr i64, ptr %words, i64 2
  %count = load i64, ptr %count_at
  %size = load i64, ptr %size_at
  br label %next
next:
  %part = atomicrmw add ptr %words, i64 1 monotonic
  %is_left = icmp slt i64 %part, %count
  br i1 %is_left, label %work, label %end
work:
  %before = mul i64 %part, %size
  %offset = add i64 %before, {_HEADER}
  %arguments = getelementptr i64, ptr %words, i64 %offset
  call void @part(ptr %arguments)
  br label %next
end:
  ret void
}}
"""

_Entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
# torch's OpenMP threads spin between its operations, so threads of our own would find no free core.
_on_torch_threads = os.name == "posix" and getattr(ctypes.CDLL(None), "GOMP_parallel", None)


class Compiled:
    """A function as machine code, with the type of each argument: None for an integer."""

    def __init__(self, engine: llvm.ExecutionEngine, arguments: dict[str, torch.dtype | None]):
        self._engine, self.arguments = engine, arguments  # the engine owns the code
        self.entry = _Entry(engine.get_function_address("run"))


class Call:
    """A function with the arguments of each part, which stay until they are replaced.

    Those not given are 0, and those that it does not take are left out.
    """

    def __init__(self, function: Compiled, parts: Sequence[Arguments]):
        self._function = function
        self._places = {name: place for place, name in enumerate(function.arguments)}
        self._words = np.zeros(_HEADER + len(parts) * len(self._places), np.int64)
        self._words[1:_HEADER] = len(parts), len(self._places)
        self._parts = self._words[_HEADER:].reshape(len(parts), -1)
        self._alive: dict[tuple[int | None, str], Tensor] = {}
        for part, arguments in enumerate(parts):
            self.take(arguments, part)

    def take(self, arguments: Arguments, part: int | None = None) -> None:
        """For one part, or else for all."""
        for name, value in arguments.items():
            if name not in self._places:
                continue
            if isinstance(value, Tensor):
                if value.dtype != self._function.arguments[name] or not value.is_cpu:
                    raise TypeError(f"{name} must be {self._function.arguments[name]}, on a CPU")
                self._alive[part, name] = value = value.contiguous()
                value = value.data_ptr()
            self._parts[slice(None) if part is None else part, self._places[name]] = value

    def __call__(self) -> None:
        self._words[0] = 0
        words = ctypes.c_void_p(self._words.ctypes.data)
        if len(self._parts) > 1 and _on_torch_threads:
            _on_torch_threads(self._function.entry, words, torch.get_num_threads(), 0)
        else:
            self._function.entry(words)
