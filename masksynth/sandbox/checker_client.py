"""The parent's side of a drafted checker."""

import math
import pickle
from collections.abc import Sequence

import numpy as np

from masksynth.sandbox.checker_code import compile_checker
from masksynth.sandbox.checker_host import PackedPlan
from masksynth.sandbox.client import Confined
from masksynth.sandbox.errors import CandidateError
from masksynth.sandbox.limits import Limits
from urs_core.instances.plain import Instance, Route, TimedRoute

_LIMITS = Limits(total_seconds=math.inf)  # a dialogue may go on for long
_BYTES_A_PLAN = 16


class SandboxedChecker(Confined):
    """Code with `check`, `cost` or both, in its worker. Any call may raise CandidateError."""

    def __init__(self, code: str) -> None:
        compile_checker(code)
        super().__init__(_LIMITS)
        self.start()
        self._request(0, "load_checker", code)

    def judge(self, plans: Sequence[PackedPlan]) -> tuple[list[bool], list[float]]:
        """Whether each plan is allowed, and what its routes cost together."""
        size = _BYTES_A_PLAN * len(plans)
        try:
            payload = self._request(size, "judge_plans", list(plans))
        except CandidateError as error:
            if error.verdict == "timeout":
                raise CandidateError("timeout", "it ran out of time on a small plan") from None
            raise
        if len(payload) != size:
            raise self._fail(CandidateError("error", "its process sent a malformed answer"))
        answers = np.frombuffer(payload).reshape(-1, 2)
        return (answers[:, 0] != 0).tolist(), answers[:, 1].tolist()


def packed(instance: Instance | bytes, routes: Sequence[list[int]]) -> PackedPlan:
    """A plan as `judge` takes it. The instance may be pickled already."""
    times = [
        (r.arrival, r.start, r.departure, r.end) if isinstance(r, TimedRoute) else None
        for r in routes
    ]
    pairs = zip(map(Route.of, routes), times, strict=True)
    trips = [(list(r), r.vehicle, r.unit, r.trip, own) for r, own in pairs]
    return instance if isinstance(instance, bytes) else pickle.dumps(instance), trips
