"""Compiles a user's Python checker, unchanged, to machine code that the search can call."""

from masksynth.solving.native.compiler import NativeChecker, compile_checker
from masksynth.solving.native.refusal import NotCompilable

__all__ = ["NativeChecker", "NotCompilable", "compile_checker"]
