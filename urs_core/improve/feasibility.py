"""Reaching a first feasible plan, and one with fewer vehicles."""

import math

from urs_core.improve.kernel.layout import ANNEAL, COMPLETE, PACK, SHUFFLE
from urs_core.improve.model import Day, Plan
from urs_core.improve.team import Team
from urs_core.improve.worker import SearchWorker

FIRST_ATTEMPT = 100  # iterations for each customer
FIRST_ATTEMPT_SHARE = 0.15  # or this much of the effort, if that is less
GROWTH = 1.5
BEFORE_DROPPING = 0.3  # of the effort goes on trying to serve everyone
SHUFFLE_WEIGHT = 100  # long trips, for a typical violation
SHUFFLE_HOTTEST, SHUFFLE_COLDEST = 0.3, 0.01  # typical violations
SAVING_VEHICLES_SHARE = 0.4


def complete(team: Team, start: Plan) -> None:
    """Load `start`, less the routes that the checkers refuse, and insert the other customers."""
    model, rules = team.model, team.rules
    separate = rules.checkers and not rules.coupled and model.most_routes > 1
    if separate and start and rules.violations(start):
        start = [day for day in start if not rules.violations([day])]

    def insert(_: int, worker: SearchWorker) -> None:
        worker.load_solution(team.whole._replace(plan=start))
        worker.run(COMPLETE, 1)
        if model.has_optional_customers:  # only annealing brings optional customers in
            worker.run(ANNEAL, 50 if rules.in_python else model.nodes)

    team.forbid_violations()
    team.set_temperature(0)
    team.rounds.on_each(insert)
    team.collect()


def reach_feasibility(team: Team, start: Plan) -> None:
    """Search until a feasible plan serves everyone, in attempts that grow longer.

    Attempts that allow violations at a penalty alternate with ones that leave customers out.
    Under a user's rule, each of the former is followed by one of small random moves.
    """
    rounds, attempt = team.rounds, 0
    most = BEFORE_DROPPING if team.model.may_drop and team.best else 1
    team.set_dropping(False)
    while not team.serves_all and rounds.spent < most:
        if attempt == 1 and _one_by_one(team):
            attempt += 1  # the fleet is not what is tight, so packing is unlikely to help
        turn, packing = divmod(attempt, 2)
        length = FIRST_ATTEMPT * max(team.model.nodes, 30) * GROWTH**turn
        end = rounds.iterations + length
        last_share = min(rounds.spent + FIRST_ATTEMPT_SHARE * GROWTH**turn, most)
        if packing:
            team.forbid_violations()
            team.load_solution([])
        else:
            if attempt or team.model.may_drop:
                complete(team, (start, _one_by_one(team), [])[turn % 3])
            team.allow_violations(fast=True, gently=attempt == 0)
        team.set_temperature(team.scales.arc * 0.3 ** (turn % 3))
        while not team.serves_all and rounds.iterations < end and rounds.spent < last_share:
            rounds.run_round(PACK if packing else ANNEAL, length / 8)
            team.collect()
            if packing and not any(worker.state.totals.missing for worker in team.workers):
                break  # everyone is served, and what is still broken needs a penalty
        if not packing and team.rules.checkers:
            _shuffle(team, length, min(rounds.spent + FIRST_ATTEMPT_SHARE * GROWTH**turn, most))
        attempt += 1
    team.set_dropping(team.model.may_drop and not team.serves_all)


def _shuffle(team: Team, iterations: float, last_share: float) -> None:
    """Anneal the violations of the current plans, with no regard for their cost."""
    model, rounds, weight = team.model, team.rounds, SHUFFLE_WEIGHT * team.scales.trip
    if team.serves_all or model.pairs or model.reloads or rounds.spent >= last_share:
        return
    first_share, first_iteration, progress = rounds.spent, rounds.iterations, 0.0
    for worker in team.workers:
        worker.weigh_violations_alike(weight)
    while not team.serves_all and progress < 1:
        team.set_temperature(
            weight * SHUFFLE_HOTTEST * (SHUFFLE_COLDEST / SHUFFLE_HOTTEST) ** progress
        )
        rounds.run_round(SHUFFLE, iterations / 20)
        team.collect()
        by_share = (rounds.spent - first_share) / (last_share - first_share)
        progress = max(by_share, (rounds.iterations - first_iteration) / iterations)


def _one_by_one(team: Team) -> Plan:
    """A route for each job, which meets rules that want many routes or equal ones."""
    model = team.model
    if not team.rules.coupled or min(model.most_routes, model.kinds[0].count) < len(model.jobs):
        return []
    return [Day(0, [model.kinds[0].depot, *job]) for job in model.jobs]


def save_vehicles(team: Team) -> None:
    """Drop the smallest route and pack its customers into the others, while that succeeds."""
    rounds, model = team.rounds, team.model
    last_share = rounds.spent + SAVING_VEHICLES_SHARE * (1 - rounds.spent)
    load = 0.0 if model.deliveries is None else model.deliveries[model.required].sum()
    largest = max(kind.capacity * kind.max_trips for kind in model.kinds) or 1.0
    fewest = max(math.ceil(load / largest - 1e-9), min(len(model.required), 1))
    team.forbid_violations()
    while team.best and len(team.best.plan) > fewest and rounds.spent < last_share:
        plan = sorted(team.best.plan, key=lambda day: len(day.nodes))[1:]
        team.whole = team.whole._replace(most_routes=len(plan))
        team.load_solution(plan)
        while len(team.best.plan) > len(plan) and rounds.spent < last_share:
            rounds.run_round(PACK)
            team.collect()
    if team.best:
        team.whole = team.whole._replace(most_routes=len(team.best.plan))
