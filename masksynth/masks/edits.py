"""Small changes to code that is nearly right, in torch's spelling or in plain Python's."""

import ast
import copy
from collections.abc import Iterator
from typing import TypeVar

Tree = TypeVar("Tree", ast.Module, ast.Expression)

_ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_EQUALITIES = (ast.Eq, ast.NotEq)
_OPPOSITES: dict[type, type] = {ast.BitAnd: ast.BitOr, ast.And: ast.Or, ast.Add: ast.Sub}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def edited(tree: Tree) -> Iterator[str]:
    """The source of `tree` after each single edit. An `ast.Expression` is read as plain Python.

    An edit flips a comparison, negates a test, swaps `&` and `|` or `+` and `-`, or drops a term
    or a statement.
    """
    tree = copy.deepcopy(tree)
    negation = ast.Not() if isinstance(tree, ast.Expression) else ast.Invert()
    for parent in list(ast.walk(tree)):
        for field, value in ast.iter_fields(parent):
            children: list[object] = value if isinstance(value, list) else [value]
            for index, child in enumerate(children):
                for new in _replacements(parent, field, child, negation):
                    changed = children.copy()
                    changed[index] = new
                    setattr(parent, field, changed if isinstance(value, list) else new)
                    source = ast.unparse(tree)
                    setattr(parent, field, value)
                    yield source


def _replacements(
    parent: ast.AST, field: str, node: object, negation: ast.unaryop
) -> Iterator[ast.AST]:
    for family in (_ORDERS, _EQUALITIES):
        if isinstance(node, family):
            yield from (other() for other in family if not isinstance(node, other))
    if type(node) in _OPPOSITES:
        yield _OPPOSITES[type(node)]()
    match node:
        case ast.UnaryOp(op=ast.Invert() | ast.Not(), operand=operand):
            yield operand
        case ast.Constant(value=bool(truth)) if not isinstance(parent, ast.keyword):
            yield ast.Constant(not truth)
        case ast.expr() if _holds_a_test(parent, field):
            yield ast.UnaryOp(negation, node)
    match node:
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPPOSITES:
            yield from (left, right)
        case ast.BoolOp(op=op, values=values):
            for place in range(len(values)):
                rest = [*values[:place], *values[place + 1 :]]
                yield ast.BoolOp(op, rest) if len(rest) > 1 else rest[0]
        case ast.AugAssign() | ast.Assign(targets=[ast.Subscript()]):
            yield ast.Pass()


def _holds_a_test(parent: ast.AST, field: str) -> bool:
    if isinstance(parent, ast.BinOp | ast.AugAssign):
        return isinstance(parent.op, ast.BitAnd | ast.BitOr) and field != "target"
    return isinstance(parent, ast.BoolOp | ast.Return | ast.Expression)
