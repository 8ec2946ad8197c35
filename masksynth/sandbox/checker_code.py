"""What a checker that a model wrote may say.

Once confirmed it is saved, and runs like any user's checker, with the real modules and no
confinement. So a name belongs here only if it is harmless on every object that it can reach.
"""

import ast
import builtins
import re
import symtable
from types import CodeType
from typing import NoReturn

from RestrictedPython import compile_restricted_exec

from masksynth._util.code import parse_module
from masksynth.sandbox import allowed
from masksynth.sandbox.allowed import names
from masksynth.sandbox.errors import CandidateError, compiling
from masksynth.sandbox.policy import MaskPolicy

FILENAME = "<checker>"
FUNCTIONS = ("check", "cost")
MAX_CHARACTERS = 20_000

MODULES = {
    "__future__": names("annotations"),
    "bisect": names("bisect bisect_left bisect_right"),
    "collections": names("Counter defaultdict deque"),
    "itertools": allowed.MODULES["itertools"] | names("groupby dropwhile takewhile"),
    "math": allowed.MODULES["math"] | names("fmod gcd radians"),
    "typing": allowed.MODULES["typing"],
}
BUILTINS = allowed.BUILTINS
_ATTRIBUTES = names("""
    vehicle unit trip arrival start departure end
    add append appendleft clear copy count difference discard extend from_iterable fromkeys get
    index insert intersection isdisjoint issubset issuperset items keys most_common pop popleft
    remove reverse setdefault sort symmetric_difference union update values is_integer
    casefold endswith isdigit join lower lstrip replace rstrip split startswith strip title upper
""").union(*MODULES.values())
_ONLY_PLAIN = (
    "a checker may only compute on its arguments, in plain Python with math, itertools and "
    "collections"
)
_ENCODING = re.compile(r"\A(?:.*\n)?[ \t\f]*#.*coding[:=]")  # would make a file say something else


class _CheckerPolicy(MaskPolicy):
    def check_name(
        self, node: ast.AST, name: str | None, allow_magic_methods: bool = False
    ) -> None:
        if name is not None and name.startswith("__"):
            self._refuse(node, f"`{name}`")

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr == "format":  # allowed where the template reaches no attribute
            return super().visit_Attribute(node)
        if not isinstance(node.ctx, ast.Load):
            self._refuse(node, f"setting `.{node.attr}`")
        if node.attr not in _ATTRIBUTES:
            self._refuse(node, f"`.{node.attr}`")
        return self.node_contents_visit(node)

    def visit_Import(self, node: ast.Import) -> ast.AST:
        for alias in node.names:
            if alias.name not in MODULES:
                self._refuse(node, f"importing `{alias.name}`")
        return self.check_import_names(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            if alias.name not in MODULES.get(module, ()):
                self._refuse(node, f"importing `{module}.{alias.name}`")
        return self.check_import_names(node)

    def visit_Global(self, node: ast.Global) -> NoReturn:
        self._refuse(node, "`global`")

    def _refuse(self, node: ast.AST, what: str) -> NoReturn:
        self.error(node, f"{what} is not allowed: {_ONLY_PLAIN}")


def compile_checker(code: str) -> CodeType:
    """Check and compile `code`. Nothing runs yet. Raises CandidateError."""
    if len(code) > MAX_CHARACTERS:
        raise CandidateError("refused", f"the code is over {MAX_CHARACTERS:,} characters long")
    if _ENCODING.match(code):
        raise CandidateError("refused", "line 1: a comment may not name an encoding")
    with compiling():
        tree = parse_module(code, FILENAME)
        bytecode = compile_restricted_exec(tree, FILENAME, policy=_CheckerPolicy).code
        _check_builtins(symtable.symtable(code, FILENAME, "exec"))
    assert bytecode is not None  # the policy raises at the first fault
    return bytecode


def _check_builtins(scope: symtable.SymbolTable) -> None:
    """Refuse `open`, `eval` and the like, but not a local variable that is called `open`."""
    for symbol in scope.get_symbols():
        name = symbol.get_name()
        if symbol.is_global() and hasattr(builtins, name) and name not in BUILTINS:
            raise CandidateError("refused", f"`{name}` is not allowed: {_ONLY_PLAIN}")
    for child in scope.get_children():
        _check_builtins(child)
