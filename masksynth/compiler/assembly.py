"""Writes the text of one LLVM function, in which every value is a 64-bit word."""

import itertools
from collections.abc import Iterable

RESULT = "{i64, i1}"  # a value, and whether an error came in its place


class Assembly:
    """A function's body. Variables are stack slots, which LLVM turns into registers."""

    def __init__(self) -> None:
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._numbers = itertools.count()

    def __len__(self) -> int:
        return len(self._lines)

    def label(self) -> str:
        return f"b{next(self._numbers)}"

    def write(self, line: str) -> None:
        self._lines.append(line)

    def value(self, instruction: str) -> str:
        register = f"%r{next(self._numbers)}"
        self.write(f"{register} = {instruction}")
        return register

    def slot(self) -> str:
        name = f"%s{next(self._numbers)}"
        self._slots += [f"{name} = alloca i64", f"store i64 0, ptr {name}"]
        return name

    def load(self, slot: str) -> str:
        return self.value(f"load i64, ptr {slot}")

    def store(self, slot: str, word: str | int) -> None:
        self.write(f"store i64 {word}, ptr {slot}")

    def leave(self, terminator: str, then: str | None = None) -> None:
        """End the block, and go on writing in `then`, or else in a block that nothing reaches."""
        self.write(terminator)
        self.write(f"{then or self.label()}:")

    def jump(self, target: str, then: str | None = None) -> None:
        self.leave(f"br label %{target}", then)

    def enter(self, label: str) -> None:
        self.jump(label, label)

    def jump_unless(self, word: str, target: str) -> None:
        """Go to `target` if the word is zero."""
        test, onward = self.value(f"icmp ne i64 {word}, 0"), self.label()
        self.leave(f"br i1 {test}, label %{onward}, label %{target}", onward)

    def compare(self, predicate: str, left: str | int, right: str | int) -> str:
        return self.value(f"zext i1 {self.value(f'icmp {predicate} i64 {left}, {right}')} to i64")

    def choose(self, word: str, chosen: str | int, otherwise: str | int) -> str:
        test = self.value(f"icmp ne i64 {word}, 0")
        return self.value(f"select i1 {test}, i64 {chosen}, i64 {otherwise}")

    def call(self, name: str, words: Iterable[str | int], on_error: str | None) -> str:
        """`on_error` is None for a function that cannot fail."""
        arguments = "".join(f", i64 {word}" for word in words)
        result = self.value(f"call {RESULT} @masksynth.{name}(i64 %context{arguments})")
        if on_error:
            failed, onward = self.value(f"extractvalue {RESULT} {result}, 1"), self.label()
            self.leave(f"br i1 {failed}, label %{on_error}, label %{onward}, !prof !0", onward)
        return self.value(f"extractvalue {RESULT} {result}, 0")

    def give(self, word: str | int, failed: bool = False, then: str | None = None) -> None:
        pair = self.value(f"insertvalue {RESULT} {{i64 0, i1 {int(failed)}}}, i64 {word}, 0")
        self.leave(f"ret {RESULT} {pair}", then)

    def definition(self, head: str) -> str:
        return "\n".join([f"define {head} {{", *self._slots, *self._lines, "unreachable", "}"])


def signature(name: str, parameters: Iterable[str]) -> str:
    listed = "".join(f", i64 %{parameter}" for parameter in parameters)
    return f"{RESULT} @masksynth.{name}(i64 %context{listed})"
