"""Many short annealings in place of one long one, each from a cross of earlier results.

On a small instance, one annealing settles on a way to group the customers long before its end.
"""

from urs_core.improve.cooling import COLDEST, HOTTEST
from urs_core.improve.kernel.layout import ANNEAL, COMPLETE
from urs_core.improve.model import Plan
from urs_core.improve.population import PlanPool
from urs_core.improve.scales import typical_leg
from urs_core.improve.team import Team
from urs_core.improve.worker import SearchWorker

EVOLVING = 20  # iterations in all, times the customers squared, from which a population pays
POPULATION = 12
FOUNDING_SHARE = 0.3
LONGEST_FOUNDING = 1_000  # iterations for each customer
CHILD_ITERATIONS = 30
CHILD_HOTTEST = 0.2
SPACING = 0.2  # the share of arcs in which members differ, at first


def evolve_if_affordable(team: Team, last_share: float) -> None:
    """Measure how many iterations are left, and if they are enough, spend them on a population."""
    assert team.best
    rounds, workers, customers = team.rounds, team.workers, len(team.model.customers)
    leg = typical_leg(team.model, team.best.plan, team.scales.arc)
    team.price_violations()
    team.stand_on(team.best.plan)
    team.set_temperature(leg * COLDEST)
    spent, done = rounds.spent, rounds.iterations
    while rounds.spent < min(spent + 0.01, 1):
        rounds.play(ANNEAL)
        team.collect()
    rate = len(workers) * (rounds.iterations - done) / max(rounds.spent - spent, 0.01)
    total = rate * (1 - rounds.spent)
    if total < EVOLVING * max(customers, 30) ** 2:
        return
    leg = typical_leg(team.model, team.best.plan, team.scales.arc)
    size = max(POPULATION, len(workers))
    founding = min(FOUNDING_SHARE * total / size, LONGEST_FOUNDING * customers)
    population = PlanPool(team.model, size, team.chance)
    # Under a rule that ties routes together, a plan built from nothing is seldom feasible.
    founders = [team.best.plan if team.rules.coupled else []] * len(workers)
    founded = 0
    while rounds.spent < last_share:
        if founded < size or len(population.members) < 3:
            _anneal_each(team, founders, founding, leg * HOTTEST, leg * COLDEST)
            founded += len(workers)
        else:
            children = [population.child() for _ in workers]
            count = CHILD_ITERATIONS * max(customers, 30)
            _anneal_each(team, children, count, leg * CHILD_HOTTEST, leg * COLDEST)
        for found in filter(None, [worker.best for worker in workers]):
            population.admit(found, SPACING * (1 - rounds.spent))
        if not population.members:
            return  # short annealings do not reach feasibility here


def _anneal_each(team: Team, plans: list[Plan], count: float, first: float, last: float) -> None:
    """Complete a plan on each worker, and cool it over `count` iterations."""

    def begin(index: int, worker: SearchWorker) -> None:
        worker.take(team.whole._replace(plan=plans[index]))
        worker.run(COMPLETE, 1)
        worker.state.temperature, worker.state.cooling = first, (last / first) ** (1 / count)

    team.rounds.on_each(begin)
    team.rounds.run(ANNEAL, count)
    team.collect()
