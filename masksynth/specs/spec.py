"""A resolved spec: plain data that depends on no file."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from masksynth._util.code import digest, without_prose
from masksynth.errors import InputError
from masksynth.specs import checking
from masksynth.specs.draws import Draws
from masksynth.specs.isolation import IsolatedChecker, IsolatedCost, copier
from masksynth.specs.own_instances import InstanceOrigin
from masksynth.specs.referee import Referee
from masksynth.specs.suite_place import SuitePlace
from masksynth.specs.timing import READS_TIMES
from masksynth.specs.user_code import UserCode
from urs_core.instances.batch import Instances
from urs_core.instances.kinds import unlimited_kind
from urs_core.instances.plain import Instance, Route, Routes, listed_kinds
from urs_core.problem.problem import Problem

DATA_VERSION = 1
_READS_VEHICLES = re.compile(r"""\[["']vehicles["']\]|\.unit\b""")
_READS_IDS = re.compile(r"""\[["']ids["']\]""")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")


@dataclass(frozen=True, eq=False)
class Spec:
    """What is to be masked: a problem, its words, its checkers and where instances come from."""

    name: str
    problem: Problem
    own_words: str = ""
    checker: UserCode | None = None
    generator: UserCode | None = None
    instances: tuple[Instance, ...] = field(default=(), repr=False)
    min_completeness: float = 1.0
    max_dead_end_rate: float = 0.0
    max_random_dead_end_rate: float | None = None
    look_ahead: bool | None = None  # whether prompts offer a state and the matrices
    file: str | None = None  # for messages only
    cost: UserCode | None = None  # of one trip, added to the objective
    suite: SuitePlace | None = None  # for results only
    own_timetable: bool = False  # its rule moves the times of service, so sheets show none

    @property
    def source(self) -> str:
        """What a message calls this spec."""
        return self.file or self.name

    @property
    def best_effort(self) -> bool:
        return self.min_completeness < 1 or self.max_dead_end_rate > 0

    @property
    def looks_ahead(self) -> bool:
        return self.best_effort if self.look_ahead is None else self.look_ahead

    @property
    def rules(self) -> tuple[str, ...]:
        """A sentence for each built-in rule, then the sentences of the spec's own description."""
        own = _SENTENCE_END.split(" ".join(self.own_words.split()))
        return (*self.problem.rules, *filter(None, own))

    @property
    def description(self) -> str:
        return " ".join([self.problem.goal, *self.rules])

    def check(self, instance: Instance, routes: Routes, drop: bool = False) -> list[str]:
        """The violations in words, by the base's checkers and the user's.

        With `drop`, leaving a customer out is none.
        """
        return self.referee(instance, drop).check(routes)

    def check_for(self, instance: Instance, drop: bool = False) -> Callable[[Routes], list[str]]:
        """`check` for one instance, which is quicker for many solutions."""
        return self.referee(instance, drop).check

    def objective(self, instance: Instance, routes: Routes) -> float:
        """The cost of well-formed routes, the user's own included, or their prize."""
        cost = self.own_cost_for(instance)
        checker = self.own_check_for(instance) if listed_kinds(instance) else None  # picks vehicles
        return Referee(self.problem, instance, self._builtin, checker, cost).objective(routes)

    def referee(self, instance: Instance, drop: bool = False) -> Referee:
        """What checks and prices the solutions of one instance."""
        own = self.own_check_for(instance), self.own_cost_for(instance)
        return Referee(self.problem, instance, self._builtin, *own, drop)

    def own_check_for(self, instance: Instance) -> IsolatedChecker | None:
        """The user's checker alone, if there is one. It takes one route per trip."""
        if self.checker is None:
            return None
        view = self.checker_view(instance)
        return IsolatedChecker(
            self.checker, view, self._implies_kinds(instance), self.timing(instance)
        )

    def own_cost_for(self, instance: Instance) -> IsolatedCost | None:
        """The user's cost of one trip, if there is one."""
        if self.cost is None:
            return None
        view = self.checker_view(instance)
        return IsolatedCost(self.cost, view, self._implies_kinds(instance), self.timing(instance))

    @property
    def reads_times(self) -> bool:
        return "times" in self._keys_read

    def timing(self, instance: Instance) -> Instance | None:
        """What the routes' times follow from, if the user's code reads those."""
        is_timed = self.reads_times and not instance.get("no_travel_times")
        return checking.builtin_view(self.problem, instance) if is_timed else None

    def checker_view(self, instance: Instance) -> Instance:
        """The instance as a user's checker and cost get it.

        Code that reads `vehicles` or `ids` gets them even where an instance, such as a generated
        one, has none.
        """
        view = instance | checking.problem_flags(self.problem)
        if "ids" in self._keys_read and "ids" not in instance:
            view["ids"] = list(map(str, range(len(instance["distance_matrix"]))))
        if self._implies_kinds(instance):
            depots, is_open = range(instance["depots"]), self.problem.open_routes
            return view | {"vehicles": [unlimited_kind(instance, d, d, is_open) for d in depots]}
        capacities = {kind["capacity"] for kind in listed_kinds(instance)}
        return view | {"capacity": capacities.pop()} if len(capacities) == 1 else view

    def as_checker_gets(self, instance: Instance, trips: Routes) -> tuple[Instance, list[Route]]:
        """The two arguments of a user's checker."""
        copy = copier(self._implies_kinds(instance), self.timing(instance))
        return self.checker_view(instance), copy(trips)

    def _implies_kinds(self, instance: Instance) -> bool:
        has_fleet = "capacity" in instance and not self.problem.one_route
        return "vehicles" in self._keys_read and "vehicles" not in instance and has_fleet

    @cached_property
    def _keys_read(self) -> set[str]:
        source = "".join(code.sources for code in (self.checker, self.cost) if code)
        signs = {"vehicles": _READS_VEHICLES, "ids": _READS_IDS, "times": READS_TIMES}
        return {key for key, sign in signs.items() if sign.search(source)}

    def draw(self, count: int, customers: int, seed: int, tiny: bool = False) -> Instances:
        """Seeded instances. `tiny` ones have limits that bind with few customers, and exact ties.

        Pairs round `customers` up, and listed instances cap it at the size of the largest.
        """
        return self.draws.draw(count, customers, seed, tiny)

    @cached_property
    def draws(self) -> Draws:
        origin = InstanceOrigin(self.problem, self.source, self.generator, self.instances)
        return Draws(origin, self.referee)

    def with_constraints(self, *names: str) -> "Spec":
        """This spec with more built-in constraints, such as those that a file implies."""
        if all(map(self.problem.has, names)):
            return self
        return replace(self, problem=self.problem.with_constraints(*names))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all in the spec that decides a verdict: no name, path, prose or comment.

        Cached masks are found by it, so what it covers for an existing spec must never change.
        """
        return self.fingerprint_of(nested_quotes=False)

    @property
    def priced_fingerprint(self) -> str:
        """A shorter hash that covers the cost too. Guides and bench results are found by it."""
        return digest([self.fingerprint, self.cost and self.cost.sources])[:16]

    def fingerprint_of(self, nested_quotes: bool) -> str:
        """With `nested_quotes`, what the second release gave under Python 3.12 and later."""

        def substance(code: UserCode) -> list[str]:
            texts = (code.source, *(text for _, text in code.neighbours))
            return [without_prose(text, nested_quotes) for text in texts]

        problem = self.problem
        attributes = [
            [a.name, a.per, a.unit, a.bounds, a.integers, a.small, *a.values]
            for a in problem.attributes
        ]
        bounds = [self.min_completeness, self.max_dead_end_rate, self.max_random_dead_end_rate]
        return digest(
            [
                [sorted(problem.names), sorted(attributes), problem.parameters, problem.custom],
                [code and substance(code) for code in (self.checker, self.generator)],
                self.instances,
                bounds,
            ]
        )

    def to_data(self) -> dict[str, Any]:
        """The whole spec as JSON values."""
        data = {
            "version": DATA_VERSION,
            "name": self.name,
            "problem": self.problem.to_data(),
            "own_words": self.own_words,
            "checker": self.checker and self.checker.to_data(),
            "generator": self.generator and self.generator.to_data(),
            "instances": self.instances,
            "min_completeness": self.min_completeness,
            "max_dead_end_rate": self.max_dead_end_rate,
            "max_random_dead_end_rate": self.max_random_dead_end_rate,
            "look_ahead": self.look_ahead,
            "cost": self.cost and self.cost.to_data(),
            "suite": self.suite and self.suite.model_dump(),
        }
        if self.own_timetable:  # stored labels are found by a hash of all this
            data["own_timetable"] = True
        return json.loads(json.dumps(data))

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Spec":
        if data.get("version") != DATA_VERSION:
            raise InputError("this spec was stored by another version of masksynth; upgrade it")
        return cls(
            data["name"],
            Problem.from_data(data["problem"]),
            data["own_words"],
            data["checker"] and UserCode.from_data(data["checker"]),
            data["generator"] and UserCode.from_data(data["generator"]),
            tuple(data["instances"]),
            data["min_completeness"],
            data["max_dead_end_rate"],
            data.get("max_random_dead_end_rate"),  # a stored spec may lack this key and the rest
            data.get("look_ahead"),
            suite=SuitePlace.of(data),
            cost=UserCode.from_data(data["cost"]) if data.get("cost") else None,
            own_timetable=data.get("own_timetable", False),
        )

    def is_stored_as(self, data: dict[str, Any]) -> bool:
        """Whether `data` is this spec, but for names, prose and comments."""
        return Spec.from_data(data).fingerprint == self.fingerprint

    @cached_property
    def _builtin(self) -> checking.BuiltinCheckers:
        return checking.BuiltinCheckers(self.problem)
