"""A spec's random instances: from the base's generator or the user's, and fit to be judged on."""

from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from masksynth.errors import InputError
from masksynth.specs import own_instances, tiny_instances
from masksynth.specs.subsets import units_of, with_customers
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance
from urs_core.problem.generate import generate

if TYPE_CHECKING:
    from masksynth.specs.spec import Spec

_REDRAWS = 12
_LEAST_BATCH = 8
_PROBE_CUSTOMERS, _PROBE_INSTANCES = 10, 48


class Draws:
    """Like the built-in generators, it redraws an instance with a customer whom no trip serves."""

    def __init__(self, spec: "Spec") -> None:
        self._spec, self._problem = spec, spec.problem

    def draw(self, count: int, customers: int, seed: int, tiny: bool) -> Instances:
        rng = np.random.default_rng([seed % 2**63, customers, tiny])
        if not self.serves_alone:
            return self._unfiltered(count, customers, rng, tiny)
        kept: list[Instances] = []
        for attempt in range(2 * _REDRAWS):
            if attempt < _REDRAWS:
                batch = max(count, _LEAST_BATCH) if attempt else count
                kept += self._servable(self._unfiltered(batch, customers, rng, tiny))
            else:  # among many customers one is always out of reach, so draw more and pick
                kept += self._trimmed(self._unfiltered(count, 3 * customers, rng, tiny), customers)
            if len(kept) >= count:
                return Instances.concatenate(kept[:count])
        drawn = self._unfiltered(1, customers, rng, tiny)
        raise self.infeasible(drawn, "tiny draws (the `small` ranges)" if tiny else "draws")

    @cached_property
    def serves_alone(self) -> bool:
        """Whether draws are held to a user's checker serving each customer by a trip of its own.

        They are not where that hardly ever happens, as under a rule that customers have company.
        """
        if not self._problem.custom or self._problem.one_route:
            return False
        probe = self._unfiltered(
            _PROBE_INSTANCES, _PROBE_CUSTOMERS, np.random.default_rng(0), False
        )
        return any(self.lone_trips_pass(probe.to_dict(index)) for index in range(len(probe)))

    @property
    def always_feasible(self) -> bool:
        """Whether the way they are drawn vouches for a solution to every instance."""
        if self._problem.custom:
            return self.serves_alone
        return not (self._problem.one_route and self._problem.has_windows)

    def lone_trips_pass(self, instance: Instance) -> bool:
        """Whether one route for each customer or pair, all from one depot, is a solution."""
        return any(
            not self._spec.check(instance, [[depot, *unit] for unit in units_of(instance)])
            for depot in range(instance["depots"])
        )

    def infeasible(self, instances: Instances, what: str) -> InputError:
        """The complaint about draws such as the first of `instances`."""
        instance = instances.to_dict(0)
        routes = [[0, *unit] for unit in units_of(instance)]
        if self._problem.one_route:
            routes = [[0, *(node for route in routes for node in route if node)]]
        example = "".join(f" (for example, {v})" for v in self._spec.check(instance, routes)[:1])
        return InputError(
            f"{self._spec.source}: its {what} are infeasible: the checker passes no solution"
            f"{example}. Widen the ranges under attributes, mend the checker, or name a generator"
        )

    def _unfiltered(
        self, count: int, customers: int, rng: np.random.Generator, tiny: bool
    ) -> Instances:
        customers = self._problem.whole_requests(customers)
        if self._spec.instances:
            return own_instances.from_listed(self._spec, count, customers, rng, tiny)
        try:
            drawn = generate(self._problem, count, customers, int(rng.integers(2**62)), tiny)
        except ValueError as error:
            fault = f"{self._spec.source}: parameters: its draws are infeasible: {error}"
            raise InputError(fault) from None
        if self._spec.generator:
            return own_instances.from_generator(self._spec, self._spec.generator, drawn, rng, tiny)
        return tiny_instances.sharpened(self._problem, drawn, rng) if tiny else drawn

    def _servable(self, instances: Instances) -> list[Instances]:
        singles = (instances.select([index]) for index in range(len(instances)))
        return [one for one in singles if self._is_servable(one)]

    def _is_servable(self, one: Instances) -> bool:
        instance = one.to_dict(0)
        if self.lone_trips_pass(instance):
            return True
        return all(self._serves(one, unit) for unit in units_of(instance))

    def _trimmed(self, instances: Instances, customers: int) -> list[Instances]:
        kept = []
        for index in range(len(instances)):
            one = instances.select([index])
            served = (unit for unit in units_of(one.to_dict(0)) if self._serves(one, unit))
            size = self._problem.whole_requests(customers)
            nodes = list(islice((node for unit in served for node in unit), size))
            if len(nodes) == size:
                kept.append(with_customers(one, [sorted(nodes)]))
        return kept

    def _serves(self, one: Instances, unit: list[int]) -> bool:
        return self.lone_trips_pass(with_customers(one, [unit]).to_dict(0))
