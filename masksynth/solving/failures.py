"""Errors that a user's checker or cost raises during a search, and whether they are its own fault.

The search asks about routes that break other rules or leave customers out, and may be refused with
an error. The same error on routes that are right in every other way is bad input.
"""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.specs import Spec
from masksynth.specs.referee import Referee
from urs_core.improve.effort import Effort
from urs_core.improve.model import Model
from urs_core.improve.plans import plan_of, routes_of
from urs_core.improve.rules import Rules
from urs_core.instances.plain import Route, Routes, days_of

KEPT = 16  # of the latest failures on each line, so that frequent ones hide no other
EXAMINING_SHARE = 0.03  # of the time
SAVED_SECONDS = 3.0  # that share of this much time may be spent at once
Answer = TypeVar("Answer")


class Failures:
    """Collects the routes on which a user's code raises, from any thread.

    Attributes:
        solution: Some feasible routes, once they are known.
    """

    def __init__(self, file: InstanceFile, spec: Spec, model: Model, drop: bool) -> None:
        self.solution: Routes | None = None
        self._instance, self._spec, self._model, self._drop = file.instance, spec, model, drop
        self._waiting = defaultdict[tuple[bool, str], deque[Routes]](lambda: deque(maxlen=KEPT))
        self._rested = time.monotonic() - SAVED_SECONDS

    def noting(
        self, function: Callable[[Routes], Answer], is_cost: bool
    ) -> Callable[[Routes], Answer]:
        def call(routes: Routes) -> Answer:
            try:
                return function(routes)
            except InputError as error:
                line = str(error).partition(": raised")[0] if error.__cause__ else ""
                self._waiting[is_cost, line].append(routes)
                raise

        return call

    def examine(self, last: bool = False) -> None:
        """Raise the first of those errors that also comes on routes that are otherwise right."""
        if last:
            self._rested = time.monotonic() - SAVED_SECONDS
        while time.monotonic() >= self._rested and any(list(self._waiting.values())):
            for (is_cost, _), waiting in list(self._waiting.items()):
                if waiting:
                    began = time.monotonic()
                    self._try(waiting.pop(), is_cost)
                    rest = (time.monotonic() - began) / EXAMINING_SHARE
                    self._rested = max(self._rested, began - SAVED_SECONDS) + rest

    def _try(self, trips: Routes, is_cost: bool) -> None:
        days: Routes = [*days_of(trips)]
        if self._builtin.check_part(days):
            return
        if is_cost and not self._model.one_route and self._checker_passes(trips):
            self._referee.objective(days)
        routes = self._completed([*days, *self._others(days)])
        if routes and self._is_whole(routes) and not self._referee.check(routes):
            self._referee.objective(routes)

    def _checker_passes(self, trips: Routes) -> bool:
        try:
            return not (self._own_check and self._own_check(trips))
        except InputError:
            return False

    @cached_property
    def _builtin(self) -> Referee:
        return replace(self._spec, checker=None, cost=None).referee(self._instance, self._drop)

    @cached_property
    def _referee(self) -> Referee:
        return self._spec.referee(self._instance, self._drop)

    @cached_property
    def _own_check(self) -> Callable[[Routes], list[str]] | None:
        return self._spec.own_check_for(self._instance)

    def _is_whole(self, routes: Routes) -> bool:
        """With `drop`, a checker may still count on all those whom a plan can serve."""
        if self._builtin.check(routes):
            return False
        wanted = _served(self.solution) if self.solution else len(self._model.customers)
        return not self._drop or _served(routes) >= wanted

    def _others(self, days: Routes) -> Routes:
        """Routes for everyone else, so that insertion has no need to change these."""
        taken = {node for day in days for node in day if node != day[0]}
        others = [] if self._model.one_route else self.solution or self._inserted
        rest = [Route.of(each).with_nodes(n for n in each if n not in taken) for each in others]
        return [each for each in rest if len(set(each)) > 1]

    @cached_property
    def _inserted(self) -> Routes:
        return self._completed([]) or []

    def _completed(self, routes: Routes) -> Routes | None:
        """A solution under the built-in rules alone, which keeps as much as it can of these."""
        from urs_core.improve.search import Search  # numba is slow to import

        search = Search(self._model, Rules(), Effort(0))
        search.run(plan_of(self._model, routes))
        return routes_of(self._model, search.best.plan) if search.best else None


def _served(routes: Routes) -> int:
    return sum(node != route[0] for route in routes for node in route)
