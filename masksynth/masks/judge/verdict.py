"""What the judge says about a candidate mask."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Outcome = Literal["accepted", "invalid", "dead_end", "too_strict", "error", "timeout", "refused"]
Stage = Literal["static", "exhaustive", "rollouts", "properties"]
GRADES = {
    "random_dead_end_rate",
    "urs_validity_rate",
    "microseconds_per_row_step",
    "dead_end_example",
}


class Witness(BaseModel):
    """A counterexample as data: after `tour`, the mask is wrong about `node`."""

    model_config = ConfigDict(frozen=True)

    instance: dict[str, Any]
    tour: list[int]
    node: int | None = None  # None where the tour as a whole is the failure


class Verdict(BaseModel):
    """The outcome of judging one candidate. A rate is None if the candidate did not run."""

    model_config = ConfigDict(frozen=True)

    verdict: Outcome
    stage: Stage | None = None  # where it failed
    validity_rate: float | None = None  # valid rollouts in a small fixed batch
    completeness: float | None = None  # completable moves that the mask allows
    right_moves: float | None = None  # labelled moves that it allows or blocks rightly
    dead_end_rate: float | None = None  # over the rollout stage
    counterexample: str | None = None
    witness: Witness | None = None
    behaviour: str | None = None  # equal for masks that the judge could not tell apart
    evidence: list[str] = []  # what was checked, a sentence a stage
    best_effort: bool = False
    # These are given for the sound masks of best-effort specs.
    random_dead_end_rate: float | None = None  # of a random policy, on a fixed batch
    urs_validity_rate: float | None = None  # on that batch, where it was asked for
    microseconds_per_row_step: float | None = None  # on that batch, by the clock
    dead_end_example: str | None = None

    @property
    def accepted(self) -> bool:
        return self.verdict == "accepted"

    @property
    def sound(self) -> bool:
        """Whether it allows no invalid solution and is complete enough, whatever its dead ends."""
        return self.accepted or self.random_dead_end_rate is not None

    @property
    def flawless(self) -> bool:
        """Whether it is accepted and complete, and no rollout died, so that none can beat it."""
        dies = self.dead_end_rate or self.random_dead_end_rate
        return self.accepted and (not self.best_effort or (self.completeness == 1 and not dies))

    @property
    def grade(self) -> float | None:
        """What ranks sound best-effort masks: the share of rollouts that end in a solution."""
        if self.urs_validity_rate is not None or self.random_dead_end_rate is None:
            return self.urs_validity_rate
        return 1 - self.random_dead_end_rate

    @property
    def rank(self) -> tuple[bool, bool, float, float, float]:
        """Larger is better. Validity often ties at 0, so right moves come last."""
        valid = self.validity_rate if self.grade is None else self.grade
        dying = (self.dead_end_rate or 0.0) if self.sound else 0.0  # reaches 100 customers
        return self.accepted, self.sound, valid or 0.0, -dying, self.right_moves or 0.0

    def __eq__(self, other: object) -> bool:
        """The time that a mask took is no part of the judgement."""
        untimed = {"microseconds_per_row_step": None}
        return isinstance(other, Verdict) and vars(self) | untimed == vars(other) | untimed
