"""Improving a front with the search that improves single solutions."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from masksynth.checkers.common import tolerance
from masksynth.solving.pareto.archive import Archive, Member
from masksynth.solving.pareto.neighbours import add_two_opt_neighbours
from masksynth.specs.checking import route_lengths
from urs_core.decoding.task import Task
from urs_core.improve import SEARCHING_SHARE
from urs_core.improve.plan import listed
from urs_core.improve.search import Search, cycle_collection_paused
from urs_core.instances.plain import Instance, Routes

# The least time per node that makes a search worth setting up.
SECONDS_PER_WEIGHT_AND_NODE = 0.0004
SECONDS_PER_CAP_AND_NODE = 0.003
MOST_CAPS = 16
SHORTEST_TOTAL_SHARE = 0.25
WEIGHTED_SHARE = 0.7
WORTH_REPAIRING = 1.03


def improve_front(archive: Archive, nearest_miss: Routes | None, seconds: float, seed: int) -> None:
    """Add to the archive for `seconds`. An empty one is started from `nearest_miss`."""
    seconds *= SEARCHING_SHARE
    deadline = time.monotonic() + seconds
    with cycle_collection_paused():
        if not archive.members:
            _search(archive, archive.task, nearest_miss, deadline - seconds / 2, seed)
        if not archive.members:
            _search(archive, archive.task, nearest_miss, deadline, seed + 1)
        elif archive.task.problem.two_costs:
            _sweep_weights(archive, deadline - (1 - WEIGHTED_SHARE) * seconds, seed)
            add_two_opt_neighbours(archive, deadline)
        else:
            _sweep_caps(archive, deadline, seed)


def _sweep_weights(archive: Archive, deadline: float, seed: int) -> None:
    """Minimise weighted sums, there and back, each from the best member so far."""
    keys = ("distance_matrix", "distance_matrix_2")
    costs = np.array([archive.instance[key] for key in keys], dtype=float)
    scale = np.array([matrix.mean() or 1.0 for matrix in costs])
    count = _stages(archive, deadline, SECONDS_PER_WEIGHT_AND_NODE)
    shares = np.linspace(0, 1, count)
    shares = np.concatenate([shares[::2], shares[1::2][::-1]])
    for stage, stop in _deadlines(count, deadline):
        weights = np.array([1 - shares[stage], shares[stage]]) / scale
        sums = np.array([member.objectives for member in archive.members]) @ weights
        start = archive.members[int(sums.argmin())].routes
        _search(archive, archive.task, start, stop, seed + stage, np.tensordot(weights, costs, 1))


def _sweep_caps(archive: Archive, deadline: float, seed: int) -> None:
    """Minimise the total length, first freely and then under ever lower caps on a route's."""
    stop = deadline - (1 - SHORTEST_TOTAL_SHARE) * (deadline - time.monotonic())
    _search(archive, archive.task, archive.members[0].routes, stop, seed)
    lowest = _longest_single_trip(archive)
    count = min(_stages(archive, deadline, SECONDS_PER_CAP_AND_NODE), MOST_CAPS)
    for stage, stop in _deadlines(count, deadline):
        # Caps lie closer together near the lowest, where the total length rises steeply.
        spread = max(archive.members[0].objectives[1] - lowest, 0)
        cap = lowest + spread * ((count - 1 - stage) / count) ** 2
        start = _start_for_cap(archive.members, cap)
        _search(archive, _capped(archive.task, cap), start.routes, stop, seed + 1 + stage)


def _search(
    archive: Archive,
    task: Task,
    start: Routes | None,
    deadline: float,
    seed: int,
    costs: np.ndarray | None = None,
) -> None:
    search = Search(
        task, archive.instance, seed, costs=costs, on_visit=lambda r: archive.offer(listed(r))
    )
    search.start_from([start] if start else [])
    search.run(deadline)


def _stages(archive: Archive, deadline: float, seconds_per_node: float) -> int:
    each = seconds_per_node * max(len(archive.instance["distance_matrix"]), 50)
    return max(int((deadline - time.monotonic()) / each), 2)


def _deadlines(count: int, deadline: float) -> Iterator[tuple[int, float]]:
    """Each stage with the end of its equal share of the time left."""
    for stage in range(count):
        if (now := time.monotonic()) < deadline:
            yield stage, now + (deadline - now) / (count - stage)


def _longest_single_trip(archive: Archive) -> float:
    """On metric distances, no solution has a shorter longest route."""
    instance, problem = archive.instance, archive.task.problem
    depots = range(instance["depots"])
    customers = range(len(depots), len(instance["distance_matrix"]))
    jobs = instance.get("pairs") or [[customer] for customer in customers]
    return max(min(route_lengths(problem, instance, [[d, *job] for d in depots])) for job in jobs)


def _start_for_cap(members: list[Member], cap: float) -> Member:
    """The best member within the cap, unless the next one above it is much shorter in total."""
    above = [member for member in members if member.objectives[1] > cap + tolerance(cap)]
    within = members[len(above) :]
    repaired = WORTH_REPAIRING * above[-1].objectives[0] if above else math.inf
    return within[0] if within and within[0].objectives[0] <= repaired else above[-1]


def _capped(task: Task, cap: float) -> Task:
    def check(instance: Instance, routes: Routes) -> list[str]:
        if max(route_lengths(task.problem, instance, routes)) > cap + tolerance(cap):
            return ["a route is longer than the cap"]
        return task.check(instance, routes)

    return replace(task, check=check)
