"""Hashes of what code and data do, which no comment or layout changes."""

import ast
import hashlib
import json


def without_prose(source: str) -> str:
    """Python source without its comments, docstrings and layout."""
    try:
        tree = ast.parse(source)
    except SyntaxError:  # running it will name the line
        return source
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef):
            node.body = without_docstring(node.body)
    return ast.unparse(tree)


def without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    return [s for s in body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]


def digest(data: object) -> str:
    """SHA-256 of JSON values, in hexadecimal."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
