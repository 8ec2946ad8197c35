"""Improvement under any constraint: costs come from the matrix, feasibility from the checker."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from urs_core.decoding.construct import Solution
from urs_core.decoding.policy import Policy
from urs_core.decoding.task import Task
from urs_core.improve.search import Search, cycle_collection_paused
from urs_core.instances.plain import Instance

__all__ = ["Improvement", "improve"]

SEARCHING_SHARE = 0.97  # the rest goes on freeing the routes met


@dataclass(frozen=True)
class Improvement:
    """`best` is None if there never was a solution. `interrupted` says that Ctrl-C ended it."""

    best: Solution | None
    interrupted: bool = False


def improve(
    task: Task,
    policy: Policy,
    instance: Instance,
    solutions: Sequence[Solution],
    time_limit: float,
    *,
    seed: int = 0,
    device: torch.device | str = "cpu",
    on_better: Callable[[Solution], None] | None = None,
) -> Improvement:
    """Search for `time_limit` seconds from `solutions`, which come best first.

    The result is the first of them, or a better solution that the checker has passed. If they are
    infeasible, or there are none, the search first looks for a feasible one.
    """
    deadline = time.monotonic() + SEARCHING_SHARE * time_limit
    best = solutions[0] if solutions else None
    if time_limit <= 0:
        return Improvement(best)

    def keep(found: Solution) -> None:
        nonlocal best
        if best is None or not best.feasible or _beats(found, best, task.problem.maximises):
            best = found
            if on_better:
                on_better(found)

    try:
        search = Search(task, instance, seed, on_better=keep)
        search.start_from([solution.routes for solution in solutions])
        with cycle_collection_paused():
            search.run(deadline, policy, str(device))
    except KeyboardInterrupt:
        return Improvement(best, interrupted=True)
    return Improvement(best)


def _beats(found: Solution, known: Solution, maximises: bool) -> bool:
    gain = found.objective - known.objective if maximises else known.objective - found.objective
    return gain > 1e-11 * abs(known.objective)
