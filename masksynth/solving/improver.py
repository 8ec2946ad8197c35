"""One instance with its checkers, made ready for the compiled search."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.solving.efforts import CONSTRUCTION_SHARE
from masksynth.solving.own_code import Compiled, OwnCode
from masksynth.solving.servable import unservable_customers
from masksynth.specs import Spec
from urs_core.decoding.shortlist import Solution
from urs_core.improve.begun import with_past
from urs_core.improve.effort import Effort
from urs_core.improve.model import Model
from urs_core.improve.modelling import model_of, with_homes
from urs_core.improve.probing import probe_rules
from urs_core.improve.rules import RouteFunction, Rules
from urs_core.instances.plain import Routes

# numba is slow to import, and construction alone does not need it.
if TYPE_CHECKING:
    from urs_core.improve.improvement import Improvement

LEAST_GRACE = 1.0  # seconds that trials and the first insertion may take on top of the time limit
COMPILING = "Compiling the search. This takes under a minute, and is kept for later runs"


class Improver:
    """Builds what the search needs when it is first used.

    Args:
        report: Told of slow steps.
        drop: Required customers may be left out, as few as possible.
        earlier: Routes that keep their identity; moving a customer off one costs `move_cost`.
    """

    def __init__(
        self,
        file: InstanceFile,
        spec: Spec,
        report: Callable[[str], None],
        drop: bool = False,
        earlier: Routes | None = None,
        move_cost: float = 0.0,
    ) -> None:
        self.file, self.spec, self.earlier = file, spec, earlier
        self.notes: list[str] = []
        self._report, self._drop, self._move_cost = report, drop, move_cost
        self._trial_seconds, self._overdrawn = math.inf, 0.0
        self._referee = spec.referee(file.instance, drop)

    @cached_property
    def model(self) -> Model:
        # First, so that its matrices are gone before the model's are made.
        unservable = unservable_customers(self.file) if self._drop else frozenset()
        model = model_of(self.file.problem, self.file.instance)
        if self._drop:
            model = replace(model, may_drop=True, unservable=unservable)
        past = self.file.problem.without_attributes(self.file.instance).get("past")
        if self.earlier and (past or not model.one_route):
            model = with_homes(model, self.earlier, self._move_cost)
        return with_past(model, past) if past else model

    @cached_property
    def rules(self) -> Rules:
        """The user's checker and cost, and built-in constraints that the model does not hold."""
        return probe_rules(self._rules_with(self._own.fastest), self.model, self._trial_seconds)

    @property
    def compiled(self) -> bool | None:
        """Whether every checker and cost that the search calls is compiled. None without any."""
        given = self._compiled.codes
        return len(self._compiled.functions) == len(given) if given else None

    def compile(self) -> None:
        """Do the compiling now, so that it takes nothing from the time limit."""
        from urs_core.improve.kernel.entry import load_kernel

        load_kernel(lambda: self._report(COMPILING))
        _ = self._compiled

    def assess(self, routes: Routes) -> Solution:
        """The verdict and the objective come from the checkers, whatever the search believes."""
        routes = self._referee.assigned(routes)
        violations = tuple(self._referee.check(routes))
        try:
            return Solution(routes, self._referee.objective(routes), violations)
        except InputError:
            if not violations:
                raise
            return Solution(routes, math.inf, violations)  # a cost need not know such routes

    def complete(self, start: Solution | None, effort: Effort) -> Solution | None:
        """The first routes, by insertion. A slow checker draws on the time limit for them."""
        limit = math.inf if effort.is_nil else effort.seconds
        grace = self._trial_seconds = max(CONSTRUCTION_SHARE * limit, LEAST_GRACE)
        self.compile()
        _ = self.model
        began = time.monotonic()
        ruled = self.rules.checkers or self.rules.cost
        left = began + grace + limit - time.monotonic()
        outcome = self.improve(start, replace(effort, seconds=0, completion_seconds=left))
        if outcome.interrupted:
            raise KeyboardInterrupt
        self._overdrawn = max(time.monotonic() - began - grace, 0.0) if ruled else 0.0
        return outcome.best

    def effort_left(self, effort: Effort) -> Effort:
        return replace(effort, seconds=max(effort.seconds - self._overdrawn, 0.0))

    def improve(
        self,
        start: Solution | None,
        effort: Effort,
        on_better: Callable[[Solution], None] = lambda solution: None,
        on_progress: Callable[[float, Solution | None], None] = lambda spent, best: None,
        rescue: Callable[[], Solution | None] | None = None,
    ) -> Improvement:
        """`start` or better, with Ctrl-C as the end of the search and not as an exception."""
        from urs_core.improve.improvement import Improvement, improve

        try:
            self.compile()
            rules = [self.rules]
            if self._own.fastest != self._own.in_python:  # it may be wrong where no trial showed it
                in_python = self._rules_with(self._own.in_python)
                rules.append(replace(self.rules, checkers=in_python.checkers, cost=in_python.cost))
            callbacks = on_better, on_progress, rescue
            outcome = improve(self.model, rules, self._judge, start, effort, *callbacks)
            if not outcome.interrupted:
                self._own.watch(last=True)
            return outcome
        except KeyboardInterrupt:
            if start is None:
                raise
            return Improvement(start, interrupted=True)

    def _judge(self, routes: Routes) -> Solution:
        solution = self.assess(routes)
        self._own.learn(solution)
        return solution

    @cached_property
    def _compiled(self) -> Compiled:
        return Compiled(self.file, self.spec, self.notes)

    @cached_property
    def _own(self) -> OwnCode:
        return OwnCode(self.file, self.spec, self.model, self._drop, self._compiled)

    def _rules_with(self, own: Mapping[str, RouteFunction]) -> Rules:
        checkers = [function for name, function in own.items() if name != "cost"]
        watch, are_wrong = self._own.watch, self._own.is_miscompiled
        return Rules(checkers, own.get("cost"), watch=watch, are_wrong=are_wrong)
