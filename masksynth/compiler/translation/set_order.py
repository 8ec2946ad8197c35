"""Which loops come to the same in any order. Only those may run over a set of several members."""

import ast
from collections.abc import Callable

from masksynth.compiler.translation.values import COMPREHENSIONS, names_in

_CHANGERS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popleft"),
    *("remove", "reverse", "setdefault", "sort", "subtract", "update"),
    *("next", "heappop", "heappush", "insort"),
}
IsOwn = Callable[[str], bool]  # whether a name may be one of the user's functions or methods


def changes_nothing(node: ast.AST, is_own: IsOwn) -> bool:
    for each in ast.walk(node):
        if isinstance(each, ast.NamedExpr | ast.Yield | ast.YieldFrom):
            return False
        name = getattr(each, "attr", None) or getattr(each, "id", None)
        if name and (name in _CHANGERS or is_own(name)):
            return False
    return True


def is_message(node: ast.expr | None) -> bool:
    """Messages are all alike to compiled code, so their order cannot show."""
    return isinstance(node, ast.JoinedStr) and any(
        isinstance(part, ast.Constant) and part.value for part in node.values
    )


def only_reports(loop: ast.For, function: ast.AST, is_own: IsOwn) -> bool:
    """Whether all that one turn leaves to the others, and to what follows, is messages."""
    own = {n.id for n in ast.walk(loop) if isinstance(n, ast.Name) and _is_stored(n)}
    lists = {each.func.value.id for each in ast.walk(loop) if _is_report(each)}  # type: ignore[attr-defined]

    def reads(node: ast.AST, ready: set[str]) -> bool:
        bound = {
            x for n in ast.walk(node) if type(n) is ast.comprehension for x in names_in(n.target)
        }
        unready = (own - ready - bound) | lists
        return changes_nothing(node, is_own) and names_in(node).isdisjoint(unready)

    def block(statements: list[ast.stmt], ready: set[str]) -> bool:
        for statement in statements:
            match statement:
                case ast.Pass() | ast.Continue():
                    pass
                case ast.Expr(ast.Call(_, [text]) as call) if _is_report(call) and reads(
                    text, ready
                ):
                    pass
                case ast.Assign([target], value) if _is_plain(target) and reads(value, ready):
                    ready = ready | names_in(target)
                case ast.If(test, body, orelse) if reads(test, ready):
                    if not (block(body, ready) and block(orelse, ready)):
                        return False
                case ast.For(target, source, body, []) if _is_plain(target):
                    if not (reads(source, ready) and block(body, ready | names_in(target))):
                        return False
                case _:
                    return False
        return True

    if not (_is_plain(loop.target) and own.isdisjoint(lists)):
        return False
    return block(loop.body, names_in(loop.target)) and not _is_read(own, function, loop)


def _is_report(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(ast.Name(), "append"), [text]):
            return is_message(text)
    return False


def _is_stored(name: ast.Name) -> bool:
    return isinstance(getattr(name, "ctx", None), ast.Store)


def _is_plain(target: ast.expr) -> bool:
    return isinstance(target, ast.Name) or (
        isinstance(target, ast.Tuple) and all(map(_is_plain, target.elts))
    )


def _is_read(names: set[str], node: ast.AST, loop: ast.For) -> bool:
    """Whether code outside the loop may read what the loop left in these variables."""
    if isinstance(node, ast.Name):
        return node.id in names and not _is_stored(node)
    if isinstance(node, ast.AugAssign) and not names.isdisjoint(names_in(node.target)):
        return True
    if isinstance(node, ast.Nonlocal):
        return not names.isdisjoint(node.names)
    if node is loop:
        return any(_is_read(names, each, loop) for each in [loop.iter, *loop.orelse])
    if isinstance(node, ast.For) and loop not in ast.walk(node):
        inside = names - names_in(node.target)
        return any(_is_read(inside, each, loop) for each in node.body) or any(
            _is_read(names, each, loop) for each in [node.iter, *node.orelse]
        )
    if isinstance(node, COMPREHENSIONS):
        if _is_read(names, node.generators[0].iter, loop):
            return True
        names = names.difference(*(names_in(each.target) for each in node.generators))
    return any(_is_read(names, each, loop) for each in ast.iter_child_nodes(node))
