"""Turns the functions of `runtime` into LLVM's text."""

import ast
import inspect
from functools import cache
from types import FunctionType
from typing import Any

from masksynth._util.code import parse_module
from masksynth.compiler import layout
from masksynth.compiler.assembly import Assembly, signature
from masksynth.compiler.runtime import (
    distances,
    entry,
    indexing,
    iterators,
    machine,
    numbers,
    operators,
    records,
    routes,
    sequences,
    sums,
    tables,
    words,
)

MODULES = (
    *(words, tables, sequences, iterators, numbers, operators, sums),
    *(indexing, records, routes, distances, entry),
)
_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "sdiv",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "shl",
    ast.RShift: "ashr",
}
_PREDICATES = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "slt",
    ast.LtE: "sle",
    ast.Gt: "sgt",
    ast.GtE: "sge",
}


def is_runtime_function(function: object) -> bool:
    return isinstance(function, FunctionType) and any(
        function.__module__ == module.__name__ for module in MODULES
    )


@cache
def runtime_text(with_bodies: bool) -> str:
    """The runtime. A checker gets the inline functions, and only declarations of the others."""
    parts = list(machine.DECLARATIONS)
    for module in MODULES:
        for node in parse_module(inspect.getsource(module)).body:
            if not isinstance(node, ast.FunctionDef):
                continue
            head = signature(node.name, [f"in.{each.arg}" for each in node.args.args])
            if node.name in machine.INLINE:
                head = f"internal {head} alwaysinline"
            elif not with_bodies:
                parts.append(f"declare {head} nounwind")
                continue
            parts.append(_Function(node, vars(module)).code.definition(f"{head} nounwind"))
    return "\n".join(parts)


class _Function:
    def __init__(self, node: ast.FunctionDef, names: dict[str, Any]) -> None:
        self.code, self.names = Assembly(), names
        self.slots: dict[str, str] = {}
        self.loops: list[tuple[str, str]] = []
        self.failed = self.code.label()
        for each in node.args.args:
            self.assign(ast.Name(each.arg), f"%in.{each.arg}")
        self.block(node.body[1:] if ast.get_docstring(node) else node.body)
        self.code.give(0, then=self.failed)
        self.code.give(0, failed=True)

    def assign(self, target: ast.expr, word: str) -> None:
        assert isinstance(target, ast.Name)
        if target.id not in self.slots:
            self.slots[target.id] = self.code.slot()
        self.code.store(self.slots[target.id], word)

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.statement(statement)

    def statement(self, node: ast.stmt) -> None:
        code = self.code
        match node:
            case ast.Expr(value):
                self.word(value)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                for target, word in zip(targets, [self.word(v) for v in values], strict=True):
                    self.assign(target, word)
            case ast.Assign([target], value):
                self.assign(target, self.word(value))
            case ast.AugAssign(target, operator, value):
                self.assign(target, self.word(ast.BinOp(target, operator, value)))
            case ast.Return(ast.expr() as value):
                code.give(self.word(value))
            case ast.Raise(ast.Name(name)):
                number = [error.__name__ for error in layout.ERRORS].index(name)
                code.call("fail", [number], self.failed)
                code.jump(self.failed)
            case ast.If(test, body, orelse):
                otherwise, end = code.label(), code.label()
                code.jump_unless(self.word(test), otherwise)
                self.block(body)
                code.jump(end, otherwise)
                self.block(orelse)
                code.enter(end)
            case ast.While(test, body):
                head, end = code.label(), code.label()
                code.enter(head)
                code.jump_unless(self.word(test), end)
                self.loop_body(body, head, end)
            case ast.For(target, ast.Call(ast.Name("range"), bounds), body):
                start, stop = ["0", *map(self.word, bounds)][-2:]
                counter, head, end = code.slot(), code.label(), code.label()
                code.store(counter, start)
                code.enter(head)
                position = code.load(counter)
                code.jump_unless(code.compare("slt", position, stop), end)
                code.store(counter, code.value(f"add i64 {position}, 1"))
                self.assign(target, position)
                self.loop_body(body, head, end)
            case ast.Continue():
                code.jump(self.loops[-1][0])
            case _:
                raise SyntaxError(f"the runtime may not use {ast.unparse(node)}")

    def loop_body(self, body: list[ast.stmt], head: str, end: str) -> None:
        self.loops.append((head, end))
        self.block(body)
        self.loops.pop()
        self.code.jump(head, end)

    def named(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            return getattr(self.named(node.value), node.attr)
        assert isinstance(node, ast.Name)
        return self.names[node.id]

    def word(self, node: ast.expr) -> str:
        code = self.code
        match node:
            case ast.Constant(int(number)):
                return str(int(number))
            case ast.Name(name) if name in self.slots:
                return code.load(self.slots[name])
            case ast.Name() | ast.Attribute():
                return str(self.named(node))
            case ast.BinOp(left, operator, right):
                operands = f"{self.word(left)}, {self.word(right)}"
                return code.value(f"{_OPERATORS[type(operator)]} i64 {operands}")
            case ast.UnaryOp(ast.USub(), operand):
                return code.value(f"sub i64 0, {self.word(operand)}")
            case ast.UnaryOp(ast.Not(), operand):
                return code.compare("eq", self.word(operand), 0)
            case ast.Compare(left, [ast.In() | ast.NotIn() as test], [ast.Tuple(options)]):
                word, found = self.word(left), "0"
                for option in options:
                    matches = code.compare("eq", word, self.word(option))
                    found = code.value(f"or i64 {found}, {matches}")
                return found if isinstance(test, ast.In) else code.compare("eq", found, 0)
            case ast.Compare(left, tests, others):
                chain, holds = [self.word(each) for each in [left, *others]], "1"
                for place, link in enumerate(tests):
                    passes = code.compare(_PREDICATES[type(link)], *chain[place : place + 2])
                    holds = code.value(f"and i64 {holds}, {passes}")
                return holds
            case ast.BoolOp(operator, [first, *others]):
                rest = ast.BoolOp(operator, others) if len(others) > 1 else others[0]
                if isinstance(operator, ast.And):
                    return self.word(ast.IfExp(first, rest, ast.Constant(0)))
                return self.word(ast.IfExp(first, ast.Constant(1), rest))
            case ast.IfExp(condition, chosen, other):
                result, otherwise, end = code.slot(), code.label(), code.label()
                code.jump_unless(self.word(condition), otherwise)
                code.store(result, self.word(chosen))
                code.jump(end, otherwise)
                code.store(result, self.word(other))
                code.enter(end)
                return code.load(result)
            case ast.Call(function, arguments):
                return self.call(self.named(function), [self.word(each) for each in arguments])
        raise SyntaxError(f"the runtime may not use {ast.unparse(node)}")

    def call(self, function: Any, operands: list[str]) -> str:
        if not isinstance(function, machine.Instruction):
            assert len(operands) == function.__code__.co_argcount, function
            return self.code.call(function.__name__, operands, self.failed)
        for line in function.lines:
            if line.startswith(("store", "call void")):
                self.code.write(line.format(*operands))
            else:
                operands.append(self.code.value(line.format(*operands)))
        return operands[-1]
