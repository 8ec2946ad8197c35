"""From a candidate's source to a function that can reach only what is allowed."""

import ast
import difflib
import symtable
import threading
import traceback
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import torch
from RestrictedPython import compile_restricted_exec

from masksynth.sandbox import analysis
from masksynth.sandbox.errors import CandidateError
from masksynth.sandbox.functions import FUNCTION_NAME
from masksynth.sandbox.namespace import fresh_globals
from masksynth.sandbox.policy import MaskPolicy, check_builtins

MAX_CODE_CHARACTERS = 100_000
_FILENAME = "<mask>"
_WARNING_FILTERS = threading.Lock()  # they are global, and runs may share a process
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class CompiledMask:
    """A checked mask. Calling it runs it in this process, without limits on time or memory."""

    source: str
    bytecode: CodeType
    arguments: tuple[str, ...]
    loop_free: bool
    capturable: bool
    edits_arguments: bool
    needs_cpu: bool
    _modules: dict[torch.device, dict[str, Any]] = field(default_factory=dict, repr=False)

    def __call__(self, **arguments: Any) -> torch.Tensor:
        tensors = (value for value in arguments.values() if isinstance(value, torch.Tensor))
        device = next((tensor.device for tensor in tensors), _CPU)
        if self.needs_cpu and device != _CPU:
            return self(**_each_tensor(arguments, torch.Tensor.cpu)).to(device)
        if self.edits_arguments:
            arguments = _each_tensor(arguments, torch.Tensor.clone)
        return self.module(device)[FUNCTION_NAME](**arguments)

    def module(self, device: torch.device = _CPU) -> dict[str, Any]:
        """The candidate's globals. Its top level runs once for each device."""
        if device not in self._modules:
            namespace = fresh_globals(device)
            exec(self.bytecode, namespace)
            self._modules[device] = namespace
        return self._modules[device]

    def explain(self, error: BaseException) -> str:
        """An exception that the mask raised, with the line of its own that raised it."""
        text = f"{type(error).__name__}: {error}"
        if isinstance(error, MemoryError) or "can't allocate memory" in text:
            text = "it needs more memory than a mask may use"
        frames = traceback.walk_tb(error.__traceback__)
        numbers = [line for frame, line in frames if frame.f_code.co_filename == _FILENAME]
        if not numbers:
            return text
        line = self.source.split("\n")[numbers[-1] - 1].strip()
        return f"line {numbers[-1]}, `{line[:200]}`: {text}"


def compile_mask(code: str, offered: Collection[str]) -> CompiledMask:
    """Check and compile `code`, given the argument names on offer. Nothing runs yet."""
    if len(code) > MAX_CODE_CHARACTERS:
        raise CandidateError("refused", f"the code is over {MAX_CODE_CHARACTERS:,} characters long")
    code = code.replace("\r\n", "\n").replace("\r", "\n")
    try:
        # A stray backslash in a docstring is no cause for a warning on the user's terminal.
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
            tree = _without_main_block(ast.parse(code, _FILENAME))
            bytecode = compile_restricted_exec(tree, _FILENAME, policy=MaskPolicy).code
            check_builtins(symtable.symtable(ast.unparse(tree), _FILENAME, "exec"))
    except SyntaxError as error:
        raise CandidateError("error", f"line {error.lineno}: SyntaxError: {error.msg}") from None
    except ValueError as error:  # a NUL byte or a lone surrogate
        raise CandidateError("error", f"the code is not Python source: {error}") from None
    except (RecursionError, MemoryError):
        raise CandidateError("refused", "the code is nested too deeply") from None
    assert bytecode is not None  # the policy raises at the first fault
    return CompiledMask(
        source=code,
        bytecode=bytecode,
        arguments=_declared_arguments(tree, offered),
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


def _declared_arguments(tree: ast.Module, offered: Collection[str]) -> tuple[str, ...]:
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    if FUNCTION_NAME not in functions:
        raise CandidateError("error", f"the code defines no function called `{FUNCTION_NAME}`")
    function = functions[FUNCTION_NAME]
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args]
    required = positional[: len(positional) - len(signature.defaults)]
    keywords = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    required += [keyword for keyword, default in keywords if default is None]
    for name in (parameter.arg for parameter in required):
        if name not in offered:
            close = difflib.get_close_matches(name, offered, n=1)
            hint = f" (did you mean `{close[0]}`?)" if close else ""
            raise CandidateError(
                "error", f"unknown argument `{name}`{hint}; choose from {', '.join(offered)}"
            )
    if signature.kwarg and signature.kwarg.arg in analysis.names_in(function):
        return tuple(offered)
    declared = (parameter.arg for parameter in (*positional, *signature.kwonlyargs))
    return tuple(name for name in declared if name in offered)


def _each_tensor(
    arguments: dict[str, Any], change: Callable[[torch.Tensor], torch.Tensor]
) -> dict[str, Any]:
    return {
        name: change(value) if isinstance(value, torch.Tensor) else value
        for name, value in arguments.items()
    }
