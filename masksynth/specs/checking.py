"""The built-in checkers of a problem, and a solution's objective, in plain Python."""

from __future__ import annotations

import importlib
import inspect
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from masksynth.checkers import (
    capacity,
    common,
    past,
    roads,
    time_windows,
    timetable,
    vehicles,
    visits,
)
from masksynth.errors import InputError
from urs_core.constraints import CONSTRAINTS
from urs_core.instances.plain import days_of, listed_kinds, trips_of

if TYPE_CHECKING:
    from urs_core.instances.plain import Check, Instance, Routes
    from urs_core.problem.problem import Problem


class BuiltinCheckers:
    """All of a problem's checkers together. Each method takes an instance's `builtin_view`."""

    def __init__(self, problem: Problem) -> None:
        modules = _checkers(problem)
        self._objectives = [m.objective for m in modules.values() if hasattr(m, "objective")]
        # Each check, and whether it gets whole days.
        self._rules: dict[Check, bool] = {roads.check: True} | {
            module.check: CONSTRAINTS[name].checked_on == "days"
            for name, module in modules.items()
            if _is_rule(module)
        }
        # Listed vehicles have limits and hours of their own, even where no customer has a window.
        self._fleet_rules = {r: days for r, days in self._rules.items() if r != time_windows.check}
        self._fleet_rules |= {vehicles.check: True, time_windows.check: True}

    def violations(self, view: Instance, routes: Routes) -> list[str]:
        days, trips = _days_and_trips(view, routes)
        violations = visits.check(view, trips)
        if (violations or view["lists_vehicles"]) and (faults := malformed(view, routes)):
            return faults
        if "past" in view and not view.get("partial"):
            violations += past.check_whole(view, days)
        return violations + self.broken_rules(view, days, trips)

    def broken_rules(self, view: Instance, days: Routes, trips: Routes) -> list[str]:
        """The violations of well-formed routes, whoever else is served."""
        violations: list[str] = []
        rules = self._fleet_rules if view["lists_vehicles"] else self._rules
        for rule, of_days in rules.items():
            violations += rule(view, days if of_days else trips)
        return violations + past.check(view, days) if "past" in view else violations

    def objective(self, view: Instance, routes: Routes) -> float:
        """The vehicles' costs, as changed by each checker, and with the penalties."""
        days = days_of(routes) if view["lists_vehicles"] else routes
        value = sum(vehicles.cost(view, day) for day in days)
        for changed in self._objectives:
            value = changed(view, routes, value)
        if penalties := view["may_be_left_out"]:
            served = {node for route in routes for node in route}
            value += sum(penalty for node, penalty in penalties.items() if node not in served)
        return float(value)


def builtin_view(problem: Problem, instance: Instance, drop: bool = False) -> Instance:
    """The instance as `checkers/common.py` describes it. With `drop`, nobody must be served."""
    penalties = problem.planning(instance).get("penalty", ())
    optional = dict.fromkeys(range(len(instance["distance_matrix"])) if drop else (), 0)
    optional |= {node: penalty for node, penalty in enumerate(penalties) if penalty is not None}
    view, kinds = problem.without_attributes(instance), problem.vehicles(instance)
    return view | {
        **problem_flags(problem),
        "vehicles": kinds,
        "other_ends": "past" in view or any("start_place" in k or "end_place" in k for k in kinds),
        "lists_vehicles": bool(listed_kinds(instance)),
        "may_be_left_out": optional,  # with what that costs
    }


def problem_flags(problem: Problem) -> dict[str, Any]:
    """What checkers need to know about the problem, as keys to add to an instance."""
    return {
        "open_routes": problem.open_routes,
        "optional_customers": problem.optional_customers,
    }


def malformed(view: Instance, routes: Routes) -> list[str]:
    """Faults after which no other checker can read the routes, and they have no cost."""
    if not view["lists_vehicles"]:
        return visits.malformed(view, routes)
    kinds, trips = range(len(view["vehicles"])), trips_of(routes)
    unknown = {trip.vehicle for trip in trips} - {None, *kinds}
    return visits.malformed(view, trips) + [
        f"vehicle kind {index} does not exist: the kinds are 0 to {kinds[-1]}" for index in unknown
    ]


def builtin_check(problem: Problem) -> Check:
    """One `check(instance, routes)` for all built-in rules, which can go to another process.

    Where the instance lists vehicles, each route must name its own.
    """
    return partial(_violations, problem, BuiltinCheckers(problem))


def objective(problem: Problem, instance: Instance, routes: Routes) -> float:
    """The built-in objective of well-formed routes."""
    return BuiltinCheckers(problem).objective(builtin_view(problem, instance), routes)


def rule_checks(problem: Problem) -> list[Check]:
    """Each constraint's checker but `visits`. They need a `builtin_view` and well-formed trips."""
    return [module.check for module in _checkers(problem).values() if _is_rule(module)]


def checker_sources(problem: Problem) -> dict[str, str]:
    """The source of everything that `BuiltinCheckers` runs, by module name."""
    modules = [common, capacity, roads, time_windows, timetable, vehicles]
    modules += _checkers(problem).values()
    return {module.__name__: inspect.getsource(module) for module in modules}


def route_lengths(problem: Problem, instance: Instance, routes: Routes) -> list[float]:
    """Each route's distance, with the way back unless routes are open."""
    flags = problem_flags(problem)
    return [common.travelled(flags, route, instance["distance_matrix"]) for route in routes]


def _violations(
    problem: Problem, checkers: BuiltinCheckers, instance: Instance, routes: Routes
) -> list[str]:
    return checkers.violations(builtin_view(problem, instance), routes)


def _days_and_trips(view: Instance, routes: Routes) -> tuple[Routes, Routes]:
    """Only a listed vehicle reloads. Elsewhere a depot inside a route is a fault."""
    if not view["lists_vehicles"]:
        return routes, routes
    days = days_of(routes)
    return [*days], [*trips_of(days)]


def _is_rule(module: ModuleType) -> bool:
    return module is not visits and hasattr(module, "check")


def _checkers(problem: Problem) -> dict[str, ModuleType]:
    """A checker's file has its constraint's name. Without it, every solution would pass."""
    names = (name for name in problem.names if CONSTRAINTS[name].checked_on)
    try:
        return {name: importlib.import_module(f"masksynth.checkers.{name}") for name in names}
    except ModuleNotFoundError as error:
        raise InputError(
            f"the built-in checker {error.name} is missing; install masksynth again"
        ) from None
