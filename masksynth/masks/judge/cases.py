"""Failures of a mask, and finding them in the tours taken under it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.tree import Tour
from masksynth.masks.judge.walks import Answerer, Walks, walk
from masksynth.specs import Spec
from masksynth.specs.ties import can_round, nudged
from urs_core.instances.batch import Instances

FailureKind = Literal["invalid", "dead_end", "too_strict"]


@dataclass(frozen=True, eq=False)
class Case:
    """One failure on one instance.

    For `too_strict` the tour is a solution that the checker passes. Otherwise it is where the mask
    leads. `step` is the index of the stop that the mask is wrong about, where that is known.
    """

    kind: FailureKind
    instance: Instances  # a batch of one
    tour: Tour
    step: int | None = None
    remark: str = ""
    better: tuple[int, ...] = ()  # the moves at `step` that a solution makes


def failures(oracle: Oracle, mask: Answerer, walks: Walks, kind: FailureKind) -> Iterator[Case]:
    """The failures of one kind among `walks`, near ties left out."""
    for row, (index, tour) in enumerate(zip(walks.owner, walks.tours, strict=True)):
        blocked, malformed = walks.first_blocked[row], oracle.shape.first_malformed(tour)
        finished = oracle.shape.finished(tour)
        if kind == "too_strict":
            if blocked and finished and oracle.surely_passes(index, tour):
                yield Case(kind, walks.instances.select([index]), tour, blocked)
        elif kind == "invalid":
            if malformed and (blocked is None or blocked > malformed):
                yield Case(kind, walks.instances.select([index]), tour[: malformed + 1], malformed)
            elif not blocked and finished and oracle.surely_rejects(index, tour):
                yield Case(kind, walks.instances.select([index]), tour)
        elif not (blocked or malformed or finished) and walks.stuck(row):
            one = walks.instances.select([index])
            if _stuck_when_nudged(oracle.spec, mask, one, tour):
                yield Case(kind, one, tour)


def first_failure(oracle: Oracle, mask: Answerer, walks: Walks, *kinds: FailureKind) -> Case | None:
    return next((case for kind in kinds for case in failures(oracle, mask, walks, kind)), None)


def valid_rows(oracle: Oracle, walks: Walks) -> list[bool]:
    """Whether each tour is finished and not surely rejected."""
    return [
        oracle.shape.finished(tour) and not oracle.surely_rejects(index, tour)
        for index, tour in zip(walks.owner, walks.tours, strict=True)
    ]


def _stuck_when_nudged(spec: Spec, mask: Answerer, one: Instances, tour: Tour) -> bool:
    if not can_round(one).any():
        return True
    copies = Instances.concatenate([copy for seed in range(3) for copy in nudged(one, seed)])
    walks = walk(spec.problem, mask, copies, range(len(copies)), [tour] * len(copies))
    return all(map(walks.stuck, range(len(copies))))
