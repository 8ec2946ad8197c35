"""Constructing with a guide: the user's, the cache's or a shipped one. None can spoil a result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from masksynth._util.code import digest
from masksynth.formats.text import read_text
from masksynth.masks.accepted import base_of
from masksynth.sandbox import CandidateError
from masksynth.sandbox.guides import AcceptedGuide, SandboxedGuide
from masksynth.sandbox.limits import ACCEPTED
from masksynth.sandbox.metered_guide import GuideCode
from masksynth.solving import NO_GUIDE
from masksynth.solving.guide_store import StoredGuide, cached_guide, scales_for, shipped_guide
from masksynth.specs import Spec
from urs_core.decoding.guide import Guide
from urs_core.decoding.shortlist import Solution
from urs_core.decoding.task import Task
from urs_core.decoding.workload import AUGMENTATIONS

GuideSource = Literal["file", "cache", "shipped", "none"]
Shortlists = list[list[Solution]]
_UNITS_OF_THE_NETWORK = 100  # of work, that take about as long as one of its steps


class Guided(NamedTuple):
    """For each instance its solutions, best first, and which guide they came from."""

    solutions: Shortlists
    sources: list[GuideSource]
    note: str | None = None  # why the guide was given up


class Guides:
    """`choice` is a file, which runs in the sandbox within `work`, or "none", or None for usual."""

    def __init__(self, choice: str | Path | None, work: int) -> None:
        self._choice, self._work = choice, work
        self._code = None if choice is None or choice == NO_GUIDE else read_text(choice)

    @property
    def name(self) -> str | None:
        """What tells results under this choice from others. None is the usual choice."""
        if self._code is None:
            return "none" if self._choice else None
        return digest([self._code, self._work])[:16]

    def find(self, spec: Spec, customers: int) -> tuple[GuideSource, StoredGuide | None]:
        if self._code is not None:
            about = {"spec": spec.name, "provenance": str(self._choice), "scales": scales_for(spec)}
            return "file", StoredGuide.model_validate(
                about | {"allowance": self._work, "code": self._code}
            )
        if self._choice is None:
            for each in [spec] if spec.problem.custom or spec.cost else [spec, base_of(spec)]:
                if stored := cached_guide(each):
                    return "cache", stored
            if stored := shipped_guide(spec.problem, customers):
                return "shipped", stored
        return "none", None

    def construct(
        self,
        spec: Spec,
        customers: int,
        task: Task,
        construct: Callable[[Task, float, int], Shortlists],
    ) -> Guided:
        """`construct(task, slowdown, most_views)` with the guide, and without where that fails."""
        source, stored = self.find(spec, customers)
        note, guided = None, None
        if stored:
            try:
                with _running(source, stored.packed, task) as guide:
                    slowdown = 1 + stored.allowance / _UNITS_OF_THE_NETWORK
                    guided = construct(replace(task, guide=guide), slowdown, stored.views)
            except CandidateError as failure:  # if it is the mask's, it comes again below
                name = self._choice or f"the {'cached' if source == 'cache' else source} guide"
                note = f"{name} is not used, and URS goes on without a guide: "
                note += f"{failure.outcome}: {failure}"
        if guided and all(map(_is_solved, guided)):
            return Guided(guided, [source] * len(guided))
        plain = construct(task, 1, AUGMENTATIONS)
        kept = [each if _is_solved(each) else None for each in guided or [[]] * len(plain)]
        solutions = [own or other for own, other in zip(kept, plain, strict=True)]
        if guided and any(not own and _is_solved(p) for own, p in zip(kept, plain, strict=True)):
            note = "the guide led to no feasible routes, so URS went on without it"
        return Guided(solutions, [source if own else "none" for own in kept], note)


@contextmanager
def _running(source: GuideSource, code: GuideCode, task: Task) -> Iterator[Guide]:
    if source == "file":
        with SandboxedGuide(code, task.problem, ACCEPTED) as guide:
            yield guide
    else:
        yield AcceptedGuide(code, task.problem, trusted=source == "shipped")


def _is_solved(solutions: list[Solution]) -> bool:
    return bool(solutions) and solutions[0].feasible
