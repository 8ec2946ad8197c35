"""The best few solutions of one instance, out of all its rollouts so far."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import torch
from torch import Tensor

from urs_core.decoding.rollouts import Rollouts
from urs_core.instances.plain import Check, Instance, Routes
from urs_core.tours.padded import PADDING

KEPT_SOLUTIONS = 8


@dataclass(frozen=True)
class Solution:
    """Routes, with what the checker said of them. `objective` is the cost, or OP's prize."""

    routes: Routes
    objective: float
    violations: tuple[str, ...] = ()

    @property
    def feasible(self) -> bool:
        return not self.violations


class _Entry(NamedTuple):
    rank: tuple[int, float]  # the vehicles that it lacks, and its objective as a cost
    tour: list[int]
    routes: Routes
    objective: float
    violations: tuple[str, ...] | None = None  # until it is checked


class Shortlist:
    """Distinct solutions, best first: feasible ones if there are any, else the nearest misses."""

    def __init__(self, instance: Instance, check: Check):
        self.instance, self._check = instance, check
        self._entries: list[_Entry] = []
        self._lacking = math.inf

    @property
    def solutions(self) -> list[Solution]:
        return [Solution(e.routes, e.objective, e.violations or ()) for e in self._entries]

    @property
    def tours(self) -> list[list[int]]:
        return [entry.tour for entry in self._entries]

    @property
    def solved(self) -> bool:
        return bool(self._entries) and not self._entries[0].violations

    @property
    def lacks_vehicles(self) -> bool:
        """Whether there were complete rollouts, and each took more vehicles than there are."""
        return 0 < self._lacking < math.inf

    def offer(self, rollouts: Rollouts, owner: int, checks: int) -> None:
        """Check the best rollouts of `owner`, which is this instance, but at most `checks`."""
        known = sorted(self._entries, key=attrgetter("rank"))
        new = islice(_distinct(self._ranked(rollouts, owner)), checks)
        feasible: list[_Entry] = []
        misses: list[_Entry] = []
        for entry in _distinct(heapq.merge(known, new, key=attrgetter("rank"))):
            if entry.violations is None:
                self._lacking = min(self._lacking, entry.rank[0])
                entry = entry._replace(violations=tuple(self._check(self.instance, entry.routes)))
            (misses if entry.violations else feasible).append(entry)
            if len(feasible) == KEPT_SOLUTIONS:
                break
        misses.sort(key=lambda miss: len(miss.violations or ()))
        self._entries = feasible or misses[:KEPT_SOLUTIONS]

    def _ranked(self, rollouts: Rollouts, owner: int) -> Iterator[_Entry]:
        """Complete rollouts: those nearest to the fleet limit first, and then by objective."""
        rows = (rollouts.complete & (rollouts.owner == owner)).nonzero()[:, 0]
        sign = -1 if rollouts.problem.maximises else 1
        excess = fleet_excess(self.instance, rollouts.tours[rows])
        ranks = zip(excess.tolist(), (sign * rollouts.objective[rows]).tolist(), strict=True)
        for rank, row in sorted(zip(ranks, rows.tolist(), strict=True)):
            tour = [node for node in rollouts.tours[row].tolist() if node != PADDING]
            yield _Entry(rank, tour, rollouts.routes(row), sign * rank[1])


def _distinct(entries: Iterator[_Entry]) -> Iterator[_Entry]:
    seen = set()
    for entry in entries:
        if (key := frozenset(map(tuple, entry.routes))) not in seen:
            seen.add(key)
            yield entry


def fleet_excess(instance: Instance, tours: Tensor) -> Tensor:
    """How many vehicles each tour lacks: long [rows, steps] -> long [rows]."""
    depots = torch.arange(instance["depots"], device=tours.device)
    used = (tours[:, :, None] == depots).sum(1)
    unlimited = tours.shape[1]
    in_all = used.sum(1) - instance.get("max_vehicles", unlimited)
    by_depot = (used - instance.get("max_vehicles_per_depot", unlimited)).clamp(min=0).sum(1)
    return torch.maximum(in_all, by_depot)
