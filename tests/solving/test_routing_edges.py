"""Small inputs on which routing tools go wrong, through `solve` and `check`."""

import re

import pytest

from masksynth.formats.instances import instance_from_data
from masksynth.specs.checking import route_lengths


def on_a_line(variant, *places, **data):
    return {"variant": variant, "coordinates": [[x, 0] for x in (0, *places)], **data}


def timed(variant, window, depot_closes, place=1, service=0):
    windows = [[0, depot_closes], window]
    data = {"demand": [0, 1], "capacity": 1, "service_time": [0, service]}
    return on_a_line(variant, place, time_windows=windows, **data)


def loaded(variant, demands, capacity):
    return on_a_line(variant, *[1] * len(demands), demand=[0, *demands], capacity=capacity)


RING = {"variant": "atsp", "distance_matrix": [[0, 1, 2], [2, 0, 1], [1, 2, 0]]}
HUGE_DIAGONAL = RING | {"distance_matrix": [[1e30, 1, 2], [2, 1e30, 1], [1, 2, 1e30]]}
PAIR = on_a_line("pdcvrp", 3, 4, pairs=[[1, 2]], demand=[0, -1, 1], capacity=1)
ONE_PRIZE = on_a_line("pctsp", 3, prize=[0, 1], penalty=[0, 0], min_prize=1)

SOLVED = {
    "one customer, in raw units": (loaded("cvrp", [10], 200), 2),
    "demands that fill the vehicle exactly": (loaded("cvrp", [8, 9, 9, 4], 30), 2),
    "arrival as the window closes": (timed("cvrptw", [0, 1], 9), 2),
    "an open route need not get home": (timed("ocvrptw", [0, 2], 2.5, service=1), 1),
    "an open route may wait": (timed("ocvrptw", [2.5, 2.9], 3), 1),
    "one backhaul customer": (loaded("cvrpb", [-5], 10), 2),
    "a small delivery, then a larger pickup": (loaded("cvrpb", [1, -5], 10), 2),
    "directed arcs": (RING, 3),
    "a huge diagonal": (HUGE_DIAGONAL, 3),
    "one pair pays both depot legs": (PAIR, 8),
    "one prize pays both depot legs": (ONE_PRIZE, 6),
    "all on one spot": (on_a_line("cvrp", 0, 0, 0, demand=[0, 1, 1, 1], capacity=2), 0),
    "all distances 0": (RING | {"distance_matrix": [[0] * 3] * 3}, 0),
}


@pytest.mark.parametrize("name", SOLVED)
def test_solved_at_the_right_cost(solve, check, name):
    instance, cost = SOLVED[name]
    solved = solve(instance, time_limit=0.05)
    assert (solved.status, solved.json["objective"]) == (0, pytest.approx(cost))
    checked = check(instance, solved.json["routes"])
    assert checked.status == 0
    of_solve = {"mask": solved.json["mask"], "guide": "none", "compiled": None}
    assert checked.json | of_solve == solved.json


@pytest.mark.parametrize(
    ("instance", "cause"),
    [
        (timed("cvrptw", [0, 1], 9, place=2), "customer 1: .*at 2, after its time window closes"),
        (timed("cvrptw", [0, 2], 2.5, service=1), "customer 1: .*back at 3"),
        (loaded("cvrp", [1, 11, 12], 10), r"customer 2 \(nor \[3\]\): .*load 11, above"),
        (PAIR | {"demand": [0, -2, 2]}, "customer 1: .*load 2, above"),
    ],
)
def test_a_customer_whom_no_trip_can_serve_is_named(solve, instance, cause):
    result = solve(instance)
    assert (result.status, result.stdout) == (2, "")
    assert re.search(f"no trip can serve {cause}", result.stderr)


@pytest.mark.parametrize(
    ("instance", "routes", "violation"),
    [
        (timed("cvrptw", [0, 2], 2.5, service=1), [[0, 1]], "back at 3"),
        (PAIR, [[0, 1], [0, 2]], "not on the same route"),
        (loaded("cvrpb", [6, -6, 6], 10), [[0, 1, 2, 3]], "load 12"),
        (loaded("cvrpb", [-6, 3, 3], 10), [[0, 1, 2, 3]], "load 12"),
    ],
)
def test_infeasible_routes(check, instance, routes, violation):
    result = check(instance, routes)
    assert (result.status, result.json["feasible"]) == (1, False)
    assert violation in result.json["violations"][0]


def test_feasible_routes_that_look_wrong(check):
    assert check(loaded("cvrpb", [1, -5], 10), [[0, 1, 2]]).status == 0
    assert check(RING, [[0, 1, 2]]).json["objective"] == 3
    assert check(RING, [[0, 2, 1]]).json["objective"] == 6


def test_a_route_is_as_long_as_both_its_legs():
    file = instance_from_data(on_a_line("cvrp", 1, 0.1, demand=[0, 1, 1], capacity=1))
    assert route_lengths(file.problem, file.instance, [[0, 1], [0, 2]]) == pytest.approx([2, 0.2])


def test_a_prize_out_of_reach_is_never_visited(solve):
    both = solve(on_a_line("op", 1.1, 0.5, prize=[0, 9, 1], distance_limit=2)).json
    assert (both["routes"], both["objective"]) == ([[0, 2]], 1)
    alone = solve(on_a_line("op", 1.1, prize=[0, 9], distance_limit=2), time_limit=0.05).json
    assert (alone["feasible"], alone["objective"]) == (True, 0)
