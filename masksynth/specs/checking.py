"""The built-in checkers of a problem, and a solution's objective, in plain Python."""

from __future__ import annotations

import importlib
import inspect
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from masksynth.checkers import common, roads, visits
from masksynth.checkers.planning import schedule, vehicles
from masksynth.errors import InputError
from urs_core.instances.plain import PLANNING_KEYS, days_of, trips_of

if TYPE_CHECKING:
    from urs_core.instances.plain import Check, Instance, Routes
    from urs_core.problem.problem import Problem

# These change how distances are counted or where routes start, and forbid and price nothing.
_WITHOUT_CHECKER = {"asymmetric", "durations", "multi_depot", "no_depot", "open_routes"}
_WITHOUT_CHECKER |= {"second_cost", "stochastic_prizes"}
# These limit all that one vehicle drives. The others judge each trip between two loadings.
_OF_WHOLE_DAYS = {"distance_limit", "duration_limit", "fleet"}
_TIMED_KEYS = {"vehicles", "release_time"}  # with these, `schedule` takes over from time_windows


class _BuiltinCheck:
    """A class and not a closure, so that it can be sent to another process."""

    def __init__(self, problem: Problem, drop: bool) -> None:
        self._problem, self._drop, self._flags = problem, drop, problem_flags(problem)
        self._rules = _rules_by_name(problem)
        # A spec's own `ids` must be hidden from the checkers, which would print them.
        self._special = frozenset(PLANNING_KEYS).difference(problem.fields) | {"ids"}

    def __call__(self, instance: Instance, routes: Routes) -> list[str]:
        if self._drop or not self._special.isdisjoint(instance):
            return self._check_plan(instance, routes)
        instance = instance | self._flags
        violations = visits.check(instance, routes)
        if violations and visits.malformed(instance, routes):
            return violations
        for rule in self._rules.values():
            violations += rule(instance, routes)
        return violations

    def _check_plan(self, instance: Instance, routes: Routes) -> list[str]:
        if faults := malformed(self._problem, instance, routes):
            return faults
        view = builtin_view(self._problem, instance)
        penalties = self._problem.planning(instance).get("penalty", ())
        view["may_be_left_out"] = (
            range(len(view["distance_matrix"]))
            if self._drop
            else {node for node, penalty in enumerate(penalties) if penalty is not None}
        )
        days: Any = days_of(routes) if "vehicles" in view else routes
        trips: Any = trips_of(days) if "vehicles" in view else routes
        violations, timed = visits.check(view, trips), not _TIMED_KEYS.isdisjoint(view)
        for name, rule in self._rules.items():
            if not (timed and name == "time_windows"):
                violations += rule(view, days if name in _OF_WHOLE_DAYS else trips)
        if "vehicles" in view:
            violations += vehicles.check(view, days)
        return violations + (schedule.check(view, days) if timed else [])


def builtin_check(problem: Problem, drop: bool = False) -> Check:
    """One `check(instance, routes)` for all of the problem's built-in constraints.

    Where the instance lists vehicles, each route must name its own. With `drop`, any customer may
    be left out.
    """
    return _BuiltinCheck(problem, drop)


def rule_checks(problem: Problem) -> list[Check]:
    """Each checker but `visits`, for instances without vehicles or release times.

    They need well-formed routes, and `problem_flags` as keys.
    """
    rules = list(_rules_by_name(problem).values())
    if "ids" in problem.fields:
        return [partial(_without_ids, rule) for rule in rules]
    return rules


def malformed(problem: Problem, instance: Instance, routes: Routes) -> list[str]:
    """Faults after which no other checker can read the routes, and they have no cost."""
    view = builtin_view(problem, instance)
    if "vehicles" not in view:
        return visits.malformed(view, routes)
    kinds, trips = range(len(view["vehicles"])), trips_of(routes)
    unknown = {trip.vehicle for trip in trips} - {None, *kinds}
    return visits.malformed(view, trips) + [
        f"vehicle kind {index} does not exist: the kinds are 0 to {kinds[-1]}" for index in unknown
    ]


def builtin_view(problem: Problem, instance: Instance) -> Instance:
    """The instance with `problem_flags`, and without the user's attributes.

    Those may have names to which the built-in checkers give another meaning.
    """
    own = {attribute.name for attribute in problem.attributes}
    return {key: value for key, value in instance.items() if key not in own} | problem_flags(
        problem
    )


def problem_flags(problem: Problem) -> dict[str, Any]:
    """What checkers need to know about the problem, as keys to add to an instance."""
    return {
        "open_routes": problem.open_routes,
        "optional_customers": problem.optional_customers,
    }


def checker_sources(problem: Problem) -> dict[str, str]:
    """The source of everything that `builtin_check` runs, by module name."""
    modules = [common, roads, schedule, vehicles, *_checkers(problem)]
    return {module.__name__: inspect.getsource(module) for module in modules}


def route_lengths(problem: Problem, instance: Instance, routes: Routes) -> list[float]:
    """Each route's distance, with the way back unless routes are open."""
    flags = problem_flags(problem)
    return [common.travelled(flags, route, instance["distance_matrix"]) for route in routes]


def objective(problem: Problem, instance: Instance, routes: Routes) -> float:
    """The distance or the vehicles' costs, as changed by each checker, and with the penalties."""
    planning = problem.planning(instance)
    if "vehicles" in planning:
        view = instance | problem_flags(problem)
        value = sum(vehicles.cost(view, day) for day in days_of(routes))
    else:
        value = sum(route_lengths(problem, instance, routes))
    for module in _checkers(problem):
        if hasattr(module, "objective"):
            value = module.objective(instance, routes, value)
    if penalties := planning.get("penalty"):
        served = {node for route in routes for node in route}
        value += sum(penalty or 0 for node, penalty in enumerate(penalties) if node not in served)
    return float(value)


def _rules_by_name(problem: Problem) -> dict[str, Check]:
    modules = (m for m in _checkers(problem) if m is not visits and hasattr(m, "check"))
    return {module.__name__.rpartition(".")[2]: module.check for module in modules}


def _without_ids(rule: Check, instance: Instance, routes: Routes) -> list[str]:
    return rule(instance | {"ids": None}, routes)


def _checkers(problem: Problem) -> list[ModuleType]:
    """A checker's file has its constraint's name. Without it, every solution would pass."""
    names = (name for name in problem.names if name not in _WITHOUT_CHECKER)
    try:
        return [importlib.import_module(f"masksynth.checkers.{name}") for name in names]
    except ModuleNotFoundError as error:
        raise InputError(
            f"the built-in checker {error.name} is missing; install masksynth again"
        ) from None
