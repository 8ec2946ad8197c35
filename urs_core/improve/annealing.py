"""Anneals one plan. The threads work on copies of it or, if it is large, each on a region."""

import math
import random

import numpy as np

from urs_core.improve.feasibility import complete
from urs_core.improve.kernel.layout import ANNEAL, KICK
from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.scales import typical_leg
from urs_core.improve.team import Team
from urs_core.improve.worker import COUPLED_ITERATIONS, Region, ScoredPlan, SearchWorker

# Temperatures, in typical legs.
HOTTEST = 1.0
COLDEST = 0.025
COUPLED_HEAT = 3  # a coupled rule puts higher ridges between good plans
TOUR_COOLNESS = 0.3
AMPLE_ITERATIONS = 2_000  # for each customer; with fewer, the search starts cooler
LONGEST_COOLING = 20  # iterations, times the customers squared
EXCHANGES = (0.5, 0.65, 0.8, 0.9)  # progress at which the worse threads copy the best plan
STUCK_ROUNDS = 12  # without a feasible plan
LEAST_CUSTOMERS = 120  # in a region
LEAST_ROUTES = 6

_Piece = tuple[Day | None, list[int]]  # a route or an absent job, with its customers


def anneal(team: Team, last_share: float, afresh: bool) -> None:
    """Anneal until `last_share` of the effort is spent, or more iterations would add little.

    It starts from the best plan or, with `afresh`, from a new one.
    """
    assert team.best
    rounds, plan, customers = team.rounds, team.best.plan, len(team.model.customers)
    leg = typical_leg(team.model, plan, team.scales.arc)
    leg *= TOUR_COOLNESS if team.action == KICK else 1
    measured = team.best.cost
    longest = LONGEST_COOLING * max(customers, 5) ** 2
    first_share, first_iteration = rounds.spent, rounds.iterations
    exchanges, watch = list(EXCHANGES), _StuckWorkers(team)
    regions = _region_count(team, plan)
    if afresh and regions == 1 and not team.rules.coupled:
        complete(team, [])
    else:
        team.load_solution(plan)
    team.allow_violations()
    while first_share < last_share:
        done = rounds.iterations - first_iteration
        progress = max((rounds.spent - first_share) / (last_share - first_share), done / longest)
        if progress >= 1 or (regions > 1 and team.rules.coupled):
            return
        if team.rules.coupled and team.best.cost < 0.9 * measured:  # the first may be far off
            leg, measured = typical_leg(team.model, team.best.plan, team.scales.arc), team.best.cost
        expected = regions * done / progress if done else 0
        hottest = HOTTEST * min(expected / (AMPLE_ITERATIONS * customers), 1) ** 0.5
        hottest = max(hottest * (COUPLED_HEAT if team.rules.coupled else 1), 3 * COLDEST)
        team.set_temperature(leg * hottest * (COLDEST / hottest) ** progress)
        if regions > 1:
            plan = _run_regions(team, plan, regions)
        else:
            rounds.run_round(team.action, longest / 30)
            team.collect()
        if stuck := watch.after_round():
            plan = team.best.plan
            team.load_solution(plan, stuck)
        if regions == 1 and exchanges and progress > exchanges[0]:
            del exchanges[0]
            _copy_best_to_worse_half(team)


class _StuckWorkers:
    """Tells which workers have met no feasible plan for too long."""

    def __init__(self, team: Team) -> None:
        self._team, self._rounds = team, [0] * len(team.workers)
        self._last_seen = [team.rounds.iterations] * len(team.workers)

    def after_round(self) -> list[SearchWorker]:
        team, stuck = self._team, []
        # Under a coupled rule the best plan may be a poor one, and the way to a good one long.
        least = 2 * COUPLED_ITERATIONS * team.model.nodes if team.rules.coupled else 0
        for index, worker in enumerate(team.workers):
            self._rounds[index] += 1
            long_ago = team.rounds.iterations - self._last_seen[index] > least
            if (
                lost := worker.score[1] == math.inf
                and self._rounds[index] > STUCK_ROUNDS
                and long_ago
            ):
                stuck.append(worker)
            if worker.score[1] < math.inf or (lost and least):
                self._rounds[index], self._last_seen[index] = 0, team.rounds.iterations
        return stuck


