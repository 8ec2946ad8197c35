"""Expressions."""

import ast
import operator
from collections.abc import Callable
from enum import Enum, EnumType
from functools import partial
from types import UnionType
from typing import Any

import numpy as np

from masksynth.compiler import layout
from masksynth.compiler.stand_ins import arithmetic, containers, iteration
from masksynth.compiler.translation.conditions import Conditions
from masksynth.compiler.translation.core import is_data
from masksynth.compiler.translation.precomputing import precomputed
from masksynth.compiler.translation.set_order import changes_nothing, is_message
from masksynth.compiler.translation.values import (
    COMPREHENSIONS,
    BoundMethod,
    Closure,
    Comprehension,
    Constant,
    Datum,
    Name,
    Pack,
    Stream,
    Value,
    WholeInstance,
    Word,
)

OPERATORS: dict[type, tuple[int, Callable[[Any, Any], Any]]] = {
    ast.Add: (layout.ADD, operator.add),
    ast.Sub: (layout.SUBTRACT, operator.sub),
    ast.Mult: (layout.MULTIPLY, operator.mul),
    ast.Div: (layout.DIVIDE, operator.truediv),
    ast.FloorDiv: (layout.FLOOR_DIVIDE, operator.floordiv),
    ast.Mod: (layout.MODULO, operator.mod),
    ast.Pow: (layout.POWER, operator.pow),
    ast.BitAnd: (layout.AND, operator.and_),
    ast.BitOr: (layout.OR, operator.or_),
    ast.BitXor: (layout.XOR, operator.xor),
    ast.LShift: (layout.SHIFT_LEFT, operator.lshift),
    ast.RShift: (layout.SHIFT_RIGHT, operator.rshift),
}
_COMPARISONS: dict[type, tuple[int, bool]] = {  # and whether the sides change places
    ast.Eq: (layout.EQUAL, False),
    ast.NotEq: (layout.UNEQUAL, False),
    ast.Lt: (layout.LESS, False),
    ast.LtE: (layout.AT_MOST, False),
    ast.Gt: (layout.LESS, True),
    ast.GtE: (layout.AT_MOST, True),
}
_BUILDERS: dict[type, type] = {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}
# Built-ins that may be given a set's members in any order. Some are told whether it is a set.
_RANKERS = (min, max, sorted, set, frozenset, len)
_TOLD = {
    sum: arithmetic.sum_of_members,
    any: iteration.any_of_members,
    all: iteration.all_of_members,
}


