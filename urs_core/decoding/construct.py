"""Construction: decode many rollouts of each instance, and keep the best checked ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from urs_core.decoding.decode import all_starts, decode
from urs_core.decoding.policy import Policy, temperature_of
from urs_core.decoding.rollouts import Rollouts
from urs_core.decoding.task import Task
from urs_core.devices import working_bytes
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance, Routes
from urs_core.problem.problem import Problem

AUGMENTATIONS = 8
KEPT_SOLUTIONS = 8
CHECKED_ROLLOUTS = 200
SAMPLING_ROUNDS = 6
# Decoding takes time in proportion to rows × nodes², and encoding memory to views × nodes².
DECODING_WORK = {"cpu": 10**8, "cuda": 10**10}
ENCODED_ARCS = 8_100_000
# What one 2 GHz core takes, in seconds: for each step, encoded arc, and unit of decoding work.
STEP_SECONDS = 1.2e-3
ENCODING_SECONDS = 7e-7
DECODING_SECONDS = 9e-8
BYTES_PER_ARC = 48
BYTES_PER_ROW_AND_NODE = 160
BYTES_PER_ENCODED_NODE = 8_000
_SAMPLED = {"sample": True, "force_starts": False}


@dataclass(frozen=True)
class Solution:
    """Routes, with what the checker said of them. `objective` is the cost, or OP's prize."""

    routes: Routes
    objective: float
    violations: tuple[str, ...] = ()

    @property
    def feasible(self) -> bool:
        return not self.violations


def construct(
    task: Task,
    policy: Policy,
    instances: Sequence[Instance],
    *,
    seed: int = 0,
    device: torch.device | str = "cpu",
    starts: int | None = None,
    augmentations: int | None = None,
    seconds: float | None = None,
) -> list[list[Solution]]:
    """For each instance, a few distinct solutions, best first.

    They are feasible if any rollout was; otherwise they are the nearest misses, or there are none
    because every rollout died. Instances may differ in size. By default small ones get every start
    and 8 augmentations, and large ones fewer. `seconds` cuts that work to what a slow core does in
    so long, but never below one rollout; the clock is not read. Given `starts`, every rollout is
    greedy from a first move of its own, as in the paper.
    """
    device = torch.device(device)
    solutions: dict[int, list[Solution]] = {}
    for group in _equal_in_size(instances):
        sample = task.problem.stack([instances[group[0]]])
        views = augmentations or default_views(sample.nodes)
        rows = starts or default_starts(task.problem, sample, views, device)
        views, rows, samplings = _affordable(sample.nodes, views, rows, seconds, device)
        heat = 0 if starts else temperature_of(policy)
        size = batch_size(sample.nodes, views, rows, device)
        while group:
            batch = [instances[index] for index in group[:size]]
            try:
                rounds = [_first_round(heat, sample.nodes, views, rows)] + [_SAMPLED] * samplings
                found = _construct_batch(task, policy, batch, views, rows, rounds, seed, device)
            except torch.OutOfMemoryError:  # `batch_size` is an estimate, and a GPU may be shared
                if len(batch) == views == rows == 1:
                    raise
                size, views, rows = _halved(len(batch), views, rows)
            else:
                solutions.update(zip(group[:size], found, strict=True))
                del group[:size]
    return [solutions[index] for index in range(len(instances))]


def can_construct(nodes: int, seconds: float, device: torch.device) -> bool:
    """Whether one rollout fits in `seconds`."""
    return _seconds(nodes, 1, 1, device) <= seconds


def _seconds(nodes: int, views: int, starts: int, device: torch.device) -> float:
    work = views * nodes**2 * (ENCODING_SECONDS + starts * DECODING_SECONDS)
    return nodes * STEP_SECONDS + work * DECODING_WORK["cpu"] / DECODING_WORK[device.type]


