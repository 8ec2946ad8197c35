"""A user's checker and cost as the search calls them: compiled if possible, and watched."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from masksynth.formats.instances import InstanceFile
from masksynth.solving.failures import Failures
from masksynth.specs import Spec
from urs_core.decoding.shortlist import Solution
from urs_core.improve.model import Model
from urs_core.improve.plans import plan_of
from urs_core.improve.rules import PythonFunction, RouteFunction
from urs_core.instances.plain import Routes

# The compiler is slow to import, and most problems have no code of their own.
if TYPE_CHECKING:
    from masksynth.solving.native.compiler import NativeFunction
    from masksynth.solving.native.relay import Relay


class Compiled:
    """Those of a spec's "checker" and "cost" that run as machine code. Others get a note."""

    def __init__(self, file: InstanceFile, spec: Spec, notes: list[str]) -> None:
        self.functions: dict[str, NativeFunction] = {}
        self._notes = notes
        if not (spec.checker or spec.cost):
            return
        from masksynth.solving.native import NotCompilable, compile_checker, compile_cost

        for name, compile_code in (("checker", compile_checker), ("cost", compile_cost)):
            try:
                if code := getattr(spec, name):
                    self.functions[name] = compile_code(code, spec.checker_view(file.instance))
            except NotCompilable as reason:
                self.give_up(name, str(reason))

    def give_up(self, name: str, reason: str) -> None:
        self.functions.pop(name, None)
        self._notes.append(f"the {name} runs in Python, slower and on one core: {reason}")


class OwnCode:
    """The "checker" and the "cost", those that the spec has.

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
            self._add("cost", lambda routes: sum(map(cost, routes)))
        self._relays = {name: self._relay(name, spec) for name in compiled.functions}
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
        elif relay := self._relays.get("checker"):
            relay.compare(plan_of(self._model, solution.routes))

    def _add(self, name: str, function: Callable[[Routes], float]) -> None:
        is_cost = name == "cost"
        noted = self._failures.noting(function, is_cost)
        self.in_python[name] = PythonFunction(noted, self._model, is_cost)

    def _relay(self, name: str, spec: Spec) -> Relay:
        from masksynth.solving.native.relay import Relay

        native, seconds = self._compiled.functions[name], getattr(spec, name).calls.seconds_each
        return Relay(native, self.in_python[name], self._model, seconds)
