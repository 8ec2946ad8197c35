"""How good a sound best-effort mask is: the share of rollouts that die, on one fixed batch."""

from dataclasses import dataclass

import torch

from masksynth.masks.judge import consistency
from masksynth.masks.judge.cases import Case, first_failure, valid_rows
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.strictness import Completeness, completeness
from masksynth.masks.judge.walks import Answerer, Walks, roll_out
from masksynth.specs import Spec
from urs_core.decoding.policy import Policy
from urs_core.policies.simple import RandomPolicy

ROLLOUTS, CUSTOMERS = 256, 50
_CPU = torch.device("cpu")  # another device would draw other random numbers


@dataclass(frozen=True)
class Grade:
    """What the random policy's rollouts show."""

    dead_end_rate: float
    microseconds: float  # for one row and step
    invalid: Case | None
    dead_end: Case | None
    completeness: Completeness  # blocking right moves is the cheap way to few dead ends


class Grader:
    """Every mask meets the same instances and the same random numbers."""

    def __init__(self, spec: Spec, seed: int) -> None:
        self._oracle, self._seed = Oracle(spec, spec.draw(ROLLOUTS, CUSTOMERS, seed)), seed
        self.customers = self._oracle.instances.customers

    def grade(self, mask: Answerer) -> Grade:
        oracle, walks = self._oracle, self._walks(RandomPolicy(), mask, _CPU)
        consistency.check_row(oracle.spec.problem, mask, walks, self._seed % ROLLOUTS)
        rows = zip(walks.owner, walks.tours, strict=True)
        dead = [(index, tour) for index, tour in rows if not oracle.shape.finished(tour)]
        # Near ties count in the rate, so one of them must do as the example if no other dies.
        any_dead = (Case("dead_end", oracle.instances.select([i]), tour) for i, tour in dead)
        return Grade(
            dead_end_rate=len(dead) / ROLLOUTS,
            microseconds=1e6 * walks.seconds / (ROLLOUTS * max(len(walks.options) - 1, 1)),
            invalid=first_failure(oracle, mask, walks, "invalid"),
            dead_end=first_failure(oracle, mask, walks, "dead_end") or next(any_dead, None),
            completeness=completeness(oracle, walks, valid_rows(oracle, walks), self._seed),
        )

    def validity(self, policy: Policy, mask: Answerer, device: torch.device) -> float:
        """The share of a policy's rollouts that are solutions."""
        return sum(valid_rows(self._oracle, self._walks(policy, mask, device))) / ROLLOUTS

    def _walks(self, policy: Policy, mask: Answerer, device: torch.device) -> Walks:
        oracle = self._oracle
        return roll_out(policy, oracle.spec.problem, mask, oracle.instances, 1, self._seed, device)
