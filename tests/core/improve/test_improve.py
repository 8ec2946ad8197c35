import gc
from dataclasses import replace
from itertools import accumulate, pairwise, permutations, product

import pytest

from masksynth.specs.checking import objective
from tests.support.tasks import at_points, drawn, task_of
from urs_core.decoding.construct import Solution, construct
from urs_core.improve import improve
from urs_core.improve.search import Search
from urs_core.instances.fields import Attribute
from urs_core.policies.simple import NearestPolicy
from urs_core.problem.variants import VARIANT_NAMES

pytestmark = pytest.mark.usefixtures("clock")
POLICY = NearestPolicy()


def solved(task, instance, seconds, **options):
    [first] = construct(task, POLICY, [instance], starts=1, augmentations=1)
    best = improve(task, POLICY, instance, first, seconds, **options).best
    assert task.check(instance, best.routes) == []
    assert best.objective == pytest.approx(objective(task.problem, instance, best.routes))
    return first[0] if first else None, best


def optimum(task, instance):
    """By enumeration, for one depot or none."""
    problem, customers = task.problem, range(1, len(instance["distance_matrix"]))
    sizes = range(len(customers) + 1) if problem.optional_customers else [len(customers)]
    values = []
    for order in (order for size in sizes for order in permutations(customers, size)):
        for cuts in product([False, True], repeat=0 if problem.one_route else len(order) - 1):
            routes = [[0]]
            for place, node in enumerate(order):
                routes += [[0]] if place and cuts and cuts[place - 1] else []
                routes[-1].append(node)
            if not task.check(instance, routes):
                values.append(objective(problem, instance, routes))
    return max(values) if problem.maximises else min(values)


@pytest.mark.parametrize("name", VARIANT_NAMES)
def test_every_variant_stays_feasible_and_gets_no_worse(name):
    task = task_of(name)
    first, best = solved(task, drawn(name, 14), 0.1)
    sign = -1 if task.problem.maximises else 1
    assert sign * best.objective <= sign * first.objective


@pytest.mark.parametrize(
    ("name", "customers"),
    [
        *[(name, 7) for name in ("tsp", "atsp", "op", "apctsp", "spctsp")],
        *[(name, 5) for name in ("cvrptw", "aocvrpbpl")],
        *[("pdtsp", 6), ("apdcvrp", 4)],
    ],
)
def test_small_instances_reach_the_optimum(name, customers):
    task, instance = task_of(name), drawn(name, customers, seed=3)
    assert solved(task, instance, 3)[1].objective == pytest.approx(optimum(task, instance))


@pytest.mark.parametrize("name", ["cvrp", "amdcvrpbtw", "tsp", "apdcvrp"])
def test_nearest_neighbour_routes_improve_clearly(name):
    reported = []
    first, best = solved(task_of(name), drawn(name, 40), 0.8, on_better=reported.append)
    assert best.objective < 0.92 * first.objective
    assert reported[-1] == best
    assert all(b.objective < a.objective for a, b in pairwise(reported))


@pytest.mark.parametrize("name", ["cvrp", "tsp", "op", "pctsp", "mdcvrptw"])
@pytest.mark.parametrize("customers", [2, 6])
def test_all_distances_zero(name, customers):
    instance = drawn(name, customers)
    instance["distance_matrix"] = [[0] * len(row) for row in instance["distance_matrix"]]
    solved(task_of(name), instance, 0.5)


def test_one_customer_and_a_huge_diagonal():
    instance = {"depots": 1, "distance_matrix": [[1e9, 2], [3, 1e9]], "demand": [0, 1]}
    assert solved(task_of("acvrp"), instance | {"capacity": 1}, 0.5)[1].objective == 5


def test_no_time_returns_the_first_solution_untouched():
    given = [Solution([[0, 2], [0, 1]], 9.0)]
    assert improve(task_of("cvrp"), POLICY, drawn("cvrp", 2), given, 0).best is given[0]
    assert improve(task_of("cvrp"), POLICY, drawn("cvrp", 2), [], 0).best is None


@pytest.mark.parametrize("name", ["cvrp", "tsp"])
def test_the_limit_is_kept(name, clock):
    solved(task_of(name), drawn(name, 30), 0.6)
    assert 0.5 < clock.now <= 0.6