def _affordable(
    nodes: int, views: int, starts: int, seconds: float | None, device: torch.device
) -> tuple[int, int, int]:
    """The views and starts that fit in `seconds`, and how many sampled rounds may follow."""
    budget = math.inf if seconds is None else seconds
    while _seconds(nodes, views, starts, device) > budget and views * starts > 1:
        views, starts = (views, starts * 3 // 4) if starts > 4 * views - 3 else (views // 2, starts)
    samplings = max(DECODING_WORK[device.type] // (views * starts * nodes**2), 1)
    spare_rounds = max(budget / _seconds(nodes, views, starts, device) - 1, 0)
    return views, starts, int(min(samplings, SAMPLING_ROUNDS, spare_rounds))


def default_views(nodes: int) -> int:
    return min(max(ENCODED_ARCS // nodes**2, 1), AUGMENTATIONS)


def default_starts(problem: Problem, instances: Instances, views: int, device: torch.device) -> int:
    affordable = DECODING_WORK[device.type] // (views * instances.nodes**2)
    return min(max(affordable, 1), all_starts(problem, instances))


def batch_size(nodes: int, views: int, starts: int, device: torch.device) -> int:
    """How many instances fit in memory at once."""
    per_node = BYTES_PER_ARC * nodes + BYTES_PER_ROW_AND_NODE * starts + BYTES_PER_ENCODED_NODE
    return max(working_bytes(device) // (views * nodes * per_node), 1)


def fleet_excess(instance: Instance, tours: Tensor) -> Tensor:
    """How many vehicles each tour lacks: long [rows, steps] -> long [rows]."""
    depots = torch.arange(instance["depots"], device=tours.device)
    used = (tours[:, :, None] == depots).sum(1)
    unlimited = tours.shape[1]
    in_all = used.sum(1) - instance.get("max_vehicles", unlimited)
    by_depot = (used - instance.get("max_vehicles_per_depot", unlimited)).clamp(min=0).sum(1)
    return torch.maximum(in_all, by_depot)


def _halved(size: int, views: int, starts: int) -> tuple[int, int, int]:
    """Half the work at once. Fewer instances cost only time, so they come first."""
    if size > 1:
        return size // 2, views, starts
    return (1, views // 2, starts) if views > 1 else (1, 1, starts // 2)


def _equal_in_size(instances: Sequence[Instance]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, instance in enumerate(instances):
        shape = (len(instance["distance_matrix"]), instance["depots"], "coordinates" in instance)
        groups[shape, len(instance.get("pairs", ()))].append(index)
    return list(groups.values())


def _first_round(temperature: float, nodes: int, views: int, starts: int) -> dict[str, Any]:
    """Greedy rollouts run into each other, the more so the more there are for each node.

    And many a forced first move is one that no good solution makes, so half are the policy's own.
    """
    if not temperature or starts == 1:
        return {"sample": False}
    crowding = min(views * starts / (AUGMENTATIONS * nodes), 1)
    return {"sample": True, "temperature": temperature * crowding, "free_starts": starts // 2}


def _construct_batch(
    task: Task,
    policy: Policy,
    instances: list[Instance],
    views: int,
    starts: int,
    rounds: list[dict[str, Any]],
    seed: int,
    device: torch.device,
) -> list[list[Solution]]:
    """A best-effort mask may leave an instance with nothing. Later rounds are for those alone."""
    best: list[list[Solution]] = [[] for _ in instances]
    waiting = list(range(len(instances)))
    for attempt, options in enumerate(rounds):
        rollouts = decode(
            policy,
            task.problem,
            task.problem.stack([instances[index] for index in waiting]).to(device),
            task.mask,
            starts=starts,
            augmentations=views,
            seed=seed + attempt,
            **options,
        )
        unsolved = []
        for owner, index in enumerate(waiting):
            rows = torch.arange(views * starts, device=device) + owner * views * starts
            rows = rows[rollouts.complete[rows]]
            excess = fleet_excess(instances[index], rollouts.tours[rows])
            found = _checked(task, instances[index], _ranked(rollouts, rows, excess))
            solved = any(solution.feasible for solution in found)
            if solved or not best[index]:
                best[index] = found
            # Sampling seldom saves a vehicle, so a fleet that is too small is left to improvement.
            if not solved and not (len(rows) and excess.min() > 0):
                unsolved.append(index)
        if not (waiting := unsolved):
            break
    return best


def _ranked(rollouts: Rollouts, rows: Tensor, excess: Tensor) -> Iterator[tuple[Routes, float]]:
    """Distinct solutions: those nearest to the fleet limit first, and then by objective."""
    by_objective = rollouts.objective[rows].argsort(
        stable=True, descending=rollouts.problem.maximises
    )
    seen = set()
    for row in rows[by_objective[excess[by_objective].argsort(stable=True)]].tolist():
        routes = rollouts.routes(row)
        if (key := frozenset(map(tuple, routes))) not in seen:
            seen.add(key)
            yield routes, rollouts.objective[row].item()


def _checked(
    task: Task, instance: Instance, ranked: Iterator[tuple[Routes, float]]
) -> list[Solution]:
    feasible: list[Solution] = []
    misses: list[Solution] = []
    for routes, objective in islice(ranked, CHECKED_ROLLOUTS):
        solution = Solution(routes, objective, tuple(task.check(instance, routes)))
        (feasible if solution.feasible else misses).append(solution)
        if len(feasible) == KEPT_SOLUTIONS:
            break
    return feasible or sorted(misses, key=lambda miss: len(miss.violations))[:KEPT_SOLUTIONS]
