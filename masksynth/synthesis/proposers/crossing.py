"""Two masks as one, which allows a move only where both do."""

import ast
from collections.abc import Collection

from masksynth.sandbox.compiler import compile_mask
from masksynth.sandbox.functions import FUNCTION_NAME


def crossed(first: str, second: str, offered: Collection[str]) -> str:
    """A standalone module. Both masks must compile; their own names get a suffix each."""
    imports: dict[str, None] = {}
    definitions, calls = [], []
    names: dict[str, None] = {}
    for code, suffix in ((first, "_a"), (second, "_b")):
        for statement in _renamed(ast.parse(code), suffix).body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                imports[ast.unparse(statement)] = None
            else:
                definitions.append(ast.unparse(statement))
        arguments = compile_mask(code, offered).arguments
        names |= dict.fromkeys(arguments)
        calls.append(f"{FUNCTION_NAME}{suffix}({', '.join(f'{a}={a}' for a in arguments)})")
    both = f"def {FUNCTION_NAME}({', '.join(names)}):\n    return {' & '.join(calls)}\n"
    lines = sorted(imports, key=lambda line: "__future__" not in line)
    return "\n\n\n".join(["\n".join(lines), *definitions, both]).lstrip()


def _renamed(tree: ast.Module, suffix: str) -> ast.Module:
    own = set()
    for statement in tree.body:
        match statement:
            case ast.FunctionDef(name=name):
                statement.name += suffix
                own.add(name)
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                own.add(name)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in own:
            node.id += suffix
    return tree
