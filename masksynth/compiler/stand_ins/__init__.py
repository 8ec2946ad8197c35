"""Python's built-ins and common modules, written in the Python that the translator takes.

These functions are translated with the checker, never interpreted. Each may read an iterable
argument only once, since it may be a generator, and calls `runtime` only where that is safe.
"""

from types import FunctionType

from masksynth.checkers import common, timetable
from masksynth.compiler.stand_ins import (
    arithmetic,
    arrays,
    containers,
    days,
    iteration,
    matrices,
)

_MODULES = {
    module.__name__
    for module in (arithmetic, arrays, containers, days, iteration, matrices, common, timetable)
}


def is_library_function(function: FunctionType) -> bool:
    return function.__module__ in _MODULES
