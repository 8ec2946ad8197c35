"""The process that runs one candidate. It computes answers and knows nothing of the right ones."""

import contextlib
import functools
import json
import math
import pickle
import signal
import socket
import time
import warnings
from collections.abc import Collection
from typing import Any, NoReturn

import torch
from torch import Tensor

from masksynth.sandbox import memory, wire
from masksynth.sandbox.compiler import compile_mask
from masksynth.sandbox.confinement import confine
from masksynth.sandbox.errors import CandidateError
from masksynth.sandbox.limits import Limits
from masksynth.sandbox.wire import Group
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
    with torch.no_grad():
        return torch.nn.functional.pad(x @ x, (0, 1)).sum(1).sort().values > 0
"""


def warm_up() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)  # a fork of a process with a thread pool hangs
    compile_mask(_WARM_UP, ())()


def serve(channel: socket.socket) -> NoReturn:
    """Confine this process, then answer requests until the parent closes the channel."""
    _, (limits,) = _next_request(channel)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    missing = confine(limits.memory_bytes)
    wire.send(channel, wire.Kind.TEXT, json.dumps(missing).encode())
    host = _Host(limits)
    while True:
        name, values = _next_request(channel)
        try:
            answer = getattr(host, name)(*values)
        except CandidateError as error:
            wire.send(channel, wire.Kind.ERROR, wire.encode_text(error.message))
        else:
            wire.send(
                channel, wire.Kind.ARRAY, b"" if answer is None else wire.encode_array(answer)
            )


def _next_request(channel: socket.socket) -> tuple[str, list[Any]]:
    name, *values = pickle.loads(wire.receive(channel, math.inf)[1])
    return name, values


class _Host:
    """Its public methods are the requests."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._mirrors: dict[int, tuple[State, LocalStepper]] = {}
        self._tried = False

    def load(self, code: str, problem: Problem) -> None:
        self._problem = problem
        self._start_clock(cells=0)
        self._mask = compile_mask(code, problem.arguments)
        try:
            self._remembered = memory.snapshot(self._mask.module())
        except Exception as error:
            raise CandidateError("error", self._mask.explain(error)) from None

    def at_prefixes(self, instances: Instances, owner: Tensor, prefixes: Tensor) -> Tensor:
        self._start_clock(len(owner) * instances.nodes)
        names = self._mask.arguments
        state = State.at_prefixes(self._problem, instances, owner, prefixes, names)
        return self._ask(state, state.arguments(names))

    def screen(self, codes: list[str], groups: list[Group]) -> Tensor:
        """For each code: whether it ran, then its answers to all groups. bool [codes, 1 + cells]"""
        cells = sum(len(owner) * instances.nodes for instances, owner, _ in groups)
        answers = torch.zeros(len(codes), 1 + cells, dtype=torch.bool)
        states = functools.cache(functools.partial(self._states, groups))
        for answer, code in zip(answers, codes, strict=True):
            with contextlib.suppress(CandidateError):
                self.load(code, self._problem)
                asked = states(frozenset(self._mask.arguments))
                parts = [self._call(state.rows, state.nodes, values) for state, values in asked]
                answer[0], answer[1:] = True, torch.cat([part.flatten() for part in parts])
        return answers

    def reset(self, key: int, instances: Instances, owner: Tensor, first: Tensor) -> Tensor:
        self._start_clock(len(owner) * instances.nodes)
        state = State(self._problem, instances, owner, first)
        stepper = LocalStepper(
            lambda **arguments: self._ask(state, arguments), self._mask.arguments, pure=True
        )
        self._mirrors[key] = state, stepper
        return stepper.reset(state)

    def step(self, key: int, move: Move, dead: Tensor) -> Tensor:
        state, stepper = self._mirrors[key]
        self._start_clock(state.rows * state.nodes)
        state.done |= dead
        state.advance(move)
        return stepper.step(move)

    def forget(self, key: int) -> None:
        self._mirrors.pop(key, None)

    def _states(self, groups: list[Group], names: Collection[str]) -> list[tuple[State, dict]]:
        states = [State.at_prefixes(self._problem, *group, names) for group in groups]
        return [(state, state.arguments(names)) for state in states]

    def _ask(self, state: State, arguments: dict[str, Any]) -> Tensor:
        try:
            if not self._tried and state.rows > _TRIAL_ROWS:
                # A few rows get the shortest time limit, so an endless loop is found quickly.
                self._tried = True
                self._call(_TRIAL_ROWS, state.nodes, _first_rows(arguments, _TRIAL_ROWS))
            return self._call(state.rows, state.nodes, arguments)
        except CandidateError as error:
            if self._runs_alone(state.nodes, arguments):
                hint = "It runs for a batch of one only, but each row is a separate tour."
                raise CandidateError("error", f"{error.message.rstrip('.')}. {hint}") from None
            raise

    def _runs_alone(self, nodes: int, arguments: dict[str, Any]) -> bool:
        try:
            self._call(1, nodes, _first_rows(arguments, 1))
        except CandidateError:
            return False
        return True

    def _call(self, rows: int, nodes: int, arguments: dict[str, Any]) -> Tensor:
        self._start_clock(rows * nodes)
        try:
            allowed = self._mask(**arguments)
        except Exception as error:
            raise CandidateError("error", self._mask.explain(error)) from None
        now = memory.snapshot(self._mask.module())
        if now != self._remembered:
            name = next(n for n in now | self._remembered if now.get(n) != self._remembered.get(n))
            raise CandidateError(
                "error",
                f"the mask keeps state between calls, in `{name}`; "
                "it must answer from its arguments alone",
            )
        _check_answer(allowed, rows, nodes)
        return allowed

    def _start_clock(self, cells: int) -> None:
        """SIGPROF ends this process, even inside a torch kernel, once the CPU time is used."""
        left = max(self._limits.total_seconds - time.process_time(), 1e-3)
        signal.setitimer(signal.ITIMER_PROF, min(self._limits.cpu_seconds(cells), left))


def _first_rows(arguments: dict[str, Any], rows: int) -> dict[str, Any]:
    return {k: v[:rows] if isinstance(v, Tensor) else v for k, v in arguments.items()}


def _check_answer(allowed: object, rows: int, nodes: int) -> None:
    if not isinstance(allowed, Tensor):
        found = "None" if allowed is None else f"a {type(allowed).__name__}"
    elif allowed.dtype != torch.bool:
        found = f"dtype {allowed.dtype}"
    elif allowed.shape != (rows, nodes):
        found = f"shape {list(allowed.shape)} where [batch, nodes] is {[rows, nodes]}"
    elif allowed.device.type != "cpu":
        found = f"a tensor on the device {allowed.device}"
    else:
        return
    raise CandidateError(
        "error", f"the mask must return a bool tensor [batch, nodes], but returned {found}"
    )
