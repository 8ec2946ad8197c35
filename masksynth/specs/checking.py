"""The built-in checkers of a problem, and a solution's objective, in plain Python."""

from __future__ import annotations

import importlib
import inspect
from types import ModuleType
from typing import TYPE_CHECKING, Any

from masksynth.checkers import common, visits
from masksynth.errors import InputError

if TYPE_CHECKING:
    from urs_core.instances.plain import Check, Instance, Routes
    from urs_core.problem.problem import Problem

# These change how distances are counted or where routes start, and forbid and price nothing.
_WITHOUT_CHECKER = {"asymmetric", "durations", "multi_depot", "no_depot", "open_routes"}
_WITHOUT_CHECKER |= {"second_cost", "stochastic_prizes"}


class _BuiltinCheck:
    """A class and not a closure, so that it can be sent to another process."""

    def __init__(self, problem: Problem) -> None:
        self._flags = problem_flags(problem)
        self._rules = rule_checks(problem)

    def __call__(self, instance: Instance, routes: Routes) -> list[str]:
        instance = instance | self._flags
        violations = visits.check(instance, routes)
        if violations and visits.malformed(instance, routes):
            return violations
        for rule in self._rules:
            violations += rule(instance, routes)
        return violations


def builtin_check(problem: Problem) -> Check:
    """One `check(instance, routes)` for all of the problem's built-in constraints."""
    return _BuiltinCheck(problem)


def rule_checks(problem: Problem) -> list[Check]:
    """Each checker but `visits`. They need well-formed routes, and `problem_flags` as keys."""
    return [m.check for m in _checkers(problem) if m is not visits and hasattr(m, "check")]


def problem_flags(problem: Problem) -> dict[str, Any]:
    """What checkers need to know about the problem, as keys to add to an instance."""
    return {
        "open_routes": problem.open_routes,
        "optional_customers": problem.optional_customers,
    }


def checker_sources(problem: Problem) -> dict[str, str]:
    """The source of everything that `builtin_check` runs, by module name."""
    modules = [common, *_checkers(problem)]
    return {module.__name__: inspect.getsource(module) for module in modules}


def route_lengths(problem: Problem, instance: Instance, routes: Routes) -> list[float]:
    """Each route's distance, with the way back unless routes are open."""
    flags = problem_flags(problem)
    return [common.travelled(flags, route, instance["distance_matrix"]) for route in routes]


def objective(problem: Problem, instance: Instance, routes: Routes) -> float:
    """The distance, as changed by each checker that has an `objective`."""
    value = sum(route_lengths(problem, instance, routes))
    for module in _checkers(problem):
        if hasattr(module, "objective"):
            value = module.objective(instance, routes, value)
    return float(value)


def _checkers(problem: Problem) -> list[ModuleType]:
    """A checker's file has its constraint's name. Without it, every solution would pass."""
    names = (name for name in problem.names if name not in _WITHOUT_CHECKER)
    try:
        return [importlib.import_module(f"masksynth.checkers.{name}") for name in names]
    except ModuleNotFoundError as error:
        raise InputError(
            f"the built-in checker {error.name} is missing; install masksynth again"
        ) from None
