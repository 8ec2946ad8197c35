"""Functions that only other compiled functions call.

numba optimises and assembles each function, with all that it calls, at every level of its callers.
Parts skip both steps: they are linked into the entry point, which takes them once for all.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar

from numba.core import codegen, compiler
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


class _UnassembledLibrary(codegen.JITCodeLibrary):
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _PartCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _UnassembledLibrary(self.state.targetctx.codegen(), "part")
        return super().define_pipelines()


def compiled(function: Function) -> Function:
    """Let compiled code call `function`."""
    return register_jitable(error_model="numpy", pipeline_class=_PartCompiler)(function)
