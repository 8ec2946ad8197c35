"""Finds the syntax tree of a function, in the user's files or in the library."""

import ast
import inspect
from enum import Enum
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType

import numpy as np

from masksynth._util.code import parse_module
from masksynth.compiler.stand_ins import is_library_function
from masksynth.compiler.stand_ins.registry import REUSABLE
from masksynth.compiler.translation.values import (
    FUNCTIONS,
    Closure,
    Constant,
    Origin,
    Scope,
    Value,
)
from masksynth.specs.user_code import UserCode


class Sources:
    def __init__(self, code: UserCode) -> None:
        self._trees = {f"{name}.py": parse_module(source) for name, source in code.neighbours}
        self._trees[Path(code.file_name).name] = parse_module(code.source)
        names = getattr(code.function, "__globals__", {})
        self.with_numpy = "numpy" in code.sources or any(
            isinstance(each, np.ndarray | np.generic) for each in names.values()
        )
        modules = {names.get("__name__"), *(name for name, _ in code.neighbours)}
        own = [k for k in names.values() if isinstance(k, type) and k.__module__ in modules]
        self.classes = [kind for kind in own if type(kind) is type]
        self.members = [member for kind in own if issubclass(kind, Enum) for member in kind]

    def is_beside(self, module: object) -> bool:
        return isinstance(module, ModuleType) and f"{module.__name__}.py" in self._trees

    def closure(self, function: object) -> Closure | None:
        """None for a function whose source is not among these."""
        if remembers := hasattr(function, "cache_info"):
            function = getattr(function, "__wrapped__", None)
        if not isinstance(function, FunctionType):
            return None
        if is_library_function(function):
            file_name, tree = None, _library_tree(inspect.getmodule(function))
        elif (file_name := Path(function.__code__.co_filename).name) in self._trees:
            tree = self._trees[file_name]
        else:
            return None
        candidates = _definitions(tree).get(function.__code__.co_firstlineno, [])
        name = function.__code__.co_name
        nodes = [node for node in candidates if getattr(node, "name", "<lambda>") == name]
        if len(nodes) != 1:
            return None
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope = Scope(Origin(function.__globals__, file_name))
        scope.known = {free: Constant(cell.cell_contents) for free, cell in cells}
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        defaults: dict[str, Value] = {
            each.name: Constant(each.default)
            for each in parameters
            if each.default is not each.empty
        }
        return Closure(nodes[0], scope, defaults, function in REUSABLE, remembers)


@cache
def _library_tree(module: ModuleType) -> ast.Module:
    return parse_module(inspect.getsource(module))


def _definitions(tree: ast.Module) -> dict[int, list[ast.FunctionDef | ast.Lambda]]:
    """The functions that start on each line."""
    if "definitions" not in vars(tree):
        found = vars(tree)["definitions"] = {}
        for node in ast.walk(tree):
            if isinstance(node, FUNCTIONS):
                first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
                found.setdefault(first, []).append(node)
    return vars(tree)["definitions"]
