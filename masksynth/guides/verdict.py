"""What is said of a guide. Gaps are in percent above the compiled search."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict

from masksynth._util.code import digest


class GuideVerdict(BaseModel):
    """A run scores a guide on further instances only while it could be the result."""

    model_config = ConfigDict(frozen=True)

    verdict: Literal["accepted", "too_costly", "error", "timeout", "refused"]
    counterexample: str | None = None  # its fault, or how it did on the instances for evolving
    work: float | None = None  # units a step
    operations: int | None = None

    gap: float | None = None  # this and the next three are on the test instances
    unguided_gap: float | None = None
    gap_without_network: float | None = None
    closed: float | None = None

    choosing_gap: float | None = None
    helps: bool = False  # whether it beats no guide on the instances for choosing

    evolving_gap: float | None = None
    evolving_closed: float | None = None
    evolving_gaps: list[float] = []  # of each instance
    routes_in_words: str | None = None  # of one instance, beside the reference's

    @property
    def sound(self) -> bool:
        return self.verdict == "accepted"

    @property
    def accepted(self) -> bool:
        return self.sound and self.helps

    @property
    def flawless(self) -> bool:
        return False

    @property
    def rank(self) -> tuple[float, float]:
        """By the instances for evolving alone, since strategies see it."""
        gap = math.inf if self.evolving_gap is None else self.evolving_gap
        return -gap, -(math.inf if self.work is None else self.work)

    @property
    def choice(self) -> tuple[float, ...]:
        return -(math.inf if self.choosing_gap is None else self.choosing_gap), self.sound

    @property
    def grade(self) -> float | None:
        return None if self.evolving_closed is None else min(max(self.evolving_closed, 0.0), 1.0)

    @property
    def behaviour(self) -> str | None:
        return digest(self.evolving_gaps) if self.sound else None


def share_closed(gap: float, unguided_gap: float) -> float:
    """0 where the network alone matches the reference, which leaves nothing to close."""
    return 1 - gap / unguided_gap if unguided_gap > 0 else 0.0


def in_words(verdict: GuideVerdict) -> str:
    if not verdict.sound:
        return verdict.verdict
    return f"gap {verdict.evolving_gap:.2f}% while evolving, {verdict.work:g} units of work"


def figures_in_words(verdict: GuideVerdict) -> str:
    """Of a guide that was scored on the test instances."""
    return (
        f"The gap to the compiled search is {verdict.gap:.2f}% with the guide, "
        f"{verdict.unguided_gap:.2f}% without it, and {verdict.gap_without_network:.2f}% with the "
        f"guide and no network. It closes {verdict.closed:.0%} of the gap, "
        f"at {verdict.work:g} units of work a step."
    )
