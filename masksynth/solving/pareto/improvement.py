"""Improving a front with the search that improves single solutions."""

import math
import time
from dataclasses import replace

import numpy as np

from masksynth.checkers.common import tolerance
from masksynth.solving.pareto.archive import Archive, Member
from masksynth.solving.pareto.neighbours import add_two_opt_neighbours
from masksynth.specs.checking import route_lengths
from urs_core.improve.effort import Effort
from urs_core.improve.model import Model
from urs_core.improve.modelling import model_of
from urs_core.improve.plans import plan_of, routes_of
from urs_core.improve.rules import Rules
from urs_core.improve.search import Search
from urs_core.improve.worker import ScoredPlan
from urs_core.instances.plain import Routes

# The least effort per node that makes a search worth setting up, in seconds and in iterations.
EFFORT_PER_WEIGHT = 0.0003, 10
EFFORT_PER_CAP = 0.001, 50
MOST_WEIGHTS = 200
MOST_CAPS = 40
SHORTEST_TOTAL_SHARE = 0.2
WEIGHTED_SHARE = 0.6
WORTH_REPAIRING = 1.03


def improve_front(
    archive: Archive, model: Model, rules: Rules, nearest_miss: Routes | None, effort: Effort
) -> None:
    """Add to the archive until the effort is spent. An empty one starts from `nearest_miss`."""
    sweep = _Sweep(archive, model, rules, effort)
    for share in (0.25, 0.5, 1):
        if not archive.members:
            sweep.search(model, nearest_miss, share)
    if not archive.members:
        return
    if archive.task.problem.two_costs:
        sweep.through_weights()
        add_two_opt_neighbours(archive, sweep.deadline)
    else:
        sweep.through_caps()


class _Sweep:
    """Searches one after another, which share an effort and offer all they find to the archive."""

    def __init__(self, archive: Archive, model: Model, rules: Rules, effort: Effort) -> None:
        self.deadline = time.monotonic() + effort.seconds
        self._archive, self._model, self._rules, self._effort = archive, model, rules, effort

    def search(self, model: Model, start: Routes | None, share: float) -> None:
        """Spend a share of the effort that is left."""

        def offer(_: float, plans: list[ScoredPlan]) -> None:
            for found in plans:
                self._archive.offer(routes_of(model, found.plan))

        left = self._left()
        part = replace(left, seconds=share * left.seconds, iterations=share * left.iterations)
        if not part.is_nil:
            Search(model, self._rules, part, offer).run(plan_of(model, start or []))
        spent = part.iterations if part.iterations < math.inf else 0
        self._effort = replace(left, iterations=left.iterations - spent, seed=left.seed + 1)

    def through_weights(self) -> None:
        """Minimise weighted sums, there and back, each from the best member so far."""
        archive, keys = self._archive, ("distance_matrix", "distance_matrix_2")
        costs = np.array([archive.instance[key] for key in keys], dtype=float)
        scale = np.array([matrix.mean() or 1.0 for matrix in costs])
        count = min(self._stages(*EFFORT_PER_WEIGHT, WEIGHTED_SHARE), MOST_WEIGHTS)
        shares = np.linspace(0, 1, count)
        for stage, share in enumerate(np.concatenate([shares[::2], shares[1::2][::-1]])):
            weights = np.array([1 - share, share]) / scale
            sums = np.array([member.objectives for member in archive.members]) @ weights
            model = model_of(
                archive.task.problem, archive.instance, np.tensordot(weights, costs, 1)
            )
            start = archive.members[int(sums.argmin())].routes
            self.search(model, start, 1 / (count / WEIGHTED_SHARE - stage))

    def through_caps(self) -> None:
        """Minimise the total length, first freely and then under ever lower caps on a route's."""
        members, model = self._archive.members, self._model
        self.search(model, members[0].routes, SHORTEST_TOTAL_SHARE)
        lowest = self._longest_single_trip()
        count = min(self._stages(*EFFORT_PER_CAP, 1), MOST_CAPS)
        for stage in range(count):
            # Caps lie closer together near the lowest, where the total length rises steeply.
            spread = max(members[0].objectives[1] - lowest, 0)
            cap = lowest + spread * ((count - 1 - stage) / count) ** 2
            kinds = [replace(k, distance_limit=min(k.distance_limit, cap)) for k in model.kinds]
            start = _start_for_cap(members, cap).routes
            self.search(replace(model, kinds=tuple(kinds)), start, 1 / (count - stage))

    def _left(self) -> Effort:
        return replace(self._effort, seconds=max(self.deadline - time.monotonic(), 0))

    def _stages(self, seconds_per_node: float, iterations_per_node: int, share: float) -> int:
        left = self._left()
        most = min(left.seconds / seconds_per_node, left.iterations / iterations_per_node)
        return max(int(share * most / max(self._model.nodes, 50)), 2)

    def _longest_single_trip(self) -> float:
        """On metric distances, no solution has a shorter longest route."""
        instance, problem = self._archive.instance, self._archive.task.problem
        depots = range(self._model.depots)
        return max(
            min(route_lengths(problem, instance, [[depot, *job] for depot in depots]))
            for job in self._model.jobs
        )


def _start_for_cap(members: list[Member], cap: float) -> Member:
    """The best member within the cap, unless the next one above it is much shorter in total."""
    above = [member for member in members if member.objectives[1] > cap + tolerance(cap)]
    within = members[len(above) :]
    repaired = WORTH_REPAIRING * above[-1].objectives[0] if above else math.inf
    return within[0] if within and within[0].objectives[0] <= repaired else above[-1]
