"""Arguments as they are written in a call, and messages, whose text is never built."""

import ast
import inspect
import logging
from collections.abc import Hashable
from itertools import chain
from types import SimpleNamespace
from typing import Any

from masksynth.solving.native import layout
from masksynth.solving.native.stand_ins import containers, iteration
from masksynth.solving.native.stand_ins.registry import STAND_INS
from masksynth.solving.native.translation.attributes import Attributes
from masksynth.solving.native.translation.calls import Keywords
from masksynth.solving.native.translation.values import (
    BoundMethod,
    Closure,
    Constant,
    InstanceNamespace,
    Value,
    WholeInstance,
    Word,
)

_CHANGERS = {"pop", "popleft", "popitem", "setdefault", "next", "heappop"}
_OF_A_LIST = {zip: iteration.columns, chain: iteration.flattened, max: max, min: min}


class CallArguments(Attributes):
    def written_call(self, node: ast.Call) -> Value:
        callee, written = self.evaluate(node.func), node.args
        if _only_speaks(callee):
            self._only_effects(written)
            return Constant(None)
        given = [*written, *(each.value for each in node.keywords)]
        if self._is_namespace_of_instance(callee, node):
            return InstanceNamespace()
        if _makes_text(callee) and not all(isinstance(each, ast.Constant) for each in given):
            self._only_effects(given)
            return str(layout.UNKNOWN_TEXT)
        if isinstance(callee, BoundMethod) and callee.name == "add":
            written = [distinguishable(each) for each in written]
        parts: list[tuple[Value, bool]] = []  # each with whether it is still to be spread
        for each in written:
            if not isinstance(each, ast.Starred):
                parts.append((self.evaluate(each), False))
            elif (items := self.unrolled(value := self.evaluate(each.value))) is None:
                parts.append((value, True))
            else:
                parts += [(item, False) for item in items]
        keywords = {
            each.arg or self.refuse("`**` in a call is not supported"): self.evaluate(each.value)
            for each in node.keywords
        }
        self.note_line(node)
        if any(starred for _, starred in parts):
            return self._call_spread(callee, self.gathered(parts), keywords)
        return self.call(callee, [value for value, _ in parts], keywords)

    def _is_namespace_of_instance(self, callee: Value, node: ast.Call) -> bool:
        match callee, node:
            case Constant(kind), ast.Call(_, [], [ast.keyword(None, ast.Name(name))]):
                return kind is SimpleNamespace and type(self.read(name)) is WholeInstance
        return False

    def gathered(self, parts: list[tuple[Value, bool]]) -> Word:
        result = self.sequence(layout.LIST, ())
        for value, starred in parts:
            self.runtime("extend" if starred else "push", result, value)
        return result

    def _call_spread(self, callee: Value, arguments: Word, keywords: Keywords) -> Value:
        """A call with `*`. It gives up unless that brings just the arguments that are required."""
        match callee:
            case BoundMethod(owner, "union"):
                flat = self.call(Constant(iteration.flattened), [arguments], {})
                return self.call_method(owner, "union", [flat], keywords)
            case Constant(function) if isinstance(function, Hashable) and function in _OF_A_LIST:
                return self.call(Constant(_OF_A_LIST[function]), [arguments], keywords)
            case Constant(function) if callable(function):
                signature = inspect.signature(STAND_INS.get(function, function))
                names = [
                    n for n, each in signature.parameters.items() if each.default is each.empty
                ]
            case Closure(node, _, defaults):
                names = [each.arg for each in node.args.args if each.arg not in defaults]
            case _:
                self.refuse("`*` is not supported in this call")
        count = len(set(names) - set(keywords))
        self.runtime("require_length", arguments, count)
        spread: list[Value] = [self.runtime("item", arguments, place) for place in range(count)]
        return self.call(callee, spread, keywords)

    def _only_effects(self, nodes: list[ast.expr]) -> None:
        """Pass over the parts of a message, unless they change something."""
        for node in nodes:
            for each in ast.walk(node):
                name = getattr(each, "attr", None) or getattr(each, "id", None)
                if isinstance(each, ast.NamedExpr) or name in _CHANGERS:
                    self.settled(self.evaluate(node))
                    break

    def formatted(self, parts: list[ast.expr]) -> Value:
        texts = [self._known_text(part) for part in parts]
        if None not in texts:  # such as a key, f"max_{name}"
            return Constant("".join(map(str, texts)))
        self._only_effects([part.value for part in parts if isinstance(part, ast.FormattedValue)])
        return str(layout.MESSAGE if any(texts) else layout.UNKNOWN_TEXT)

    def _known_text(self, part: ast.expr) -> str | None:
        match part:
            case ast.Constant(str(text)):
                return text
            case ast.FormattedValue(ast.Name(name), -1, None):
                value = self.read(name)
                if isinstance(value, Constant) and type(value.content) in (str, int):
                    return str(value.content)
        return None


def distinguishable(node: ast.expr) -> ast.expr:
    """A message that goes into a set stands there as the tuple of its parts."""
    if not isinstance(node, ast.JoinedStr) or any(
        getattr(part, "format_spec", None) for part in node.values
    ):
        return node
    hashable: Any = containers.message_part
    parts = [
        ast.Call(ast.Constant(hashable), [part.value], [])
        if isinstance(part, ast.FormattedValue)
        else part
        for part in node.values
    ]
    return ast.Tuple(parts)


def _only_speaks(callee: Value) -> bool:
    """Whether a function does nothing but print or log."""
    if not isinstance(callee, Constant):
        return False
    logs = isinstance(getattr(callee.content, "__self__", None), logging.Logger)
    speakers = (print, logging.debug, logging.info, logging.warning)
    return logs or any(callee.content is each for each in speakers)


def _makes_text(callee: Value) -> bool:
    if not isinstance(callee, Constant):
        return False
    function = callee.content
    if isinstance(getattr(function, "__self__", None), str):
        return function.__name__ in ("format", "join")
    return function is str or function is repr or function is format
