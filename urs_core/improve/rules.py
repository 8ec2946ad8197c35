"""Rules and costs that the search knows only as functions."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.plans import checked_trips
from urs_core.instances.plain import Routes

_NUMBERS = ctypes.POINTER(ctypes.c_int32)
_ARGUMENTS = (ctypes.c_void_p, _NUMBERS, _NUMBERS, _NUMBERS, ctypes.c_int64)
_CHECKER = ctypes.CFUNCTYPE(ctypes.c_int64, *_ARGUMENTS)
_COST = ctypes.CFUNCTYPE(ctypes.c_double, *_ARGUMENTS)

RAISED, PROHIBITIVE = -1, 1e100  # a checker's and a cost's answer if they raise


class RouteFunction(Protocol):
    """`f(void *data, int32 *nodes, int32 *starts, int32 *kinds, int64 routes)`, by address.

    Day r is nodes[starts[r]:starts[r + 1]]. A checker returns an int64: how many violations it
    finds, or RAISED. Violations may instead add their branch distance, as `layout.COUNT_BITS` says.
    A cost returns a float64. Several threads may call it at once.
    """

    @property
    def function_address(self) -> int: ...

    @property
    def data_address(self) -> int: ...

    def answer(self, plan: Plan) -> float:
        """The count or cost, for Python. Ctrl-C would be lost inside a callback from C."""


class Callback:
    """A Python function of a plan behind the native interface. It must not raise."""

    data_address = 0

    def __init__(self, answer: Callable[[Plan], float], is_cost: bool) -> None:
        def call(_: int, nodes: list[int], starts: list[int], kinds: list[int], n: int) -> float:
            bounds = zip(kinds[:n], pairwise(starts[: n + 1]), strict=True)
            return answer([Day(kind, nodes[start:end]) for kind, (start, end) in bounds])

        self._callback = (_COST if is_cost else _CHECKER)(call)
        self.function_address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0


class PythonFunction(Callback):
    """A Python function of routes, one per trip. The kernel remembers its answers.

    If it raises, a checker answers RAISED and a cost is prohibitive. That may be the fault of the
    routes, which can break other rules or leave customers out. `Rules.watch` can end the search.
    """

    def __init__(
        self, function: Callable[[Routes], float], model: Model, is_cost: bool = False
    ) -> None:
        super().__init__(self.answer, is_cost)
        self._function, self._model, self._is_cost = function, model, is_cost

    def answer(self, plan: Plan) -> float:
        try:
            return self._function(checked_trips(self._model, plan))
        except Exception:
            return PROHIBITIVE if self._is_cost else RAISED


@dataclass(frozen=True)
class Rules:
    """What the model leaves out.

    Attributes:
        checkers: A solution must pass them all.
        cost: Of some routes, on top of their distance.
        coupled: The checkers' verdict on a solution is not just their verdicts on its routes.
        least_size: The fewest customers with which routes commonly pass.
        watch: Called between rounds, on the caller's thread. It may raise to end the search.
        are_wrong: Whether the functions have turned out to give wrong answers.
    """

    checkers: Sequence[RouteFunction] = ()
    cost: RouteFunction | None = None
    coupled: bool = False
    least_size: int = 1
    watch: Callable[[], None] = lambda: None
    are_wrong: Callable[[], bool] = lambda: False

    @property
    def in_python(self) -> bool:
        return any(isinstance(each, PythonFunction) for each in (*self.checkers, self.cost))

    def violations(self, plan: Plan) -> int:
        """The checkers' count, or RAISED."""
        counts = [int(checker.answer(plan)) for checker in self.checkers]
        return RAISED if RAISED in counts else sum(counts)