def polish(team: Team) -> None:
    """Spend what is left on descents from the best plan."""
    team.set_temperature(0)
    team.forbid_violations()
    for worker in team.workers if team.model.prize_first else ():
        worker.state.goal.omission_weight *= 100  # the smallest prize now outweighs its detour
    while team.best and team.rounds.spent < 1:
        if (regions := _region_count(team, team.best.plan)) > 1:
            _run_regions(team, team.best.plan, regions)
        else:
            team.load_solution(team.best.plan)
            team.rounds.run_round(team.action)
            team.collect()


def _region_count(team: Team, plan: Plan) -> int:
    if team.rules.coupled or team.model.min_prize:
        return 1
    most = min(len(team.whole.customers) // LEAST_CUSTOMERS, len(plan) // LEAST_ROUTES)
    return max(min(most, len(team.workers)), 1)


def _run_regions(team: Team, plan: Plan, count: int) -> Plan:
    """One round in which each region has its own threads. Returns the plan at its end."""
    regions = _split(team.model, team.whole._replace(plan=plan), count, team.rng)
    count = len(regions)
    team.rounds.on_each(lambda index, worker: worker.load_solution(regions[index % count]))
    team.rounds.run_round(ANNEAL)
    leaders = [min(team.workers[r::count], key=lambda worker: worker.score) for r in range(count)]
    plan = [day for leader in leaders for day in leader.current]
    parts = [found for leader in leaders if (found := leader.best)]
    merged = ScoredPlan(
        sum(part.rank for part in parts),
        sum(part.cost for part in parts),
        [day for part in parts for day in part.plan],
    )
    team.note([merged] if len(parts) == count else [])
    return plan


def _copy_best_to_worse_half(team: Team) -> None:
    ranked = sorted(team.workers, key=lambda worker: worker.score)
    laggards = ranked[(len(ranked) + 1) // 2 :]
    if laggards and (found := ranked[0].best):
        team.load_solution(found.plan, laggards)


def _split(model: Model, whole: Region, count: int, rng: random.Random) -> list[Region]:
    """Regions of neighbouring routes, about equal in size. They share out the spare vehicles."""
    pieces: list[_Piece] = [
        (day, [n for n in day.nodes if n >= model.depots]) for day in whole.plan
    ]
    if sum(len(customers) for _, customers in pieces) < len(whole.customers):
        served = {node for _, customers in pieces for node in customers}
        pieces += [(None, job) for job in model.jobs if job[0] not in served]
    groups = _halved(model, pieces, count, rng)
    rng.shuffle(groups)
    plans = [[day for day, _ in group if day] for group in groups]
    kinds = len(model.kinds)
    used = np.array([np.bincount([t.kind for t in plan], minlength=kinds) for plan in plans], int)
    spare_kinds, spare = whole.counts - used.sum(0), whole.most_routes - len(whole.plan)
    return [
        Region(
            plan,
            [node for _, customers in group for node in customers],
            (used[index] + (spare_kinds + index) // len(groups)).tolist(),
            len(plan) + (spare + index) // len(groups),
        )
        for index, (plan, group) in enumerate(zip(plans, groups, strict=True))
    ]


def _halved(
    model: Model, pieces: list[_Piece], count: int, rng: random.Random
) -> list[list[_Piece]]:
    """Split into `count` groups: cut across the line between two random pieces, and recurse."""
    if count == 1 or len(pieces) < 2:
        return [pieces]
    middles = [customers[len(customers) // 2] for _, customers in pieces]
    first, second = rng.sample(middles, 2)
    order = (model.distances[first, middles] - model.distances[second, middles]).argsort()
    sizes = np.cumsum([len(pieces[index][1]) for index in order])
    half = count // 2
    cut = int(np.clip(sizes.searchsorted(sizes[-1] * half / count) + 1, 1, len(pieces) - 1))
    return [
        *_halved(model, [pieces[index] for index in order[:cut]], half, rng),
        *_halved(model, [pieces[index] for index in order[cut:]], count - half, rng),
    ]