def test_ctrl_c_returns_the_best_so_far(clock):
    def interrupt_later(instance, routes):
        if clock.now > 0.3:
            raise KeyboardInterrupt
        return []

    task, instance = task_of("cvrp", interrupt_later), drawn("cvrp", 40)
    [first] = construct(task, POLICY, [instance])
    outcome = improve(task, POLICY, instance, first, 5)
    assert outcome.interrupted
    assert outcome.best.objective < first[0].objective
    assert task_of("cvrp").check(instance, outcome.best.routes) == []
    assert gc.isenabled()


def test_a_rule_that_only_the_checker_knows_is_met():
    def falling_demand(instance, routes):
        demand = instance["demand"]
        return ["rises" for r in routes for a, b in pairwise(r[1:]) if demand[b] > demand[a]]

    first, best = solved(task_of("cvrp", falling_demand), drawn("cvrp", 20), 0.5)
    assert not first.feasible
    assert len(best.routes) < 10


def balanced(instance, routes):
    sizes = [len(route) for route in routes]
    return ["unbalanced"] * (max(sizes) - min(sizes) > 1)


def at_least_six_routes(instance, routes):
    return ["too few routes"] * (len(routes) < 6)


@pytest.mark.parametrize("rule", [balanced, at_least_six_routes])
def test_a_rule_that_ties_routes_together_is_never_broken(rule):
    task, instance = task_of("cvrp", rule), drawn("cvrp", 20)
    routes = [[0, customer, customer + 1] for customer in range(1, 21, 2)]
    first = Solution(routes, objective(task.problem, instance, routes))
    reported = []
    improve(task, POLICY, instance, [first], 1, on_better=reported.append)
    assert reported[-1].objective < 0.9 * first.objective
    assert not any(task.check(instance, solution.routes) for solution in reported)


def test_customers_who_must_share_a_route_move_together():
    def together(instance, routes):
        groups = [{instance["group"][node] for node in route[1:]} for route in routes]
        return ["split"] * (sum(map(len, groups)) > len(set().union(*groups)))

    task = task_of("cvrp", together)
    group = Attribute("group", "Who travels together.", "customer", "group", (1, 15), True)
    task = replace(task, problem=replace(task.problem, attributes=(group,), custom=True))
    instance = drawn("cvrp", 30) | {"group": [0, *range(1, 16), *range(1, 16)]}
    routes = [[0, customer, customer + 15] for customer in range(1, 16)]
    search = Search(task, instance, seed=0)
    search.start_from([routes])
    search.run(deadline=1)
    assert search._book.bundles[17] == (2, 17)
    assert task.check(instance, search.best.routes) == []
    assert search.best.objective < 0.6 * objective(task.problem, instance, routes)


def test_a_tight_fleet_is_reached_and_kept():
    # Only one large and one small customer together fill three vehicles, and they lie apart.
    points = [(0, 0), (9, 0), (9, 1), (9, 2), (-9, 0), (-9, 1), (-9, 2)]
    instance = at_points(points, demand=[0, 7, 7, 7, 3, 3, 3], capacity=10)
    task = task_of("cvrp")
    free = solved(task, instance, 0.5)[1]
    limited = improve(task, POLICY, instance | {"max_vehicles": 3}, [], 1).best
    assert (len(free.routes), len(limited.routes)) == (4, 3)
    assert task.check(instance, limited.routes) == []


def test_the_fleet_of_each_depot_is_kept():
    points = [(0, 0), (50, 0), (1, 0), (0, 1), (1, 1)]
    instance = at_points(points, depots=2, demand=[0, 0, 5, 5, 5], capacity=5)
    first, best = solved(task_of("mdcvrp"), instance | {"max_vehicles_per_depot": 2}, 1)
    assert not first.feasible
    assert sorted(route[0] for route in best.routes) == [0, 0, 1]


def test_an_impossible_fleet_keeps_the_nearest_miss():
    task = task_of("cvrp")
    instance = at_points([(0, 0), (1, 0), (2, 0)], demand=[0, 5, 5], capacity=5, max_vehicles=1)
    [misses] = construct(task, POLICY, [instance])
    assert improve(task, POLICY, instance, misses, 0.5).best is misses[0]


def test_a_tour_is_found_where_construction_found_none():
    task, instance = task_of("tsptw"), drawn("tsptw", 20)
    legs = [instance["distance_matrix"][a][b] for a, b in pairwise(range(21))]
    windows = [[max(arrival - 0.7, 0), arrival + 0.7] for arrival in accumulate(legs)]
    instance |= {"time_windows": [[0, 99], *windows], "service_time": [0] * 21}
    best = improve(task, POLICY, instance, [], 1).best
    assert task.check(instance, best.routes) == []
