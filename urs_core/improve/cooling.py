"""Annealing one plan, with the threads on copies of it or on its regions."""

import math

from urs_core.improve.feasibility import complete
from urs_core.improve.kernel.layout import ANNEAL, KICK
from urs_core.improve.model import Plan
from urs_core.improve.regions import region_count, split
from urs_core.improve.scales import typical_leg
from urs_core.improve.team import Team
from urs_core.improve.worker import UNTANGLING, Found, SearchWorker

# Temperatures, in typical legs.
HOTTEST = 1.0
COLDEST = 0.025
TOUR_COOLNESS = 0.3
AMPLE_ITERATIONS = 2_000  # for each customer; with fewer, the search starts cooler
LONGEST_COOLING = 20  # iterations, times the customers squared
EXCHANGES = (0.5, 0.65, 0.8, 0.9)  # when the threads that lag take over the leader's plan
LOST_ROUNDS = 12


def cool(team: Team, last_share: float, afresh: bool) -> None:
    """Anneal the best plan or a new one, until so much effort is spent or more would add little."""
    assert team.best
    rounds, plan, customers = team.rounds, team.best.plan, len(team.model.customers)
    leg = typical_leg(team.model, plan, team.scales.arc)
    leg *= TOUR_COOLNESS if team.action == KICK else 1
    measured = team.best.cost
    longest = LONGEST_COOLING * max(customers, 5) ** 2
    first_share, first_iteration = rounds.spent, rounds.iterations
    exchanges, stragglers = list(EXCHANGES), _Stragglers(team)
    regions = _region_count(team, plan)
    if afresh and regions == 1 and not team.rules.coupled:
        complete(team, [])
    else:
        team.stand_on(plan)
    team.price_violations()
    while first_share < last_share:
        done = rounds.iterations - first_iteration
        progress = max((rounds.spent - first_share) / (last_share - first_share), done / longest)
        if progress >= 1 or (regions > 1 and team.rules.coupled):
            return
        if team.rules.coupled and team.best.cost < 0.9 * measured:  # the first may be far off
            leg, measured = typical_leg(team.model, team.best.plan, team.scales.arc), team.best.cost
        expected = regions * done / progress if done else 0
        hottest = HOTTEST * min(expected / (AMPLE_ITERATIONS * customers), 1) ** 0.5
        hottest = max(hottest, 3 * COLDEST)
        team.set_temperature(leg * hottest * (COLDEST / hottest) ** progress)
        if regions > 1:
            plan = _play_regions(team, plan, regions)
        else:
            rounds.play(team.action, longest / 30)
            team.collect()
        if astray := stragglers.after_round():
            plan = team.best.plan
            team.stand_on(plan, astray)
        if regions == 1 and exchanges and progress > exchanges[0]:
            del exchanges[0]
            _follow_the_leader(team)


class _Stragglers:
    """Tells which workers have met no feasible plan for too long."""

    def __init__(self, team: Team) -> None:
        self._team, self._rounds = team, [0] * len(team.workers)
        self._last_seen = [team.rounds.iterations] * len(team.workers)

    def after_round(self) -> list[SearchWorker]:
        team, astray = self._team, []
        # Under a tie the best plan may be a poor one, and the way to a good one long.
        least = 2 * UNTANGLING * team.model.nodes if team.rules.coupled else 0
        for index, worker in enumerate(team.workers):
            self._rounds[index] += 1
            long_ago = team.rounds.iterations - self._last_seen[index] > least
            if (
                lost := worker.score[1] == math.inf
                and self._rounds[index] > LOST_ROUNDS
                and long_ago
            ):
                astray.append(worker)
            if worker.score[1] < math.inf or (lost and least):
                self._rounds[index], self._last_seen[index] = 0, team.rounds.iterations
        return astray


def polish(team: Team) -> None:
    """Spend what is left on descents from the best plan."""
    team.set_temperature(0)
    team.forbid_violations()
    for worker in team.workers if team.model.prize_first else ():
        worker.state.penalty_weight *= 100  # the smallest prize now outweighs its detour
    while team.best and team.rounds.spent < 1:
        if (regions := _region_count(team, team.best.plan)) > 1:
            _play_regions(team, team.best.plan, regions)
        else:
            team.stand_on(team.best.plan)
            team.rounds.play(team.action)
            team.collect()


def _region_count(team: Team, plan: Plan) -> int:
    if team.rules.coupled or team.model.min_prize:
        return 1
    return region_count(team.whole._replace(plan=plan), len(team.workers))


def _play_regions(team: Team, plan: Plan, count: int) -> Plan:
    """One round in which each region has its own threads. Returns the plan at its end."""
    regions = split(team.model, team.whole._replace(plan=plan), count, team.chance)
    count = len(regions)
    team.rounds.on_each(lambda index, worker: worker.take(regions[index % count]))
    team.rounds.play(ANNEAL)
    leaders = [min(team.workers[r::count], key=lambda worker: worker.score) for r in range(count)]
    plan = [day for leader in leaders for day in leader.current]
    parts = [found for leader in leaders if (found := leader.best)]
    merged = Found(
        sum(part.rank for part in parts),
        sum(part.cost for part in parts),
        [day for part in parts for day in part.plan],
    )
    team.note([merged] if len(parts) == count else [])
    return plan


def _follow_the_leader(team: Team) -> None:
    ranked = sorted(team.workers, key=lambda worker: worker.score)
    laggards = ranked[(len(ranked) + 1) // 2 :]
    if laggards and (found := ranked[0].best):
        team.stand_on(found.plan, laggards)
