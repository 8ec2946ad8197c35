import math
import random
from itertools import pairwise

import pytest

from tests.support.tasks import at_points, drawn, task_of
from urs_core.improve.ceilings import Ceilings
from urs_core.improve.excerpt import Excerpts
from urs_core.improve.insertion import Inserter
from urs_core.improve.network import Network
from urs_core.improve.orders import Orders
from urs_core.improve.partition import Pool
from urs_core.improve.plan import Plan, listed
from urs_core.improve.redecode import Redecode
from urs_core.improve.reorder import Reorder
from urs_core.improve.routes import RouteBook
from urs_core.policies.simple import NearestPolicy


def book_of(task, instance):
    return RouteBook(Network(task.problem, instance), task.check)


def test_an_excerpt_renumbers_every_kind_of_field_and_has_no_fleet_limit():
    instance = drawn("apdcvrp", 6) | {"max_vehicles": 1}
    excerpt = Excerpts(task_of("apdcvrp").problem, instance).of([0, 5, 2], 1)
    assert excerpt["pairs"] == [[2, 1]]
    assert excerpt["demand"] == [0, instance["demand"][5], instance["demand"][2]]
    assert excerpt["distance_matrix"][1][2] == instance["distance_matrix"][5][2]
    assert excerpt["capacity"] == instance["capacity"]
    assert "max_vehicles" not in excerpt


def test_a_ceiling_is_learnt_blamed_on_one_measure_and_forgotten():
    ceilings = Ceilings(2)
    ceilings.learn([10, 5], feasible=True)
    ceilings.learn([11, 4], feasible=False)
    for _ in range(20):
        ceilings.learn([11, 6], feasible=False)
    assert ceilings.barred == [11, math.inf]
    ceilings.forget()
    assert ceilings.barred == [math.inf, math.inf]


def test_orders_are_learnt_only_while_feasible_routes_agree():
    def short_legs(instance, routes):
        matrix = instance["distance_matrix"]
        return ["far" for route in routes for a, b in pairwise(route[1:]) if matrix[a][b] > 1]

    instance = at_points([(x, 0) for x in range(5)], demand=[0, 1, 1, 1, 1], capacity=9)
    book = book_of(task_of("cvrp", short_legs), instance)
    naive, calibrated = Orders(book), Orders(book)
    calibrated.calibrate([book.route((0, 1, 2, 3, 4))], random.Random(0))
    for orders in (naive, calibrated):
        orders.explain((0, 1, 3), 2)
    assert naive.legs((0, 1, 2), 3) == (0, 1)
    assert calibrated.legs((0, 1, 2), 3) == (0, 3)


@pytest.mark.parametrize("seed", range(5))
def test_a_pair_goes_to_its_cheapest_place(seed):
    book = book_of(task_of("apdtsp"), drawn("apdtsp", 10, seed))
    nodes = (0, 2, 3, 7, 4, 9, 8, 5, 10)
    places = [(a, b) for a in range(1, 10) for b in range(a, 10)]
    tours = [(*nodes[:a], 1, *nodes[a:b], 6, *nodes[b:]) for a, b in places]
    _, grown = Inserter(book).insert([book.route(nodes)], 1, math.inf)
    assert grown.length == pytest.approx(min(book.route(tour).length for tour in tours))


@pytest.mark.parametrize("name", ["tsp", "atsp"])
def test_every_proposed_reordering_is_a_shorter_tour_of_the_same_nodes(name):
    book, rng = book_of(task_of(name), drawn(name, 12)), random.Random(0)
    reorder, proposed = Reorder(book, rng, math.inf), 0
    for _ in range(40):
        tour = rng.sample(range(12), rng.randint(2, 12))
        place = {node: index for index, node in enumerate(tour)}
        for moved, _ in (move for node in tour for move in reorder._moves(tour, place, node)):
            assert sorted(moved) == sorted(tour)
            assert book.route(tuple(moved)).length < book.route(tuple(tour)).length
            proposed += 1
    assert proposed > 100


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [[0, 1, 2], [0, 3], [0, 4]]),
        ({"max_vehicles": 2}, [[0, 1, 3], [0, 2, 4]]),
    ],
)
def test_partitioning_recombines_within_the_fleet_and_prints_nothing(keys, expected, capfd):
    points = [(0, 0), (9, 0), (9, 1), (0, -1), (0, 1)]
    book = book_of(task_of("cvrp"), at_points(points, demand=[0, 3, 3, 7, 7], capacity=10, **keys))
    plan = Plan(book.network, map(book.route, [(0, 1, 4), (0, 2, 3)]))
    pool = Pool(book, random.Random(0))
    pool.add(map(book.route, [(0, 1, 2), (0, 3), (0, 4), (0, 1, 3), (0, 2, 4)]))
    plan.apply(pool.recombine(plan, 30))
    assert sorted(listed(plan.routes)) == expected
    assert capfd.readouterr().out == ""


def test_partitioning_never_uses_a_route_that_the_checker_refuses():
    book = book_of(
        task_of("cvrp"), at_points([(0, 0), (9, 0), (9, 1)], demand=[0, 6, 6], capacity=9)
    )
    plan = Plan(book.network, map(book.route, [(0, 1), (0, 2)]))
    pool = Pool(book, random.Random(0))
    pool.add([book.route((0, 1, 2))])
    assert pool.recombine(plan, 30) is None


def test_redecoding_serves_the_same_customers_more_cheaply():
    task, rng = task_of("mdcvrptw"), random.Random(0)
    book = book_of(task, drawn("mdcvrptw", 60))
    plan = Plan(book.network, [book.route((1, node)) for node in book.network.customers])
    change = Redecode(task, NearestPolicy(), book, Pool(book, rng), rng, "cpu")(plan, 0)
    assert plan.extra_cost(change) < 0
    plan.apply(change)
    assert task.check(book.network.instance, listed(plan.routes)) == []
