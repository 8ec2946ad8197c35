"""A guide's `PARAMETERS`, read from its source and written back. No code runs here."""

import ast
import math
from collections.abc import Mapping

from masksynth.evolution.replies import parsed
from masksynth.sandbox import CandidateError

NAME = "PARAMETERS"
MOST = 16


def parameters_of(code: str) -> dict[str, float]:
    """Those that are plain numbers under plain names. Raises CandidateError for too many."""
    found = {}
    for name, node in _entries(code).items():
        try:
            value = ast.literal_eval(node)
        except (ValueError, TypeError):
            continue
        if type(value) in (int, float) and abs(value) < 1e300 and math.isfinite(value):
            found[name] = value
    if len(found) > MOST:
        raise CandidateError("error", f"{NAME} has {len(found)} numbers, but may have {MOST}")
    return found


def with_parameters(code: str, values: Mapping[str, float]) -> str:
    """`code` with these values, to four digits, and nothing else changed."""
    lines = code.encode().split(b"\n")  # a node's columns count bytes
    nodes = {name: node for name, node in _entries(code).items() if name in values}
    for name, node in sorted(nodes.items(), key=lambda item: -item[1].col_offset):
        if node.lineno == node.end_lineno:
            line, number = lines[node.lineno - 1], repr(float(f"{values[name]:.4g}")).encode()
            lines[node.lineno - 1] = line[: node.col_offset] + number + line[node.end_col_offset :]
    return b"\n".join(lines).decode()


def _entries(code: str) -> dict[str, ast.expr]:
    tree = parsed(code)
    for statement in reversed(tree.body if tree else []):
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                name == NAME
            ):
                return _of_dict(value)
    return {}


def _of_dict(node: ast.expr | None) -> dict[str, ast.expr]:
    match node:
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}
        case ast.Call(ast.Name("dict"), [], keywords):
            return {keyword.arg: keyword.value for keyword in keywords if keyword.arg}
    return {}
