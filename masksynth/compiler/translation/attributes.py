"""Attributes: of modules, of the built-in types, of names, and of the user's own simple classes.

An object of such a class is a sequence of its fields, marked with the class's number.
"""

import ast
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from masksynth.compiler import layout
from masksynth.compiler.image import STORABLE
from masksynth.compiler.stand_ins.registry import ATTRIBUTES, METHODS
from masksynth.compiler.translation.calls import TEXT_MAKERS, Calls, Keywords
from masksynth.compiler.translation.values import (
    BoundMethod,
    Constant,
    Datum,
    InstanceNamespace,
    Name,
    Value,
    Word,
)
from urs_core.instances.plain import listed_kinds

TEXT_METHODS = {
    *("lower", "upper", "casefold", "title", "strip", "lstrip", "rstrip", "replace", "isdigit"),
    *("startswith", "endswith", "split", "rsplit", "partition", "removeprefix", "removesuffix"),
}
_HARMLESS_SPECIALS = {"__init__", "__post_init__", "__repr__", "__str__"}


class Attributes(Calls):
    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Constant) and not (
            name in METHODS and type(owner.content) in STORABLE
        ):
            if not hasattr(owner.content, name):
                self.throw(AttributeError)
            return Constant(getattr(owner.content, name, None))
        if isinstance(owner, InstanceNamespace):
            if name not in self.instance:
                self.throw(AttributeError)
            return Datum(self.instance.get(name))
        if name == "vehicle" and not listed_kinds(self.instance) and not self._having(name):
            return Constant(None)
        owner, classes = self.settled(owner), self._having(name)
        if classes and not any(map(partial(_is_method, name), classes)):
            built_in = partial(self._built_in, owner, name) if name in ATTRIBUTES else None
            return self._by_class(owner, classes, partial(self._member, owner, name), built_in)
        return BoundMethod(owner, name) if classes else self._built_in(owner, name)

    def _built_in(self, owner: Value, name: str) -> Value:
        if name in ATTRIBUTES:
            return self.call(Constant(ATTRIBUTES[name]), [owner], {})
        if name in ("name", "value") and self.sources.members:
            table = {member: getattr(member, name) for member in self.sources.members}
            if len(table) < len(self.sources.members):
                self.refuse(f"`.{name}` is not supported where members of enumerations are equal")
            return self.runtime("prepared_result", Constant(table), owner)
        if name not in {*METHODS, *TEXT_METHODS, *TEXT_MAKERS}:
            self.refuse(f"`.{name}` is not supported")
        return BoundMethod(owner, name)

    def _member(self, owner: Value, name: str, kind: type) -> Value:
        if name in (fields := self._fields(kind)):
            return self.runtime("get_field", owner, fields.index(name))
        member = getattr(kind, name)
        if isinstance(member, property):
            return self.call(Constant(member.fget), [owner], {})
        return Constant(member)

    def set_attribute(self, owner: Value, name: str, word: Word) -> None:
        def write(kind: type) -> Value:
            if getattr(getattr(kind, "__dataclass_params__", None), "frozen", False):
                self.throw(AttributeError)
            return self.runtime("put_field", owner, self._fields(kind).index(name), word)

        classes = [kind for kind in self._having(name) if name in self._fields(kind)]
        if isinstance(owner, Constant) or not classes:
            self.refuse(f"changing `.{name}` is not supported")
        self._by_class(owner, classes, write, None)

    def call_method(
        self, owner: Value, name: str, arguments: list[Value], keywords: Keywords
    ) -> Value:
        if name in TEXT_METHODS and not self._having(name):
            return self._on_name(owner, name, arguments, keywords)
        arguments = [self.settled(each) for each in arguments] if self._having(name) else arguments

        def own(kind: type) -> Value:
            receiver = [] if isinstance(vars(kind)[name], staticmethod | classmethod) else [owner]
            return self.call(Constant(getattr(kind, name)), [*receiver, *arguments], keywords)

        built_in = partial(super().call_method, owner, name, arguments, keywords)
        classes = [] if isinstance(owner, Constant) else self._having(name)
        if not (classes and self.frame.scope.origin.file_name):
            return built_in()
        fits = name in METHODS and self.takes(METHODS[name], 1 + len(arguments), keywords)
        return self._by_class(owner, classes, own, built_in if fits else None)

    def _on_name(self, text: Value, name: str, arguments: list[Value], keywords: Keywords) -> Value:
        known = [each.content for each in arguments if isinstance(each, Constant)]
        if keywords or len(known) < len(arguments):
            self.refuse(f"{name}() is supported only with constant arguments")
        text = self.word(text)  # which puts a constant among the names
        return self.of_each_name(text, lambda each: getattr(each, name)(*known))

    def _call_object(self, function: Any, arguments: list[Value], keywords: Keywords) -> Value:
        """Reading a number or a pattern from a name is worked out for each name beforehand."""
        as_usual = partial(super()._call_object, function, arguments, keywords)
        *others, text = arguments or [Constant(None)]
        known = [each.content for each in others if isinstance(each, Constant)]
        if keywords or len(known) < len(others) or not isinstance(text, str):
            return as_usual()
        if function in (int, float) and isinstance(text, Name):
            as_name = partial(self.of_each_name, text, lambda each: function(each, *known))
            return self.either(self.runtime("is_text", text), as_name, as_usual)
        is_pattern = isinstance(getattr(function, "__self__", None), re.Pattern)
        if is_pattern or getattr(function, "__module__", None) == "re":
            if function.__name__ in ("match", "search", "fullmatch"):
                return self.of_each_name(text, lambda each: function(*known, each) and True)
            if function.__name__ in ("sub", "findall", "split"):
                return self.of_each_name(text, partial(function, *known))
        return as_usual()

    def of_each_name(self, text: Value, function: Callable[[str], Any]) -> Name:
        """A function of a string, as a table of its results for all that the instance holds."""
        table = {}
        for each in dict.fromkeys(_strings([self.instance, self.entries])):
            with suppress(IndexError, ValueError):  # the call then gives up
                table[each] = function(each)
        return Name(self.runtime("prepared_result", Datum(table), text))

    def construct(self, kind: type, arguments: list[Value], keywords: Keywords) -> Value:
        fields, is_tuple = self._fields(kind), issubclass(kind, tuple)
        number = self.sources.classes.index(kind)
        functions = [n for n, member in vars(kind).items() if self.sources.closure(member)]
        special = {name for name in functions if name.startswith("__")} - _HARMLESS_SPECIALS
        if special or kind.__bases__ not in ((object,), (tuple,)):
            self.refuse(f"{kind.__name__} has a base class or special methods")
        record = self.runtime("new_record", int(is_tuple), len(fields), number)
        if "__init__" in functions:
            for position, name in enumerate(fields):
                if name in vars(kind) and not hasattr(kind, "__slots__"):
                    self.runtime("fill_field", record, position, Constant(vars(kind)[name]))
            self.call(Constant(vars(kind)["__init__"]), [record, *arguments], keywords)
            return record
        try:
            given = inspect.signature(kind).bind(*arguments, **keywords).arguments
        except TypeError:
            self.refuse(f"{kind.__name__}() is not supported with these arguments")
        for position, name in enumerate(fields):
            if (value := given[name] if name in given else self._default(kind, name)) is not None:
                self.runtime("fill_field", record, position, value)
        if "__post_init__" in functions:
            self.call(Constant(vars(kind)["__post_init__"]), [record], {})
        return record

    def _default(self, kind: Any, name: str) -> Value | None:
        if issubclass(kind, tuple):
            return Constant(kind._field_defaults.get(name))
        field = getattr(kind, "__dataclass_fields__", {}).get(name)
        if field and field.default_factory is not dataclasses.MISSING:
            return self.call(Constant(field.default_factory), [], {})
        default = field.default if field else vars(kind).get(name, dataclasses.MISSING)
        return None if default is dataclasses.MISSING else Constant(default)

    def _fields(self, kind: type) -> list[str]:
        names = [*getattr(kind, "_fields", ()), *getattr(kind, "__dataclass_fields__", ())]
        for closure in filter(None, map(self.sources.closure, vars(kind).values())):
            for node in ast.walk(closure.node):
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                    names.append(node.attr)
        return list(dict.fromkeys(names))

    def _having(self, name: str) -> list[type]:
        return [k for k in self.sources.classes if name in vars(k) or name in self._fields(k)]

    def _by_class(
        self,
        owner: Value,
        classes: list[type],
        action: Callable[[type], Value],
        otherwise: Callable[[], Value] | None,
    ) -> Value:
        if not classes:
            if otherwise:
                return otherwise()
            self.throw(AttributeError)
            return str(layout.NONE)
        return self.either(
            self.runtime("has_class", owner, self.sources.classes.index(classes[0])),
            partial(action, classes[0]),
            partial(self._by_class, owner, classes[1:], action, otherwise),
        )


def _is_method(name: str, kind: type) -> bool:
    return callable(getattr(kind, name, None))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for each in value.values():
            yield from _strings(each)
    elif isinstance(value, list | tuple) and not (value and isinstance(value[-1], int | float)):
        for each in value:
            yield from _strings(each)
