"""A resolved spec: plain data that depends on no file."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from masksynth.checkers import visits
from masksynth.errors import InputError
from masksynth.specs import checking
from masksynth.specs.draws import Draws
from masksynth.specs.user_code import UserCode, run_checker
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Check, Instance, Routes
from urs_core.problem.problem import Problem

DATA_VERSION = 1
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
    file: str | None = None  # for messages only

    @property
    def source(self) -> str:
        """What a message calls this spec."""
        return self.file or self.name

    @property
    def best_effort(self) -> bool:
        return self.min_completeness < 1 or self.max_dead_end_rate > 0

    @property
    def rules(self) -> tuple[str, ...]:
        """A sentence for each built-in rule, then the sentences of the spec's own description."""
        own = _SENTENCE_END.split(" ".join(self.own_words.split()))
        return (*self.problem.rules, *filter(None, own))

    @property
    def description(self) -> str:
        return " ".join([self.problem.goal, *self.rules])

    def check(self, instance: Instance, routes: Routes) -> list[str]:
        """The violations in words, by the base's checkers and the user's."""
        violations = self._builtin_check(instance, routes)
        if self.checker is None or (violations and visits.malformed(instance, routes)):
            return violations
        return violations + run_checker(self.checker, instance | self._flags, routes)

    def draw(self, count: int, customers: int, seed: int, tiny: bool = False) -> Instances:
        """Seeded instances. `tiny` ones have limits that bind with few customers, and exact ties.

        Pairs round `customers` up, and listed instances cap it at the size of the largest.
        """
        return self.draws.draw(count, customers, seed, tiny)

    @cached_property
    def draws(self) -> Draws:
        return Draws(self)

    def with_constraints(self, *names: str) -> "Spec":
        """This spec with more built-in constraints, such as those that a file implies."""
        if all(map(self.problem.has, names)):
            return self
        return replace(self, problem=self.problem.with_constraints(*names))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that decides a verdict, and so of no name, path or prose."""
        problem = self.problem.to_data()
        problem["attributes"] = sorted(
            json.dumps(attribute | {"meaning": ""}) for attribute in problem["attributes"]
        )
        deciding = [
            problem,
            checking.checker_sources(self.problem),
            [code and code.sources for code in (self.checker, self.generator)],
            self.instances,
            [self.min_completeness, self.max_dead_end_rate],
        ]
        return hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()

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
        }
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
        )

    def is_stored_as(self, data: dict[str, Any]) -> bool:
        """Both are hashed now, so a release that rewords a built-in checker changes nothing."""
        return Spec.from_data(data).fingerprint == self.fingerprint

    @cached_property
    def _builtin_check(self) -> Check:
        return checking.builtin_check(self.problem)

    @cached_property
    def _flags(self) -> dict[str, Any]:
        return checking.problem_flags(self.problem)
