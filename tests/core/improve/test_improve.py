"""The built-in rules, against the Python checkers and against enumeration."""

import math
import random
import time
from itertools import accumulate, pairwise, permutations, product

import pytest

from masksynth.formats.arrays import MAX_MAGNITUDE
from masksynth.formats.instances import instance_from_data
from tests.support.searching import assessor, searched
from tests.support.tasks import at_points, drawn
from urs_core.improve.effort import Effort
from urs_core.improve.improvement import improve
from urs_core.improve.modelling import model_of
from urs_core.improve.plans import routes_of
from urs_core.improve.rules import Rules
from urs_core.improve.search import Search
from urs_core.problem.variants import VARIANT_NAMES, variant


def optimum(name, instance):
    """By enumeration, for one depot or none."""
    problem, customers = variant(name), range(1, len(instance["distance_matrix"]))
    sizes = range(len(customers) + 1) if problem.optional_customers else [len(customers)]
    assess, values = assessor(name, instance), []
    for order in (order for size in sizes for order in permutations(customers, size)):
        for cuts in product([False, True], repeat=0 if problem.one_route else len(order) - 1):
            routes = [[0]]
            for place, node in enumerate(order):
                routes += [[0]] if place and cuts and cuts[place - 1] else []
                routes[-1].append(node)
            if (solution := assess(routes)).feasible:
                values.append(solution.objective)
    return max(values) if problem.maximises else min(values)


def one_way_ring(customers, **keys):
    """Each arc round the ring is 10 long, and every other is longer than the whole ring."""
    nodes = range(customers + 1)
    off_ring = 25 if customers == 2 else 15 * len(nodes)
    matrix = [
        [10 if (b - a) % len(nodes) == 1 else off_ring * (a != b) for b in nodes] for a in nodes
    ]
    fields = {
        "demand": [0] + [1] * customers,
        "capacity": customers,
        "service_time": [0] * len(nodes),
    }
    return {"depots": 1, "distance_matrix": matrix} | fields | keys


def filling_six_vehicles(seed, spare=0):
    chance, demands = random.Random(seed), []
    for _ in range(6):
        cuts = sorted(chance.sample(range(1, 200), 4))
        demands += [b - a for a, b in pairwise([0, *cuts, 200])]
    points = [(chance.uniform(0, 100), chance.uniform(0, 100)) for _ in range(31)]
    return at_points(points, demand=[0, *demands], capacity=200 + spare, max_vehicles=6)


@pytest.mark.parametrize("name", VARIANT_NAMES)
def test_every_plan_that_the_search_calls_feasible_is_so_at_its_cost(name):
    instance, seen = drawn(name, 14), []
    model, assess = model_of(variant(name), instance), assessor(name, instance)
    search = Search(model, Rules(), Effort(iterations=600), lambda _, found: seen.extend(found))
    search.run([])
    for found in seen:
        solution = assess(routes_of(model, found.plan) or [[0]])
        value = sum(instance["prize"]) - found.rank if model.prize_first else found.cost
        assert (solution.violations, solution.objective) == ((), pytest.approx(value))
    assert search.best[:2] == pytest.approx(min(seen)[:2])


@pytest.mark.parametrize(
    ("name", "customers"),
    [
        *[(name, 7) for name in ("tsp", "atsp", "op", "apctsp", "spctsp")],
        *[(name, 5) for name in ("cvrptw", "aocvrpbpl")],
        *[("pdtsp", 6), ("apdcvrp", 4)],
    ],
)
def test_small_instances_reach_the_optimum(name, customers):
    instance = drawn(name, customers, seed=3)
    assert searched(name, instance, 3000).objective == pytest.approx(optimum(name, instance))


@pytest.mark.parametrize("name", ["tsp", "atsp"])
def test_a_long_tour_finds_its_hidden_optimum(name):
    angles = [2 * math.pi * place / 200 for place in random.Random(0).sample(range(200), 200)]
    instance = at_points([(math.cos(angle), math.sin(angle)) for angle in angles], depots=0)
    for a, b in permutations(range(200), 2) if name == "atsp" else ():
        instance["distance_matrix"][a][b] *= 1 + (math.sin(angles[b] - angles[a]) < 0)
    found = searched(name, instance, 3000, start=[list(range(200))])
    assert found.objective == pytest.approx(400 * math.sin(math.pi / 200))


