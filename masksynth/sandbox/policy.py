"""The first layer: what a candidate's source may say."""

import ast
import builtins
import difflib
import re
import symtable
from typing import NoReturn

import torch
from RestrictedPython.transformer import INSPECT_ATTRIBUTES, RestrictingNodeTransformer

from masksynth.sandbox import allowed
from masksynth.sandbox.errors import CandidateError, Failure

_NOT_RANDOM = "is random, and the code must give the same answer every time"
_ONLY_TENSORS = "the code may only compute on its arguments, with torch, math and itertools"


class MaskPolicy(RestrictingNodeTransformer):
    """RestrictedPython's rules, with its run-time guards replaced by static allow-lists.

    The stock guards refuse ordinary tensor code (`mask[:, 0] &= x`), cost a Python call per
    operation, and can be caught by `try`. A static refusal also covers branches that the judge
    never takes, which matters because an accepted mask is saved as a plain Python file.
    """

    def error(self, node: ast.AST, info: str, verdict: Failure = "refused") -> NoReturn:
        raise CandidateError(verdict, f"line {getattr(node, 'lineno', 1)}: {info}")

    def check_name(
        self, node: ast.AST, name: str | None, allow_magic_methods: bool = False
    ) -> None:
        if name is not None and name.startswith("__"):
            self.error(node, f"`{name}` is not allowed: {_ONLY_TENSORS}")

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.check_name(node, node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.node_contents_visit(node)
        if not isinstance(node.ctx, ast.Load):
            self.error(node, f"setting `.{node.attr}` could keep state between calls")
        if node.attr not in allowed.ATTRIBUTES and not _is_plain_format(node):
            self._reject_attribute(node, node.attr)
        return node

    def visit_keyword(self, node: ast.keyword) -> ast.AST:
        if node.arg == "cdata":  # torch.Tensor(cdata=...) takes a raw pointer
            self.error(node, f"`cdata` is not allowed: {_ONLY_TENSORS}")
        return self.node_contents_visit(node)

    def visit_Import(self, node: ast.Import) -> ast.AST:
        for alias in node.names:
            self._check_module(node, alias.name)
        return self.check_import_names(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        module = "." * node.level + (node.module or "")
        if module != "__future__":
            self._check_module(node, module)
            for alias in node.names:
                if alias.name not in allowed.MODULES[module]:
                    self._check_module(node, f"{module}.{alias.name}")
        return self.check_import_names(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> NoReturn:
        self.error(node, "classes are not allowed; write plain functions")

    def _unguarded(self, node: ast.AST) -> ast.AST:
        return self.node_contents_visit(node)

    # Safe without guards: whatever these reach was itself obtained through an allowed name.
    visit_AnnAssign = visit_Assign = visit_AugAssign = visit_Call = _unguarded
    visit_Nonlocal = visit_Subscript = visit_With = visit_For = visit_comprehension = _unguarded

    def _check_module(self, node: ast.AST, module: str) -> None:
        if module.rpartition(".")[2] in allowed.RANDOM:
            self.error(node, f"`{module}` {_NOT_RANDOM}")
        if module not in allowed.MODULES:
            self.error(node, f"importing `{module}` is not allowed: {_ONLY_TENSORS}")

    def _reject_attribute(self, node: ast.AST, name: str) -> NoReturn:
        if name in allowed.RANDOM:
            self.error(node, f"`{name}` {_NOT_RANDOM}")
        real = {*dir(torch), *dir(torch.Tensor), *dir(str), *INSPECT_ATTRIBUTES}
        if name.startswith("_") or name in real:
            self.error(node, f"`.{name}` is not allowed: {_ONLY_TENSORS}")
        close = difflib.get_close_matches(name, allowed.ATTRIBUTES, n=1)
        hint = f"; did you mean `.{close[0]}`?" if close else ""
        self.error(node, f"`.{name}` is not a torch function or tensor attribute{hint}", "error")


def _is_plain_format(node: ast.Attribute) -> bool:
    """`"{} {:.2f}".format`, but not `"{0.name}".format`, which would reach any attribute."""
    match node:
        case ast.Attribute(value=ast.Constant(value=str(template)), attr="format"):
            return not re.search(r"\{[^{}:]*[.\[]", template)
    return False


def check_builtins(scope: symtable.SymbolTable) -> None:
    """Refuse `open`, `eval` and the like, but not a local variable that is called `open`."""
    for symbol in scope.get_symbols():
        name = symbol.get_name()
        if symbol.is_global() and hasattr(builtins, name) and name not in allowed.BUILTINS:
            raise CandidateError("refused", f"`{name}` is not allowed: {_ONLY_TENSORS}")
    for child in scope.get_children():
        check_builtins(child)
