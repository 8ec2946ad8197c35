"""The parent's side of a guide: in a worker, or here once it is known to be safe."""

import json
from typing import Any

import numpy as np
import torch
from torch import Tensor

from masksynth.sandbox.client import Confined
from masksynth.sandbox.limits import ACCEPTED, Limits
from masksynth.sandbox.metered_guide import GuideCode, MeteredGuide, compile_guide
from urs_core.decoding.program import Values
from urs_core.problem.problem import Problem
from urs_core.tours.state import Move, State

_BYTES = 8  # of a float64


class SandboxedGuide(Confined):
    """A guide in its worker, for one decoding at a time. Any call may raise CandidateError.

    Attributes:
        work: The units that a step takes, once a decoding has begun.
        operations: And its operations.
    """

    noun, host = "guide", "masksynth.sandbox.guide_host:GuideHost"
    capturable = False

    def __init__(self, guide: GuideCode, problem: Problem, limits: Limits) -> None:
        compile_guide(guide.source, problem)
        super().__init__(limits)
        self.start()
        self._request(0, "load", guide, problem)

    def reset(self, state: State) -> None:
        self._moves: list[tuple[Move, Tensor]] = []
        answer = self._request(0, "reset", state.instances, state.owner, state.current)
        try:
            units, operations = json.loads(answer)
            self.work, self.operations = round(float(units), 1), int(operations)
        except (ValueError, TypeError):
            raise self._malformed() from None

    def bonus(self, allowed: Tensor, logits: Tensor) -> Tensor:
        moves, self._moves = self._moves, []
        answer = self._request(_BYTES * logits.numel(), "bonus", moves, allowed, logits)
        if len(answer) != _BYTES * logits.numel():
            raise self._malformed()
        bonus = torch.from_numpy(np.frombuffer(answer, np.float64)).view_as(logits)
        return bonus.nan_to_num().to(logits.device)

    def step(self, move: Move, dead: Tensor) -> None:
        self._moves.append((move, dead.clone()))

    def finish(self) -> None:
        """The worker has looked at every bonus."""


class AcceptedGuide(MeteredGuide):
    """A guide that has been scored, in this process, where CUDA can capture it.

    Its path through Python follows from shapes alone. So code with loops is safe here once it has
    ended in a worker at the same shapes. Code that is `trusted` needs no such trial.
    """

    def __init__(self, guide: GuideCode, problem: Problem, trusted: bool = False) -> None:
        code = compile_guide(guide.source, problem)
        super().__init__(guide, code, self._call)
        self._guide, self._is_safe = guide, trusted or code.loop_free
        self._tried: set[tuple[int, int, int]] = set()

    def reset(self, state: State) -> None:
        shapes = len(state.instances), state.rows, state.nodes
        if not (self._is_safe or shapes in self._tried):
            assert isinstance(state.problem, Problem)
            with SandboxedGuide(self._guide, state.problem, ACCEPTED) as trial:
                trial.reset(state)
            self._tried.add(shapes)
        super().reset(state)

    def _call(self, function: str, values: Values) -> Any:
        try:
            return self._code.call(function, values)
        except Exception as error:
            if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
                raise  # the graph is at fault, and the decoder goes on without one
            raise self._code.failure(error) from None
