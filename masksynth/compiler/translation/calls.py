"""Calls. A Python function's body is written out at each of them."""

import ast
import inspect
import numbers
from abc import abstractmethod
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from enum import EnumType
from functools import partial
from types import BuiltinMethodType, MethodDescriptorType, MethodType, MethodWrapperType
from typing import Any

import numpy as np

from masksynth.compiler import layout
from masksynth.compiler.image import STORABLE
from masksynth.compiler.runtime_assembly import is_runtime_function
from masksynth.compiler.stand_ins import containers
from masksynth.compiler.stand_ins.registry import METHODS, STAND_INS
from masksynth.compiler.translation.core import MAX_UNROLLED, Core
from masksynth.compiler.translation.values import (
    BoundMethod,
    Closure,
    Constant,
    Datum,
    Frame,
    Pack,
    Scope,
    Stream,
    Value,
    WholeInstance,
    assignments_in,
    body_of,
    is_generator,
    shared_names,
)

Keywords = dict[str, Value]
TEXT_MAKERS = {"__repr__", "__str__"}
_TYPE_CODES: dict[Any, set[int]] = {
    int: {layout.INT, layout.BOOL},
    float: {layout.FLOAT},
    bool: {layout.BOOL},
    numbers.Number: {layout.INT, layout.FLOAT, layout.BOOL},
    str: {layout.STRING},
    list: {layout.LIST},
    tuple: {layout.TUPLE},
    dict: {layout.DICT},
    set: {layout.SET},
    np.ndarray: {layout.ARRAY},
}
# The types that each code may stand for, and the methods that check their owner themselves.
_OWNERS: dict[int, tuple[type, ...]] = {
    layout.INT: (int, np.int64),
    layout.BOOL: (bool, np.bool_),
    layout.FLOAT: (float, np.float64),
    layout.INFINITE: (float, np.float64),
    layout.LIST: (list, deque),
    layout.TUPLE: (tuple,),
    layout.SET: (set,),
    layout.DICT: (dict, Counter),
    layout.ARRAY: (np.ndarray,),
}
_CHECK_THEIR_OWNER = {"append", "add", "get", "items", "values", "keys"}


