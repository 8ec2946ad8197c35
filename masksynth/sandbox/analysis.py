"""Facts read off a mask's syntax. Each errs towards the slower, safer answer."""

import ast
import graphlib
from collections.abc import Iterator

from masksynth.sandbox import allowed

_LOOPS = (ast.For, ast.While, ast.comprehension, ast.Lambda, ast.Yield, ast.YieldFrom)
_LOOPING_BUILTINS = {"range", "iter", "map", "filter"}
_IMPORTS = (ast.Import, ast.ImportFrom)
_ACTIVATIONS = {"relu", "threshold", "hardtanh"}
_COPYING_CALLS = {"clone", "zeros", "ones", "full", "zeros_like", "ones_like", "full_like"}
_CAPTURABLE_CALLS = allowed.names("""
    abs add all amax amin any arange argmax argmin argsort bool cat clamp clamp_max clamp_min clone
    contiguous count_nonzero cummax cummin cumsum div double eq expand expand_as flip float gather
    ge gt hypot int isfinite isinf le logical_and logical_not logical_or logical_xor long lt max
    maximum min minimum mul ne neg new_ones new_zeros norm ones ones_like reshape scatter
    scatter_add scatter_reduce searchsorted size sort sqrt square squeeze stack sub sum to unbind
    unsqueeze view zeros zeros_like
""")


def is_loop_free(tree: ast.Module) -> bool:
    """Whether the code is straight tensor arithmetic: no loop, recursion or hidden keyword."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    helpers = {function.name for function in functions}
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        if isinstance(node, _LOOPS) or (isinstance(node, ast.keyword) and node.arg is None):
            return False
        if isinstance(node, _IMPORTS) and "itertools" in ast.unparse(node):
            return False
        if isinstance(node, ast.Name):
            passed_around = node.id in helpers and node not in called
            if passed_around or node.id in _LOOPING_BUILTINS:
                return False
    calls: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for function in functions:
        calls.add(function.name, *(names_in(function) & helpers))
    try:
        calls.prepare()
    except graphlib.CycleError:
        return False
    return True


def is_capturable(tree: ast.Module) -> bool:
    """Whether loop-free code surely never reads a tensor's value, as a CUDA graph requires."""
    helpers = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    for node in ast.walk(tree):
        match node:
            case ast.If() | ast.IfExp() | ast.BoolOp() | ast.Assert() | ast.FormattedValue():
                return False
            case ast.Not() | ast.In() | ast.NotIn() | ast.Compare(ops=[_, _, *_]):
                return False
            case ast.Subscript(slice=index) if not _is_literal(index):
                return False
            case ast.Call() if not _stays_on_device(node, helpers):
                return False
    return True


def _stays_on_device(call: ast.Call, helpers: set[str]) -> bool:
    name = _last_name(call.func) or ""
    if isinstance(call.func, ast.Name):
        return name in helpers | {"len"} or (name == "float" and _is_literal(call))
    if name == "where":  # with one argument it lists positions
        return len(call.args) > 1
    if name.rstrip("_") in {"masked_fill", "full", "full_like", "new_full"}:
        return bool(call.args) and not call.keywords and _is_literal(call.args[-1])
    on_math = isinstance(call.func, ast.Attribute) and _last_name(call.func.value) == "math"
    return name.rstrip("_") in _CAPTURABLE_CALLS and not on_math


def _is_literal(node: ast.AST) -> bool:
    """Like `:, 0` or `-torch.inf`. A list is not, since as an index it is copied to the device."""
    has_list = any(isinstance(part, ast.List) for part in ast.walk(node))
    return not has_list and names_in(node) <= {"torch", "math", "float"}


def names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def needs_cpu(tree: ast.Module) -> bool:
    """Whether the code pins a tensor to the CPU, so that it would fail on CUDA arguments."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and node.value == "cpu":
            return True
        if isinstance(node, ast.Call):
            mentioned = {_last_name(part) for part in (node.func, *node.args)}
            if mentioned & (allowed.CPU_CONSTRUCTORS | {"cpu"}):
                return True
    return False


def may_edit_arguments(tree: ast.Module) -> bool:
    """Whether some in-place operation has a target that the code may not have made itself."""
    own = _names_of_new_tensors(tree)
    for target in _edited(tree):
        while isinstance(target, ast.Subscript):
            target = target.value
        if not (isinstance(target, ast.Name) and target.id in own):
            return True
    return False


def _edited(tree: ast.Module) -> Iterator[ast.AST]:
    """Everything written in place. Where the target is not plain, the operation stands for it."""
    for node in ast.walk(tree):
        match node:
            case ast.AugAssign(target=target) | ast.Subscript(value=target, ctx=ast.Store()):
                yield target
            case ast.Attribute(value=target, attr=name) if name.endswith("_"):
                yield target
            case ast.alias(name=name) if name.endswith("_"):  # from torch import relu_
                yield node
            case ast.keyword(arg="out" | "inplace" | None):
                yield node
            case ast.Call(func=function, args=[_, _, *_]) if _last_name(function) in _ACTIVATIONS:
                yield node  # the last argument may be `inplace`


def _names_of_new_tensors(tree: ast.Module) -> set[str]:
    """Names that are only ever bound to a newly allocated tensor."""
    new: set[ast.AST] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[target], value=value) if _allocates(value):
                new.add(target)
            case ast.AugAssign(target=target):
                new.add(target)
    others = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node not in new:
            others.add(node.id)
    return {node.id for node in new if isinstance(node, ast.Name)} - others


def _allocates(value: ast.expr) -> bool:
    match value:
        case ast.Call(func=ast.Attribute(attr=name)):
            return name in _COPYING_CALLS
        # Not + or *, which also join lists, and a list may hold an argument.
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr() | ast.BitXor()):
            return True
        case ast.Compare() | ast.UnaryOp(op=ast.Invert()):
            return True
    return False


def _last_name(node: ast.AST) -> str | None:
    return getattr(node, "attr", None) or getattr(node, "id", None)
