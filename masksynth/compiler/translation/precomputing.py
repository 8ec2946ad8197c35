"""Works out once, in Python, what depends on the instance alone, such as a table of the pairs."""

import ast
import builtins
import warnings
from collections import defaultdict
from collections.abc import Hashable
from types import ModuleType
from typing import Any

import numpy as np

from masksynth.compiler.stand_ins.registry import IMPURE, ONLY_PRECOMPUTED, STAND_INS
from masksynth.compiler.translation.core import is_data
from masksynth.compiler.translation.values import Constant, Datum, Scope, WholeInstance
from urs_core.instances.plain import Instance

_READERS = {
    *("get", "items", "keys", "values", "index", "count", "tolist", "astype", "most_common"),
    *("sum", "min", "max", "mean", "any", "all", "issubset", "issuperset", "isdisjoint"),
    *("lower", "upper", "strip", "startswith", "endswith", "split", "intersection", "union"),
}
_EFFECTS = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await, ast.Lambda)


class _Depends(Exception):
    """The expression needs the routes, or might change something."""


def precomputed(node: ast.expr, scope: Scope, instance: Instance, shared: bool) -> Datum | None:
    """The expression's value, if it is a number or if all calls may share it."""
    try:
        names = _inputs(node, scope, instance)
        with warnings.catch_warnings(action="ignore"):
            result = eval(compile(ast.Expression(node), "<checker>", "eval"), names)
    except Exception:  # an error of the user's is then raised where and when Python would
        return None
    if isinstance(result, int | float | np.number | np.bool_):
        return Datum(result)
    shareable = is_data(Constant(result)) and not isinstance(result, defaultdict)
    return Datum(result) if shareable and shared else None


def _inputs(node: ast.expr, scope: Scope, instance: Instance) -> dict[str, Any]:
    names: dict[str, Any] = {}
    uses_instance = False
    for name in _free_names(node, set()):
        owner = scope.owner(name)
        if owner is None:
            names[name] = (vars(builtins) | scope.origin.names)[name]
        elif isinstance(value := owner.known.get(name), Constant | Datum | WholeInstance):
            names[name] = instance if isinstance(value, WholeInstance) else value.content
            uses_instance |= not isinstance(value, Constant)
        else:
            raise _Depends
    if not uses_instance or not all(_harmless(each, names) for each in ast.walk(node)):
        raise _Depends
    return names


def _free_names(node: ast.AST, bound: set[str]) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} - bound
    found: set[str] = set()
    for clause in getattr(node, "generators", []):
        found |= _free_names(clause.iter, bound)
        bound = bound | _free_names(clause.target, set())
    return found.union(*(_free_names(child, bound) for child in ast.iter_child_nodes(node)))


def _harmless(node: ast.AST, names: dict[str, Any]) -> bool:
    match node:
        case ast.Name(name) if name in names:
            return not callable(names[name]) or _pure(names[name])
        case ast.Attribute(ast.Name(name), member) if isinstance(names.get(name), ModuleType):
            content = getattr(names[name], member)
            return isinstance(content, float) or _pure(content)
        case ast.Attribute(_, member):
            return member in _READERS or member in ("shape", "size", "T")
        case ast.Call(function):
            return isinstance(function, ast.Attribute) or getattr(function, "id", "") in names
        case ast.keyword(name):
            return name != "out"
    return not isinstance(node, _EFFECTS)


def _pure(function: object) -> bool:
    if not isinstance(function, Hashable) or function in IMPURE:
        return False
    return function in STAND_INS or function in ONLY_PRECOMPUTED


def only_read(name: str, scope: Scope) -> bool:
    """Whether each use of a variable looks into it. If one does change it, the call gives up."""
    assert scope.node is not None
    if scope.assignments[name] != 1:
        return False
    parents = {kid: node for node in ast.walk(scope.node) for kid in ast.iter_child_nodes(node)}
    for node in parents:
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load):
            user = parents[node]
            while isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Load):
                user = parents[user]
            if isinstance(user, ast.Subscript | ast.Return):
                return False
            if isinstance(user, ast.Attribute) and user.attr not in {*_READERS, "shape", "size"}:
                return False
    return True
