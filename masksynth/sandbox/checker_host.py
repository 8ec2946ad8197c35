"""A drafted checker, inside its worker."""

import builtins
import importlib
import math
import pickle
import traceback
from array import array
from collections.abc import Iterator
from typing import Any

from masksynth.sandbox import checker_code
from masksynth.sandbox.errors import CandidateError
from urs_core.instances.plain import Route, TimedRoute

# The instance is a pickle of its own, so that each call gets a copy. A trip ends in its times.
PackedPlan = tuple[bytes, list[tuple[list[int], int | None, int | None, int, Any]]]

_REPEATED = 8  # plans of each request
# Imported now, since a confined process reads no file. `Counter.most_common` needs heapq.
_MODULES = {name: importlib.import_module(name) for name in (*checker_code.MODULES, "heapq")}


class CheckerHost:
    """Its errors go to a model, so they give the line and the type, and no value of a plan."""

    def __init__(self, code: str) -> None:
        self._code = code
        names = {name: getattr(builtins, name) for name in checker_code.BUILTINS}
        names |= {"__import__": lambda name, *_: _MODULES[name], "print": lambda *_, **__: None}
        self._module: dict[str, Any] = {"__builtins__": names}
        bytecode = checker_code.compile_checker(code)
        try:
            exec(bytecode, self._module)
        except Exception as error:
            raise self._failure(error) from None

    def judge(self, plans: list[PackedPlan]) -> bytes:
        """For each plan two float64: 1 if it is allowed and else 0, and its cost."""
        answers = list(map(self._answer, plans))
        if len(plans) > 1 and list(map(self._answer, plans[:_REPEATED])) != answers[:_REPEATED]:
            raise CandidateError("error", "it keeps state: one plan got two different answers")
        return array("d", [number for answer in answers for number in answer]).tobytes()

    def _answer(self, plan: PackedPlan) -> tuple[bool, float]:
        instance, routes = plan
        check, cost = map(self._module.get, checker_code.FUNCTIONS)
        try:
            found = check(pickle.loads(instance), [_unpacked(*r) for r in routes]) if check else []
            found = list(found) if isinstance(found, Iterator) else found
            prices = [cost(pickle.loads(instance), _unpacked(*r)) for r in routes] if cost else []
        except Exception as error:
            raise self._failure(error) from None
        is_list = isinstance(found, list | tuple | set)
        if not is_list or not all(isinstance(each, str) and each for each in found):
            raise CandidateError(
                "error", "check must return a list of strings, empty if all is well"
            )
        if not all(type(price) in (int, float) and abs(price) < 1e300 for price in prices):
            raise CandidateError("error", "cost must return a finite number")
        return not found, math.fsum(prices)

    def _failure(self, error: Exception) -> CandidateError:
        text = type(error).__name__
        key = error.args[0] if isinstance(error, KeyError) and error.args else None
        if isinstance(key, str) and (f'"{key}"' in self._code or f"'{key}'" in self._code):
            text += f": there is no key or column {key!r}"
        frames = traceback.walk_tb(error.__traceback__)
        if lines := [n for frame, n in frames if frame.f_code.co_filename == checker_code.FILENAME]:
            line = self._code.split("\n")[lines[-1] - 1].strip()
            text = f"line {lines[-1]}, `{line[:200]}`: {text}"
        return CandidateError("error", text)


def _unpacked(
    nodes: list[int], vehicle: int | None, unit: int | None, trip: int, times: Any
) -> Route:
    if times is None:
        return Route(nodes, vehicle, unit, trip)
    return TimedRoute(nodes, vehicle, unit, trip).set_times(*times).copy()
