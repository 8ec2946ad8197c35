"""Arguments as they are written in a call."""

import ast
import inspect
from collections.abc import Hashable
from itertools import chain
from types import SimpleNamespace

from masksynth.compiler import layout
from masksynth.compiler.stand_ins import iteration
from masksynth.compiler.stand_ins.registry import STAND_INS
from masksynth.compiler.translation.calls import Keywords
from masksynth.compiler.translation.messages import Messages
from masksynth.compiler.translation.values import (
    BoundMethod,
    Closure,
    Constant,
    InstanceNamespace,
    Value,
    WholeInstance,
    Word,
)

_OF_A_LIST = {zip: iteration.columns, chain: iteration.flattened, max: max, min: min}


class CallArguments(Messages):
    def written_call(self, callee: Value, node: ast.Call) -> Value:
        if self._is_namespace_of_instance(callee, node):
            return InstanceNamespace()
        if (text := self.spoken(callee, node)) is not None:
            return text
        parts: list[tuple[Value, bool]] = []  # each with whether it is still to be spread
        for each in node.args:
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