class Expressions(Conditions):
    def evaluate(self, node: ast.expr) -> Value:
        self.note_line(node)
        if isinstance(node, ast.Call) and (datum := self.worked_out(node)):
            return datum
        match node:
            case ast.Constant(content):
                return Constant(content)
            case ast.Name(name):
                return self.read(name)
            case ast.Attribute(owner, name):
                return self.attribute(self.evaluate(owner), name)
            case ast.Subscript(container, key):
                return self.subscript(self.only_looked_into(container), key)
            case ast.BinOp(left, op, right):
                first = self.evaluate(left)
                if isinstance(first, Constant) and (type(first.content), type(op)) == (
                    str,
                    ast.Mod,
                ):
                    return self._percent(first.content, right)
                return self._binary(op, first, self.evaluate(right))
            case ast.UnaryOp(op, operand):
                return self._unary(op, self.evaluate(operand))
            case ast.BoolOp(op, operands):
                return self.short_circuit(isinstance(op, ast.And), operands)
            case ast.Compare(left, tests, others):
                return self._chain(self.evaluate(left), tests, others)
            case ast.IfExp(test, chosen, other):
                return self.chosen_by(self.evaluate(test), chosen, other)
            case ast.NamedExpr(ast.Name(name), source):
                word = self.word(self.evaluate(source))
                self.bind(name, word)
                return word
            case ast.Lambda():
                return self.closure(node)
            case ast.Call(function):
                callee = self.evaluate(function)
                return self._in_any_order(callee, node) or self.written_call(callee, node)
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return self._display(node, items)
            case ast.Dict(keys, values):
                return self._dictionary(keys, values)
            case ast.JoinedStr(parts):
                return self.formatted(parts)
            case ast.Yield(source) if self.frame.consume:
                self.frame.consume(self.evaluate(source) if source else Constant(None))
                return Constant(None)
            case ast.YieldFrom(source) if self.frame.consume:
                self.iterate(self.evaluate(source), self.frame.consume)
                return Constant(None)
        if isinstance(node, COMPREHENSIONS):
            return self._comprehension(node)
        return self.refuse(f"`{ast.unparse(node)}` is not supported")

    def only_looked_into(self, node: ast.expr) -> Value:
        """Evaluate a container that is about to be searched, indexed or looped over."""
        is_made = isinstance(node, (ast.Call, ast.BinOp, *COMPREHENSIONS))
        return (is_made and self.worked_out(node, shared=True)) or self.evaluate(node)

    def worked_out(self, node: ast.expr, shared: bool = False) -> Datum | None:
        if not (self.precompute and self.frame.scope.origin.file_name):
            return None
        datum = precomputed(node, self.frame.scope, self.instance, shared)
        self.precomputed |= datum is not None and not isinstance(node, ast.Subscript)
        return datum

    def subscript(self, container: Value, key: ast.expr) -> Value:
        match key:
            case ast.Slice(start, stop, step):
                word = self.word(container)
                bounds = [self.evaluate(each) if each else Constant(None) for each in (start, stop)]
                match container, bounds:
                    case Name(), [Constant(first), Constant(last)] if not step:
                        return self._text_or(
                            word,
                            lambda text: text[first:last],
                            lambda: self.runtime("sliced", word, *bounds),
                        )
                if step:
                    return self.runtime("strided", word, *bounds, self.evaluate(step))
                return self.runtime("sliced", word, *bounds)
            case ast.Tuple([*rest, ast.Slice(None, None, None)]) if rest:
                return self.subscript(container, _axes(rest))
            case ast.Tuple([ast.Slice() as rows, *rest]) if rest:
                part = self.subscript(container, rows)
                inner = ast.Subscript(ast.Name(".row"), _axes(rest))
                pick = self.closure(ast.Lambda(_parameters(".row"), inner))
                return self.call(Constant(containers.each_row), [part, pick], {})
            case ast.Tuple([first_axis, *rest]) if _is_new_axis(first_axis):
                part = self.subscript(container, _axes(rest)) if rest else container
                return self.call(Constant(containers.new_axis), [part], {})
        return self.item(container, self.evaluate(key))

    def item(self, container: Value, key: Value) -> Value:
        match container, key:
            case WholeInstance(), Constant(str(name)):
                if name in self.instance:
                    return Datum(self.instance[name])
                self.throw(KeyError)
                return str(layout.NONE)
            case Pack(items), Constant(int(index)) if -len(items) <= index < len(items):
                return items[index]
            case Constant(tuple(items)), Constant(int(index)) if -len(items) <= index < len(items):
                return Constant(items[index])
            case Constant(EnumType() as kind), _:
                return self.item(Constant(dict(kind.__members__)), key)
            case Constant(dict(table)), Constant(str(name)) if name in table:
                return Constant(table[name])
            case Datum([*_, str()]), _:
                return Name(self.runtime("get_item", container, key))
            case Name(), Constant(int(index)):
                return self._text_or(
                    container,
                    lambda text: text[index],
                    lambda: self.runtime("get_item", container, key),
                )
        return self.runtime("get_item", container, key)

    def _text_or(
        self, value: Word, of_text: Callable[[str], Any], otherwise: Callable[[], Value]
    ) -> Name:
        """What comes from a name may also be None, or the list that `split` gives."""
        is_text = self.runtime("is_text", value)
        result = self.either(is_text, lambda: self.of_each_name(value, of_text), otherwise)
        return Name(self.word(result))

    def _percent(self, template: str, right: ast.expr) -> Value:
        if isinstance(right, ast.Tuple):
            parts = [self.said(each) for each in right.elts]
            return self.rendered(lambda *values: template % values, parts)
        return self.rendered(template.__mod__, [self.said(right)])

    def _binary(self, op: ast.operator, left: Value, right: Value) -> Value:
        if isinstance(op, ast.MatMult):
            return self.call(Constant(np.dot), [left, right], {})
        code, apply = OPERATORS[type(op)]
        match left, right:
            case Constant(str(first)), Constant(str(second)) if code == layout.ADD:
                return Constant(first + second)
            case Constant(type() | UnionType() as first), Constant(second):  # `int | float`
                return Constant(apply(first, second))
        result = self.runtime("binary", code, left, right)
        if code == layout.MULTIPLY:  # as in `["too long"] * (length > limit)`
            self.distances.grade(result, self.distances.of(right))
        return result

    def _unary(self, op: ast.unaryop, operand: Value) -> Value:
        match op, operand:
            case ast.Not(), _:
                distance = self.distances.of_truth(operand, self.by_user)
                return self.distances.noted(self.boolean(self.truth(operand), True), distance)
            case ast.USub(), Constant(int(number) | float(number)):
                return Constant(-number)
            case ast.Invert(), _:
                return self.runtime("invert", operand, 0)
        return self.runtime("signed", -1 if isinstance(op, ast.USub) else 1, operand)

    def _chain(self, left: Value, tests: list[ast.cmpop], others: list[ast.expr]) -> Value:
        if isinstance(tests[0], ast.In | ast.NotIn) and isinstance(others[0], ast.List):
            others = [ast.Tuple(others[0].elts), *others[1:]]  # which need not be built
        searched = isinstance(tests[0], ast.In | ast.NotIn)
        right = self.only_looked_into(others[0]) if searched else self.evaluate(others[0])
        if len(tests) == 1:
            return self.compare(tests[0], left, right)
        right = self.settled(right)
        first = self.compare(tests[0], left, right)
        return self.combined(True, first, lambda: self._chain(right, tests[1:], others[1:]), [])

    def compare(self, test: ast.cmpop, left: Value, right: Value) -> Value:
        if isinstance(test, ast.Is | ast.IsNot):
            return self.boolean(self._identical(left, right), isinstance(test, ast.IsNot))
        if isinstance(test, ast.In | ast.NotIn):
            return self.boolean(self._contains(right, left), isinstance(test, ast.NotIn))
        match left, right:
            case Constant(int(a) | str(a)), Constant(int(b) | str(b)) if isinstance(test, ast.Eq):
                return Constant(a == b)
        code, swapped = _COMPARISONS[type(test)]
        words = [self.word(left), self.word(right)]
        words = words[::-1] if swapped else words
        distance = self.distances.of_comparison(code, *words) if self.by_user else None
        return self.distances.noted(self.runtime("comparison", code, *words), distance)

    def _identical(self, left: Value, right: Value) -> Word | bool:
        if isinstance(left, Constant) and isinstance(right, Constant):
            return left.content is right.content
        if not (is_data(left) and is_data(right)) or isinstance(left, Pack | Stream):
            return left is right
        for member, other in ((left, right), (right, left)):
            content = member.content if isinstance(member, Constant) else None
            if isinstance(content, Enum) and not isinstance(content, int | float | str):
                return self.runtime("is_member", other, member)
        return self.runtime("identical", left, right)

    def _contains(self, container: Value, wanted: Value) -> Word | bool:
        match container, wanted:
            case WholeInstance(), Constant(str(name)):
                return name in self.instance
            case Name(), Constant(str(part)):
                search = partial(self.runtime, "contains", container, wanted)
                return self.truth(self._text_or(container, lambda text: part in text, search))
            case Stream() | Pack(), _:
                arguments = [container, self.settled(wanted)]
                return self.truth(self.call(Constant(iteration.is_among), arguments, {}))
        return self.runtime("contains", container, wanted)

    def _display(self, node: ast.expr, items: list[ast.expr]) -> Value:
        if any(isinstance(each, ast.Starred) for each in items):
            result = self.gathered(
                [
                    (self.evaluate(each.value), True)
                    if isinstance(each, ast.Starred)
                    else (self.evaluate(each), False)
                    for each in items
                ]
            )
            builder = {ast.Tuple: tuple, ast.Set: set}.get(type(node))
            return self.call(Constant(builder), [result], {}) if builder else result
        values = tuple(self.settled(self.evaluate(each)) for each in items)
        if isinstance(node, ast.List):
            return self.sequence(layout.LIST, values)
        if isinstance(node, ast.Set):
            return self.call(Constant(set), [Pack(values)], {})
        if all(isinstance(each, Constant) for each in values):
            return Constant(tuple(each.content for each in values if isinstance(each, Constant)))
        return Pack(values)

    def _dictionary(self, keys: list[ast.expr | None], values: list[ast.expr]) -> Word:
        result = self.runtime("new_table", layout.DICT, layout.ABSENT)
        for key, value in zip(keys, values, strict=True):
            if key is None:
                self.call_method(result, "update", [self.evaluate(value)], {})
            else:
                self.runtime("set_item", result, self.evaluate(key), self.evaluate(value))
        return result

    def _in_any_order(self, callee: Value, node: ast.Call) -> Value | None:
        """A call such as `sum(... for zone in zones)`, which may run over a set."""
        function = callee.content if isinstance(callee, Constant) else None
        if len(node.args) != 1 or not self.frame.scope.origin.file_name:
            return None
        [argument], options = node.args, {each.arg for each in node.keywords}
        told = next((new for old, new in _TOLD.items() if function is old and not options), None)
        ranks = any(function is each for each in _RANKERS) and options <= {"default", "reverse"}
        loop = argument if isinstance(argument, ast.GeneratorExp | ast.ListComp) else None
        if not (told or (ranks and loop)) or isinstance(argument, ast.Starred):
            return None
        if loop and not self.is_order_free(loop):
            return None
        source = self.only_looked_into(loop.generators[0].iter) if loop else self.evaluate(argument)
        is_word = isinstance(source, str)
        shuffled = self.runtime("is_shuffled", source) if is_word else Constant(False)
        items = self.runtime("in_any_order", source) if is_word else source
        items = self._comprehension(loop, items) if loop else items
        self.note_line(node)
        if told:
            return self.call(Constant(told), [items, shuffled], {})
        keywords = {str(each.arg): self.evaluate(each.value) for each in node.keywords}
        return self.call(callee, [items], keywords)

    def is_order_free(self, node: ast.AST) -> bool:
        """Inside `try`, the order would decide which error is caught."""
        return not self.in_try and changes_nothing(node, self.is_own)

    def is_own(self, name: str) -> bool:
        """Whether a name may stand for one of the user's functions, methods or classes."""
        scope = self.frame.scope
        owner = scope.owner(name)
        value = owner.known.get(name) if owner else Constant(scope.origin.names.get(name))
        if isinstance(value, Constant):
            own = value.content in self.sources.classes if type(value.content) is type else False
            if own or self.sources.closure(value.content) or self.sources.is_beside(value.content):
                return True
        is_method = any(self.sources.closure(vars(k).get(name)) for k in self.sources.classes)
        return is_method or isinstance(value, Closure | BoundMethod)

    def _comprehension(self, node: Comprehension, first: Value | None = None) -> Value:
        """It is a generator function, called at once with its first iterable."""
        item = ast.Tuple([node.key, node.value]) if isinstance(node, ast.DictComp) else node.elt
        body: list[ast.stmt] = [ast.Expr(ast.Yield(item))]
        for clause in reversed(node.generators):
            for test in reversed(clause.ifs):
                body = [ast.If(test, body, [])]
            source = ast.Name(".0") if clause is node.generators[0] else clause.iter
            body = [ast.For(clause.target, source, body, [])]
        shared = [each.target.id for each in ast.walk(node) if isinstance(each, ast.NamedExpr)]
        function = ast.FunctionDef(
            "comprehension", _parameters(".0"), [ast.Nonlocal(shared), *body], []
        )
        if first is None:
            first = self.only_looked_into(node.generators[0].iter)
            is_blind = isinstance(node, ast.SetComp) or is_message(item)
            if is_blind and isinstance(first, str) and self.is_order_free(node):
                first = self.runtime("in_any_order", first)
        stream = self.call(Closure(function, self.frame.scope, {}), [first], {})
        builder = _BUILDERS.get(type(node))
        result = self.call(Constant(builder), [stream], {}) if builder else stream
        if isinstance(item, ast.Subscript) and not any(each.ifs for each in node.generators):
            self.distances.mark_given(result)
        return result


def _is_new_axis(node: ast.expr) -> bool:
    return ast.unparse(node) == "None" or getattr(node, "attr", None) == "newaxis"


def _axes(nodes: list[ast.expr]) -> ast.expr:
    return nodes[0] if len(nodes) == 1 and not _is_new_axis(nodes[0]) else ast.Tuple(nodes)


def _parameters(name: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(name)], None, [], [], None, [])
