"""A guide in its worker, which also sees whether it mixes rows."""

import json
from collections import Counter
from typing import Any

import torch
from torch import Tensor

from masksynth.sandbox.errors import CandidateError
from masksynth.sandbox.host import Host
from masksynth.sandbox.metered_guide import GuideCode, MeteredGuide, compile_guide
from urs_core.decoding.program import Values, each_tensor, some_rows
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem
from urs_core.tours.state import Move, State

_FIRST_CHECKS, _CALLS_PER_CHECK = range(3, 8), 10  # the first two calls are the rehearsal
_MISMATCHES = 2  # one may be a tie that rounding breaks another way in a batch of one


class GuideHost(Host):
    noun = "guide"

    def load(self, guide: GuideCode, problem: Problem) -> None:
        self._problem = problem
        self._start_clock(cells=0)
        self._take(compile_guide(guide.source, problem))
        self._guide = MeteredGuide(guide, self._code, self._run_and_compare)
        self._calls: Counter[str] = Counter()

    def reset(self, instances: Instances, owner: Tensor, first: Tensor) -> str:
        """Gives the units of work and the operations of a step, as JSON."""
        self._cells, self._mismatches = len(owner) * instances.nodes, 0
        self._start_clock(self._cells)
        self._guide.reset(State(self._problem, instances, owner, first))
        return json.dumps([self._guide.work.units, self._guide.work.operations])

    def bonus(self, moves: list[tuple[Move, Tensor]], allowed: Tensor, logits: Tensor) -> Tensor:
        """After `moves`, each with the dead rows. Both are [rows, nodes], as is the answer."""
        for move, dead in moves:
            self._start_clock(self._cells)
            self._guide.step(move, dead)
        self._start_clock(self._cells)
        bonus = self._guide.bonus(allowed, logits)
        self._guide.finish()
        return bonus

    def _run_and_compare(self, function: str, values: Values) -> Any:
        self._calls[function] += 1
        turn = self._calls[function]
        is_checked = turn in _FIRST_CHECKS or not turn % _CALLS_PER_CHECK
        before = each_tensor(values, lambda same: same)  # the function may edit the state's dict
        result = self._run(function, values)
        if is_checked and (together := _by_key(result)):
            start = turn * 7919 % max(min(map(len, together.values())), 1)
            row = slice(start, start + 1)
            alone = _by_key(self._run(function, some_rows(before, row)))
            alike = (k in alone and _alike(t[row], alone[k]) for k, t in together.items())
            self._mismatches += not all(alike)
        if self._mismatches >= _MISMATCHES:
            raise CandidateError(
                "error",
                f"the guide mixes rows: what `{function}` returns for a row changes with its place "
                "or with the other rows of the batch. Reduce with dim=1, not over a whole tensor",
            )
        return result


def _by_key(result: object) -> dict[str, Tensor]:
    """A wrong kind of result is reported elsewhere."""
    items = result.items() if isinstance(result, dict) else [("", result)]
    return {key: value for key, value in items if isinstance(value, Tensor) and value.dim()}


def _alike(one: Tensor, other: Tensor) -> bool:
    return one.shape == other.shape and torch.allclose(
        one.double(), other.double(), rtol=1e-4, atol=1e-4, equal_nan=True
    )
