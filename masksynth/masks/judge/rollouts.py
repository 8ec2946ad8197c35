"""The rollout stage: fresh instances of real sizes, under several policies."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import torch

from masksynth.masks.judge import consistency
from masksynth.masks.judge.cases import Case, FailureKind, first_failure, valid_rows
from masksynth.masks.judge.habits import HABITS, HabitPolicy
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.sizes import spread_sizes, suspect_sizes
from masksynth.masks.judge.strictness import completeness
from masksynth.masks.judge.walks import Answerer, Walks, roll_out
from masksynth.specs import Spec
from masksynth.specs.own_instances import metric, stack_for_masks
from masksynth.specs.unusual_instances import unusual_draws
from urs_core.decoding.policy import Policy
from urs_core.instances.batch import Instances
from urs_core.policies.simple import BrimPolicy, RandomPolicy
from urs_core.weights import load_policy

_INSTANCES_BY_SIZE = {20: 24, 100: 6}
_RATE_INSTANCES = 24  # at each size, where a share of dead ends is to be measured
_STARTS = 4
_VALIDITY_CUSTOMERS, _VALIDITY_INSTANCES = 20, 16
_HABIT_INSTANCES = 3
_FEW_DEPOTS, _MANY_DEPOTS = 2, 10  # the mask is asked once for each, at every step
_LISTED_INSTANCES, _LISTED_NODES = 8, 300  # more would cost seconds for each candidate


def default_policies(device: torch.device) -> dict[str, Policy]:
    urs = load_policy("urs", device)
    return {"random": RandomPolicy(), "brim-filling": BrimPolicy(), "URS": urs}


@dataclass
class Tally:
    """What the stage has seen, and its first failure."""

    case: Case | None = None
    too_many_dead: Case | None = None  # held back, since the mask may still be sound
    rollouts: int = 0
    dead_end_rate: float = 0.0  # of the size where it is highest
    completeness: float = 1.0  # of the batch where it is lowest
    sizes: tuple[int, ...] = ()


class RolloutStage:
    def __init__(
        self, spec: Spec, policies: Mapping[str, Policy], device: torch.device, seed: int
    ) -> None:
        self._spec, self._policies, self._device, self._seed = spec, policies, device, seed
        self._fixed = Oracle(spec, spec.draw(_VALIDITY_INSTANCES, _VALIDITY_CUSTOMERS, seed))

    def validity(self, mask: Answerer) -> tuple[float, bool]:
        """The share of valid tours in one fixed batch of the last policy, and whether all died."""
        walks = self._fixed_walks(mask)
        valid = valid_rows(self._fixed, walks)
        return sum(valid) / len(valid), not any(map(self._fixed.shape.finished, walks.tours))

    def fixed_failure(self, mask: Answerer) -> Case | None:
        """What keeps the validity rate below 100%, unless the spec tolerates it."""
        return first_failure(self._fixed, mask, self._fixed_walks(mask), *_intolerable(self._spec))

    def _fixed_walks(self, mask: Answerer) -> Walks:
        *_, policy = self._policies.values()
        problem, instances = self._spec.problem, self._fixed.instances
        return roll_out(policy, problem, mask, instances, _STARTS, self._seed, self._device)

    def run(self, mask: Answerer, seed: int, free_units: Collection[str]) -> Tally:
        trial = _Rollouts(self._spec, mask, seed, self._device, free_units)
        trial.tally.case = next(filter(None, trial.each_batch([*self._policies.values()])), None)
        return trial.tally


class _Rollouts:
    """One mask's way through the stage."""

    def __init__(
        self, spec: Spec, mask: Answerer, seed: int, device: torch.device, units: Collection[str]
    ) -> None:
        self._spec, self._mask, self._seed, self._device = spec, mask, seed, device
        self._free_units, self.tally = units, Tally()

    def each_batch(self, policies: list[Policy]) -> Iterator[Case | None]:
        """The failure of each batch in turn, or None."""
        spec, seed = self._spec, self._seed
        for customers, count in _INSTANCES_BY_SIZE.items():
            count = _RATE_INSTANCES if 0 < spec.max_dead_end_rate < 1 else count
            yield self._by_policies(spec.draw(count, customers, seed), policies)
        whole = [i for i in spec.instances if len(i["distance_matrix"]) <= _LISTED_NODES]
        for instance in whole[:_LISTED_INSTANCES]:
            yield self._by_policies(metric(stack_for_masks(spec.problem, instance)), [BrimPolicy()])
        sizes = spread_sizes(seed)
        for customers in sizes:
            yield self._at_size(customers, many_depots=customers == sizes[0])
        yield self._at_size(max(_INSTANCES_BY_SIZE), each=1 if spec.looks_ahead else 2)
        oracle, walks, valid = self._latest
        if not spec.looks_ahead:  # those are promised batches of a few hundred rows
            consistency.check_large_batch(spec.problem, self._mask, walks)
        for customers in suspect_sizes(oracle, self._mask, walks, valid):
            yield self._at_size(customers, each=1 if spec.looks_ahead else 3)

    def _by_policies(self, instances: Instances, policies: list[Policy]) -> Case | None:
        """Instances as the spec draws them, on which its bound on dead ends holds."""
        spec, tally, oracle = self._spec, self.tally, Oracle(self._spec, instances)
        taken, dead = [], 0
        for policy in policies:
            walks = self._roll_out(policy, instances, _STARTS)
            if case := first_failure(oracle, self._mask, walks, "invalid"):
                return case
            taken.append(walks)
            dead += sum(not oracle.shape.finished(tour) for tour in walks.tours)
        rate = dead / sum(len(walks.tours) for walks in taken)
        if rate > spec.max_dead_end_rate:
            cases = (first_failure(oracle, self._mask, walks, "dead_end") for walks in taken)
            if case := next(filter(None, cases), None):
                tally.dead_end_rate = max(tally.dead_end_rate, rate)
                if not spec.max_dead_end_rate:
                    return case
                remark = too_many(rate, instances.customers, "rollouts", spec.max_dead_end_rate)
                tally.too_many_dead = tally.too_many_dead or replace(case, remark=remark)
        elif spec.max_dead_end_rate:
            tally.dead_end_rate = max(tally.dead_end_rate, rate)
        cases = (self._too_strict(oracle, walks, valid_rows(oracle, walks)) for walks in taken)
        return next(filter(None, cases), None)

    def _at_size(self, customers: int, each: int = 1, many_depots: bool = False) -> Case | None:
        """Unusual instances under every habit. Only what the spec never tolerates counts there."""
        spec, seed = self._spec, self._seed + each
        if spec.min_completeness < 1:  # a share is about the spec's usual draws
            oracle = Oracle(spec, spec.draw(_HABIT_INSTANCES, customers, seed))
            if case := self._by_habits(oracle) or self._too_strict(*self._latest):
                return case
        if spec.problem.multi_depot and not (spec.problem.custom or spec.generator):
            depots = _MANY_DEPOTS + seed % _MANY_DEPOTS if many_depots else _FEW_DEPOTS
            spec = replace(spec, problem=spec.problem.with_parameters(depots=depots))
        oracle = Oracle(spec, unusual_draws(spec, customers, seed, each, self._free_units))
        case = self._by_habits(oracle)
        return case or (self._too_strict(*self._latest) if spec.min_completeness == 1 else None)

    def _by_habits(self, oracle: Oracle) -> Case | None:
        spec, walks = oracle.spec, self._roll_out(HabitPolicy(), oracle.instances, HABITS)
        valid = valid_rows(oracle, walks)
        self._latest = oracle, walks, valid
        # A change may have left no solution, and an exact mask may count on there being one.
        solved = {index for index, passes in zip(walks.owner, valid, strict=True) if passes}
        sure = spec.draws.always_feasible or spec.max_dead_end_rate > 0
        failed = [r for r, i in enumerate(walks.owner) if not valid[r] and (sure or i in solved)]
        return first_failure(oracle, self._mask, walks.only(failed), *_intolerable(spec))

    def _too_strict(self, oracle: Oracle, walks: Walks, valid: list[bool]) -> Case | None:
        found = completeness(oracle, walks, valid, self._seed)
        self.tally.completeness = min(self.tally.completeness, found.share)
        return found.case

    def _roll_out(self, policy: Policy, instances: Instances, starts: int) -> Walks:
        problem, tally = self._spec.problem, self.tally
        walks = roll_out(policy, problem, self._mask, instances, starts, self._seed, self._device)
        tally.rollouts += len(walks.tours)
        tally.sizes = tuple(sorted({*tally.sizes, instances.customers}))
        return walks


def _intolerable(spec: Spec) -> list[FailureKind]:
    return ["invalid"] if spec.max_dead_end_rate else ["invalid", "dead_end"]


def too_many(rate: float, customers: int, rollouts: str, bound: float) -> str:
    return (
        f"With {customers} customers {rate:.0%} of {rollouts} end in a dead end, "
        f"and the spec allows {bound:.0%}."
    )
