"""The process that runs one candidate. It computes answers and knows nothing of the right ones."""

import contextlib
import functools
import json
import math
import pickle
import pkgutil
import signal
import socket
import warnings
from collections.abc import Callable, Collection, Iterator
from typing import Any, NoReturn

import torch
from torch import Tensor

from masksynth.sandbox import wire
from masksynth.sandbox.checker_host import CheckerHost
from masksynth.sandbox.compiler import OUT_OF_MEMORY, compile_mask
from masksynth.sandbox.confinement import confine
from masksynth.sandbox.errors import CandidateError
from masksynth.sandbox.host import Host
from masksynth.sandbox.limits import Limits
from masksynth.sandbox.meter import Meter
from masksynth.sandbox.results import ResultChecks, kept_in_words
from masksynth.sandbox.row_memory import in_parts
from masksynth.sandbox.wire import AskedStates
from urs_core.decoding.program import MASK, MaskProgram, Values, some_rows
from urs_core.decoding.shown import at_every_depot, shown_arguments
from urs_core.decoding.stepper import LocalStepper
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem
from urs_core.tours.state import Move, State

_TRIAL_ROWS = 3

# Touches what torch loads on first use, which a confined process can no longer read from disk.
_WARM_UP = r"""
def mask_illegal_nodes(λ="\N{DEGREE SIGN}"):
    "An escape (\\) loads a codec, and the name above loads unicodedata."
    x = torch.ones(2, 3, 3, dtype=torch.float64)
    text = f"{x} {x[0].unique()} {x.norm()} {torch.cdist(x, x)} {torch.einsum('bij->bi', x)}"
    y = torch.ones(64, 64).double()
    for z in y, y.float():  # MKL loads a library for these
        text = f"{(z.sqrt() @ z.exp()).log().sum()} {z.sin()[0] @ z.tanh()[0]} {z[None] @ z[None]}"
    with torch.no_grad():
        return torch.nn.functional.pad(x @ x, (0, 1)).sum(1).sort().values > 0
"""


def warm_up() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)  # a fork of a process with a thread pool hangs
    compile_mask(_WARM_UP, ())()
    with Meter(compile_mask(_WARM_UP, ()), 1, 1, 1).counting():
        torch.ones(1)


def serve(channel: socket.socket) -> NoReturn:
    """Confine this process, then answer requests until the parent closes the channel."""
    _, (limits, host_name) = _next_request(channel)
    host = pkgutil.resolve_name(host_name)(limits)  # while files can still be read
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    missing = confine(limits.memory_bytes)
    wire.send(channel, wire.MessageKind.TEXT, json.dumps(missing).encode())
    while True:
        name, values = _next_request(channel)
        try:
            answer = getattr(host, name)(*values)
        except CandidateError as error:
            wire.send(channel, wire.MessageKind.ERROR, wire.encode_failure(error))
        else:
            wire.send(channel, wire.MessageKind.ARRAY, wire.encode_answer(answer))


def _next_request(channel: socket.socket) -> tuple[str, list[Any]]:
    name, *values = pickle.loads(wire.receive(channel, math.inf)[1])
    return name, values