class Calls(Core):
    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value: ...

    @abstractmethod
    def construct(self, kind: type, arguments: list[Value], keywords: Keywords) -> Value:
        """Make an object of one of the user's classes."""

    def takes(self, function: Callable[..., Any], count: int, keywords: Keywords) -> bool:
        try:
            inspect.signature(function).bind(*range(count), **keywords)
        except TypeError:
            return False
        return True

    def call(self, callee: Value, arguments: list[Value], keywords: Keywords) -> Value:
        match callee:
            case Closure():
                return self._call_closure(callee, arguments, keywords)
            case BoundMethod(owner, name):
                return self.call_method(owner, name, arguments, keywords)
            case Constant(function):
                return self._call_object(function, arguments, keywords)
        return self.refuse("it calls a function that is only chosen as it runs")

    def _call_object(self, function: Any, arguments: list[Value], keywords: Keywords) -> Value:
        if is_runtime_function(function):
            if keywords or len(arguments) != function.__code__.co_argcount:
                self.refuse("a call with these arguments is not supported")
            return self.runtime(function.__name__, *arguments)
        match arguments:
            case [Pack(items)] if function is len:
                return Constant(len(items))
            case [Constant(str(text))] if function in (float, int, str) and not keywords:
                return Constant(function(text))
            case [owner, Constant(str(name))] if function is getattr:
                return self.attribute(owner, name)
            case [value, types] if function is isinstance:
                return self._is_instance(value, types)
            case [factory] if function is defaultdict:
                self._require_fixed(factory, "a defaultdict's factory")
            case [_] if function is str or function is repr:
                return str(layout.UNKNOWN_TEXT)
        if isinstance(function, type) and function in self.sources.classes:
            return self.construct(function, arguments, keywords)
        if isinstance(function, EnumType):
            members: list[Any] = list(function)
            by_value = Constant({member.value: member for member in members})
            return self._call_object(containers.member_of, [by_value, *arguments], keywords)
        if isinstance(function, MethodType) and self.sources.closure(function.__func__):
            arguments = [Constant(function.__self__), *arguments]
            return self._call_object(function.__func__, arguments, keywords)
        if function is dict and keywords and not arguments:
            pairs = Pack(tuple(Pack((Constant(name), each)) for name, each in keywords.items()))
            return self._call_object(dict, [pairs], {})
        if isinstance(function, partial):
            fixed: Keywords = {name: Constant(each) for name, each in function.keywords.items()}
            arguments = [*map(Constant, function.args), *arguments]
            return self._call_object(function.func, arguments, fixed | keywords)
        if isinstance(function, Hashable) and function in STAND_INS:
            return self._call_object(STAND_INS[function], arguments, keywords)
        if isinstance(function, MethodDescriptorType) and arguments:
            return self.call_method(arguments[0], function.__name__, arguments[1:], keywords)
        if isinstance(function, BuiltinMethodType | MethodWrapperType) and isinstance(
            function.__self__, STORABLE
        ):
            owner = Constant(function.__self__)
            return self.call_method(owner, function.__name__, arguments, keywords)
        if closure := self.sources.closure(function):
            return self._call_closure(closure, arguments, keywords)
        return self.refuse(
            f"{getattr(function, '__name__', type(function).__name__)}() is not supported"
        )

    def _require_fixed(self, function: Value, title: str) -> None:
        """Python calls such a function more often than compiled code does, or less often."""
        if isinstance(function, Closure):
            for scope, name in function.outer_variables():
                value = scope.known.get(name)
                if not isinstance(value, Constant | Datum | WholeInstance):
                    self.refuse(f"{title} that reads the variable {name} is not supported")
        elif not isinstance(function, Constant):
            self.refuse(f"{title} of this kind is not supported")

    def _is_instance(self, value: Value, types: Value) -> Value:
        codes: set[int] = set()
        for each in self.unrolled(types) or [types]:
            content = each.content if isinstance(each, Constant) else None
            for option in getattr(content, "__args__", [content]):
                codes |= _TYPE_CODES.get(option) or self.refuse("this type is not supported")
        if isinstance(value, Stream | Pack):  # known without building it
            kind = layout.TUPLE if isinstance(value, Pack) else layout.ITERATOR
            return Constant(kind in codes)
        if isinstance(value, Constant) and type(value.content) is tuple:
            return Constant(layout.TUPLE in codes)
        if self.frame.scope.origin.file_name:
            code = self.runtime("python_type", value, sum(1 << each for each in codes))
        else:
            code = self.runtime("type_code", value)
        found = "0"
        for wanted in sorted(codes):
            found = self.code.value(f"or i64 {found}, {self.code.compare('eq', code, wanted)}")
        return self.boolean(found)

    def call_method(
        self, owner: Value, name: str, arguments: list[Value], keywords: Keywords
    ) -> Value:
        match owner, name, arguments:
            case WholeInstance(), "get", [Constant(str(key)), *default]:
                if key in self.instance:
                    return Datum(self.instance[key])
                return default[0] if default else Constant(None)
            case Constant(dict(table)), "items", [] if len(table) <= MAX_UNROLLED:
                return Pack(tuple(map(Constant, table.items())))
        if name in TEXT_MAKERS:
            return str(layout.UNKNOWN_TEXT)
        if name not in METHODS:
            self.refuse(f"the method {name}() is not supported")
        is_users = self.frame.scope.origin.file_name
        if is_users and isinstance(owner, str) and name not in _CHECK_THEIR_OWNER:
            self.runtime("require_type", owner, self._codes_with(name))
        return self._call_object(METHODS[name], [owner, *arguments], keywords)

    def _codes_with(self, method: str) -> int:
        """A bit for each type that has the method."""
        return sum(
            1 << code
            for code, kinds in _OWNERS.items()
            if any(
                hasattr(kind, method) and (self.sources.with_numpy or kind.__module__ != "numpy")
                for kind in kinds
            )
        )

    def _call_closure(self, closure: Closure, arguments: list[Value], keywords: Keywords) -> Value:
        given = self._match(closure, arguments, keywords)
        for name, value in given.items():
            # The library reads a generator once. The user's code may do anything with it.
            if isinstance(value, Stream) and closure.scope.origin.file_name and name != ".0":
                given[name] = self.word(value)
        callers = self.frame.callers
        if closure.node in callers and closure.scope.origin.file_name:
            self.refuse("a function that calls itself is not supported")
        callers = (*callers, closure.node)
        if closure.remembers:
            return self._call_remembered(closure, given, callers)
        if not is_generator(closure.node):
            return self._write_body(closure, given, callers, None)

        def run(consume: Callable[[Value], None]) -> None:
            self._write_body(closure, given, callers, consume)

        return Stream(run, (closure, *given.values()), closure.reusable)

    def _call_remembered(
        self, closure: Closure, given: Keywords, callers: tuple[ast.AST, ...]
    ) -> Value:
        """Nothing is remembered, which comes to the same while nothing involved can change."""
        self._require_fixed(closure, "a cached function")
        if is_generator(closure.node):
            self.refuse("a cached generator is not supported")
        for value in given.values():
            self.runtime("hash_of", value, 0)
        result = self.word(self._write_body(closure, given, callers, None))
        self.runtime("hash_of", result, 0)
        return result

    def _match(self, closure: Closure, arguments: list[Value], keywords: Keywords) -> Keywords:
        """Each parameter's value."""
        spec = closure.node.args
        positional = [each.arg for each in [*spec.posonlyargs, *spec.args]]
        names = {*positional, *(each.arg for each in spec.kwonlyargs)}
        given = dict(zip(positional, arguments, strict=False))
        title = getattr(closure.node, "name", "lambda").strip("_")
        for name in keywords:
            if name not in names or name in given:
                self.refuse(f"the argument {name} of {title}() is not supported")
        given = closure.defaults | given | keywords
        if spec.kwarg or names - set(given) or (arguments[len(positional) :] and not spec.vararg):
            self.refuse(f"{title}() is not supported with these arguments")
        if spec.vararg:
            given[spec.vararg.arg] = Pack(tuple(arguments[len(positional) :]))
        return given

    def _write_body(
        self,
        closure: Closure,
        given: Keywords,
        callers: tuple[ast.AST, ...],
        consume: Callable[[Value], None] | None,
    ) -> Value:
        code = self.code
        scope = Scope(closure.scope.origin, closure.scope, closure.node)
        scope.assignments = assignments_in(closure.node)
        scope.shared = shared_names(closure.node) if scope.origin.file_name else set()
        for name in scope.assignments:
            scope.slots[name] = code.slot(), code.slot()
            code.store(scope.slots[name][1], 0)
        frame = Frame(scope, self.frame.place, self.frame.on_error, callers, consume)
        with self.within(frame):
            for name, value in given.items():
                if name in scope.assignments:
                    scope.assignments[name] += 1
                    self.bind(name, value)
                else:
                    scope.known[name] = value
            if not self.block(body_of(closure.node)):
                self.leave(Constant(None))
            if len(frame.returns) == 1:
                label, value, _ = frame.returns[0]
                code.leave("unreachable", label)
                return value
            result, way, end = code.slot(), code.slot(), code.label()
            for number, (label, value, _) in enumerate(frame.returns):
                code.leave("unreachable", label)
                code.store(result, self.word(value))
                code.store(way, number)
                code.jump(end)
            code.leave("unreachable", end)
            distance = self.distances.by_way(way, [each for _, _, each in frame.returns])
            return self.distances.noted(code.load(result), distance)

    def leave(self, value: Value) -> None:
        label = self.code.label()
        self.frame.returns.append((label, value, self.distances.of_result(value)))
        self.code.jump(label)

    def closure(self, node: ast.FunctionDef | ast.Lambda) -> Closure:
        spec = node.args
        positional = [*spec.posonlyargs, *spec.args]
        pairs = [
            *zip(positional[::-1], spec.defaults[::-1], strict=False),
            *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
        ]
        defaults = {each.arg: self.evaluate(default) for each, default in pairs if default}
        return Closure(node, self.frame.scope, defaults)
