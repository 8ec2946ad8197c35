"""The Python files beside a user's checker that it imports. They are stored and sent with it."""

import ast
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from masksynth._util.code import parse_module
from masksynth.formats.text import read_text

Neighbours = tuple[tuple[str, str], ...]  # each module's name and source
_IMPORT_STATE = threading.RLock()  # a comparison loads checkers from several threads


def imported_beside(source: str, folder: Path) -> Neighbours:
    """The files in `folder` that `source` imports, directly or through each other."""
    found: dict[str, str] = {}
    waiting = _imports(source)
    while waiting:
        name = waiting.pop()
        if name not in found and (folder / f"{name}.py").is_file():
            found[name] = read_text(folder / f"{name}.py")
            waiting |= _imports(found[name])
    return tuple(sorted(found.items()))


@contextmanager
def importable(neighbours: Neighbours, folder: Path | None) -> Iterator[None]:
    """Offer them from `folder`, or else from copies. Another spec's may have the same names."""
    with _IMPORT_STATE, nullcontext(str(folder)) if folder else _copies(neighbours) as place:
        new = [name for name, _ in neighbours if name not in sys.modules]
        sys.path.append(place)
        try:
            yield
        finally:
            sys.path.remove(place)
            for name in new:
                sys.modules.pop(name, None)


@contextmanager
def _copies(neighbours: Neighbours) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, source in neighbours:
            Path(folder, Path(f"{name}.py").name).write_text(source, encoding="utf-8")
        yield folder


def _imports(source: str) -> set[str]:
    try:
        nodes = list(ast.walk(parse_module(source)))
    except SyntaxError:  # running it will name the line
        return set()
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return names | {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)}
