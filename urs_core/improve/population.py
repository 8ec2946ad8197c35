"""Many short annealings in place of one long one, each from a crossover of earlier results.

On a small instance, one annealing settles on a way to group the customers long before its end.
"""

import random
from itertools import cycle, pairwise

from urs_core.improve.annealing import COLDEST, HOTTEST
from urs_core.improve.kernel.layout import ANNEAL, COMPLETE
from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.scales import typical_leg
from urs_core.improve.team import Team
from urs_core.improve.worker import ScoredPlan, SearchWorker

POPULATION_FROM = 20  # iterations in all, times the customers squared, from which a population pays
COUPLED_FACTOR = 4  # under a coupled rule, a short annealing gets less far
POPULATION = 12
INITIAL_SHARE = 0.3
LONGEST_INITIAL = 1_000  # iterations for each customer
CHILD_ITERATIONS = 30
CHILD_HOTTEST = 0.2
SPACING = 0.2  # the share of arcs in which members differ, at first


def run_population_if_affordable(team: Team, last_share: float) -> None:
    """Measure how many iterations are left, and if they are enough, spend them on a population."""
    assert team.best
    rounds, workers, customers = team.rounds, team.workers, len(team.model.customers)
    leg = typical_leg(team.model, team.best.plan, team.scales.arc)
    team.allow_violations()
    team.load_solution(team.best.plan)
    team.set_temperature(leg * COLDEST)
    spent, done = rounds.spent, rounds.iterations
    while rounds.spent < min(spent + 0.01, 1):
        rounds.run_round(ANNEAL)
        team.collect()
    rate = len(workers) * (rounds.iterations - done) / max(rounds.spent - spent, 0.01)
    total = rate * (1 - rounds.spent)
    least = POPULATION_FROM * (COUPLED_FACTOR if team.rules.coupled else 1)
    if total < least * max(customers, 30) ** 2:
        return
    leg = typical_leg(team.model, team.best.plan, team.scales.arc)
    size = max(POPULATION, len(workers))
    initial_iterations = min(INITIAL_SHARE * total / size, LONGEST_INITIAL * customers)
    population = Population(team.model, size, team.rng)
    # Under a coupled rule, a plan built from nothing may never become feasible.
    choices = cycle([team.best.plan if team.rules.coupled else [], []])
    started = 0
    while rounds.spent < last_share:
        if started < size or len(population.members) < 3:
            starts = [next(choices) for _ in workers]
            _anneal_each(team, starts, initial_iterations, leg * HOTTEST, leg * COLDEST)
            started += len(workers)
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
        worker.load_solution(team.whole._replace(plan=plans[index]))
        worker.run(COMPLETE, 1)
        worker.state.run.temperature = first
        worker.state.run.cooling = (last / first) ** (1 / count)

    team.rounds.on_each(begin)
    team.rounds.run(ANNEAL, count)
    team.collect()


class Population:
    """A few good plans that differ from each other."""

    def __init__(self, model: Model, size: int, rng: random.Random) -> None:
        self.members: list[ScoredPlan] = []
        self._model, self._size, self._rng = model, size, rng
        self._arcs: list[set[tuple[int, int]]] = []

    def admit(self, found: ScoredPlan, spacing: float) -> None:
        """Let a plan in. Of those that differ in at most `spacing` of their arcs, one stays."""
        arcs = self._arcs_of(found.plan)
        alike = [i for i, own in enumerate(self._arcs) if len(arcs - own) <= spacing * len(arcs)]
        if any(self.members[index][:2] <= found[:2] for index in alike):
            return
        self.members.append(found)
        self._arcs.append(arcs)
        if not alike and len(self.members) > self._size:
            alike = [max(range(len(self.members)), key=lambda index: self.members[index][:2])]
        for index in reversed(alike):
            del self.members[index], self._arcs[index]

    def child(self) -> Plan:
        """Some neighbouring routes of one member in place of another's. It may miss customers."""
        rng, distances = self._rng, self._model.distances
        first = min(rng.choices(self.members, k=2))
        second = rng.choice([each for each in self.members if each is not first] or [first])
        host, donor = (each.plan for each in rng.sample([first, second], 2))
        if not donor:
            return host
        away = distances[rng.choice(self._model.customers)].tolist().__getitem__
        nearest = sorted(donor, key=lambda day: sum(map(away, day.nodes[1:])) / len(day.nodes[1:]))
        given = nearest[: rng.randint(1, (len(donor) + 1) // 2)]
        taken = {node for day in given for node in day.nodes if node >= self._model.depots}
        by_overlap = sorted(host, key=lambda d: -len(taken.intersection(d.nodes)) / len(d.nodes))
        rest = [
            Day(day.kind, [node for node in day.nodes if node not in taken])
            for day in by_overlap[len(given) :]
        ]
        return given + [day for day in rest if max(day.nodes) >= self._model.depots]

    def _arcs_of(self, plan: Plan) -> set[tuple[int, int]]:
        arcs = {arc for day in plan for arc in pairwise([*day.nodes, day.nodes[0]])}
        return {(min(arc), max(arc)) for arc in arcs} if self._model.reversible else arcs
