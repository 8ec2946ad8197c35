"""The one way in which a user's checker is called, so that it can mislead nothing else."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from masksynth.errors import InputError
from masksynth.formats.text import quoted, suggestion
from masksynth.specs.supervision import supervised
from masksynth.specs.user_code import FAULTS, UserCode
from urs_core.instances.plain import Instance, Routes

CALL_SECONDS = 20
_COMPARED_NODES = 16  # larger matrices report their edits, since comparing them would cost more
_FIRST_REPEATS, _FIRST_REPEATS_SECONDS = 100, 0.2
_ALWAYS_REPEATED, _THEN_EVERY = 200, 97  # calls
_RETURN_THIS = "return a list of violations in words, empty if there is none"


class IsolatedChecker:
    """A user's `check` for one instance. Keep it to check many solutions of that instance.

    The checker gets a copy, which is made anew whenever it has edited it. Some calls are made
    twice, to catch a checker that answers at random. Its faults raise InputError.
    """

    def __init__(self, code: UserCode, instance: Instance) -> None:
        self._code, self._instance = code, instance
        self._function, self._calls, self._printed = code.function, code.calls, code.printed
        self._copy_instance()

    def __call__(self, routes: Routes) -> list[str]:
        """The violations that the checker names."""
        calls = self._calls
        calls.made += 1
        if calls.made == 1:
            return self._first_call(routes)
        violations = self._once(routes)
        if calls.made <= _ALWAYS_REPEATED or not calls.made % _THEN_EVERY:
            self._repeat(routes, violations)
        return violations

    def _first_call(self, routes: Routes) -> list[str]:
        """`check` makes no other, so this one is repeated often."""
        violations, started, repeats = self._once(routes), time.perf_counter(), 0
        while repeats < _FIRST_REPEATS and time.perf_counter() < started + _FIRST_REPEATS_SECONDS:
            self._repeat(routes, violations)
            repeats += 1
        self._calls.seconds_each = (time.perf_counter() - started) / max(repeats, 1)
        return violations

    def _repeat(self, routes: Routes, violations: list[str]) -> None:
        if bool(self._once(routes)) != bool(violations):
            raise InputError(
                f"{self._code.file_name}: the checker is not repeatable: it both passed and "
                f"rejected the routes {quoted(routes)}. It must answer from the instance and the "
                "routes alone, with no chance, clock or memory"
            )

    def _once(self, routes: Routes) -> list[str]:
        try:
            result = supervised(lambda: self._run(routes), CALL_SECONDS, self._printed)
        except FAULTS as error:
            raise self._code.failure(error, _context(error, self._instance, routes)) from error
        return result if type(result) is list and not result else self._in_words(result)

    def _run(self, routes: Routes) -> Any:
        if self._was_edited():
            self._copy_instance()
        result = self._function(self._given.copy(), [route.copy() for route in routes])
        return list(result) if type(result) is not list and isinstance(result, Iterator) else result

    def _copy_instance(self) -> None:
        self._edits: list[bool] = []
        self._given: Instance = {}
        self._unedited = dict(self._instance)
        for name, value in self._instance.items():
            if not isinstance(value, list):
                self._given[name] = value
            elif not (value and isinstance(value[0], list)):
                self._given[name] = value.copy()
            elif len(value[0]) <= _COMPARED_NODES:
                self._given[name] = [row.copy() for row in value]
            else:  # lists compare their items by identity first
                self._unedited[name] = [_WatchedRow(row, self._edits) for row in value]
                self._given[name] = self._unedited[name].copy()

    def _was_edited(self) -> bool:
        try:
            return bool(self._edits) or self._given != self._unedited
        except ValueError:  # a row has become an array
            return True

    def _in_words(self, result: Any) -> list[str]:
        if not isinstance(result, _COLLECTIONS) or any(map(_is_no_violation, result)):
            name = self._code.file_name
            raise InputError(f"{name}: check returned {quoted(result)}; {_RETURN_THIS}")
        return list(map(str, result))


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


for _name in (
    *("__setitem__", "__delitem__", "__iadd__", "__imul__"),
    *("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"),
):
    setattr(_WatchedRow, _name, _noting(getattr(list, _name)))


def _context(error: BaseException, instance: Instance, routes: Routes) -> str:
    context = f"when the checker was given the routes {quoted(routes)}"
    if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str):
        hint = suggestion(error.args[0], instance) or "; declare it under the spec's attributes"
        return f"{context}. The instance has {', '.join(instance)}{hint}"
    return f"{context}; mend check(instance, routes)"
