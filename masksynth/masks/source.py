"""From a model's reply, however untidy, to a mask's or guide's module. None of it is run."""

import ast
import re
import textwrap
from collections.abc import Iterable, Sequence

from masksynth._util.code import without_docstring
from masksynth.evolution.replies import FENCE, code_blocks, parsed
from masksynth.sandbox.functions import FUNCTION_NAME
from masksynth.sandbox.signatures import Signature
from urs_core.decoding.program import INITIAL, KEPT, UPDATE

_STARTS_STATEMENT = re.compile(r"def \w+|import \w+[\w., ]*(#.*)?$|from [\w.]+ import|@\w|\w+ *=")
_Definition = ast.FunctionDef | ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign


def extract_code(
    text: str, argument_names: Sequence[str] = (), name: str = FUNCTION_NAME
) -> str | None:
    """The last function `name` in `text`, with the imports and helpers it needs, but no example.

    Code that does not parse is returned as it is, for the judge to name the error. A bare
    function body gets a signature from those of `argument_names` that it reads.
    """
    blocks, defines = code_blocks(text), re.compile(rf"^[ \t]*def[ \t]+{name}\b", re.M)
    if not any(map(defines.search, blocks)):
        blocks.append(_unfenced_code(FENCE.sub("\n", text), defines))
    versions = [block for block in blocks if defines.search(block)]
    versions = versions or [*filter(None, (_as_function(b, argument_names, name) for b in blocks))]
    if not versions:
        return None
    final = next((code for code in reversed(versions) if not _is_stub(code, name)), versions[-1])
    return _assembled(final, [block for block in blocks if block is not final], name)


def _unfenced_code(text: str, defines: re.Pattern[str]) -> str:
    """The lines of `text` that begin or continue a statement."""
    if definition := defines.search(text):
        text = re.sub(rf"(?m)^{definition[0].partition('def')[0]}", "", text)
    lines, inside = [], False
    for line in text.split("\n"):
        continues = not line or line[0] in " \t)]#"
        inside = bool(_STARTS_STATEMENT.match(line)) or (inside and continues)
        if inside:
            lines.append(line)
    return "\n".join(lines).strip()


def _as_function(block: str, argument_names: Sequence[str], name: str) -> str | None:
    """A whole function, if `block` is the body of one."""
    tree = parsed(block)
    if tree is None or not any(isinstance(statement, ast.Return) for statement in tree.body):
        return None
    read = _names_read(tree.body)
    signature = ", ".join(each for each in argument_names if each in read)
    return f"def {name}({signature}):\n{textwrap.indent(block, '    ')}" if signature else None


def _is_stub(code: str, name: str) -> bool:
    """Whether `code` only quotes the template."""
    tree = parsed(code)
    mask = _last_called(name, tree) if tree else None
    return mask is not None and all(
        isinstance(statement, ast.Pass)
        or getattr(getattr(statement, "value", None), "id", "") in ("mask", "bonus")
        for statement in without_docstring(mask.body)
    )


def _last_called(name: str, tree: ast.Module) -> ast.FunctionDef | None:
    masks = [s for s in tree.body if isinstance(s, ast.FunctionDef) and s.name == name]
    return masks[-1] if masks else None


def _assembled(block: str, other_blocks: Sequence[str], name: str) -> str:
    tree = parsed(block)
    mask = _last_called(name, tree) if tree else None
    if tree is None or mask is None:
        return block + "\n"
    # What precedes the mask in its own block stays, for the sandbox to pass or refuse.
    position = tree.body.index(mask)
    read = _names_read(tree.body)
    kept = [
        s for s in tree.body[:position] if not (_is_example(s, name) or _is_idle_import(s, read))
    ]
    kept.append(mask)
    lines = block.split("\n")
    offered = [pair for code in other_blocks for pair in _statements(code)]
    offered += [(statement, _source(lines, statement)) for statement in tree.body[position + 1 :]]
    helpers = {INITIAL, UPDATE} if KEPT in Signature.of_source(mask, tree).named else set()
    parts = [*_needed(kept, offered, helpers), *(_source(lines, statement) for statement in kept)]
    if "torch" not in _names_bound(kept):
        parts.insert(0, "import torch")
    imports = dict.fromkeys(part for part in parts if part.startswith(("import ", "from ")))
    return "\n\n\n".join(["\n".join(imports), *(p for p in parts if p not in imports)]) + "\n"


def _statements(code: str) -> list[tuple[ast.stmt, str]]:
    tree, lines = parsed(code), code.split("\n")
    return [(statement, _source(lines, statement)) for statement in tree.body] if tree else []


def _needed(
    kept: Sequence[ast.stmt], offered: Sequence[tuple[ast.stmt, str]], helpers: set[str]
) -> list[str]:
    """The source of the offered `helpers`, and of whatever they or `kept` read."""
    unused = {name: pair for pair in offered for name in _names_bound([pair[0]])}
    needed: set[ast.stmt] = set()
    own, wanted = _names_bound(kept), _names_read(kept) | helpers
    while wanted:
        name = wanted.pop()
        if name in unused and name not in own:
            statement, _ = unused.pop(name)
            needed.add(statement)
            wanted |= _names_read([statement])
    return [source for statement, source in offered if statement in needed]


def _is_example(statement: ast.stmt, name: str) -> bool:
    read = _names_read([statement])
    calls_helper = not isinstance(statement, ast.FunctionDef) and bool({INITIAL, UPDATE} & read)
    return calls_helper or name in _names_bound([statement]) | read


def _is_idle_import(statement: ast.stmt, read: set[str]) -> bool:
    """Models import these from habit, and should not be refused for one that they never use."""
    if isinstance(statement, ast.Import):
        modules = {alias.name for alias in statement.names}
    elif isinstance(statement, ast.ImportFrom):
        modules = {statement.module or ""}
    else:
        return False
    return modules <= {"numpy", "math", "typing"} and not _names_bound([statement]) & read


def _source(lines: Sequence[str], statement: ast.stmt) -> str:
    """The statement as it was written, comments included."""
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    return "\n".join(lines[first - 1 : statement.end_lineno])


def _names_bound(statements: Iterable[ast.stmt]) -> set[str]:
    names = set()
    for statement in statements:
        if not isinstance(statement, _Definition):
            continue
        if isinstance(statement, ast.FunctionDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            names |= {alias.asname or alias.name.split(".")[0] for alias in statement.names}
        else:
            names |= _names(statement, ast.Store)
    return names


def _names_read(statements: Iterable[ast.stmt]) -> set[str]:
    """The names that `statements` take from outside. A function's own are left out."""
    names: set[str] = set()
    for statement in statements:
        own: set[str] = set()
        if isinstance(statement, ast.FunctionDef):
            parameters = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
            own = parameters | _names(statement, ast.Store)
        names |= _names(statement, ast.Load) - own
    return names


def _names(tree: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}