@pytest.mark.parametrize("name", ["cvrp", "amdcvrpbtw", "tsp", "apdcvrp"])
def test_first_routes_improve_clearly_and_each_report_is_better(name):
    instance, reported = drawn(name, 40), []
    first = searched(name, instance, 0)
    best = searched(name, instance, 5000, start=first.routes, on_better=reported.append)
    assert first.feasible
    assert best.objective < 0.97 * first.objective
    assert reported[-1] == best
    assert all(b.objective < a.objective for a, b in pairwise(reported))


@pytest.mark.parametrize("name", ["cvrp", "tsp", "op", "pctsp", "mdcvrptw"])
@pytest.mark.parametrize("customers", [2, 6, 20])
def test_all_distances_zero(name, customers):
    instance = drawn(name, customers)
    instance["distance_matrix"] = [[0] * len(row) for row in instance["distance_matrix"]]
    assert searched(name, instance, 300).feasible


def test_one_customer_and_a_huge_diagonal():
    instance = {"depots": 1, "distance_matrix": [[1e9, 2], [3, 1e9]], "demand": [0, 1]}
    assert searched("acvrp", instance | {"capacity": 1}, 300).objective == 5


@pytest.mark.parametrize("factor", [2.0**-30, 2.0**30])
def test_units_do_not_matter(factor):
    instance = drawn("cvrp", 30)
    matrix = [[factor * way for way in row] for row in instance["distance_matrix"]]
    scaled = searched("cvrp", instance | {"distance_matrix": matrix}, 2000)
    assert scaled.objective == pytest.approx(factor * searched("cvrp", instance, 2000).objective)


@pytest.mark.parametrize("name", ["acvrp", "atsp"])
@pytest.mark.parametrize("forbidden", [1e8, 1e30])
def test_forbidden_arcs_do_not_blur_the_others(name, forbidden):
    instance, chance = drawn(name, 25), random.Random(0)
    free = searched(name, instance, 20_000)
    used = {leg for route in free.routes for leg in pairwise([*route, route[0]])}
    for a, b in permutations(range(25), 2):
        if (a, b) not in used and chance.random() < 0.3:
            instance["distance_matrix"][a][b] = forbidden
    if forbidden > MAX_MAGNITUDE:  # such a number reaches the search only as a missing road
        instance = instance_from_data(instance | {"variant": name}).instance
    assert searched(name, instance, 20_000).objective <= 1.01 * free.objective


def test_a_start_that_cannot_be_beaten_is_returned_as_it_is():
    instance = at_points([(0, 0), (1, 0), (2, 0)], demand=[0, 1, 1], capacity=1)
    assert searched("cvrp", instance, 100, start=[[0, 2], [0, 1]]).routes == [[0, 2], [0, 1]]


@pytest.mark.parametrize("start", [[[0, 1]], [[0, *range(1, 21)]], [[0, n] for n in range(1, 21)]])
@pytest.mark.parametrize("name", ["cvrpbptw", "pdcvrp"])
def test_a_start_may_be_incomplete_or_infeasible(name, start):
    assert searched(name, drawn(name, 20) | {"max_vehicles": 12}, 3000, start=start).feasible


@pytest.mark.parametrize(("name", "customers"), [("cvrptw", 40), ("mdcvrp", 300), ("tsp", 40)])
def test_a_seed_repeats_on_several_threads(name, customers):
    instance = drawn(name, customers) | {"max_vehicles_per_depot": 15}
    runs = [searched(name, instance, 1000, threads=3, seed=seed) for seed in (1, 1, 2)]
    assert runs[0].feasible
    assert runs[0] == runs[1]
    assert name == "tsp" or runs[0] != runs[2]


