"""Compiles a checker or a cost for one instance, and tests the result against the original."""

import ctypes
import itertools
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from masksynth.compiler import layout
from masksynth.compiler.image import Image
from masksynth.compiler.machine_code import MachineCode
from masksynth.compiler.refusal import NotCompilable, Place
from masksynth.compiler.scales import set_scales
from masksynth.compiler.translation.program import Program, translate
from masksynth.compiler.trial import trial_routes
from masksynth.errors import InputError
from masksynth.formats.text import quoted
from masksynth.specs.isolation import IsolatedChecker, IsolatedCost
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import Instance, Routes

# The test ends after this many cases or, for slow Python, after fewer and this many CPU seconds.
ENOUGH = ((400, 0.0), (32, 0.5), (8, 5.0))
_ARGUMENTS = (*[ctypes.c_void_p] * 4, ctypes.c_int64)
_FILL_INDEX = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)
Nodes = Sequence[Sequence[int]]


class NativeFunction(ABC):
    """Machine code with its instance. The addresses are valid while this object lives.

    At `function_address` is `f(void* data, int32* nodes, int32* starts, int32* vehicles,
    int64 route_count)`, to be given `data_address`. Day r is `nodes[starts[r]:starts[r + 1]]`,
    and `vehicles` may be null, for kind 0 throughout. It needs no GIL, and any number of threads
    may call it at once.
    """

    is_cost: ClassVar[bool]

    def __init__(self, program: Program) -> None:
        try:
            self._code = MachineCode(program.text)
        except RuntimeError as error:
            reason = str(error).strip().partition("\n")[0]
            raise NotCompilable(program.start, f"LLVM refused the code: {reason}") from error
        self.sites = np.zeros((program.sites, layout.SITE_WORDS))
        entries = [self.sites.ctypes.data, *program.entries]
        self._image = Image(entries, _FILL_INDEX(self._code.address("fill_index")))
        self._places = program.places
        self.function_address = self._code.address("entry")
        self.data_address = self._image.address
        self.relay_address = self._code.address("relay")
        self._failure_address = self._code.address("failure")
        self.failures = 2 * len(program.places)

    def place_of_error(self, routes: Nodes) -> Place | None:
        """The line at which a call on these routes fails, if it does."""
        number = self.failure(routes)
        return self._places[number // 2] if number >= 0 else None

    def failure(self, routes: Nodes) -> int:
        """-1, or a number below `failures`. It is even where compiled code gave up."""
        return max(int(self._call(self._failure_address, ctypes.c_int64, routes)), -1)

    def graded(self, routes: Nodes) -> int:
        """A checker's answer with its branch distance, as for `rules.RouteFunction`."""
        return max(~int(self._call(self._failure_address, ctypes.c_int64, routes)), -1)

    @abstractmethod
    def answer(self, routes: Nodes) -> float:
        """The compiled code's result. NaN stands for an error."""

    @abstractmethod
    def original(
        self, code: UserCode, instance: Instance, timing: Instance | None
    ) -> Callable[[Routes], float]:
        """The same in Python, where an error is an InputError."""

    def _call(self, address: int, result_type: Any, routes: Nodes) -> Any:
        columns = (
            [node for route in routes for node in route],
            [0, *itertools.accumulate(map(len, routes))],
            [getattr(route, "vehicle", 0) or 0 for route in routes],
        )
        arrays = [np.array(column, np.int32) for column in columns]
        function = ctypes.CFUNCTYPE(result_type, *_ARGUMENTS)(address)
        return function(self.data_address, *(each.ctypes.data for each in arrays), len(routes))


class NativeChecker(NativeFunction):
    """Its int64 is the number of violations, or -1 where Python would raise or it gives up."""

    is_cost = False

    def count(self, routes: Nodes) -> int:
        """Call the compiled function from Python."""
        return int(self._call(self.function_address, ctypes.c_int64, routes))

    def answer(self, routes: Nodes) -> float:
        return count if (count := self.count(routes)) >= 0 else math.nan

    def original(
        self, code: UserCode, instance: Instance, timing: Instance | None
    ) -> Callable[[Routes], float]:
        check = IsolatedChecker(code, instance, timing=timing)
        return lambda routes: len(check(routes))


class NativeCost(NativeFunction):
    """Its double is the routes' total cost, or NaN where Python would raise or it gives up."""

    is_cost = True

    def total(self, routes: Nodes) -> float:
        """Call the compiled function from Python."""
        return float(self._call(self.function_address, ctypes.c_double, routes))

    def answer(self, routes: Nodes) -> float:
        return self.total(routes)

    def original(
        self, code: UserCode, instance: Instance, timing: Instance | None
    ) -> Callable[[Routes], float]:
        return IsolatedCost(code, instance, timing=timing).total


Native = TypeVar("Native", bound=NativeFunction)


def compile_checker(
    code: UserCode, instance: Instance, timing: Instance | None = None
) -> NativeChecker:
    """Compile `check(instance, routes)` to machine code that counts its violations.

    Args:
        code: The user's checker.
        instance: What the checker is given. Later changes to it are not seen.
        timing: `Spec.timing`, if it reads the routes' times.

    Raises:
        NotCompilable: It uses something that is not supported, or on some random routes the
            compiled code did not give Python's answer.
    """
    native = _compile(NativeChecker, code, instance, timing)
    set_scales(native.sites, native.count, instance)
    return native


def compile_cost(code: UserCode, instance: Instance, timing: Instance | None = None) -> NativeCost:
    """Compile `cost(instance, route)`. Arguments and errors are those of `compile_checker`."""
    return _compile(NativeCost, code, instance, timing)


def is_same(found: float, expected: float) -> bool:
    """The costs of several routes may be added up in another way."""
    return math.isclose(found, expected, abs_tol=1e-12)


def _compile(
    kind: type[Native], code: UserCode, instance: Instance, timing: Instance | None
) -> Native:
    program = translate(code, instance, True, kind.is_cost, timing)
    try:
        return _tested(kind(program), program, code, instance, timing)
    except NotCompilable:
        if not program.precomputed:
            raise
    # It may change a table that it made from the instance, which then cannot be shared.
    program = translate(code, instance, False, kind.is_cost, timing)
    return _tested(kind(program), program, code, instance, timing)


def _tested(
    native: Native, program: Program, code: UserCode, instance: Instance, timing: Instance | None
) -> Native:
    original, started = native.original(code, instance, timing), time.thread_time()
    for done, routes in enumerate(trial_routes(instance)):
        spent = time.thread_time() - started
        if any(done >= cases and spent >= seconds for cases, seconds in ENOUGH):
            break
        found = native.answer(routes)
        try:
            expected = original(routes)
        except InputError:
            expected = math.nan
        both_fail = math.isnan(found) and math.isnan(expected)
        if both_fail or is_same(found, expected):
            continue
        if place := native.place_of_error(routes):
            raise NotCompilable(
                place,
                "compiled code cannot follow this line: it changes the instance or a global, "
                "reads a message's text, depends on the order of a set, or uses values in a way "
                "that is not supported",
            )
        answer = "raises an error" if math.isnan(expected) else f"gives {expected}"
        raise NotCompilable(
            program.start, f"compiled code gives {found} where Python {answer}, on {quoted(routes)}"
        )
    return native
