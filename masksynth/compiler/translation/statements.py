"""Statements."""

import ast
import importlib
from dataclasses import replace
from typing import Any

from masksynth.compiler import layout
from masksynth.compiler.stand_ins import containers
from masksynth.compiler.translation.expressions import OPERATORS, Expressions
from masksynth.compiler.translation.precomputing import only_read
from masksynth.compiler.translation.set_order import only_reports
from masksynth.compiler.translation.values import Constant, Pack, Value

_OTHERWISE_IN_NUMPY = (IndexError, ValueError, ZeroDivisionError)  # it may warn, or raise another
_KEYWORDS = {
    ast.ClassDef: "a class inside a function",
    ast.With: "`with`",
    ast.Try: "`finally`",
    ast.FunctionDef: "a decorator inside a function",
}


class Statements(Expressions):
    def block(self, statements: list[ast.stmt]) -> bool:
        with self.region(), self.distances.block():
            return any(self._statement(each) for each in statements)

    def _statement(self, node: ast.stmt) -> bool:
        self.note_line(node)
        match node:
            case ast.Pass() | ast.Nonlocal() | ast.Global() | ast.AnnAssign(value=None):
                pass
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Assign([target], source) | ast.AnnAssign(target, _, ast.expr() as source):
                self._assign(target, self._right_side(target, source))
            case ast.Assign(targets, source):
                shared = self.settled(self.evaluate(source))
                for each in targets:
                    self._assign(each, shared)
            case ast.AugAssign(target, op, source) if type(op) in OPERATORS:
                self._update(target, OPERATORS[type(op)][0], source)
            case ast.Delete(targets) if all(isinstance(each, ast.Subscript) for each in targets):
                for each in targets:
                    if isinstance(each, ast.Subscript) and isinstance(each.slice, ast.Slice):
                        self._assign(each, Constant(()))
                    else:
                        self.runtime("delete_item", *self._cell(each))
            case ast.FunctionDef(name) if all(map(_only_remembers, node.decorator_list)):
                self.bind(name, replace(self.closure(node), remembers=bool(node.decorator_list)))
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.If(test, body, orelse):
                return self._branch(self.evaluate(test), body, orelse)
            case ast.For():
                self._for(node)
            case ast.While():
                self._while(node)
            case ast.Try(finalbody=[]):
                self._try(node)
            case ast.Match(subject, cases):
                self._match_cases(self.settled(self.evaluate(subject)), cases)
            case ast.Assert(test, text):
                kind = ast.Constant(AssertionError)  # type: ignore[arg-type]
                failure = ast.Raise(ast.Call(kind, [text] if text else [], []))
                return self._branch(self.evaluate(test), [], [failure])
            case ast.Return() | ast.Raise() | ast.Break() | ast.Continue():
                self._go(node)
                return True
            case _:
                self.refuse(f"{_KEYWORDS.get(type(node), 'this statement')} is not supported")
        return False

    def _right_side(self, target: ast.expr, source: ast.expr) -> Value:
        match target, source:
            case ast.Tuple(targets), ast.Tuple(sources) if len(targets) == len(sources) and not any(
                isinstance(each, ast.Starred) for each in [*targets, *sources]
            ):
                parts = map(self._right_side, targets, sources)
                return Pack(tuple(self.settled(each) for each in parts))
            case ast.Name(name), _ if self.frame.scope.origin.file_name:
                if datum := self.worked_out(source, only_read(name, self.frame.scope)):
                    return datum
        return self.evaluate(source)

    def _go(self, node: ast.stmt) -> None:
        match node:
            case ast.Return(value):
                self.leave(self._returned(value) if value else Constant(None))
            case ast.Raise((ast.Call(error) | (ast.expr() as error)) as raised):
                kind = self.evaluate(error)
                if self.in_try:  # otherwise the call ends either way
                    for each in getattr(raised, "args", []):
                        self.said(each)
                if not (isinstance(kind, Constant) and isinstance(kind.content, type)):
                    self.throw(NotImplementedError)
                elif self.frame.scope.origin.file_name:
                    self.throw_own(kind.content)
                else:
                    self.throw(kind.content)
            case ast.Raise():
                self.runtime("fail", self.frame.handling or 0)
                self.code.jump(self.error_path())
            case _:
                self.code.jump(self.frame.loops[-1][isinstance(node, ast.Break)])

    def _returned(self, node: ast.expr) -> Value:
        """Violations are only counted, so the checker need not sort them or read their text."""
        if len(self.frame.callers) > 1 or not isinstance(node, ast.Call):
            return self.evaluate(node)
        match ast.unparse(node.func), node.args:
            case _, [ast.Starred()]:
                pass
            case "sorted" | "list", [inner] if self.is_built_in(node.func):
                return self.call(Constant(list), [self._returned(inner)], {})
            case "set" | "dict.fromkeys", [inner] if self.is_built_in(node.func):
                return self.call(Constant(containers.without_repeats), [self.evaluate(inner)], {})
        return self.evaluate(node)

    def _assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, value)
            case ast.Tuple(targets) | ast.List(targets):
                for each, part in zip(targets, self._parts(targets, value), strict=True):
                    self._assign(each.value if isinstance(each, ast.Starred) else each, part)
            case ast.Subscript(container, ast.Slice(start, stop, None)):
                word, whole = self.word(value), self.word(self.evaluate(container))
                bounds = [self.evaluate(each) if each else layout.NONE for each in (start, stop)]
                self.runtime("set_slice", whole, *bounds, word)
            case ast.Attribute(owner, name):
                word = self.word(value)
                self.set_attribute(self.settled(self.evaluate(owner)), name, word)
            case _:
                word = self.word(value)
                self.runtime("set_item", *self._cell(target), word)

    def _cell(self, target: ast.expr) -> tuple[Value, Value]:
        if not isinstance(target, ast.Subscript) or isinstance(target.slice, ast.Slice):
            self.refuse(f"changing `{ast.unparse(target)}` is not supported")
        return self.word(self.evaluate(target.value)), self.word(self.evaluate(target.slice))

    def _parts(self, targets: list[ast.expr], value: Value) -> tuple[Value, ...]:
        count = len(targets)
        star = next((i for i, each in enumerate(targets) if isinstance(each, ast.Starred)), count)
        items = value.items if isinstance(value, Pack) else self.unrolled(value)
        if items is not None and len(items) == count == star:
            return items
        sequence = self.runtime("unpacked", value, count - (star < count), int(star < count))
        parts = [self.runtime("item", sequence, index) for index in range(star)]
        if star < count:
            rest = self.runtime("sliced", sequence, star, star + 1 - count or layout.NONE)
            parts.append(self.runtime("converted", rest, layout.LIST))
            parts += [self.runtime("get_item", sequence, i - count) for i in range(star + 1, count)]
        return tuple(parts)

    def _update(self, target: ast.expr, operator: int, source: ast.expr) -> None:
        if isinstance(target, ast.Name):
            old = self.word(self.read(target.id))
            self.bind(target.id, self.runtime("in_place", operator, old, self.evaluate(source)))
        elif isinstance(target, ast.Attribute):
            owner = self.settled(self.evaluate(target.value))
            old = self.word(self.attribute(owner, target.attr))
            new = self.runtime("in_place", operator, old, self.evaluate(source))
            self.set_attribute(owner, target.attr, new)
        else:
            cell = self._cell(target)
            old = self.runtime("get_item", *cell)
            new = self.runtime("in_place", operator, old, self.evaluate(source))
            self.runtime("set_item", *cell, new)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            try:
                content: Any
                if isinstance(node, ast.ImportFrom):
                    content = getattr(importlib.import_module(node.module or ""), alias.name)
                else:
                    content = importlib.import_module(alias.name)
                    content = content if alias.asname else __import__(alias.name)
            except (ImportError, AttributeError, ValueError):
                self.refuse(f"{alias.name} cannot be imported here")
            self.bind(alias.asname or alias.name.partition(".")[0], Constant(content))

    def _branch(self, test: Value, body: list[ast.stmt], orelse: list[ast.stmt]) -> bool:
        flag = self.truth(test)
        if isinstance(flag, bool):
            return self.block(body if flag else orelse)
        otherwise, end = self.code.label(), self.code.label()
        distance = self.distances.of_truth(test, self.by_user)

        def way(statements: list[ast.stmt], holds: bool) -> bool:
            with self.distances.block():
                self.distances.enter(distance, self.by_user, holds)
                return self.block(statements)

        self.code.jump_unless(flag, otherwise)
        body_ends = way(body, holds=True)
        self.code.jump(end, otherwise)
        other_ends = way(orelse, holds=False)
        self.code.enter(end)
        if body_ends != other_ends:  # then the test also guards the rest of the block
            self.distances.enter(distance, self.by_user, holds=other_ends)
        return body_ends and other_ends

    def _turn(self, body: list[ast.stmt], end: str) -> None:
        onward = self.code.label()
        self.frame.loops.append((onward, end))
        self.block(body)
        self.frame.loops.pop()
        self.code.enter(onward)

    def _for(self, node: ast.For) -> None:
        end = self.code.label()

        def consume(item: Value) -> None:
            self._assign(node.target, item)
            self._turn(node.body, end)

        source, scope = self.only_looked_into(node.iter), self.frame.scope
        may_be_set = isinstance(source, str) and scope.origin.file_name and not self.in_try
        if may_be_set and scope.node and only_reports(node, scope.node, self.is_own):
            source = self.runtime("in_any_order", source)
        self.iterate(source, consume)
        self.block(node.orelse)
        self.code.enter(end)

    def _while(self, node: ast.While) -> None:
        head, otherwise, end = self.code.label(), self.code.label(), self.code.label()
        self.code.enter(head)
        flag = self.truth(self.evaluate(node.test))
        if self.frame.scope.origin.file_name or flag is True:  # the library's other loops end
            self.runtime("count_turn")
        self.code.jump_unless(str(int(flag)) if isinstance(flag, bool) else flag, otherwise)
        self._turn(node.body, end)
        self.code.jump(head, otherwise)
        self.block(node.orelse)
        self.code.enter(end)

    def _try(self, node: ast.Try) -> None:
        code, outer = self.code, self.frame.on_error
        handlers, end = code.label(), code.label()
        self.frame.on_error = handlers
        self.block(node.body)
        self.frame.on_error = outer
        self.block(node.orelse)
        code.jump(end, handlers)
        error, earlier = self.runtime("last_error"), self.frame.handling
        self.frame.handling = error
        for handler in node.handlers:
            caught = self.evaluate(handler.type) if handler.type else Constant(BaseException)
            if not isinstance(caught, Constant):
                self.refuse("this `except` is not supported")
            matches, later = "0", code.label()
            for number, kind in enumerate(self.errors):
                unsure = self.sources.with_numpy and kind in _OTHERWISE_IN_NUMPY
                if number and not unsure and issubclass(kind, caught.content):
                    matches = code.value(f"or i64 {matches}, {code.compare('eq', error, number)}")
            code.jump_unless(matches, later)
            if handler.name:
                self.bind(handler.name, str(layout.UNKNOWN_TEXT))
            self.block(handler.body)
            code.jump(end, later)
        self.frame.handling = earlier
        code.jump(outer, end)

    def _match_cases(self, subject: Value, cases: list[ast.match_case]) -> None:
        end = self.code.label()
        for case in cases:
            later = self.code.label()
            with self.region():
                self._require(self._fits(subject, case.pattern), later)
                if case.guard:
                    self._require(self.evaluate(case.guard), later)
                self.block(case.body)
            self.code.jump(end, later)
        self.code.enter(end)

    def _require(self, test: Value, otherwise: str) -> None:
        self.code.jump_unless(self.runtime("truth", test), otherwise)

    def _fits(self, subject: Value, pattern: ast.pattern) -> Value:
        match pattern:
            case ast.MatchValue(wanted):
                return self.compare(ast.Eq(), subject, self.evaluate(wanted))
            case ast.MatchSingleton(content):
                return self.compare(ast.Is(), subject, Constant(content))
            case ast.MatchAs(None, name):
                if name:
                    self.bind(name, subject)
                return Constant(True)
            case ast.MatchOr([first, *others]):
                rest = ast.MatchOr(others) if len(others) > 1 else others[0]
                flag = self.truth(self._fits(subject, first))
                return self.either(flag, lambda: Constant(True), lambda: self._fits(subject, rest))
        return self.refuse(f"the pattern `{ast.unparse(pattern)}` is not supported")


def _only_remembers(decorator: ast.expr) -> bool:
    name = ast.unparse(decorator).partition("(")[0].removeprefix("functools.")
    return name in ("cache", "lru_cache")
