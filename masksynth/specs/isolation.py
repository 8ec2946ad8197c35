"""The one way in which a user's checker or cost is called, so that it can mislead nothing else."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, Generic, TypeVar

import numpy as np

from masksynth.errors import InputError
from masksynth.formats.text import quoted, suggestion
from masksynth.specs.supervision import supervised
from masksynth.specs.timing import with_times
from masksynth.specs.user_code import FAULTS, UserCode
from urs_core.instances.matrices import LIST_EDITS, ArrayRow
from urs_core.instances.plain import Instance, Route, Routes, TimedRoute, listed_kinds

CALL_SECONDS = 20
_COMPARED_NODES = 16  # larger matrices report their edits, since comparing them would cost more
_FIRST_REPEATS, _FIRST_REPEATS_SECONDS = 100, 0.2
_ALWAYS_REPEATED, _THEN_EVERY = 200, 97  # calls
_RETURN_THIS = "return a list of violations in words, empty if there is none"
_Given = TypeVar("_Given")
_Answer = TypeVar("_Answer")


class _Isolated(ABC, Generic[_Given, _Answer]):
    """A user's function for one instance. Keep it for many calls on that instance.

    The function gets a copy, which is made anew whenever it has edited it. Some calls are made
    twice, to catch one that answers at random. Its faults raise InputError. With
    `kind_by_depot`, the instance has a kind of vehicle for each depot, which routes do not name.
    With `timing`, its `builtin_view`, routes have their times.
    """

    def __init__(
        self,
        code: UserCode,
        instance: Instance,
        kind_by_depot: bool = False,
        timing: Instance | None = None,
    ) -> None:
        self._code, self._instance = code, instance
        self._copy_routes = copier(kind_by_depot, timing)
        self._function, self._calls, self._printed = code.function, code.calls, code.printed
        self._copy_instance()

    def __call__(self, given: _Given) -> _Answer:
        calls = self._calls
        calls.made += 1
        if calls.made == 1:
            return self._first_call(given)
        answer = self._once(given)
        if calls.made <= _ALWAYS_REPEATED or not calls.made % _THEN_EVERY:
            self._compare(given, answer, self._once(given))
        return answer

    @abstractmethod
    def _copy(self, given: _Given) -> Any:
        """The function's second argument."""

    @abstractmethod
    def _answer(self, result: Any, given: _Given) -> _Answer:
        """What the function returned, or an InputError if that is no answer."""

    @abstractmethod
    def _compare(self, given: _Given, answer: _Answer, again: _Answer) -> None:
        """Raise InputError unless two answers agree."""

    @abstractmethod
    def _call_in_words(self, given: _Given) -> tuple[str, str]:
        """When a fault happened, and the function's signature."""

    def _first_call(self, given: _Given) -> _Answer:
        """`check` makes no other, so this one is repeated often."""
        answer, seconds = self._once(given), list[float]()
        while len(seconds) < _FIRST_REPEATS and sum(seconds) < _FIRST_REPEATS_SECONDS:
            started = time.perf_counter()
            self._compare(given, answer, self._once(given))
            seconds.append(time.perf_counter() - started)
        self._calls.seconds_each = min(seconds)  # which a busy machine inflates least
        return answer

    def _once(self, given: _Given) -> _Answer:
        try:
            result = supervised(lambda: self._run(given), CALL_SECONDS, self._printed)
        except FAULTS as error:
            context = _context(error, self._instance, *self._call_in_words(given))
            raise self._code.failure(error, context) from error
        return self._answer(result, given)

    def _run(self, given: _Given) -> Any:
        if self._was_edited():
            self._copy_instance()
        result = self._function(self._given.copy(), self._copy(given))
        return list(result) if type(result) is not list and isinstance(result, Iterator) else result

    def _copy_instance(self) -> None:
        self._edits: list[bool] = []
        self._given: Instance = {}
        self._unedited = dict(self._instance)
        for name, value in self._instance.items():
            if not isinstance(value, list):
                self._given[name] = value
            elif value and isinstance(value[0], dict):
                self._unedited[name] = [self._watched(kind) for kind in value]
                self._given[name] = [kind.copy() for kind in self._unedited[name]]
            elif not (value and isinstance(value[0], list)):
                self._given[name] = value.copy()
            elif len(value[0]) <= _COMPARED_NODES:
                self._given[name] = [row.copy() for row in value]
            else:  # lists compare their items by identity first
                self._unedited[name] = list(map(self._watched_row, value))
                self._given[name] = self._unedited[name].copy()

    def _watched_row(self, row: list[Any]) -> list[Any]:
        if isinstance(row, ArrayRow) and not row.edits:
            return ArrayRow(row.values, row.number, self._edits)
        return _WatchedRow(row, self._edits)

    def _watched(self, kind: Instance) -> Instance:
        return {
            key: _WatchedRow(value, self._edits) if isinstance(value, list) else value
            for key, value in kind.items()
        }

    def _was_edited(self) -> bool:
        try:
            return bool(self._edits) or self._given != self._unedited
        except ValueError:  # a row has become an array
            return True


