"""The code that the search calls, compiled if possible, and watched for errors.

That is a user's checker and cost, and the checker of any built-in constraint that the model does
not hold.
"""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from masksynth.formats.instances import InstanceFile
from masksynth.solving.failures import Failures
from masksynth.specs import Spec
from masksynth.specs.checking import builtin_view, rule_checks
from masksynth.specs.user_code import UserCode
from urs_core.decoding.shortlist import Solution
from urs_core.improve.model import Model
from urs_core.improve.modelling import MODELLED_CONSTRAINTS
from urs_core.improve.plans import plan_of
from urs_core.improve.rules import PythonFunction, RouteFunction
from urs_core.instances.plain import Check, Instance, Routes
from urs_core.problem.problem import Problem

# The compiler is slow to import, and most problems have no code of their own.
if TYPE_CHECKING:
    from masksynth.compiler.compiled import NativeFunction
    from masksynth.compiler.relay import Relay


class _BuiltinCode(UserCode):
    """A file of `checkers/`. It is imported, since it may import the files beside it."""

    @cached_property
    def function(self) -> Any:
        return importlib.import_module(f"masksynth.checkers.{Path(self.file_name).stem}").check


def _unmodelled_checkers(problem: Problem) -> dict[str, UserCode]:
    codes: dict[str, UserCode] = {}
    for check in rule_checks(Problem(tuple(set(problem.names) - MODELLED_CONSTRAINTS))):
        path = Path(inspect.getfile(check))
        sources = {each.stem: each.read_text("utf-8") for each in sorted(path.parent.glob("*.py"))}
        source, beside = sources.pop(path.stem), tuple(sources.items())
        code = _BuiltinCode(path.name, source, "check", beside, path.parent)
        codes[f"checker of {path.stem}"] = code
    return dict(sorted(codes.items()))


class Compiled:
    """Compiles each function. One that cannot be compiled gets a note.

    Attributes:
        codes: All of them, by name: "checker", "cost" or "checker of CONSTRAINT".
        functions: Those that run as machine code.
    """

    def __init__(self, file: InstanceFile, spec: Spec, notes: list[str]) -> None:
        own = {name: code for name in ("checker", "cost") if (code := getattr(spec, name))}
        self.codes: dict[str, UserCode] = own | _unmodelled_checkers(file.problem)
        self.functions: dict[str, NativeFunction] = {}
        self._notes = notes
        if not self.codes:
            return
        from masksynth.compiler import NotCompilable, compile_checker, compile_cost

        for name, code in self.codes.items():
            view = spec.checker_view if name in own else partial(builtin_view, file.problem)
            compile_code = compile_cost if name == "cost" else compile_checker
            timing = spec.timing(file.instance) if name in own else None
            try:
                self.functions[name] = compile_code(code, view(file.instance), timing)
            except NotCompilable as reason:
                self.give_up(name, str(reason))

    def give_up(self, name: str, reason: str) -> None:
        self.functions.pop(name, None)
        self._notes.append(f"the {name} runs in Python, slower and on one core: {reason}")


class OwnCode:
    """The functions of `Compiled` as the search calls them, under the same names.

    Attributes:
        in_python: Each as Python runs it.
        fastest: Each as machine code with Python behind it, if it compiles.
    """

    def __init__(
        self, file: InstanceFile, spec: Spec, model: Model, drop: bool, compiled: Compiled
    ) -> None:
        self._model, self._compiled = model, compiled
        self._failures = Failures(file, spec, model, drop)
        self.in_python: dict[str, PythonFunction] = {}
        if check := spec.own_check_for(file.instance):
            self._add("checker", lambda routes: len(check(routes)))
        if cost := spec.own_cost_for(file.instance):
            self._add("cost", cost.total)
        for name, code in compiled.codes.items():
            if isinstance(code, _BuiltinCode):
                count = partial(_count, code.function, builtin_view(file.problem, file.instance))
                self.in_python[name] = PythonFunction(count, model)
        self._relays = {name: self._relay(name) for name in compiled.functions}
        self.fastest: dict[str, RouteFunction] = {**self.in_python, **self._relays}

    def is_miscompiled(self) -> bool:
        return any(relay.disagreement for relay in self._relays.values())

    def watch(self, last: bool = False) -> None:
        """Note any disagreement, and raise InputError if the user's code has shown a fault."""
        for name, relay in self._relays.items():
            if relay.disagreement and name in self._compiled.functions:
                self._compiled.give_up(name, relay.disagreement)
        self._failures.examine(last)

    def learn(self, solution: Solution) -> None:
        """From Python's verdict on a plan that the search has found."""
        if solution.feasible:
            self._failures.solution = solution.routes
            return
        for name, relay in self._relays.items():
            if name != "cost":
                relay.compare(plan_of(self._model, solution.routes))

    def _add(self, name: str, function: Callable[[Routes], float]) -> None:
        is_cost = name == "cost"
        noted = self._failures.noting(function, is_cost)
        self.in_python[name] = PythonFunction(noted, self._model, is_cost)

    def _relay(self, name: str) -> Relay:
        from masksynth.compiler.relay import Relay

        native, code = self._compiled.functions[name], self._compiled.codes[name]
        return Relay(native, self.in_python[name], self._model, code.calls.seconds_each)


def _count(check: Check, view: Instance, routes: Routes) -> int:
    return len(check(view, routes))