def test_the_time_limit_ends_the_search():
    instance, spent = drawn("cvrp", 30), []
    model, assess = model_of(variant("cvrp"), instance), assessor("cvrp", instance)
    searched("cvrp", instance, 1)  # loads the kernel
    began = time.monotonic()
    improve(model, [], assess, None, Effort(0.3), on_progress=lambda share, _: spent.append(share))
    assert time.monotonic() - began >= 0.3
    assert (spent[-1], spent) == (1, sorted(spent))


def test_ctrl_c_returns_the_best_so_far():
    def interrupt_later(spent, _):
        if spent > 0.3:
            raise KeyboardInterrupt

    instance = drawn("cvrp", 40)
    model, assess = model_of(variant("cvrp"), instance), assessor("cvrp", instance)
    first = searched("cvrp", instance, 0)
    outcome = improve(
        model, [], assess, first, Effort(iterations=9000), on_progress=interrupt_later
    )
    assert (outcome.interrupted, outcome.best.feasible) == (True, True)
    assert outcome.best.objective < first.objective


def test_a_tight_fleet_is_reached_and_kept():
    # Only one large and one small customer together fill three vehicles, and they lie apart.
    points = [(0, 0), (9, 0), (9, 1), (9, 2), (-9, 0), (-9, 1), (-9, 2)]
    instance = at_points(points, demand=[0, 7, 7, 7, 3, 3, 3], capacity=10)
    free = searched("cvrp", instance, 2000)
    limited = searched("cvrp", instance | {"max_vehicles": 3}, 2000)
    assert (len(free.routes), len(limited.routes), limited.feasible) == (4, 3, True)


@pytest.mark.parametrize("seed", range(3))
def test_demands_that_fill_the_fleet_exactly(seed):
    assert searched("cvrp", filling_six_vehicles(seed), 60_000).feasible


@pytest.mark.parametrize(("seed", "by_pyvrp"), [(0, 955.6), (1, 889.4), (2, 1122.3)])
def test_a_fleet_with_half_a_per_cent_to_spare_is_level_with_pyvrp(seed, by_pyvrp):
    """The costs are those of PyVRP 0.14 after 10,000 iterations."""
    best = searched("cvrp", filling_six_vehicles(seed, spare=1), 200_000)
    assert best.feasible
    assert best.objective < 1.005 * by_pyvrp


def test_the_fleet_of_each_depot_is_kept():
    points = [(0, 0), (50, 0), (1, 0), (0, 1), (1, 1)]
    instance = at_points(points, depots=2, demand=[0, 0, 5, 5, 5], capacity=5)
    start = [[0, 2], [0, 3], [0, 4]]
    best = searched("mdcvrp", instance | {"max_vehicles_per_depot": 2}, 500, start=start)
    assert sorted(route[0] for route in best.routes) == [0, 0, 1]


def test_an_impossible_fleet_is_blamed_on_the_vehicles():
    instance = at_points([(0, 0), (1, 0), (2, 0)], demand=[0, 5, 5], capacity=5, max_vehicles=1)
    miss = searched("cvrp", instance, 500)
    assert miss.violations == ("2 routes need more vehicles than max_vehicles 1",)


def test_a_tour_through_tight_windows_is_found():
    instance = drawn("tsptw", 50)
    legs = [instance["distance_matrix"][a][b] for a, b in pairwise(range(51))]
    windows = [[max(arrival - 0.7, 0), arrival + 0.7] for arrival in accumulate(legs)]
    instance |= {"time_windows": [[0, 99], *windows], "service_time": [0] * 51}
    assert searched("tsptw", instance, 5000).feasible


@pytest.mark.parametrize("customers", [2, 5, 12, 40])
@pytest.mark.parametrize("name", ["acvrpl", "acvrptw", "aop"])
def test_a_one_way_ring_is_driven_whole(name, customers):
    limit, nodes = 10 * (customers + 1), customers + 1
    limits = {"distance_limit": limit, "time_windows": [[0, limit]] * nodes}
    instance = one_way_ring(customers, prize=[0] + [1] * customers, **limits)
    best = searched(name, instance, 20_000)
    assert (best.routes, best.feasible) == ([list(range(nodes))], True)