class MaskHost(Host):
    """A mask in its worker."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._mirrors: dict[int, tuple[State, LocalStepper]] = {}
        self._tried: set[str] = set()

    def load(self, code: str, problem: Problem) -> None:
        self._problem = problem
        self._start_clock(cells=0)
        self._take(compile_mask(code, problem.arguments))
        self._checks = ResultChecks(self._run)

    def at_prefixes(self, instances: Instances, owner: Tensor, prefixes: Tensor) -> Tensor:
        self._start_clock(len(owner) * instances.nodes)
        program = self._program(instances.shown_nodes, self._ask)
        return program.answer(*program.after(self._problem, instances, owner, prefixes))

    def kept_after(self, instances: Instances, prefix: Tensor) -> str:
        """What the mask has kept after one prefix (long [1, steps]), in words."""
        self._start_clock(instances.nodes)
        program = self._program(instances.shown_nodes, self._ask)
        return kept_in_words(program, self._problem, instances, prefix)

    def screen(self, codes: list[str], groups: list[AskedStates]) -> Tensor:
        """For each code: whether it ran, then its answers to all groups. bool [codes, 1 + cells]"""
        cells = sum(len(owner) * instances.nodes for instances, owner, _ in groups)
        answers = torch.zeros(len(codes), 1 + cells, dtype=torch.bool)
        states = functools.cache(functools.partial(self._states, groups))
        for answer, code in zip(answers, codes, strict=True):
            with contextlib.suppress(CandidateError):
                self.load(code, self._problem)
                parts = list(self._screened(groups, states))
                answer[0], answer[1:] = True, torch.cat([part.flatten() for part in parts])
        return answers

    def reset(self, key: int, instances: Instances, owner: Tensor, first: Tensor) -> Tensor:
        self._start_clock(len(owner) * instances.nodes)
        state = State(self._problem, instances, owner, first)
        program, most = self._program(instances.shown_nodes, self._ask), self._limits.part_bytes
        stepper = LocalStepper(in_parts(program, most) if most else program, pure=True)
        self._mirrors[key] = state, stepper
        return stepper.reset(state)

    def step(self, key: int, move: Move, dead: Tensor) -> Tensor:
        state, stepper = self._mirrors[key]
        self._start_clock(state.rows * state.nodes)
        state.done |= dead
        state.advance(move)
        return stepper.step(move)

    def load_checker(self, code: str) -> None:
        self._start_clock(cells=0)
        self._checker = CheckerHost(code)

    def judge_plans(self, plans: list[Any]) -> bytes:
        self._start_clock(len(plans))
        return self._checker.judge(plans)

    def forget(self, key: int) -> None:
        self._mirrors.pop(key, None)

    def _states(
        self, groups: list[AskedStates], names: Collection[str]
    ) -> list[tuple[State, dict]]:
        states = [State.at_prefixes(self._problem, *group, names) for group in groups]
        return [(state, shown_arguments(state, names)) for state in states]

    def _screened(
        self,
        groups: list[AskedStates],
        states: Callable[[frozenset[str]], list[tuple[State, Values]]],
    ) -> Iterator[Tensor]:
        """Variations without a state share their arguments."""
        if not self._code.program.stateful:
            for state, values in states(frozenset(self._code.arguments)):
                answer = self._call(state.instances.shown_nodes, MASK, state.rows, values)
                yield at_every_depot(answer, state)
            return
        for group in groups:
            program = self._program(group[0].shown_nodes, self._call)
            yield program.answer(*program.after(self._problem, *group))

    def _program(self, nodes: int, call: Callable[[int, str, int, Values], Any]) -> MaskProgram:
        return MaskProgram(self._code.declared, functools.partial(call, nodes))

    def _ask(self, nodes: int, function: str, rows: int, values: Values) -> Any:
        try:
            if function not in self._tried and rows > _TRIAL_ROWS:
                # A few rows get the shortest time limit, so an endless loop is found quickly.
                self._tried.add(function)
                self._call(nodes, function, _TRIAL_ROWS, some_rows(values, slice(_TRIAL_ROWS)))
            return self._call(nodes, function, rows, values)
        except CandidateError as error:
            if error.message.startswith("the state") or not self._runs_alone(
                nodes, function, values
            ):
                raise
            hint = "It runs for a batch of one only, but each row is a separate tour."
            if error.message.endswith(OUT_OF_MEMORY):
                hint = f"The batch has {rows} rows of {nodes} nodes."
            raise CandidateError("error", f"{error.message.rstrip('.')}. {hint}") from None

    def _runs_alone(self, nodes: int, function: str, values: Values) -> bool:
        try:
            self._call(nodes, function, 1, some_rows(values, slice(1)))
        except CandidateError:
            return False
        return True

    def _call(self, nodes: int, function: str, rows: int, values: Values) -> Any:
        self._start_clock(rows * nodes)
        return self._checks.result(function, rows, nodes, values)
