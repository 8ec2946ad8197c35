"""One instance with its checkers, made ready for the compiled search."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from masksynth.formats.instances import InstanceFile
from masksynth.solving.efforts import CONSTRUCTION_SHARE
from masksynth.solving.servable import unservable_customers
from masksynth.specs import Spec
from masksynth.specs.checking import rule_checks
from urs_core.decoding.shortlist import Solution
from urs_core.improve.effort import Effort
from urs_core.improve.model import Model
from urs_core.improve.modelling import MODELLED_CONSTRAINTS, model_of, with_homes
from urs_core.improve.rules import PythonFunction, RouteFunction, Rules
from urs_core.improve.trials import examined
from urs_core.instances.plain import Routes
from urs_core.problem.problem import Problem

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
        model = model_of(self.file.problem, self.file.instance)
        if self._drop:
            model = replace(model, may_drop=True, unservable=unservable_customers(self.file))
        if self.earlier and not model.one_route:
            return with_homes(model, self.earlier, self._move_cost)
        return model

    @cached_property
    def rules(self) -> Rules:
        """The user's checker and cost, and built-in constraints that the model does not hold."""
        rules = self._rules_with(self._compiled)
        if rules.in_python and self.model.reloads:
            rules = self._rules_with({})
        return examined(rules, self.model, self._trial_seconds)

    @property
    def compiled(self) -> bool | None:
        """Whether all of the user's code runs as machine code. None if there is none."""
        given = [code for code in (self.spec.checker, self.spec.cost) if code]
        return len(self._compiled) == len(given) if given else None

    def compile(self) -> None:
        """Do the compiling now, so that it takes nothing from the time limit."""
        from urs_core.improve.kernel.entry import load_kernel

        load_kernel(lambda: self._report(COMPILING))
        _ = self._compiled

    def assess(self, routes: Routes) -> Solution:
        """The verdict and the objective come from the checkers, whatever the search believes."""
        routes = self._referee.assigned(routes)
        return Solution(routes, self._referee.objective(routes), tuple(self._referee.check(routes)))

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
    ) -> Improvement:
        """`start` or better, with Ctrl-C as the end of the search and not as an exception."""
        from urs_core.improve.improvement import Improvement, improve

        try:
            self.compile()
            rules = [self.rules]
            if "checker" in self._compiled:  # in case it is wrong where no trial showed it
                in_python = self._rules_with({})
                rules.append(replace(self.rules, checkers=in_python.checkers, cost=in_python.cost))
            return improve(self.model, rules, self.assess, start, effort, on_better, on_progress)
        except KeyboardInterrupt:
            if start is None:
                raise
            return Improvement(start, interrupted=True)

    @cached_property
    def _compiled(self) -> dict[str, RouteFunction]:
        """The checker and the cost, those of them that compile."""
        spec, compiled = self.spec, dict[str, RouteFunction]()
        if not (spec.checker or spec.cost):
            return compiled
        from masksynth.solving.native import NotCompilable, compile_checker, compile_cost

        for name, compile_code in (("checker", compile_checker), ("cost", compile_cost)):
            try:
                if code := getattr(spec, name):
                    compiled[name] = compile_code(code, spec.checker_view(self.file.instance))
            except NotCompilable as reason:
                self.notes.append(f"the {name} runs in Python, slower and on one core: {reason}")
        return compiled

    def _rules_with(self, compiled: dict[str, RouteFunction]) -> Rules:
        spec, instance, model = self.spec, self.file.instance, self.model
        unmodelled = Problem(tuple(set(self.file.problem.names) - MODELLED_CONSTRAINTS))
        checks: list[Callable[[Routes], list[str]]]
        checks = [partial(check, spec.checker_view(instance)) for check in rule_checks(unmodelled)]
        checkers, cost = (
            [compiled["checker"]] if "checker" in compiled else [],
            compiled.get("cost"),
        )
        if not checkers and (own_check := spec.own_check_for(instance)):
            checks.append(own_check)
        if checks:
            checkers.append(PythonFunction(lambda r: sum(len(each(r)) for each in checks), model))
        if not cost and (own_cost := spec.own_cost_for(instance)):
            cost = PythonFunction(lambda routes: sum(map(own_cost, routes)), model, is_cost=True)
        return Rules(checkers, cost)
