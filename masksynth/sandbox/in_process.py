"""An accepted mask in the solver's own process, for as long as that goes well."""

import logging
from typing import Any

import torch
from torch import Tensor

from masksynth.sandbox.client import Sandbox
from masksynth.sandbox.compiler import CompiledMask, compile_mask
from masksynth.sandbox.limits import ACCEPTED, MOST_BYTES_IN_PROCESS
from masksynth.sandbox.row_memory import bytes_per_row
from urs_core.decoding.program import MaskProgram, Values
from urs_core.decoding.stepper import LocalStepper, Stepper, moves_along
from urs_core.problem.problem import Problem
from urs_core.tours.state import Move, State

_log = logging.getLogger(__name__)


def accepted_stepper(code: str, problem: Problem) -> Stepper:
    """A stepper for a mask that the judge has accepted. Never pass it one that is unjudged.

    Loop-free code starts in this process, on any device. Other code keeps a worker, which ends when
    the stepper is dropped. Either raises CandidateError if the mask fails in a worker.
    """
    mask = compile_mask(code, problem.arguments)
    if mask.loop_free:
        return _InProcessStepper(mask, problem)
    return Sandbox(ACCEPTED).load(code, problem).stepper()


class _MaskFailed(Exception):
    """In the mask's own code, and not in the decoder's."""


class _InProcessStepper(LocalStepper):
    """Moves to a worker for good, in mid-tour if need be, once the mask fails here.

    A mask is judged on a CPU and on small batches. A GPU may lack one of its operations, such as
    the product of integer matrices, and a large batch may need more memory than there is.
    """

    def __init__(self, mask: CompiledMask, problem: Problem) -> None:
        program = MaskProgram(mask.declared, self._call)
        super().__init__(program, pure=True, capturable=mask.capturable)
        self._mask, self._problem = mask, problem
        self._row_bytes: dict[tuple[str, int], int] = {}  # by function and number of nodes
        self._worker: Stepper | None = None

    def reset(self, state: State) -> Tensor:
        if self._worker is None:
            try:
                return super().reset(state)
            except _MaskFailed as failure:
                self._worker = self._start_worker(failure)
        return self._worker.reset(state)

    def step(self, move: Move) -> Tensor:
        if self._worker is not None:
            return self._worker.step(move)
        try:
            return super().step(move)
        except _MaskFailed as failure:
            self._worker = self._start_worker(failure)
        return _caught_up(self._worker, self._state)

    def _call(self, function: str, rows: int, values: Values) -> Any:
        invoke, state = self._mask.program.invoke, self._state
        try:
            if state.device.type == "cpu":  # where too much memory ends a process without a word
                if (key := (function, state.nodes)) not in self._row_bytes:
                    self._row_bytes[key] = bytes_per_row(invoke, function, values)
                if rows * self._row_bytes[key] > MOST_BYTES_IN_PROCESS:
                    raise MemoryError
            return invoke(function, rows, values)
        except Exception as error:
            if state.device.type == "cuda" and torch.cuda.is_current_stream_capturing():
                raise  # the graph is at fault, and the decoder goes on without one
            raise _MaskFailed(self._mask.explain(error)) from None

    def _start_worker(self, failure: _MaskFailed) -> Stepper:
        _log.info("the mask moves to a worker process: %s", failure)
        self.capturable = self.forgetful = False
        return Sandbox(ACCEPTED).load(self._mask.source, self._problem).stepper()


def _caught_up(worker: Stepper, state: State) -> Tensor:
    """Take the worker through the moves so far, and give its answer after the last."""
    stops = state.stops()
    start = state.restarted(stops[:, 0])
    options = worker.reset(start)
    for made, move in enumerate(moves_along(stops, state.depots)):
        start.dead = state.dead & (state.moves <= made)
        options = worker.step(move)
    start.dead = state.dead  # which the decoder goes on changing in place
    return options
