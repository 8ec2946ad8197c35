"""The state of a translation: variables, errors, and turning values into words."""

import ast
import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import EnumType
from typing import Any, NoReturn

import numpy as np

from masksynth.compiler import layout
from masksynth.compiler.assembly import Assembly
from masksynth.compiler.image import STORABLE, from_numpy
from masksynth.compiler.refusal import NotCompilable, Place
from masksynth.compiler.translation.distances import Distances
from masksynth.compiler.translation.sources import Sources
from masksynth.compiler.translation.values import (
    BoundMethod,
    Closure,
    Constant,
    Datum,
    Distance,
    Frame,
    Name,
    Origin,
    Pack,
    Scope,
    Stream,
    Value,
    WholeInstance,
    Word,
    is_generator,
)
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import Instance

MAX_LINES = 40_000  # of LLVM's text, which bounds the time to compile
MAX_UNROLLED = 6


class Core(ABC):
    def __init__(
        self, user_code: UserCode, instance: Instance, precompute: bool, graded: bool
    ) -> None:
        self.user_code, self.instance, self.precompute = user_code, instance, precompute
        self.sources = Sources(user_code)
        self.code = Assembly()
        self.distances = Distances(self.code, graded)
        self.entries: list[Any] = []  # what the code finds at its data address, after the sites
        self.precomputed = False
        self.place_slot, self.failed = self.code.slot(), self.code.label()
        self.frame = Frame(Scope(Origin({}, None)), Place(user_code.file_name, 1), self.failed)
        self.error_paths: dict[tuple[Place, str], str] = {}
        self.errors: list[type[BaseException]] = [*layout.ERRORS]  # then those that the user raises
        self.in_message = False  # where only errors count, so that a set may come in any order
        self._learnt: list[tuple[Scope, str]] = []

    @abstractmethod
    def evaluate(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def block(self, statements: list[ast.stmt]) -> bool:
        """Translate statements. The result says whether control never reaches their end."""

    @property
    def in_try(self) -> bool:
        return self.frame.on_error != self.failed

    @property
    def by_user(self) -> bool:
        return self.frame.scope.origin.file_name is not None

    def refuse(self, reason: str) -> NoReturn:
        raise NotCompilable(self.frame.place, reason)

    def note_line(self, node: ast.expr | ast.stmt) -> None:
        if (file_name := self.frame.scope.origin.file_name) and hasattr(node, "lineno"):
            self.frame.place = Place(file_name, node.lineno)
        if len(self.code) > MAX_LINES:
            self.refuse("the checker is too long to compile")

    @contextmanager
    def within(self, frame: Frame) -> Iterator[None]:
        outer, self.frame = self.frame, frame
        yield
        self.frame = outer

    def error_path(self) -> str:
        """The block that records the current line and then goes to whoever handles errors."""
        key = self.frame.place, self.frame.on_error
        return self.error_paths.setdefault(key, self.code.label())

    def runtime(self, name: str, *arguments: Value | int) -> Word:
        words = [each if isinstance(each, int) else self.word(each) for each in arguments]
        result = self.code.call(name, words, self.error_path())
        self.distances.after_call(name, words, result)
        return result

    def throw(self, error: type[BaseException]) -> None:
        if error is StopIteration and any(map(is_generator, self.frame.callers)):
            error = RuntimeError
        self.runtime("fail", self.errors.index(error) if error in layout.ERRORS else 0)
        self.code.jump(self.error_path())

    def throw_own(self, error: type[BaseException]) -> None:
        """Raise what the user's code names, so that its `except` can catch it."""
        if error not in self.errors:
            self.errors.append(error)
        self.runtime("fail", self.errors.index(error))
        self.code.jump(self.error_path())

    def word(self, value: Value) -> Word:
        """The value as it is stored and passed at run time."""
        match value:
            case str():
                return value
            case Datum(content):
                return self._entry(content)
            case Constant(content):
                return self._constant(from_numpy(content))
            case WholeInstance():  # a key that the source never names is not worth its memory
                named = self.user_code.sources
                return self._entry({k: v if k in named else ... for k, v in self.instance.items()})
            case Pack(items):
                return self.sequence(layout.TUPLE, items)
            case Stream():
                return self._stored(value)
        return self.refuse("a function is used as data")

    def _stored(self, stream: Stream) -> Word:
        """Run a generator now. The call gives up if that could differ from running it later."""
        reader = self.runtime("new_sequence", layout.ITERATOR, 0)
        self._watch(stream, reader, set())
        items = self.runtime("new_sequence", layout.LIST, 16)
        handler, self.frame.on_error = self.frame.on_error, self.failed
        self.iterate(stream, lambda each: self.runtime("push", items, each))
        self.frame.on_error = handler
        return self.runtime("filled", reader, items, int(stream.reusable))

    def _watch(self, value: Value, reader: Word, seen: set[int]) -> None:
        """Have `reader` spoilt by any change to what a value holds or can reach."""
        match value:
            case str():
                self.runtime("watch", value, reader, 0)
            case Pack(parts) | Stream(inputs=parts):
                for each in parts:
                    self._watch(each, reader, seen)
            case BoundMethod(owner):
                self._watch(owner, reader, seen)
            case Closure(defaults=defaults) if id(value) not in seen:
                seen.add(id(value))
                self._watch(Pack(tuple(defaults.values())), reader, seen)
                for scope, name in value.outer_variables():
                    if name in scope.known:
                        self._watch(scope.known[name], reader, seen)
                    if name in scope.slots:
                        word, state = map(self.code.load, scope.slots[name])
                        self.runtime("watch", word, reader, 0)
                        state = self.runtime("watch_variable", state, reader)
                        self.code.store(scope.slots[name][1], state)

    def _constant(self, content: Any) -> Word:
        if (word := layout.scalar_word(content)) is not None:
            return str(word)
        if isinstance(content, EnumType):  # as it is looped over
            return self._entry(list(content))
        if isinstance(content, int):
            self.refuse("integers past 2**49 are not supported; math.inf is")
        if not isinstance(content, STORABLE):
            self.refuse(f"a {type(content).__name__} is used as data")
        return self._entry(content)

    def _entry(self, content: Any) -> Word:
        self.entries.append(content)
        return self.runtime("table_entry", "%data", len(self.entries))

    def sequence(self, kind: int, items: tuple[Value, ...]) -> Word:
        words = [self.word(each) for each in items]
        result = self.runtime("new_sequence", kind, len(words) or 16)
        for word in words:
            self.runtime("push", result, word)
        return result

    def truth(self, value: Value) -> Word | bool:
        """A word that is 0 or 1, or the answer itself if the source settles it."""
        match value:
            case Constant(content) if not isinstance(content, np.ndarray):
                return bool(content)
            case Pack(items):
                return bool(items)
            case Closure() | BoundMethod() | WholeInstance():
                return True
        return self.runtime("truth", value)

    def boolean(self, flag: Word | bool, negated: bool = False) -> Value:
        if isinstance(flag, bool):
            return Constant(flag != negated)
        words = (layout.FALSE, layout.TRUE) if negated else (layout.TRUE, layout.FALSE)
        return self.code.choose(flag, *words)

    def either(
        self, flag: Word | bool, chosen: Callable[[], Value], other: Callable[[], Value]
    ) -> Value:
        if isinstance(flag, bool):
            return chosen() if flag else other()
        code = self.code
        result, otherwise, end = code.slot(), code.label(), code.label()
        way, distances = code.slot(), list[Distance | None]()

        def take(make: Callable[[], Value]) -> None:
            with self.distances.block():
                code.store(result, self.word(value := make()))
                code.store(way, len(distances))
                distances.append(self.distances.of_result(value))

        code.jump_unless(flag, otherwise)
        take(chosen)
        code.jump(end, otherwise)
        take(other)
        code.enter(end)
        return self.distances.noted(code.load(result), self.distances.by_way(way, distances))

    def settled(self, value: Value) -> Value:
        """The value in a form that may be used twice."""
        return self.word(value) if isinstance(value, Stream) else value

    def iterate(self, source: Value, consume: Callable[[Value], object]) -> None:
        """Write a loop that hands each item of `source` to `consume`."""
        frame = self.frame

        def resume(item: Value) -> None:
            place = frame.place
            with self.within(frame), self.region():
                consume(item)
            frame.place = place

        if isinstance(source, Stream):
            source.run(resume)
        elif (items := self.unrolled(source)) is not None:
            for item in items:
                resume(item)
        else:
            source = self.runtime("in_any_order", source) if self.in_message else source
            code, container = self.code, self.runtime("looped", source)
            counter, head, end = code.slot(), code.label(), code.label()
            code.store(counter, 0)
            code.enter(head)
            position = code.load(counter)
            code.jump_unless(self.runtime("has_item", container, position), end)
            code.store(counter, code.value(f"add i64 {position}, 1"))
            with self.distances.block():
                self.distances.enter_loop(container)
                resume(self.runtime("take_item", container, position))
            code.jump(head, end)

    def unrolled(self, source: Value) -> tuple[Value, ...] | None:
        """The items of a short tuple, or of a few constants such as the keys to check."""
        match source:
            case Pack(items) if len(items) <= MAX_UNROLLED or not self.frame.scope.origin.file_name:
                return items
            case Constant(tuple() | list() | dict() as content) if len(content) <= MAX_UNROLLED:
                return tuple(map(Constant, content))
        return None

    @contextmanager
    def region(self) -> Iterator[None]:
        """What a variable is known to hold is forgotten where another path joins this one."""
        start = len(self._learnt)
        yield
        for scope, name in self._learnt[start:]:
            scope.known.pop(name, None)
        del self._learnt[start:]

    def read(self, name: str) -> Value:
        scope = self.frame.scope.owner(name)
        if scope is None:
            names = self.frame.scope.origin.names
            if name not in names and not hasattr(builtins, name):
                self.throw(NameError)
                return str(layout.NONE)
            return Constant(names[name] if name in names else getattr(builtins, name))
        if name in scope.known:
            return scope.known[name]
        slot, is_set = scope.slots[name]
        missing, onward = self.code.label(), self.code.label()
        self.code.jump_unless(self.code.load(is_set), missing)
        self.code.jump(onward, missing)
        self.throw(UnboundLocalError)
        self.code.enter(onward)
        return self.distances.read(scope, name, self.code.load(slot))

    def bind(self, name: str, value: Value) -> None:
        scope = self.frame.scope.owner(name)
        if scope is None or name not in scope.slots:
            self.refuse(f"it changes {name}, which outlives the call")
        once = scope.assignments[name] == 1
        if once and isinstance(
            value, Constant | Datum | Name | WholeInstance | Closure | BoundMethod
        ):
            scope.known[name] = value
            if not is_data(value):
                return
            self._learnt.append((scope, name))
        word = self.word(value)
        slot, is_set = scope.slots[name]
        if name in scope.shared:
            self.runtime("note_assignment", self.code.load(is_set))
        self.distances.assign(scope, name, value, word)
        self.code.store(slot, word)
        self.code.store(is_set, 1)


def is_data(value: Value) -> bool:
    """Whether a value goes in a variable's slot. Functions and modules stay with the translator."""
    if isinstance(value, Constant):
        return value.content is None or isinstance(
            value.content, (int, float, np.generic, *STORABLE)
        )
    return not isinstance(value, Closure | BoundMethod | WholeInstance)
