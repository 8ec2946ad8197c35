"""Vehicles, reloads, release times and missing roads, against the checkers and brute force."""

import random
from dataclasses import replace
from functools import cache
from itertools import chain, permutations, product

import pytest

from masksynth import solve
from masksynth.formats.instances import instance_from_data
from masksynth.specs import spec_for
from urs_core.improve.effort import Effort
from urs_core.improve.modelling import model_of
from urs_core.improve.plans import plan_of, routes_of
from urs_core.improve.rules import Rules
from urs_core.improve.search import Search
from urs_core.improve.team import Team
from urs_core.improve.worker import whole_region
from urs_core.instances.plain import Route

CUSTOMERS = 4
VARIANTS = ("cvrp", "cvrptw", "ocvrptw", "mdcvrptw", "cvrpbtw", "cvrpbpl", "pdcvrptw", "mdocvrpb")
CASES = [*product(VARIANTS, range(4)), ("cvrpbpl", 69), ("cvrpbpl", 75)]  # these two join trips


def drawn_day(name, seed):
    """Whole numbers, so that many routes meet a limit exactly. The matrices are not metric."""
    chance = random.Random(f"{name} {seed}")
    depots = 2 if name.startswith("md") else 1
    nodes, number = range(depots + CUSTOMERS), chance.randint

    def some(**keys):
        return {key: value for key, value in keys.items() if chance.random() < 0.5}

    def each(draw, at_depots=0):
        return [at_depots] * depots + [draw() for _ in range(CUSTOMERS)]

    def matrix(without_road=0):
        def leg():
            return None if chance.random() < without_road else number(1, 7)

        return [[leg() if a != b else 0 for b in nodes] for a in nodes]

    def kind():
        limits = some(
            fixed_cost=number(1, 12),
            distance_cost=number(0, 3),
            working_hours=[number(0, 6), number(30, 60)],
            distance_limit=number(12, 35),
            shift_limit=number(14, 40),
            loading_time=number(1, 4),
            may_serve=sorted(chance.sample(nodes[depots:], CUSTOMERS - 1)),
        )
        sizes = {"count": number(1, 2), "capacity": number(4, 8), "max_trips": number(1, 3)}
        return {"depot": chance.randrange(depots)} | sizes | limits

    data = {
        "variant": name,
        "depots": depots,
        "distance_matrix": matrix(chance.choice([0, 0, 0.25])),
        "demand": each(lambda: number(1, 4) * (chance.choice([1, -1]) if "b" in name else 1)),
        "service_time": each(lambda: number(0, 3)),
        "vehicles": [kind(), kind()],
    }
    data |= some(
        duration_matrix=matrix(),
        release_time=each(lambda: chance.choice([0, number(1, 25)])),
        penalty=each(lambda: chance.choice([None, number(1, 25)]), None),
        minimise_vehicles=True,
    )
    if name.endswith("tw"):
        opens = each(lambda: number(0, 30))[depots:]
        data["time_windows"] = [[0, 70]] * depots + [[t, t + number(3, 30)] for t in opens]
    if name.endswith("l"):
        data["distance_limit"] = number(15, 35)
    if name.startswith("pd"):
        first, second = data["demand"][1:3]
        data |= {"pairs": [[1, 3], [2, 4]], "demand": [0, -first, -second, first, second]}
    return instance_from_data(data)


