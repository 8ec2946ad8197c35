"""The verdict and the cost of solutions to one instance, by built-in and user's code together."""

from functools import cached_property

from masksynth.errors import InputError
from masksynth.specs.assignment import with_vehicles
from masksynth.specs.checking import BuiltinCheckers, builtin_view, malformed
from masksynth.specs.isolation import IsolatedChecker, IsolatedCost
from urs_core.instances.plain import Instance, Route, Routes, days_of, listed_kinds, trips_of
from urs_core.problem.problem import Problem


class Referee:
    """Judges many solutions of one instance. `Spec.referee` makes one.

    Where the instance lists vehicles, a route may be one trip or a vehicle's whole day, and one
    that names no vehicle gets the best that is free.
    """

    def __init__(
        self,
        problem: Problem,
        instance: Instance,
        builtin: BuiltinCheckers,
        checker: IsolatedChecker | None,
        cost: IsolatedCost | None,
        drop: bool = False,
    ) -> None:
        self._problem, self._instance, self._builtin = problem, instance, builtin
        self._checker, self._cost = checker, cost
        self._view = builtin_view(problem, instance, drop)
        self._kinds, self._ids = listed_kinds(instance), self._view.get("ids")

    def check(self, routes: Routes) -> list[str]:
        """The violations in words."""
        routes = self.assigned(routes)
        violations = self._builtin.violations(self._view, routes)
        if self._checker is None or (violations and self.malformed(routes)):
            return violations
        trips = self._trips(routes)
        own = self._checker(trips)
        return violations + (self._with_ids(own, trips) if own and self._ids else own)

    def check_part(self, routes: Routes) -> list[str]:
        """The violations of some routes with their vehicles, whoever else is left unserved."""
        violations = self._builtin.violations(self._partial_view, routes)
        if violations or self._checker is None:
            return violations
        try:
            own = self._checker(trips := self._trips(routes))
        except InputError:  # the checker cannot read a solution that leaves customers out
            return []
        return self._with_ids(own, trips) if own and self._ids else own

    def objective(self, routes: Routes) -> float:
        """The objective of routes that are not malformed, with the user's cost of each trip."""
        routes = self.assigned(routes)
        return self._builtin.objective(self._view, routes) + self._own_cost(routes)

    def malformed(self, routes: Routes) -> list[str]:
        """Faults after which nothing else can read the routes."""
        return malformed(self._view, routes)

    def assigned(self, routes: Routes) -> Routes:
        """One route per vehicle, each with its kind and unit, if the instance lists vehicles."""
        if not self._kinds or self.malformed(routes):
            return routes
        return with_vehicles(
            self._kinds,
            days_of(routes),
            lambda days: len(self._builtin.violations(self._partial_view, days)),
            self._own_faults,
            lambda day: self.objective([day]),
        )

    @cached_property
    def _partial_view(self) -> Instance:
        return builtin_view(self._problem, self._instance, drop=True) | {"partial": True}

    def _trips(self, routes: Routes) -> Routes:
        return list(trips_of(routes)) if self._kinds else routes

    def _own_cost(self, routes: Routes) -> float:
        return self._cost.total(self._trips(routes)) if self._cost else 0.0

    def _own_faults(self, routes: Routes) -> int:
        try:
            return len(self._checker(self._trips(routes))) if self._checker else 0
        except InputError:  # if it fails on the whole solution too, `check` says so
            return 0

    def _with_ids(self, violations: list[str], trips: Routes) -> list[str]:
        """The checker's words again, for nodes that print as their ids. The verdict stays."""
        assert self._checker and self._ids
        named = [Route.of(t).with_nodes(_Named(n, self._ids[n]) for n in t) for t in trips]
        try:
            reworded = self._checker(list(named))
        except InputError:
            return violations
        return reworded if len(reworded) == len(violations) else violations


class _Named(int):
    """A node's number, which prints as its id."""

    name: str

    def __new__(cls, node: int, name: str) -> "_Named":
        named = super().__new__(cls, node)
        named.name = name
        return named

    def __repr__(self) -> str:
        return self.name
