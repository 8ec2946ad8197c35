"""From a condition about one node to torch code that answers for every row and node at once.

Only the forms below are understood, and the code is put together from fixed pieces, argument names
and numbers. So it is safe to run in this process, although a model wrote the condition.
"""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

from masksynth._util.code import parse_module
from urs_core.tours.arguments import PER_NODE, PER_ROW, Argument

_MAX_CODE_CHARACTERS = 2000
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}
_COMPARISONS |= {ast.NotEq: "!=", ast.Is: "==", ast.IsNot: "!="}
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%"}
_PAIRWISE = {"max": "maximum", "maximum": "maximum", "min": "minimum", "minimum": "minimum"}
# The torch method, and what stands in for the nodes that a selection leaves out.
_REDUCTIONS = {
    "sum": ("sum", "0"),
    "max": ("amax", "-torch.inf"),
    "min": ("amin", "torch.inf"),
    "any": ("any", "False"),
    "all": ("all", "True"),
}


class Unreadable(ValueError):
    """The expression has an unknown name, or a form that is not understood."""


@dataclass(frozen=True)
class _Value:
    code: str
    is_flag: bool = False
    per_node: bool = False
    is_tensor: bool = True
    among: str | None = None  # the flags in `volume[on_route]`, until a reduction takes them


def usable(arguments: Mapping[str, Argument]) -> dict[str, Argument]:
    """Those that are one number or flag to a candidate node."""
    usual = {name: a for name, a in arguments.items() if not a.on_request}
    return {name: a for name, a in usual.items() if a.shape in (PER_NODE, PER_ROW)}


def lift(condition: ast.expr, arguments: Mapping[str, Argument]) -> str:
    """Code for a bool tensor that broadcasts to [batch, nodes]. `arguments` must be `usable`."""
    value = _Lifter(arguments).flag(condition)
    if value.among is not None:
        raise Unreadable("a selection needs sum, max, min, any or all around it")
    return ast.unparse(parse_module(value.code))  # drops the needless brackets


def _combine(template: str, *parts: _Value, is_flag: bool = False) -> _Value:
    selections = {part.among for part in parts} - {None}
    if len(selections) > 1:
        raise Unreadable("it mixes two selections")
    if sum(len(part.code) for part in parts) > _MAX_CODE_CHARACTERS:
        raise Unreadable("it is too long")
    return _Value(
        f"({template.format(*(part.code for part in parts))})",
        is_flag,
        any(part.per_node for part in parts),
        any(part.is_tensor for part in parts),
        next(iter(selections), None),
    )


class _Lifter:
    def __init__(self, arguments: Mapping[str, Argument]) -> None:
        self._arguments = arguments

    def flag(self, node: ast.expr) -> _Value:
        value = self._tensor(self._value(node))
        return value if value.is_flag else _combine("{} != 0", value, is_flag=True)

    def _number(self, node: ast.expr) -> _Value:
        value = self._value(node)
        return _combine("{}.double()", value) if value.is_flag else value

    def _tensor(self, value: _Value) -> _Value:
        if not value.is_tensor:
            raise Unreadable("it is a constant")
        return value

    def _value(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 2**53:
                return _Value(repr(+number), is_tensor=False)  # True is 1
            case ast.Name(id=name) | ast.Attribute(value=ast.Name(), attr=name):
                return self._argument(name)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _combine("~{}", self.flag(operand), is_flag=True)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _combine("-{}", self._number(operand))
            case ast.BoolOp(op=op, values=values):
                joint = " & " if isinstance(op, ast.And) else " | "
                template = joint.join(["{}"] * len(values))
                return _combine(template, *map(self.flag, values), is_flag=True)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                template = f"{{}} {_ARITHMETIC[type(op)]} {{}}"
                return self._tensor(_combine(template, self._number(left), self._number(right)))
            case ast.Compare():
                return self._comparison(node)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                parts = self.flag(test), self._number(body), self._number(orelse)
                return _combine("torch.where({}, {}, {})", *parts)
            case ast.Subscript(value=value, slice=index):
                return self._indexed(self._tensor(self._value(value)), index)
            case ast.Call():
                return self._call(node)
        raise Unreadable(f"`{ast.unparse(node)}` is not understood")

    def _argument(self, name: str) -> _Value:
        if name not in self._arguments:
            raise Unreadable(f"there is no variable `{name}`")
        argument = self._arguments[name]
        return _Value(name, argument.dtype == "bool", argument.shape == PER_NODE)

    def _comparison(self, node: ast.Compare) -> _Value:
        sides = [self._value(side) for side in (node.left, *node.comparators)]
        if any(type(op) not in _COMPARISONS for op in node.ops):
            raise Unreadable(f"`{ast.unparse(node)}` is not understood")
        tests = (
            self._tensor(_combine(f"{{}} {_COMPARISONS[type(op)]} {{}}", *pair, is_flag=True))
            for op, *pair in zip(node.ops, sides, sides[1:], strict=False)
        )
        return reduce(lambda a, b: _combine("{} & {}", a, b, is_flag=True), tests)

    def _indexed(self, value: _Value, index: ast.expr) -> _Value:
        names = {part.id for part in ast.walk(index) if isinstance(part, ast.Name)}
        if not value.per_node or not names & self._arguments.keys():
            if isinstance(index, ast.Constant):
                raise Unreadable("it picks a node by its number")
            return value  # `demands[i]` or `demands[:, None]`: the candidate's own
        place = self._value(index)
        if isinstance(index, ast.Name) and self._arguments[index.id].dtype == "long":
            code = f"{value.code}.gather(1, {place.code})"
            return _Value(code, value.is_flag, place.per_node)
        if not place.is_flag:
            raise Unreadable(f"`{ast.unparse(index)}` is neither a node nor a flag")
        return _Value(value.code, value.is_flag, per_node=True, among=place.code)

    def _call(self, call: ast.Call) -> _Value:
        match call.func:
            case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="torch" | "np"), attr=name):
                operands = call.args
            case ast.Attribute(value=owner, attr=name):
                operands = [owner]  # whichever dimension is named, there are only the nodes
            case _:
                raise Unreadable(f"`{ast.unparse(call)}` is not understood")
        if name in self._arguments:  # `is_depot(node)`
            return self._argument(name)
        if name == "abs" and len(operands) == 1:
            return _combine("{}.abs()", self._tensor(self._number(operands[0])))
        if name in _PAIRWISE and len(operands) > 1:
            return reduce(lambda a, b: self._extreme(name, a, b), map(self._number, operands))
        if name in _REDUCTIONS and len(operands) == 1:
            return self._reduction(name, operands[0])
        raise Unreadable(f"`{name}` is not understood")

    def _extreme(self, name: str, first: _Value, second: _Value) -> _Value:
        if first.is_tensor and second.is_tensor:
            return _combine(f"torch.{_PAIRWISE[name]}({{}}, {{}})", first, second)
        tensor, bound = (first, second) if first.is_tensor else (second, first)
        side = "min" if name.startswith("max") else "max"
        return _combine(f"{{}}.clamp({side}={{}})", self._tensor(tensor), bound)

    def _reduction(self, name: str, operand: ast.expr) -> _Value:
        method, neutral = _REDUCTIONS[name]
        is_flag = name in ("any", "all")
        value = self.flag(operand) if is_flag else self._tensor(self._number(operand))
        code = f"torch.where({value.among}, {value.code}, {neutral})" if value.among else value.code
        return _Value(f"{code}.{method}(1, keepdim=True)", is_flag)