class IsolatedChecker(_Isolated[Routes, list[str]]):
    """A user's `check`. Called with routes, one per trip, it gives the violations in words."""

    def _copy(self, given: Routes) -> list[Route]:
        return self._copy_routes(given)

    def _answer(self, result: Any, given: Routes) -> list[str]:
        if type(result) is list and not result:
            return result
        if not isinstance(result, _COLLECTIONS) or any(map(_is_no_violation, result)):
            name = self._code.file_name
            raise InputError(f"{name}: check returned {quoted(result)}; {_RETURN_THIS}")
        return list(map(str, result))

    def _compare(self, given: Routes, answer: list[str], again: list[str]) -> None:
        if bool(answer) != bool(again):
            raise InputError(
                f"{self._code.file_name}: the checker is not repeatable: it both passed and "
                f"rejected the routes {_shown(given)}. It must answer from the instance and the "
                "routes alone, with no chance, clock or memory"
            )

    def _call_in_words(self, given: Routes) -> tuple[str, str]:
        return f"when the checker was given the routes {_shown(given)}", "check(instance, routes)"


class IsolatedCost(_Isolated[list[int], float]):
    """A user's `cost`. Called with one trip, it gives a finite number."""

    def total(self, trips: Routes) -> float:
        """The cost of trips whose times may depend on each other."""
        return sum(map(self, self._copy_routes(trips)))

    def _copy(self, given: list[int]) -> Route:
        return given.copy() if isinstance(given, TimedRoute) else self._copy_routes([given])[0]

    def _answer(self, result: Any, given: list[int]) -> float:
        is_number = isinstance(result, Real) and not isinstance(result, bool)
        if not (is_number and abs(result) < 1e300):
            raise InputError(
                f"{self._code.file_name}: cost returned {quoted(result)} for the route "
                f"{quoted(given[:])}; return a finite number, and forbid routes with a checker"
            )
        return float(result)

    def _compare(self, given: list[int], answer: float, again: float) -> None:
        if not math.isclose(answer, again):
            raise InputError(
                f"{self._code.file_name}: the cost is not repeatable: it gave both {answer:g} and "
                f"{again:g} for the route {quoted(given[:])}. It must answer from the instance and "
                "the route alone, with no chance, clock or memory"
            )

    def _call_in_words(self, given: list[int]) -> tuple[str, str]:
        return f"when cost was given the route {quoted(given[:])}", "cost(instance, route)"


def copier(kind_by_depot: bool, timing: Instance | None) -> Callable[[Routes], list[Route]]:
    """What makes the routes that a user's code gets."""
    copy = _with_depots_kinds if kind_by_depot else _copies
    return copy if timing is None else lambda routes: with_times(timing, copy(routes))


def _copies(routes: Routes) -> list[Route]:
    return list(map(Route.of, routes))


def _with_depots_kinds(routes: Routes) -> list[Route]:
    homes = [route[0] for route in routes]
    return [Route(route, route[0], homes[:at].count(route[0])) for at, route in enumerate(routes)]


def _shown(routes: Routes) -> str:
    return quoted([route[:] for route in routes])


_COLLECTIONS = (list, tuple, set)


def _is_no_violation(item: object) -> bool:
    """Like either half of `(True, [])`, or the None of a test that found nothing."""
    if isinstance(item, str):
        return not item
    empty = isinstance(item, _COLLECTIONS) and not item
    return empty or item is None or isinstance(item, bool | np.bool_)


class _WatchedRow(list[Any]):
    """A row of a large matrix, which notes in `edits` that it has been changed."""

    __slots__ = ("edits",)

    def __init__(self, values: Any = (), edits: list[bool] | None = None) -> None:
        super().__init__(values)
        self.edits = [] if edits is None else edits

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return list, (self[:],)  # a copy is the checker's own


def _noting(method: Callable[..., Any]) -> Callable[..., Any]:
    def edit(row: _WatchedRow, *values: Any, **options: Any) -> Any:
        row.edits[:] = [True]
        return method(row, *values, **options)

    return edit


for _name in LIST_EDITS:
    setattr(_WatchedRow, _name, _noting(getattr(list, _name)))


def _context(error: BaseException, instance: Instance, context: str, signature: str) -> str:
    if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str):
        if any(error.args[0] in kind for kind in listed_kinds(instance)):
            return f'{context}. Read it from instance["vehicles"][route.vehicle]'
        hint = suggestion(error.args[0], instance) or "; declare it under the spec's attributes"
        return f"{context}. The instance has {', '.join(instance)}{hint}"
    is_time = isinstance(error, AttributeError) and error.name in TimedRoute.__slots__
    if is_time and instance.get("no_travel_times"):
        return f"{context}. A route's times need --speed or --duration-matrix"
    if is_time and type(error.obj) in (list, Route):  # type: ignore[attr-defined]
        return f"{context}. A slice has no times: write route.{error.name}[1:]"  # type: ignore[attr-defined]
    return f"{context}; mend {signature}"