class Case:
    """A drawn instance, with the checkers' verdict on every day that a vehicle could drive."""

    def __init__(self, name, seed):
        file = drawn_day(name, seed)
        self.instance, self.model = file.instance, model_of(file.problem, file.instance)
        self.referee = spec_for(file.problem).referee(file.instance, drop=True)
        self.days = [(day, not self.referee.check([day])) for day in self._every_day()]

    def _every_day(self):
        customers = self.model.customers
        orders = chain(*(permutations(customers, size + 1) for size in range(CUSTOMERS)))
        for order, (index, kind) in product(orders, enumerate(self.instance["vehicles"])):
            depot = kind["depot"]
            for reloads in product([[], [depot]], repeat=len(order) - 1):
                rest = ([*reload, node] for reload, node in zip(reloads, order[1:], strict=True))
                yield Route([depot, order[0], *chain(*rest)], index, 0)

    def score(self, routes):
        """Required customers missed, vehicles if they count, and the cost."""
        missed = set(self.model.required).difference(*routes)
        return len(missed), len(routes) * self.model.fewest_routes, self.referee.objective(routes)

    def optimum(self):
        cheapest = {}
        for day in sorted((day for day, passes in self.days if passes), key=self._cost):
            served = frozenset(day) - {day[0]}
            cheapest.setdefault((day.vehicle, served), day)
        plans = [(frozenset(), [])]
        for index, kind in enumerate(self.instance["vehicles"]):
            for unit in range(kind["count"]):
                plans += [
                    (served | more, [*routes, Route(day, index, unit)])
                    for (served, routes), ((vehicle, more), day) in product(plans, cheapest.items())
                    if vehicle == index and served.isdisjoint(more)
                ]
        return min(self.score(routes) for _, routes in plans)

    def _cost(self, day):
        return self.referee.objective([day])


case_of = cache(Case)


@pytest.mark.parametrize(("name", "seed"), CASES)
def test_the_kernel_passes_and_prices_each_day_as_the_checkers_do(name, seed):
    case = case_of(name, seed)
    model = replace(case.model, may_drop=True)
    [worker] = Team(model, Rules(), Effort(iterations=1), 0, print).workers
    for day, passes in case.days:
        plan = plan_of(model, [day])
        worker.load_solution(whole_region(model, plan))
        kept = worker.best is not None and worker.best.plan == plan
        if passes and day.count(day[0]) > model.kinds[day.vehicle].max_trips:
            continue  # the model rules out reloads that cannot help; the optimum tests that
        assert kept == passes, (day, day.vehicle, case.referee.check([day]))
        assert not kept or worker.best.cost == pytest.approx(case.score([day])[2]), day


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize(("name", "seed"), CASES)
def test_the_search_meets_only_feasible_plans_and_ends_at_the_optimum(name, seed, drop):
    case, seen = case_of(name, seed), []
    model = replace(case.model, may_drop=drop)
    search = Search(model, Rules(), Effort(iterations=4000), lambda _, found: seen.extend(found))
    search.run([])
    for found in seen:
        routes = routes_of(model, found.plan)
        assert case.referee.check(routes) == []
        assert found.cost == pytest.approx(case.score(routes)[2])
    optimum = case.optimum()
    if optimum[0] and not drop:
        assert search.best is None
    else:
        assert search.best is not None
        assert case.score(routes_of(model, search.best.plan)) == pytest.approx(optimum)


def test_the_drawn_days_reach_each_limit():
    cases = [case_of(*each) for each in CASES]
    days = [(case, day, passes) for case in cases for day, passes in case.days]
    assert sum(passes and day.count(day[0]) > 1 for _, day, passes in days) > 200
    words = " ".join(fault for case, day, _ in days[::7] for fault in case.referee.check([day]))
    for limit in ("shift limit", "working hours", "max_trips", "may not serve", "no road", "load"):
        assert limit in words
    assert any(case.model.releases is not None and case.model.reloads for case in cases)


def test_a_release_time_calls_for_a_second_trip_with_pairs():
    data = {
        "variant": "pdcvrptw",
        "coordinates": [[0, 0], [1, 0], [0, 1], [2, 0], [0, 2]],
        "pairs": [[1, 3], [2, 4]],
        "demand": [0, -1, -1, 1, 1],
        "time_windows": [[0, 99], [0, 5], [0, 99], [0, 5], [0, 99]],
        "release_time": [0, 0, 20, 0, 20],
        "vehicles": [{"capacity": 5, "max_trips": 2}],
    }
    assert solve(data, iterations=500, start="insertion").routes == [[0, 1, 3, 0, 2, 4]]
