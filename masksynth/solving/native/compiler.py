"""Compiles a checker for one instance, and tests the result against the original."""

import ctypes
import itertools
import time
from collections.abc import Sequence

import numpy as np

from masksynth.errors import InputError
from masksynth.formats.text import quoted
from masksynth.solving.native.image import Image
from masksynth.solving.native.machine_code import MachineCode
from masksynth.solving.native.refusal import NotCompilable, Place
from masksynth.solving.native.translation.program import Program, translate
from masksynth.solving.native.trial import trial_routes
from masksynth.specs.user_code import UserCode, run_checker
from urs_core.instances.plain import Instance

TRIALS, FEWEST_TRIALS = 400, 32
TRIAL_SECONDS = 0.5  # of this thread's time, after which the fewest will do
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 4, ctypes.c_int64)
_FILL_INDEX = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


class NativeChecker:
    """A compiled checker with its instance. Its addresses are valid while this object lives.

    At `function_address` is `int64 f(void* data, int32* nodes, int32* starts, int32* vehicles,
    int64 route_count)`, to be given `data_address`. Route r is `nodes[starts[r]:starts[r + 1]]`,
    and `vehicles` may be null, for kind 0 throughout. The result is the number of violations, or
    -1 where Python would raise or a limit of compiled code is passed. It needs no GIL, and any
    number of threads may call it at once.
    """

    def __init__(self, program: Program) -> None:
        self._code = MachineCode(program.text)
        self._image = Image(program.entries, _FILL_INDEX(self._code.address("fill_index")))
        self._places = program.places
        self._traced = _ENTRY(self._code.address("traced"))
        self.function_address = self._code.address("check")
        self.data_address = self._image.address

    def count(self, routes: Sequence[Sequence[int]]) -> int:
        """Call the compiled function from Python."""
        return self._call(_ENTRY(self.function_address), routes)

    def place_of_error(self, routes: Sequence[Sequence[int]]) -> Place:
        """Where a call that gives -1 ends."""
        return self._places[-1 - self._call(self._traced, routes)]

    def _call(self, function: "ctypes._CFuncPtr", routes: Sequence[Sequence[int]]) -> int:
        columns = (
            [node for route in routes for node in route],
            [0, *itertools.accumulate(map(len, routes))],
            [getattr(route, "vehicle", 0) or 0 for route in routes],
        )
        arrays = [np.array(column, np.int32) for column in columns]
        return int(function(self.data_address, *(a.ctypes.data for a in arrays), len(routes)))


def compile_checker(code: UserCode, instance: Instance) -> NativeChecker:
    """Compile `check(instance, routes)` to machine code that counts its violations.

    Args:
        code: The user's checker.
        instance: What the checker is given. Later changes to it are not seen.

    Raises:
        NotCompilable: It uses something that is not supported, or on some random routes the
            compiled code did not give Python's answer.
    """
    program = translate(code, instance, precompute=True)
    try:
        return _tested(program, code, instance)
    except NotCompilable:
        if not program.precomputed:
            raise
    # It may change a table that it made from the instance, which then cannot be shared.
    return _tested(translate(code, instance, precompute=False), code, instance)


def _tested(program: Program, code: UserCode, instance: Instance) -> NativeChecker:
    checker = NativeChecker(program)
    deadline = time.thread_time() + TRIAL_SECONDS
    for done, routes in enumerate(itertools.islice(trial_routes(instance), TRIALS)):
        if done >= FEWEST_TRIALS and time.thread_time() > deadline:
            break
        found = checker.count(routes)
        try:
            expected = len(run_checker(code, instance, routes))
        except InputError:
            expected = -1
        if found == expected:
            continue
        if found < 0:
            raise NotCompilable(
                checker.place_of_error(routes),
                "compiled code cannot follow this line: it changes the instance or a global, "
                "reads a message's text, or uses values in a way that is not supported",
            )
        answer = "raises an error" if expected < 0 else f"finds {expected}"
        raise NotCompilable(
            program.start,
            f"compiled code finds {found} violations where Python {answer}, on {quoted(routes)}",
        )
    return checker
