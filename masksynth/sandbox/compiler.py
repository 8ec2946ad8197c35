"""From a candidate's source to a function that can reach only what is allowed."""

import ast
import symtable
import traceback
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import torch
from RestrictedPython import compile_restricted_exec

from masksynth._util.code import parse_module
from masksynth.sandbox import analysis
from masksynth.sandbox.errors import CandidateError, TooCostly, compiling
from masksynth.sandbox.namespace import fresh_globals
from masksynth.sandbox.policy import MaskPolicy, check_builtins
from masksynth.sandbox.signatures import Signature, declared_arguments
from urs_core.decoding.program import INITIAL, KEPT, MASK, UPDATE, MaskProgram, Values, each_tensor

MAX_CODE_CHARACTERS = 100_000
OUT_OF_MEMORY = "it needs more memory than the code may use"
_FILENAME = "<mask>"
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class CompiledMask:
    """A checked mask. Calling it runs it in this process, without limits on time or memory."""

    source: str
    bytecode: CodeType
    declared: Mapping[str, tuple[str, ...]]  # each function's arguments
    loop_free: bool
    capturable: bool
    edits_arguments: bool
    needs_cpu: bool
    _modules: dict[torch.device, dict[str, Any]] = field(default_factory=dict, repr=False)

    @property
    def program(self) -> MaskProgram:
        return MaskProgram(self.declared, lambda function, _, values: self.call(function, values))

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.program.arguments

    def __call__(self, **arguments: Any) -> torch.Tensor:
        return self.call(MASK, arguments)

    def call(self, function: str, values: Values) -> Any:
        """The result of the mask, or of one of its helpers."""
        kept = values.get(KEPT)
        flat = [*values.values(), *(kept.values() if isinstance(kept, dict) else ())]
        device = next((value.device for value in flat if isinstance(value, torch.Tensor)), _CPU)
        if self.needs_cpu and device != _CPU:
            result = self.call(function, each_tensor(values, torch.Tensor.cpu))
            return each_tensor({function: result}, lambda tensor: tensor.to(device))[function]
        if self.edits_arguments:
            values = each_tensor(values, torch.Tensor.clone)
        return self.module(device)[function](**values)

    def module(self, device: torch.device = _CPU) -> dict[str, Any]:
        """The candidate's globals. Its top level runs once for each device."""
        if device not in self._modules:
            namespace = fresh_globals(device)
            exec(self.bytecode, namespace)
            self._modules[device] = namespace
        return self._modules[device]

    def failure(self, error: BaseException) -> CandidateError:
        """An exception in a call as the candidate's fault. The meter's own keeps its verdict."""
        if isinstance(error, TooCostly):
            return error
        verdict = error.verdict if isinstance(error, CandidateError) else "error"
        return CandidateError(verdict, self.explain(error))

    def explain(self, error: BaseException) -> str:
        """An exception that the mask raised, with the line of its own that raised it."""
        text = f"{type(error).__name__}: {error}"
        if isinstance(error, MemoryError) or "can't allocate memory" in text:
            text = OUT_OF_MEMORY
        if isinstance(error, CandidateError):
            text = error.message
        frames = reversed(list(traceback.walk_tb(error.__traceback__)))
        return f"{line}: {text}" if (line := self.line_among(frames)) else text

    def line_among(self, frames: Iterable[tuple[FrameType, int]]) -> str | None:
        """The first of `frames` that is in this code, as its number and text."""
        for frame, number in frames:
            if frame.f_code.co_filename == _FILENAME:
                line = self.source.split("\n")[number - 1].strip()
                return f"line {number}, `{line[:200]}`"
        return None


def compile_mask(
    code: str, offered: Collection[str], main: str = MASK, given: Collection[str] = ()
) -> CompiledMask:
    """Check and compile `code`, given the argument names on offer. Nothing runs yet.

    A guide names its own `main` function, and the arguments that are `given` to that alone.
    """
    if len(code) > MAX_CODE_CHARACTERS:
        raise CandidateError("refused", f"the code is over {MAX_CODE_CHARACTERS:,} characters long")
    code = code.replace("\r\n", "\n").replace("\r", "\n")
    with compiling():
        tree = _without_main_block(parse_module(code, _FILENAME))
        bytecode = compile_restricted_exec(tree, _FILENAME, policy=MaskPolicy).code
        check_builtins(symtable.symtable(ast.unparse(tree), _FILENAME, "exec"))
    assert bytecode is not None  # the policy raises at the first fault
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    called = main, INITIAL, UPDATE
    signatures = {f.name: Signature.of_source(f, tree) for f in functions if f.name in called}
    return CompiledMask(
        source=code,
        bytecode=bytecode,
        declared=declared_arguments(signatures, offered, main, given),
        loop_free=analysis.is_loop_free(tree),
        capturable=analysis.is_capturable(tree) and not analysis.needs_cpu(tree),
        edits_arguments=analysis.may_edit_arguments(tree),
        needs_cpu=analysis.needs_cpu(tree),
    )


def _without_main_block(tree: ast.Module) -> ast.Module:
    """Drop a usage example under `if __name__ == "__main__"`, which an import never runs."""
    tree.body = [
        node
        for node in tree.body
        if not isinstance(node, ast.If)
        or node.orelse
        or ast.unparse(node.test) != "__name__ == '__main__'"
    ]
    return tree
