"""Branch distances: how far the tests that led to a violation were from going the other way.

A comparison of numbers has the gap between its sides. The distance follows its result through
`not`, `and`, `or`, variables and calls, to the `if` that it decides. Whatever is added to a list
there, or returned, or set as a flag, takes the distance on. Nothing here has a bearing on a value.

A distance is worked out only where it is taken on, so a route that passes pays next to nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from masksynth.compiler import layout
from masksynth.compiler.assembly import Assembly
from masksynth.compiler.translation.values import Constant, Datum, Distance, Scope, Value, Word

_LOOK_UPS = {"get_item", "item", "take_item", "sliced", "strided", "looped", "in_any_order"}
_LOOK_UPS |= {"unpacked", "converted", "vehicle_of", "look_up"}
_SMALL = ("0", "1", "2")


class Distances:
    """What a translation knows of them. For a cost, which has none, `wanted` is False.

    Attributes:
        sites: How many tests have a record, with their scale, at the data's first entry.
        guard: How far the code that is being written is from not being reached.
    """

    def __init__(self, code: Assembly, wanted: bool) -> None:
        self.sites = 0
        self.guard: Distance | None = None
        self._enclosing: Distance | None = None  # the same, by the bodies of `if` alone
        self._code, self._wanted = code, wanted
        self._of: dict[Word, Distance] = {}
        self._looked_up: set[Word] = set()  # stops, and what the instance says of them
        self._lengths: dict[Word, Word] = {}  # each with its container

    def of(self, value: Value) -> Distance | None:
        return self._of.get(value) if isinstance(value, str) else None

    def noted(self, value: Value, distance: Distance | None) -> Value:
        if distance and _is_register(value):
            self._of[str(value)] = distance
        return value

    def is_given(self, value: Value) -> bool:
        """Whether the routes can only select this value, and not change it by degrees."""
        return isinstance(value, Constant | Datum) or (
            isinstance(value, str) and value in self._looked_up
        )

    def mark_given(self, value: Value) -> None:
        if isinstance(value, str):
            self._looked_up.add(value)

    def after_call(self, name: str, words: Sequence[Word | int], result: Word) -> None:
        """Follow a call of the runtime."""
        if name == "table_entry" or (name in _LOOK_UPS and words[0] in self._looked_up):
            self.mark_given(result)
        elif name == "length":
            self._lengths[result] = str(words[0])
        elif name in ("push", "append"):
            self.grade(words[0], self.guard)

    def grade(self, target: Word | int, distance: Distance | None) -> None:
        if distance:
            self._call("grade_item", target, distance())

    def of_comparison(self, operator: int, left: Word, right: Word) -> Distance | None:
        # `len(route) > 1` and its like only ask whether there is anything.
        for length, limit, strict in ((left, right, layout.LESS), (right, left, layout.AT_MOST)):
            if (items := self._lengths.get(length)) and limit in _SMALL:
                most = int(limit) - (operator == strict)
                if most <= 0 or (most == 1 and self.is_given(items)):
                    return self._of_list("list_distance", items)
        given = sum(not _is_register(each) or each in self._looked_up for each in (left, right))
        # Two equal values that are both worked out are mostly labels, such as routes' numbers.
        if given == 2 or (operator <= layout.UNEQUAL and not given):
            return None
        gap = self._at_new_site("comparison_distance", operator, left, right)
        length, limit = (left, right) if left in self._lengths else (right, left)
        if not gap or length not in self._lengths or self.is_given(self._lengths[length]):
            return gap
        listed, allowed = self._kept(self._lengths[length]), self._kept(limit)
        return lambda: self._call("surplus_distance", gap(), listed(), allowed())

    def of_truth(self, value: Value, by_user: bool) -> Distance | None:
        if (known := self.of(value)) or not (by_user and _is_register(value)):
            return known
        return None if self.is_given(value) else self._at_new_site("truth_distance", str(value))

    def of_items(self, container: Word) -> Distance | None:
        return self._of_list("item_distance", container)

    def of_result(self, value: Value) -> Distance | None:
        """Of a value that is returned or chosen. A constant has that of the way to it."""
        return self.of(value) if _is_register(value) else self.guard

    @contextmanager
    def block(self) -> Iterator[None]:
        """Guards end with it."""
        before = self.guard, self._enclosing
        yield
        self.guard, self._enclosing = before

    def enter(self, test: Distance | None, by_user: bool, holds: bool = True) -> None:
        """The code that follows is reached by this test. The innermost with a distance counts.

        A test that failed is mostly about another violation, so later ones do not fall back on it.
        """
        if test or by_user:
            self.guard = self._first_known(test, self._enclosing)
            self._enclosing = self.guard if holds else self._enclosing

    def enter_loop(self, container: Word) -> None:
        if items := self.of_items(container):
            self.guard = self._first_known(items, self.guard)

    def assign(self, scope: Scope, name: str, value: Value, word: Word) -> None:
        """Call it before the word is stored. A flag that is raised again adds the distance up."""
        code, once = self._code, scope.assignments[name] == 1
        by_user = scope.origin.file_name is not None
        is_counter = by_user and not once and isinstance(value, Constant)
        scope.given[name] = scope.given.get(name, True) and self.is_given(value) and not is_counter
        distance = self.of(value)
        is_flag = by_user and _is_flag(value)
        if once or not (self._wanted and (distance or is_flag or name in scope.distance_slots)):
            scope.distances[name] = distance
            return
        slot = scope.distance_slots[name] = scope.distance_slots.get(name) or code.slot()
        total = distance() if distance else "0"
        if is_flag and self.guard:
            is_same = code.compare("eq", code.load(scope.slots[name][0]), word)
            total = code.value(
                f"add i64 {code.choose(is_same, code.load(slot), 0)}, {self.guard()}"
            )
        code.store(slot, total)
        scope.distances[name] = lambda: code.load(slot)

    def read(self, scope: Scope, name: str, word: Word) -> Value:
        if scope.given.get(name):
            self.mark_given(word)
        return self.noted(word, scope.distances.get(name))

    def joined(self, first: Distance | None, second: Value, decisive: int) -> Distance | None:
        """Of `a and b` or `a or b`, where b was needed: the least, unless b is `decisive`."""
        if not (first and isinstance(second, str)):
            return self.of(second)
        own, word = self.of(second), self._kept(second)

        def distance() -> Word:
            other = self._code.choose(self._code.compare("eq", word(), decisive), 0, first())
            return self._call("least_known", other, own() if own else 0)

        return distance

    def added(self, first: Distance, second: Value, decisive: int, slot: str) -> Distance:
        """Of the same, where a was decisive. If b is too, both must change. `slot` holds b."""
        own, code = self.of(second), self._code
        if not own:
            return first

        def distance() -> Word:
            counts = code.compare("eq", code.load(slot), decisive)
            return code.value(f"add i64 {first()}, {self._only_if(counts, own)}")

        return distance

    def by_way(self, slot: str, ways: Sequence[Distance | None]) -> Distance | None:
        """That of the way whose number is in `slot`."""
        code = self._code

        def distance() -> Word:
            total = "0"
            for number, way in enumerate(ways):
                if way:
                    taken = code.compare("eq", code.load(slot), number)
                    total = code.value(f"add i64 {total}, {self._only_if(taken, way)}")
            return total

        return distance if any(ways) else None

    def _first_known(self, first: Distance | None, second: Distance | None) -> Distance | None:
        if not (first and second):
            return first or second

        def distance() -> Word:
            found = first()
            other = self._only_if(self._code.compare("eq", found, 0), second)
            return self._code.value(f"add i64 {found}, {other}")

        return distance

    def _only_if(self, flag: Word, distance: Distance) -> Word:
        code = self._code
        result, end = code.slot(), code.label()
        code.store(result, 0)
        code.jump_unless(flag, end)
        code.store(result, distance())
        code.enter(end)
        return code.load(result)

    def _of_list(self, name: str, container: Word) -> Distance | None:
        if self.is_given(container) or not self._wanted:
            return None
        word = self._kept(container)
        return lambda: self._call(name, word())

    def _at_new_site(self, name: str, *arguments: Word | int) -> Distance | None:
        if not self._wanted:
            return None
        words = [self._kept(str(each)) for each in arguments]

        @cache
        def offset() -> int:
            self.sites += 1
            return 8 * layout.SITE_WORDS * (self.sites - 1)

        def distance() -> Word:
            site = self._code.value(f"add i64 {self._call('table_entry', '%data', 0)}, {offset()}")
            return self._call(name, site, *(word() for word in words))

        return distance

    def _kept(self, word: Word) -> Callable[[], Word]:
        """A slot may be read anywhere, and a register only where it is sure to have been set."""
        if not _is_register(word):
            return lambda: word
        self._code.store(slot := self._code.slot(), word)
        return lambda: self._code.load(slot)

    def _call(self, name: str, *words: Word | int) -> Word:
        return self._code.call(name, words, None)


def _is_register(value: Value) -> bool:
    return isinstance(value, str) and value.startswith("%")


def _is_flag(value: Value) -> bool:
    if isinstance(value, Constant):
        return isinstance(value.content, bool | str | None)
    return value == str(layout.MESSAGE)
