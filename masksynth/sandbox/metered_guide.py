"""A guide's source as a program that is metered before it decodes, in whichever process."""

import ast
import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from masksynth._util.code import parse_module
from masksynth.sandbox.compiler import OUT_OF_MEMORY, CompiledMask, compile_mask
from masksynth.sandbox.errors import CandidateError, TooCostly
from masksynth.sandbox.limits import ACCEPTED
from masksynth.sandbox.meter import Meter, Work
from masksynth.sandbox.results import ResultChecks
from masksynth.sandbox.row_memory import in_parts
from urs_core.decoding.guide import ALLOWED, GUIDE, LOGITS, LocalGuide, NotFinite, Scales
from urs_core.decoding.program import INITIAL, UPDATE, MaskProgram, Values
from urs_core.problem.problem import Problem
from urs_core.tours.arguments import Argument
from urs_core.tours.state import State

_NO_WORK = Work(0, Counter())


@dataclass(frozen=True)
class GuideCode:
    """A guide with the units of work that a step may take, and the scales that it was made for."""

    source: str
    allowance: float
    scales: Scales


def guide_arguments(problem: Problem) -> dict[str, Argument]:
    """The mask arguments that a guide may name. The tour so far has no fixed shape."""
    return {name: each for name, each in problem.arguments.items() if name != "visited_nodes"}


def compile_guide(source: str, problem: Problem) -> CompiledMask:
    code = compile_mask(source, guide_arguments(problem), GUIDE, given=(ALLOWED, LOGITS))
    for node in ast.walk(parse_module(code.source)):
        if isinstance(node, ast.Try):  # whether an index fails would tell Python a value
            raise CandidateError("refused", f"line {node.lineno}: `try` is not allowed in a guide")
    return code


class MeteredGuide(LocalGuide):
    """Raises CandidateError for every fault. `run(function, values)` calls the compiled code."""

    def __init__(
        self, guide: GuideCode, code: CompiledMask, run: Callable[[str, Values], Any]
    ) -> None:
        super().__init__(MaskProgram(code.declared, self._invoke), guide.scales)
        self._whole, self._code, self._allowance, self._run = (
            self.program,
            code,
            guide.allowance,
            run,
        )
        self._shapes: tuple[int, ...] = ()  # those that were metered last
        self.capturable = not code.needs_cpu

    @property
    def work(self) -> Work:
        """That of a step, as `reset` measured it."""
        return self._measured.get(GUIDE, _NO_WORK) + self._measured.get(UPDATE, _NO_WORK)

    def reset(self, state: State) -> None:
        self._nodes = nodes = state.instances.shown_nodes
        if "coordinates" in self.program.arguments and "coordinates" not in state.instances:
            raise CandidateError("error", "it reads coordinates, and this instance has none")
        if self._shapes != (shapes := (len(state.instances), state.rows, nodes)):
            self._shapes = shapes
            self._measured: dict[str, Work] = {}
            self._known: set[tuple[str, int]] = set()
            self.program = in_parts(self._whole, ACCEPTED.part_bytes or 0)
        super().reset(state)
        self._measured.get(INITIAL, _NO_WORK).require_within(self._allowance, nodes, INITIAL)
        self.work.require_within(self._allowance, nodes, "a step")

    def finish(self) -> None:
        try:
            super().finish()
        except NotFinite:
            raise CandidateError(
                "error",
                "the guide gave NaN or an infinity for an allowed node. Look for a division by 0, "
                "and for inf - inf or 0 * inf after a fill with inf",
            ) from None

    def _invoke(self, function: str, rows: int, values: Values) -> Any:
        run = self._run
        if (function, rows) not in self._known:
            self._known.add((function, rows))
            run = functools.partial(self._metered, rows)
        return ResultChecks(run, row_checks=0).result(function, rows, self._nodes, values)

    def _metered(self, rows: int, function: str, values: Values) -> Any:
        meter = Meter(self._code, rows, self._nodes, self._allowance)
        try:
            with meter.counting():
                self._code.call(function, values)
        except Exception as error:
            failure = self._code.failure(error)
            if failure.message.endswith(OUT_OF_MEMORY) or isinstance(error, torch.OutOfMemoryError):
                raise TooCostly(failure.message) from None
            raise failure from None
        if meter.work.units >= self._measured.get(function, _NO_WORK).units:
            self._measured[function] = meter.work
        return self._run(function, values)
