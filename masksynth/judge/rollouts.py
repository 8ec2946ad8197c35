"""The rollout stage: fresh instances of real sizes, under several policies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import torch

from masksynth.judge.cases import Case, FailureKind, first_failure, valid_rows
from masksynth.judge.oracle import Oracle
from masksynth.judge.strictness import wrongly_blocked
from masksynth.judge.walks import Answerer, Walks, roll_out
from masksynth.specs import Spec
from masksynth.specs.own_instances import metric, stack_for_masks
from masksynth.specs.ties import nudged
from urs_core.decoding.policy import Policy
from urs_core.instances.batch import Instances
from urs_core.policies.simple import BrimPolicy, RandomPolicy
from urs_core.weights import load_policy

_INSTANCES_BY_SIZE = {20: 24, 100: 6}
_RATE_INSTANCES = 24  # at each size, where a share of dead ends is to be measured
_STARTS = 4
_VALIDITY_CUSTOMERS, _VALIDITY_INSTANCES = 20, 16
_LONG_ROUTE_CUSTOMERS, _LONG_ROUTE_INSTANCES = 40, 16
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
        kinds: list[FailureKind] = (
            ["invalid"] if self._spec.max_dead_end_rate else ["invalid", "dead_end"]
        )
        return first_failure(self._fixed, mask, self._fixed_walks(mask), *kinds)

    def _fixed_walks(self, mask: Answerer) -> Walks:
        *_, policy = self._policies.values()
        problem, instances = self._spec.problem, self._fixed.instances
        return roll_out(policy, problem, mask, instances, _STARTS, self._seed, self._device)

    def run(self, mask: Answerer, seed: int) -> Tally:
        tally = Tally()
        for instances, policies in self._batches(seed):
            tally.sizes = tuple(sorted({*tally.sizes, instances.customers}))
            tally.case = self._run_batch(mask, Oracle(self._spec, instances), policies, seed, tally)
            if tally.case:
                break
        return tally

    def _batches(self, seed: int) -> Iterator[tuple[Instances, list[Policy]]]:
        spec, every = self._spec, list(self._policies.values())
        for customers, count in _INSTANCES_BY_SIZE.items():
            instances = _RATE_INSTANCES if 0 < spec.max_dead_end_rate < 1 else count
            yield spec.draw(instances, customers, seed), every
        whole = [i for i in spec.instances if len(i["distance_matrix"]) <= _LISTED_NODES]
        for instance in whole[:_LISTED_INSTANCES]:
            yield metric(stack_for_masks(spec.problem, instance)), [BrimPolicy()]
        if not (spec.problem.custom or spec.best_effort or spec.generator or spec.instances):
            # The tiny generator's limits at a larger size: long routes, in unusual units.
            drawn = spec.draw(_LONG_ROUTE_INSTANCES, _LONG_ROUTE_CUSTOMERS, seed, tiny=True)
            if len(clear := clear_of_ties(spec, drawn)):
                yield clear, [BrimPolicy()]

    def _run_batch(
        self, mask: Answerer, oracle: Oracle, policies: list[Policy], seed: int, tally: Tally
    ) -> Case | None:
        spec, instances = self._spec, oracle.instances
        taken, dead = [], 0
        for policy in policies:
            walks = roll_out(policy, spec.problem, mask, instances, _STARTS, seed, self._device)
            tally.rollouts += len(walks.tours)
            if case := first_failure(oracle, mask, walks, "invalid"):
                return case
            taken.append(walks)
            dead += sum(not oracle.shape.finished(tour) for tour in walks.tours)
        rate = dead / sum(len(walks.tours) for walks in taken)
        if rate > spec.max_dead_end_rate:
            cases = (first_failure(oracle, mask, walks, "dead_end") for walks in taken)
            if case := next(filter(None, cases), None):
                tally.dead_end_rate = max(tally.dead_end_rate, rate)
                if not spec.max_dead_end_rate:
                    return case
                remark = too_many(rate, instances.customers, "rollouts", spec.max_dead_end_rate)
                tally.too_many_dead = tally.too_many_dead or replace(case, remark=remark)
        elif spec.max_dead_end_rate:
            tally.dead_end_rate = max(tally.dead_end_rate, rate)
        if spec.min_completeness < 1:
            return None
        cases = (wrongly_blocked(oracle, w, valid_rows(oracle, w), seed) for w in taken)
        return next(filter(None, cases), None)


def too_many(rate: float, customers: int, rollouts: str, bound: float) -> str:
    return (
        f"With {customers} customers {rate:.0%} of {rollouts} end in a dead end, "
        f"and the spec allows {bound:.0%}."
    )


def clear_of_ties(spec: Spec, instances: Instances) -> Instances:
    """Without the instances in which rounding decides whether a customer can be served."""
    up, down = map(spec.problem.unservable, nudged(instances))
    return instances.select(~(up | down).any(1))
