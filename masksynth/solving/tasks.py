"""The mask under which a spec's instances are solved: the user's, the cache's, or search's."""

from collections.abc import Callable
from pathlib import Path

from masksynth.errors import NoMaskError
from masksynth.formats.text import read_text
from masksynth.sandbox import Sandbox, accepted_stepper
from masksynth.sandbox.limits import ACCEPTED
from masksynth.specs import Spec
from masksynth.synthesis.accepted import mask_for
from urs_core.decoding.stepper import Stepper
from urs_core.decoding.task import Task
from urs_core.problem.problem import Problem


class Tasks:
    """Makes each problem's task once. `mask` is a user's file; nobody has judged it."""

    def __init__(self, mask: str | Path | None, report: Callable[[str], None]) -> None:
        self._mask, self._report = mask, report
        self._code = None if mask is None else read_text(mask)
        self._sandbox = None if mask is None else Sandbox(ACCEPTED)
        self._tasks: dict[tuple[Problem, bool], Task] = {}
        self._failed_searches: dict[Problem, NoMaskError] = {}

    def get(self, spec: Spec, euclidean: bool) -> Task:
        """The task for `spec`. `euclidean` says that distances are those between coordinates."""
        key = (spec.problem, euclidean)
        if key not in self._tasks:
            stepper = self._users_mask(spec, euclidean) or self._accepted_mask(spec, euclidean)
            self._tasks[key] = Task(spec.problem, stepper, spec.check)
        return self._tasks[key]

    def close(self) -> None:
        self._tasks.clear()
        if self._sandbox:
            self._sandbox.close()

    def _users_mask(self, spec: Spec, euclidean: bool) -> Stepper | None:
        if self._sandbox is None or self._code is None:
            return None
        mask = self._sandbox.load(self._code, spec.problem)
        if euclidean or "coordinates" not in mask.arguments:
            return mask.stepper()
        mask.close()
        self._report(
            f"note: {self._mask} reads coordinates, but these distances are rounded or given; "
            "a mask that reads only distances takes its place"
        )
        return None

    def _accepted_mask(self, spec: Spec, euclidean: bool) -> Stepper:
        if spec.problem in self._failed_searches:
            raise self._failed_searches[spec.problem]
        try:
            return accepted_stepper(mask_for(spec, euclidean, self._report), spec.problem)
        except NoMaskError as failure:
            self._failed_searches[spec.problem] = failure
            raise
