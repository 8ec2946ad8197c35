"""A spec's random instances: from the base's generator or the user's, and fit to be judged on."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice, permutations

import numpy as np

from masksynth.errors import InputError
from masksynth.specs import own_instances, tiny_instances
from masksynth.specs.own_instances import InstanceOrigin
from masksynth.specs.referee import Referee
from masksynth.specs.subsets import units_in, units_of, with_customers
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance, Route, Routes, trips_of
from urs_core.problem.generate import generate

_REDRAWS = 12
_LEAST_BATCH = 8
_PROBE_CUSTOMERS, _PROBE_INSTANCES = 10, 48
_COMPANY_INSTANCES = 16


class Draws:
    """Like the built-in generators, it redraws an instance with a customer whom no trip serves."""

    def __init__(self, origin: InstanceOrigin, referee_for: Callable[[Instance], Referee]) -> None:
        self._origin, self._problem, self._referee_for = origin, origin.problem, referee_for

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
                times = 3 + (attempt - _REDRAWS) * bool(self._problem.vehicle_attributes)
                larger = self._unfiltered(count, times * customers, rng, tiny)
                kept += self._trimmed(larger, customers)
            if len(kept) >= count:
                return Instances.concatenate(kept[:count])
        drawn = self._unfiltered(1, customers, rng, tiny)
        raise self.infeasible(drawn, "tiny draws (the `small` ranges)" if tiny else "draws")

    def solved(self, count: int, customers: int, seed: int) -> list[tuple[Instances, Routes]]:
        """Up to `count` batches of one, with the solutions that the spec's generator knows."""
        if (generator := self._origin.generator) is None:
            return []
        rng = np.random.default_rng([seed % 2**63, customers])
        base = self._of_base(count, customers, rng, tiny=False)
        solved = []
        for one, given in own_instances.with_known_solutions(self._problem, generator, base, rng):
            referee = self._referee_for(one.to_dict(0))
            routes = referee.assigned(given)
            if violations := referee.check(routes):
                raise InputError(
                    f"{generator.file_name}: generate({one.customers}, rng): its routes are no "
                    f"solution: {violations[0]}"
                )
            solved.append((one, one.kinds.batch_routes(trips_of(routes)) if one.kinds else routes))
        return solved

    @cached_property
    def serves_alone(self) -> bool:
        """Whether draws are held to a user's checker serving each customer by a trip of its own.

        They are not where that hardly ever happens, or where a rule asks for company.
        """
        if not self._problem.custom or self._problem.one_route:
            return False
        if self._problem.vehicle_attributes:  # a few kinds may suit few customers
            few = self._unfiltered(_PROBE_INSTANCES, 2, np.random.default_rng(0), False)
            return bool(self._servable(few)) and not self._needs_company()
        probe = self._unfiltered(
            _PROBE_INSTANCES, _PROBE_CUSTOMERS, np.random.default_rng(0), False
        )
        instances = [probe.to_dict(index) for index in range(len(probe))]
        return any(map(self.lone_trips_pass, instances)) and not self._needs_company()

    def _needs_company(self) -> bool:
        """Whether some small draw has a solution, although none of its customers can go alone."""
        for tiny in (False, True):
            drawn = self._unfiltered(_COMPANY_INSTANCES, 4, np.random.default_rng(1), tiny)
            for one in (drawn.select([index]) for index in range(len(drawn))):
                instance = one.to_dict(0)
                if not any(self._serves(one, unit) for unit in units_in(one)):
                    check = self._referee_for(instance).check
                    if any(not check(routes) for routes in _groupings(instance)):
                        return True
        return False

    @property
    def always_feasible(self) -> bool:
        """Whether the way they are drawn vouches for a solution to every instance."""
        if self._problem.custom:
            return self.serves_alone
        return not (self._problem.one_route and self._problem.has_windows)

    def lone_trips_pass(self, instance: Instance) -> bool:
        """Whether one route for each customer or pair, all of one depot and kind, is a solution."""
        check = self._referee_for(instance).check
        if kinds := self._problem.planning(instance).get("vehicles"):
            units = list(enumerate(units_of(instance)))
            return any(
                not check([Route([kind["depot"], *unit], index, n) for n, unit in units])
                for index, kind in enumerate(kinds)
            )
        return any(
            not check([[depot, *unit] for unit in units_of(instance)])
            for depot in range(instance["depots"])
        )

    def infeasible(self, instances: Instances, what: str) -> InputError:
        """The complaint about draws such as the first of `instances`."""
        instance = instances.to_dict(0)
        routes = [[0, *unit] for unit in units_of(instance)]
        if self._problem.one_route:
            routes = [[0, *(node for route in routes for node in route if node)]]
        example = "".join(
            f" (for example, {v})" for v in self._referee_for(instance).check(routes)[:1]
        )
        return InputError(
            f"{self._origin.source}: its {what} are infeasible: the checker passes no solution"
            f"{example}. Widen the ranges under attributes, mend the checker, or name a generator"
            f"{self.scale(instances)}"
        )

    def scale(self, instances: Instances) -> str:
        """The end of a message: the size of the base's numbers, which a rule's ranges must fit."""
        if self._origin.generator or self._origin.instances or not self._problem.custom:
            return ""
        own = {attribute.name for attribute in self._problem.attributes}
        spans = [
            f"{name} {' to '.join(dict.fromkeys(f'{end:.3g}' for end in values.aminmax()))}"
            for name, values in instances.tensors.items()
            if name not in own and instances.fields[name].axis != "pair"
        ]
        return (
            f". Generated instances have their own scale, not real units: {', '.join(spans)}. "
            "Write ranges at that scale, or list instances of your own under `instances`"
        )

    def _unfiltered(
        self, count: int, customers: int, rng: np.random.Generator, tiny: bool
    ) -> Instances:
        origin, customers = self._origin, self._problem.whole_requests(customers)
        if origin.instances:
            return own_instances.from_listed(origin, count, customers, rng, tiny)
        drawn = self._of_base(count, customers, rng, tiny)
        if origin.generator:
            return own_instances.from_generator(origin, origin.generator, drawn, rng, tiny)
        return tiny_instances.sharpened(self._problem, drawn, rng) if tiny else drawn

    def _of_base(
        self, count: int, customers: int, rng: np.random.Generator, tiny: bool
    ) -> Instances:
        try:
            return generate(self._problem, count, customers, int(rng.integers(2**62)), tiny)
        except ValueError as error:
            fault = f"{self._origin.source}: parameters: its draws are infeasible: {error}"
            raise InputError(fault) from None

    def _servable(self, instances: Instances) -> list[Instances]:
        singles = (instances.select([index]) for index in range(len(instances)))
        return [one for one in singles if self._is_servable(one)]

    def _is_servable(self, one: Instances) -> bool:
        instance = one.to_dict(0)
        if self.lone_trips_pass(instance):
            return True
        return all(self._serves(one, unit) for unit in units_in(one))

    def _trimmed(self, instances: Instances, customers: int) -> list[Instances]:
        kept = []
        for index in range(len(instances)):
            one = instances.select([index])
            served = (unit for unit in units_in(one) if self._serves(one, unit))
            size = self._problem.whole_requests(customers)
            nodes = list(islice((node for unit in served for node in unit), size))
            if len(nodes) == size:
                kept.append(with_customers(one, [sorted(nodes)]))
        return kept

    def _serves(self, one: Instances, unit: list[int]) -> bool:
        return self.lone_trips_pass(with_customers(one, [unit]).to_dict(0))


def _groupings(instance: Instance) -> Iterator[Routes]:
    """Everyone on one route, or on two equal ones, in every order."""
    for order in permutations(units_of(instance)):
        nodes = [node for unit in order for node in unit]
        yield [[0, *nodes]]
        yield [[0, *nodes[: len(nodes) // 2]], [0, *nodes[len(nodes) // 2 :]]]
