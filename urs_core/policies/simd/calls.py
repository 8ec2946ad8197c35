"""Calling a compiled function on tensors, in parts that threads share out."""

import ctypes
import json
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


def target_machine(cpu: str = "", features: str = "") -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu, features, opt=1, jit=True)


def packed(argument_types: dict[str, str], object_file: bytes) -> bytes:
    return json.dumps(argument_types).encode() + b"\n" + object_file


class Compiled:
    """A function that is loaded from its `packed` machine code."""

    def __init__(self, code: bytes):
        argument_types, _, self._object_file = code.partition(b"\n")
        self.arguments: dict[str, str] = json.loads(argument_types)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(self._object_file))
        self._engine.finalize_object()
        self.entry = _Entry(self._engine.get_function_address("run"))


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
                if str(value.dtype) != self._function.arguments[name] or not value.is_cpu:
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
