"""Compiles a user's Python checker, unchanged, to machine code that the search can call."""

from masksynth.compiler.compiled import (
    NativeChecker,
    NativeCost,
    compile_checker,
    compile_cost,
)
from masksynth.compiler.refusal import NotCompilable

__all__ = ["NativeChecker", "NativeCost", "NotCompilable", "compile_checker", "compile_cost"]
