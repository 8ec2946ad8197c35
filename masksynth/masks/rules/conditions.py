"""The conditions in a model's reply, however untidy. Nothing here runs them.

A condition is a Python expression about one candidate node, such as `is_depot and at_depot`.
"""

import ast
import re
from collections.abc import Collection, Iterator

from masksynth._util.code import parse_expression

MAX_LINES = 60
MAX_CONDITION_CHARACTERS = 400
MAX_SYNTAX_NODES = 150

_SYNONYMS = {"&&": "and", "&": "and", "||": "or", "|": "or", "~": "not", "!": "not"}
_SYNONYMS |= {"≤": "<=", "≥": ">=", "true": "True", "false": "False"}
_WORD = re.compile(r"&&?|\|\|?|[~≤≥]|!(?!=)|[A-Za-z_]\w*")
_LEAD = re.compile(r"\s*(?:[-*>]\s+|\d+\.\s+)?(?:(?:return|if|elif)\b|(\w+)[\s*]*[|:]?=(?!=))?")
_GOES_ON = re.compile(r"\s*(?:(?:and|or)\b|[&|)])", re.I)


def read_conditions(reply: str, names: Collection[str]) -> list[ast.expr]:
    """Each expression in `reply`, with the reply's own variables replaced by their values."""
    variables: dict[str, ast.expr] = {}
    found = []
    for line in _statements(reply):
        lead = _LEAD.match(line)
        assert lead is not None  # every part of it is optional
        text = _WORD.sub(lambda word: _plain(word[0], names), line[lead.end() :])
        if (expression := _longest_expression(text)) is None:
            continue
        expression = _Inliner(variables).visit(expression)
        if sum(1 for _ in ast.walk(expression)) > MAX_SYNTAX_NODES:
            continue
        found.append(expression)
        if lead[1] and lead[1] not in names:
            variables[_plain(lead[1], names)] = expression
    return found


def with_subconditions(condition: ast.expr) -> Iterator[ast.expr]:
    """The condition, and then each condition that it is made of."""
    yield condition
    match condition:
        case ast.BoolOp(values=parts):
            pass
        case ast.IfExp(test=test, body=body, orelse=orelse):
            parts = [test, body, orelse]
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            parts = [operand]
        case _:
            parts = []
    for part in parts:
        yield from with_subconditions(part)


def _statements(reply: str) -> list[str]:
    """Lines and `quoted` spans without comments, joined where an expression goes on."""
    statements: list[str] = []
    for line in re.split(r"[\n`;]", re.sub(r"#.*", "", reply)):
        line = line.strip().rstrip("\\")
        last = statements[-1] if statements else ""
        unclosed = "=" in last and last.count("(") > last.count(")")
        if unclosed or (last and _GOES_ON.match(line)):
            statements[-1] += f" {line}"
        elif line:
            statements.append(line)
    return [statement[:MAX_CONDITION_CHARACTERS] for statement in statements[:MAX_LINES]]


def _plain(word: str, names: Collection[str]) -> str:
    """The Python spelling of a word. `&` becomes `and`, so that it binds as the model meant."""
    lower = word.lower()
    if lower in _SYNONYMS:
        return f" {_SYNONYMS[lower]} "
    return next((name for name in (word, lower, f"{lower}s") if name in names), lower)


def _longest_expression(text: str) -> ast.expr | None:
    """What parses of the start of `text`, which may be cut off or run on into prose."""
    for end in reversed([token.end() for token in re.finditer(r"\w+|[)\]]", text)]):
        start = text[:end].strip()
        try:
            return parse_expression(start + ")" * (start.count("(") - start.count(")"))).body
        except (SyntaxError, ValueError):
            continue
    return None


class _Inliner(ast.NodeTransformer):
    def __init__(self, variables: dict[str, ast.expr]) -> None:
        self._variables = variables

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._variables.get(node.id, node)
