"""`and`, `or` and conditional expressions, with their branch distances."""

import ast
from collections.abc import Callable
from functools import partial

from masksynth.compiler import layout
from masksynth.compiler.translation.arguments import CallArguments
from masksynth.compiler.translation.values import Distance, Value, WholeInstance


class Conditions(CallArguments):
    def chosen_by(self, test: Value, chosen: ast.expr, other: ast.expr) -> Value:
        distance = self.distances.of_truth(test, self.by_user)

        def way(node: ast.expr, holds: bool) -> Value:
            self.distances.enter(distance, self.by_user, holds)
            return self.evaluate(node)

        if isinstance(flag := self.truth(test), bool):
            return self.evaluate(chosen if flag else other)
        return self.either(flag, partial(way, chosen, True), partial(way, other, False))

    def short_circuit(self, is_and: bool, operands: list[ast.expr]) -> Value:
        first, rest = self.evaluate(operands[0]), operands[1:]
        if not rest:
            return first
        second = partial(self.short_circuit, is_and, rest)
        return self.combined(is_and, self.settled(first), second, rest)

    def combined(
        self, is_and: bool, first: Value, second: Callable[[], Value], skipped: list[ast.expr]
    ) -> Value:
        """`first and second()`, or with `or`. `skipped` is what Python may leave unevaluated."""
        if isinstance(flag := self.truth(first), bool):
            return second() if flag == is_and else first
        distances, decisive = self.distances, layout.FALSE if is_and else layout.TRUE
        own = distances.of_truth(first, self.by_user)

        def go_on() -> Value:
            value = second()
            distances.noted(value, distances.of_truth(value, self.by_user))
            return self._with(value, distances.joined(own, value, decisive))

        def stop() -> Value:
            total = own
            for node in filter(self._is_plain_comparison, skipped):
                total = total and self._with_skipped(total, node, decisive)
            return self._with(first, total)

        return self.either(flag, *((go_on, stop) if is_and else (stop, go_on)))

    def is_built_in(self, function: ast.expr) -> bool:
        name, scope = ast.unparse(function).partition(".")[0], self.frame.scope
        return scope.owner(name) is None and name not in scope.origin.names

    def _with(self, value: Value, distance: Distance | None) -> Value:
        """A copy, since the value itself keeps its own distance."""
        if not distance:
            return value
        return self.distances.noted(self.code.value(f"add i64 {self.word(value)}, 0"), distance)

    def _with_skipped(self, total: Distance, node: ast.expr, decisive: int) -> Distance:
        """Evaluate a comparison for its distance alone. An error in it is no error."""
        code, handler = self.code, self.frame.on_error
        slot, self.frame.on_error = code.slot(), code.label()
        code.store(slot, 0)
        code.store(slot, self.word(value := self.evaluate(node)))
        code.enter(self.frame.on_error)
        self.frame.on_error = handler
        return self.distances.added(total, value, decisive, slot)

    def _is_plain_comparison(self, node: ast.expr) -> bool:
        match node:
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
                return self._is_plain(left) and self._is_plain(right)
        return False

    def _is_plain(self, node: ast.expr) -> bool:
        """Whether evaluating it changes nothing. Indexing a defaultdict would, for one."""
        match node:
            case ast.Name() | ast.Constant():
                return True
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div(), right):
                return self._is_plain(left) and self._is_plain(right)
            case ast.Call(ast.Name("len" | "abs") as function, [argument], []):
                return self.is_built_in(function) and self._is_plain(argument)
            case ast.Subscript(ast.Name(name), ast.Constant(str())):
                owner = self.frame.scope.owner(name)
                return owner is not None and isinstance(owner.known.get(name), WholeInstance)
        return False
