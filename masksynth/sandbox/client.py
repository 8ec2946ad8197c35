"""The parent's side: candidates as objects that answer, or raise CandidateError."""

import copy
import itertools
import json
import signal
import threading
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from torch import Tensor

from masksynth.sandbox import launcher, wire
from masksynth.sandbox.compiler import compile_mask
from masksynth.sandbox.errors import CandidateError
from masksynth.sandbox.limits import Limits
from urs_core.decoding.stepper import Stepper
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem
from urs_core.tours.state import Move, State

_START_SECONDS = 300  # the fork server may still be importing torch from a slow disk


class Sandbox:
    """Runs each candidate in a confined process of its own, and ends them all when closed."""

    def __init__(self, limits: Limits | None = None) -> None:
        self._limits = limits or Limits()
        self._masks: weakref.WeakSet[SandboxedMask] = weakref.WeakSet()
        self._lock = threading.Lock()
        launcher.preload()

    def load(self, code: str, problem: Problem) -> "SandboxedMask":
        """Check `code` and give it a worker. Raises CandidateError, as any call to it may."""
        mask = SandboxedMask(code, problem, self._limits)
        with self._lock:
            self._masks.add(mask)
        mask.start()
        return mask

    @cached_property
    def missing(self) -> list[str]:
        """The protections that this system cannot give, in words. Empty on a current Linux."""
        worker = launcher.start_worker()
        try:
            return _confine(worker, self._limits, Confined.host)
        finally:
            worker.stop()

    def close(self) -> None:
        """End every worker, hung or not. Safe from any thread."""
        with self._lock:
            masks = list(self._masks)
        for mask in masks:
            mask.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Confined:
    """One candidate in its worker. After a failure, every call repeats that failure."""

    noun, host = "mask", "masksynth.sandbox.worker:MaskHost"  # which answers the requests

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._failure: CandidateError | None = None
        self._worker = launcher.start_worker()
        weakref.finalize(self, self._worker.abandon)

    def start(self) -> None:
        try:
            _confine(self._worker, self._limits, self.host)
        except RuntimeError:
            if self._failure is None:  # else it was closed meanwhile, as a request will say
                raise

    @property
    def has_failed(self) -> bool:
        return self._failure is not None

    def close(self) -> None:
        self._fail(CandidateError("error", f"the {self.noun}'s process was stopped"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, cells: int, *request: object) -> bytearray:
        channel = self._worker.channel
        try:
            channel.settimeout(self._limits.wall_seconds(cells))
            wire.send(channel, wire.MessageKind.REQUEST, wire.encode_request(*request))
            kind, payload = wire.receive(channel, max(cells, wire.MAX_TEXT_BYTES))
        except TimeoutError:
            silence = CandidateError("timeout", f"the {self.noun} stopped answering")
            raise self._fail(silence) from None
        except OSError:
            raise self._fail(_cause_of_death(self._worker.stop(), self.noun)) from None
        except KeyboardInterrupt:
            self.close()  # the reply still to come would be taken for the next request's
            raise
        if kind != wire.MessageKind.ARRAY:
            raise self._fail(wire.decode_failure(payload))
        return payload

    def _malformed(self) -> CandidateError:
        fault = f"the {self.noun}'s process sent a malformed answer"
        return self._fail(CandidateError("error", fault))

    def _fail(self, failure: CandidateError) -> CandidateError:
        self._failure = self._failure or failure
        self._worker.stop()
        return copy.copy(self._failure)


class SandboxedMask(Confined):
    """A mask in its worker."""

    def __init__(self, code: str, problem: Problem, limits: Limits) -> None:
        self.arguments = compile_mask(code, problem.arguments).arguments
        self._code, self._problem = code, problem
        self._keys = itertools.count()
        self._dropped: list[int] = []
        super().__init__(limits)

    def start(self) -> None:
        """Confine the worker, then run the candidate's top level in it."""
        super().start()
        self._request(0, "load", self._code, self._problem)

    def at_prefixes(self, instances: Instances, owner: Tensor, prefixes: Tensor) -> Tensor:
        """owner [rows], prefixes [rows, steps] -> the mask's answers, bool [rows, nodes]."""
        return self.ask(len(owner), instances, "at_prefixes", instances, owner, prefixes)[0]

    def kept_after(self, one: Instances, prefix: Tensor) -> str:
        """The mask's own state after a prefix (long [1, steps]), in words. Empty if it has none."""
        return self._request(0, "kept_after", one, prefix).decode(errors="replace")

    def screen(
        self, codes: Sequence[str], groups: Sequence[wire.AskedStates]
    ) -> list[Tensor | None]:
        """Run many small variations of this mask in its worker, which is then closed.

        Each gives its answers to all groups, flattened and joined, or None if it failed.
        """
        width = 1 + sum(len(owner) * instances.nodes for instances, owner, _ in groups)
        with self:
            answers = self._array(len(codes) * width, width, "screen", codes, groups)
        return [answer[1:] if answer[0] else None for answer in answers.view(-1, width)]

    def stepper(self) -> Stepper:
        """For decoding. The worker mirrors the state, so only moves and answers travel."""
        while self._dropped:
            self._request(0, "forget", self._dropped.pop())
        key = next(self._keys)
        stepper = _WorkerStepper(self, key)
        weakref.finalize(stepper, self._dropped.append, key)
        return stepper

    def ask(self, rows: int, instances: Instances, *request: object) -> Tensor:
        """A request that answers for `rows` rows: bool [options, rows, nodes]."""
        size = rows * instances.nodes
        answers = self._array(size * max(instances.depots, 1), size, *request)
        return answers.view(-1, rows, instances.nodes).to(instances.device)

    def _array(self, max_cells: int, multiple: int, *request: object) -> Tensor:
        payload = self._request(max_cells, *request)
        if not payload or len(payload) % multiple:
            raise self._malformed()
        return wire.decode_array(payload)


class _WorkerStepper:
    capturable = False

    def __init__(self, mask: SandboxedMask, key: int) -> None:
        self._mask, self._key = mask, key

    def reset(self, state: State) -> Tensor:
        self._state = state
        return self._ask("reset", state.instances, state.owner, state.current)

    def step(self, move: Move) -> Tensor:
        return self._ask("step", move, self._state.dead)

    def _ask(self, request: str, *values: object) -> Tensor:
        return self._mask.ask(self._state.rows, self._state.instances, request, self._key, *values)


def _confine(worker: launcher.Worker, limits: Limits, host: str) -> list[str]:
    """No candidate has run yet, so a failure here is never a candidate's."""
    try:
        worker.channel.settimeout(_START_SECONDS)
        request = wire.encode_request("confine", limits, host)
        wire.send(worker.channel, wire.MessageKind.REQUEST, request)
        return json.loads(wire.receive(worker.channel, wire.MAX_TEXT_BYTES)[1])
    except OSError as error:
        raise RuntimeError(f"the sandbox's worker process did not start: {error}") from error


def _cause_of_death(status: int | None, noun: str) -> CandidateError:
    if status == -signal.SIGPROF:
        return CandidateError(
            "timeout", f"the {noun} ran out of time; use tensor operations in place of loops"
        )
    how = f" ({signal.strsignal(-status)})" if status is not None and status < 0 else ""
    return CandidateError("error", f"the {noun}'s process died{how}")
