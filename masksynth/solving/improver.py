"""One instance with its checkers, made ready for the compiled search."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from masksynth.formats.instances import InstanceFile
from masksynth.specs import Spec
from masksynth.specs.checking import objective, rule_checks
from urs_core.decoding.construct import Solution
from urs_core.improve.effort import Effort
from urs_core.improve.improvement import Improvement, improve
from urs_core.improve.kernel.entry import load_kernel
from urs_core.improve.model import MODELLED_CONSTRAINTS, Model, model_of
from urs_core.improve.rules import NativeFunction, PythonFunction, Rules, examined
from urs_core.instances.plain import Routes
from urs_core.problem.problem import Problem

COMPILING = "Compiling the search. This takes under a minute, and is kept for later runs"


class Improver:
    """Builds what the search needs when it is first used. `report` is told of slow steps."""

    def __init__(self, file: InstanceFile, spec: Spec, report: Callable[[str], None]) -> None:
        self.file, self.spec, self._report = file, spec, report
        self._check = spec.check_for(file.instance)
        self._instance = spec.checker_view(file.instance)

    @cached_property
    def model(self) -> Model:
        return model_of(self.file.problem, self.file.instance)

    @cached_property
    def rules(self) -> Rules:
        """The user's checker, and those of built-in constraints that the model does not hold."""
        compiled, _ = self._compilation
        return examined(self._rules_with(compiled), self.model)

    @property
    def compiled(self) -> bool | None:
        """Whether the user's checker runs as machine code. None if there is no such checker."""
        return None if self.spec.checker is None else self._compilation[0] is not None

    @property
    def notes(self) -> tuple[str, ...]:
        return self._compilation[1]

    def compile(self) -> None:
        """Do the compiling now, so that it takes nothing from the time limit."""
        load_kernel(lambda: self._report(COMPILING))
        _ = self._compilation

    def assess(self, routes: Routes) -> Solution:
        """The verdict and the objective come from the checkers, whatever the search believes."""
        violations = tuple(self._check(routes))
        return Solution(
            routes, objective(self.file.problem, self.file.instance, routes), violations
        )

    def improve(
        self,
        start: Solution | None,
        effort: Effort,
        on_better: Callable[[Solution], None] = lambda solution: None,
        on_progress: Callable[[float, Solution | None], None] = lambda spent, best: None,
    ) -> Improvement:
        """`start` or better, with Ctrl-C as the end of the search and not as an exception."""
        try:
            self.compile()
            rules = [self.rules]
            if self.compiled:  # in case the machine code is wrong where no trial showed it
                rules.append(replace(self.rules, checkers=self._rules_with(None).checkers))
            return improve(self.model, rules, self.assess, start, effort, on_better, on_progress)
        except KeyboardInterrupt:
            if start is None:
                raise
            return Improvement(start, interrupted=True)

    @cached_property
    def _compilation(self) -> tuple[NativeFunction | None, tuple[str, ...]]:
        if self.spec.checker is None:
            return None, ()
        from masksynth.solving.native import NotCompilable, compile_checker

        try:
            return compile_checker(self.spec.checker, self._instance), ()
        except NotCompilable as reason:
            return None, (f"the checker runs in Python, which is slower and on one core: {reason}",)

    def _rules_with(self, compiled: NativeFunction | None) -> Rules:
        instance = self._instance
        unmodelled = Problem(tuple(set(self.file.problem.names) - MODELLED_CONSTRAINTS))
        checks: list[Callable[[Routes], list[str]]]
        checks = [partial(check, instance) for check in rule_checks(unmodelled)]
        if self.spec.checker and not compiled:
            checks.append(self.spec.own_check_for(self.file.instance))

        def count(routes: Routes) -> int:
            return sum(len(check(routes)) for check in checks)

        in_python = PythonFunction(count, self.model) if checks else None
        return Rules([each for each in (compiled, in_python) if each])
