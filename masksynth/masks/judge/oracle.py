"""The checkers' word on solutions. All that the judge holds to be true comes from here."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from masksynth.masks.judge.tree import Flags, Shape, Tour, Tree
from masksynth.specs import Spec, checking
from masksynth.specs.ties import can_round, nudged
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance, Routes


class Oracle:
    """Judges tours on one batch of instances. A near tie is neither passed nor rejected surely.

    Its instances and routes are in the batch's numbers. A user's checker gets their plain form.
    """

    def __init__(self, spec: Spec, instances: Instances, nudge: float = 1) -> None:
        self.spec, self.instances, self._nudge = spec, instances, nudge
        self.shape = Shape.of(spec.problem, instances)
        self.user_rejections = 0  # solutions that only the user's checker has turned down
        self._rules = checking.rule_checks(spec.problem)
        self._flags = checking.problem_flags(spec.problem)
        self._numbers: dict[int, Instance] = {}
        self._nudged: dict[int, list[Instance]] = {}
        self._origins: dict[int, tuple[Instances, int]] = {}  # by the instance's id
        self._is_coded = bool(instances.kinds) or any(a.values for a in spec.problem.attributes)
        self._checks: dict[int, Callable[[Routes], list[str]]] = {}  # by the instance's id
        self._route_tests: dict[int, Callable[[list[int]], bool]] = {}

    def instance(self, index: int) -> Instance:
        if index not in self._numbers:
            self._numbers[index] = self._version(self.instances, index)
        return self._numbers[index]

    def as_checked(self, version: Instance) -> Instance:
        """One of the `versions` of an instance, with its names and its list of vehicles."""
        batch, index = self._origins[id(version)]
        return batch.to_dict(index) if self._is_coded else version

    def violations(self, index: int, tour: Tour) -> list[str]:
        return self.check(self.instance(index), self.shape.routes(tour))

    def check(self, version: Instance, routes: Routes) -> list[str]:
        """The violations on one of the `versions` of an instance."""
        if id(version) not in self._checks:
            self._checks[id(version)] = self.spec.check_for(self.as_checked(version))
        return self._checks[id(version)](self.shape.plain(routes))

    def versions(self, index: int) -> list[Instance]:
        """The instance, and its nudged copies if rounding can matter."""
        return [self.instance(index), *self._copies(index)]

    def surely_passes(self, index: int, tour: Tour) -> bool:
        routes = self.shape.routes(tour)
        return not self.violations(index, tour) and not any(
            self.check(copy, routes) for copy in self._copies(index)
        )

    def surely_rejects(self, index: int, tour: Tour) -> bool:
        routes = self.shape.routes(tour)
        return bool(self.violations(index, tour)) and all(
            self.check(copy, routes) for copy in self._copies(index)
        )

    def route_passes(self, index: int, route: list[int]) -> bool:
        """Whether the built-in rules have nothing against this route, whatever the others are."""
        if index not in self._route_tests:
            self._route_tests[index] = self.route_test(self.instance(index))
        return self._route_tests[index](route)

    def feasibility(
        self, tree: Tree, progress: Callable[[int], None] | None = None
    ) -> tuple[Flags, Flags]:
        """Which finished tours surely pass, and which may: both [instances, tours]."""
        surely, maybe = [], []
        for index in range(len(self.instances)):
            passes = [self._passing(tree, i) for i in self.versions(index)]
            if progress:
                progress(len(tree.finished))
            surely.append(np.logical_and.reduce(passes))
            maybe.append(np.logical_or.reduce(passes))
        return np.array(surely), np.array(maybe)

    def _passing(self, tree: Tree, instance: Instance) -> Flags:
        # Built-in rules judge each route on its own. A user's may couple routes or depend on
        # their order, so it sees every whole solution.
        routes, table = tree.route_table
        passes = np.array(list(map(self.route_test(instance), routes)))
        passing = np.asarray(passes[table].all(1))
        if own := self.spec.own_check_for(self.as_checked(instance)):
            for leaf in passing.nonzero()[0].tolist():
                if own(tree.plain_solutions[leaf]):
                    passing[leaf] = False
                    self.user_rejections += 1
        return passing

    def route_test(self, version: Instance) -> Callable[[list[int]], bool]:
        """`route_passes` for one of the `versions` of an instance."""
        view, rules = checking.builtin_view(self.spec.problem, version), self._rules

        def passes(route: list[int]) -> bool:
            routes = [route]
            for rule in rules:  # noqa: SIM110 - the hottest loop; a generator doubles its time
                if rule(view, routes):
                    return False
            return True

        return passes

    def _version(self, batch: Instances, index: int) -> Instance:
        version = batch.to_numbers(index) | self._flags
        self._origins[id(version)] = batch, index
        return version

    def _copies(self, index: int) -> list[Instance]:
        if index not in self._nudged:
            copies = self._nudged_batches if self._can_round[index] else ()
            self._nudged[index] = [self._version(copy, index) for copy in copies]
        return self._nudged[index]

    @cached_property
    def _nudged_batches(self) -> tuple[Instances, Instances]:
        return nudged(self.instances, share=self._nudge)

    @cached_property
    def _can_round(self) -> list[bool]:
        return can_round(self.instances).tolist()
