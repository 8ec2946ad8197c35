"""Parsing code, and hashes of what it does that no comment, layout or Python version changes."""

import ast
import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from masksynth._util.collector import collector_paused

_QUOTES = ("'", '"', '"""', "'''")
_PARSING = threading.RLock()


def parse_module(source: str, file_name: str = "<unknown>") -> ast.Module:
    with _undisturbed():
        return ast.parse(source, file_name)


def parse_expression(source: str) -> ast.Expression:
    with _undisturbed():
        return ast.parse(source, mode="eval")


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A collection lets other threads run, and if one parses too, Python 3.11 fails."""
    with _PARSING, collector_paused():
        yield


def without_prose(source: str, nested_quotes: bool = False) -> str:
    """Python source without its comments, docstrings and layout.

    f-strings are quoted as Python 3.11 prints them, or with `nested_quotes` as later versions do.
    """
    try:
        tree = parse_module(source)
    except SyntaxError:  # running it will name the line
        return source
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef):
            node.body = without_docstring(node.body)
    return ast.unparse(_SpeltOut(nested_quotes).visit(tree))


class _SpeltOut(ast.NodeTransformer):
    """Turns each f-string into a name that spells it, since versions print them differently."""

    def __init__(self, nested_quotes: bool) -> None:
        self._nested_quotes = nested_quotes

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.Name:
        parts = [(self._text(part), isinstance(part, ast.Constant)) for part in node.values]
        quotes = list(_QUOTES)
        for text, is_literal in parts:
            if text and (is_literal or not self._nested_quotes):
                free = (quote for quote in quotes if quote not in text)
                quotes = sorted(free, key=lambda quote: text.endswith(quote[0]))
        quote = quotes[0] if quotes else "'''"
        return ast.Name(f"f{quote}{''.join(text for text, _ in parts)}{quote}")

    def _text(self, part: ast.expr) -> str:
        if isinstance(part, ast.Constant):
            escaped = "".join(c if c in "'\"" else repr(c)[1:-1] for c in str(part.value))
            return escaped.replace("{", "{{").replace("}", "}}")
        assert isinstance(part, ast.FormattedValue)
        # A field is put in brackets wherever the test of a conditional would be.
        conditional = ast.IfExp(self.visit(part.value), ast.Name("a"), ast.Name("b"))
        text = ast.unparse(conditional).removeprefix("a if ").removesuffix(" else b")
        text = f" {text}" if text.startswith("{") else text
        text += f"!{chr(part.conversion)}" if part.conversion > 0 else ""
        if isinstance(part.format_spec, ast.JoinedStr):
            text += ":" + "".join(map(self._text, part.format_spec.values))
        return f"{{{text}}}"


def without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    return [s for s in body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]


def digest(data: object) -> str:
    """SHA-256 of JSON values, in hexadecimal."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
