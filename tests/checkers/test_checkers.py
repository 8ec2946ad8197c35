import pickle

import pytest

from masksynth.formats.instances import instance_from_data
from masksynth.specs.checking import builtin_check, checker_sources, objective
from urs_core.constraints import CONSTRAINTS
from urs_core.problem.problem import Problem

LINE = [[0, 0], [1, 0], [2, 0], [3, 0]]
LOAD = {"demand": [0, 1, 1, 1], "capacity": 10}
WIDE = [0, 100]


def violations(variant, routes, **data):
    file = instance_from_data({"variant": variant, "coordinates": LINE, **data})
    return builtin_check(file.problem)(file.instance, routes)


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ([[0, 1, 2]], "customer 3 is not served"),
        ([], "3 customers are not served: [1, 2, 3]"),
        ([[0, 1, 2], [0, 2, 3]], "customer 2 is served 2 times"),
        ([[0, 1, 2, 3], [0]], "route [0] serves no customer"),
        ([[0, 1, 2, 3], []], "a route has no nodes"),
        ([[1, 2, 3]], "route [1, 2, 3] does not begin at a depot"),
        ([[0, 1, 0, 2, 3]], "route [0, 1, 0, 2, 3] has a depot after its first node"),
        ([[0, 1, 2, 3, 4]], "node 4 does not exist: the nodes are 0 to 3"),
        ([[0, 1, 2, -1]], "node -1 does not exist: the nodes are 0 to 3"),
        ([[-1, 1, 2, 3]], "node -1 does not exist: the nodes are 0 to 3"),
    ],
)
def test_visits(routes, message):
    assert violations("cvrp", routes, **LOAD) == [message]


def test_a_tour_starts_anywhere_but_is_one_route():
    assert violations("tsp", [[2, 0, 1, 3]]) == []
    assert violations("tsp", [[0, 1], [2, 3]]) == ["there are 2 routes, but only one is allowed"]
    assert violations("tsp", [[1, 2, 3]]) == ["customer 0 is not served"]


ONE_ROUTE = [[0, 1, 2, 3]]
# variant, other keys, the limit's key, its tightest feasible value, words of the message
LIMITS = [
    ("cvrp", {"demand": [0, 1, 2, 3]}, "capacity", 6, "carries load 6"),
    ("cvrpb", {"demand": [0, -4, 2, 3]}, "capacity", 9, "leaves customer 1 with load 9"),
    ("cvrpb", {"demand": [0, 4, 3, -5]}, "capacity", 7, "leaves the depot with load 7"),
    ("cvrpb", {"demand": [0, 1, -3, -5]}, "capacity", 8, "leaves customer 3 with load 8"),
    ("cvrpl", LOAD, "distance_limit", 6, "length 6 with the way back"),
    ("ocvrpl", LOAD, "distance_limit", 3, "length 3,"),
    ("op", {"prize": [0, 1, 1, 1]}, "distance_limit", 6, "length 6"),
    ("cvrp", LOAD | {"service_time": 2}, "duration_limit", 12, "takes 12"),
    ("ocvrp", LOAD | {"service_time": 2}, "duration_limit", 9, "takes 9"),
]


@pytest.mark.parametrize(("variant", "data", "key", "tightest", "words"), LIMITS)
def test_limits_are_inclusive_with_a_tolerance(variant, data, key, tightest, words):
    assert violations(variant, ONE_ROUTE, **data | {key: tightest}) == []
    assert violations(variant, ONE_ROUTE, **data | {key: tightest - 4e-6}) == []
    (message,) = violations(variant, ONE_ROUTE, **data | {key: tightest - 6e-6})
    assert words in message


def test_backhaul_priority():
    data = {"demand": [0, 1, -1, 1], "capacity": 10}
    (message,) = violations("cvrpbp", ONE_ROUTE, **data)
    assert "delivers to customer 3 after the backhaul pickup at customer 2" in message
    assert violations("cvrpbp", [[0, 1, 3], [0, 2]], **data) == []


def test_pairs_and_their_load():
    data = {
        "coordinates": [*LINE, [4, 0]],
        "pairs": [[3, 1], [2, 4]],
        "demand": [0, 6, -5, -6, 5],
        "capacity": 10,
    }
    assert violations("pdcvrp", [[0, 3, 1, 2, 4]], **data) == []
    assert violations("pdcvrp", [[0, 1, 3], [0, 2, 4]], **data) == [
        "delivery 1 comes before its pickup 3"
    ]
    (message,) = violations("pdcvrp", [[0, 3, 2, 1, 4]], **data)
    assert "leaves pickup 2 with load 11" in message


def test_waiting_service_and_the_depots_opening_delay_the_arrival():
    def late(windows, **data):
        return violations("cvrptw", ONE_ROUTE, time_windows=windows, **LOAD, **data)

    assert late([WIDE, [5, 5], [0, 6], WIDE]) == []
    assert "customer 2 at 7" in late([WIDE, [5, 5], [0, 6], WIDE], service_time=1)[0]
    assert "customer 1 at 11" in late([[10, 100], [0, 10], WIDE, WIDE])[0]
    slow = [[0 if a == b else 7 for b in range(4)] for a in range(4)]
    assert "back at 28" in late([[0, 27], WIDE, WIDE, WIDE], duration_matrix=slow)[0]


def test_minimum_prize_counts_realised_prizes_and_yields_to_visiting_everyone():
    data = {"prize": [0, 1, 1, 1], "penalty": [0, 1, 1, 1], "min_prize": 2}
    assert violations("pctsp", [[0, 1, 2]], **data) == []
    assert "collects prize 1" in violations("pctsp", [[0, 1]], **data)[0]
    data["realised_prize"] = [0, 0.5, 0.25, 0]
    assert "collects prize 0.75" in violations("spctsp", [[0, 1, 2]], **data)[0]
    assert violations("spctsp", ONE_ROUTE, **data) == []


def test_fleet_limits():
    data = {"depots": 2, "demand": [0, 0, 1, 1], "capacity": 1}
    assert violations("mdcvrp", [[0, 2], [1, 3]], max_vehicles_per_depot=1, **data) == []
    assert violations("mdcvrp", [[0, 2], [1, 3]], max_vehicles=2, **data) == []
    assert violations("mdcvrp", [[1, 2], [1, 3]], max_vehicles_per_depot=1, **data) == [
        "2 routes leave depot 1, more than max_vehicles_per_depot 1"
    ]
    assert "max_vehicles 1" in violations("mdcvrp", [[0, 2], [1, 3]], max_vehicles=1, **data)[0]


@pytest.mark.parametrize(
    ("variant", "data", "routes", "value"),
    [
        ("cvrp", LOAD, [[0, 1], [0, 3, 2]], 8),
        ("ocvrp", LOAD, [[0, 1], [0, 3, 2]], 5),
        ("mdcvrp", {"depots": 2, "demand": [0, 0, 1, 1], "capacity": 2}, [[1, 2, 3]], 4),
        ("op", {"prize": [0, 1, 2, 4], "distance_limit": 9}, [[0, 1, 3]], 5),
        ("pctsp", {"prize": [0] * 4, "penalty": [0, 1, 2, 4], "min_prize": 0}, [[0, 1]], 8),
        ("pctsp", {"prize": [0] * 4, "penalty": [0, 1, 2, 4], "min_prize": 0}, [[0]], 7),
    ],
)
def test_objectives(variant, data, routes, value):
    file = instance_from_data({"variant": variant, "coordinates": LINE, **data})
    assert builtin_check(file.problem)(file.instance, routes) == []
    assert objective(file.problem, file.instance, routes) == value


def test_every_constraint_that_states_a_rule_has_a_checker():
    for name, constraint in CONSTRAINTS.items():
        problem = Problem(("visits", name))
        if any(constraint(problem).rules()):
            assert f"masksynth.checkers.{name}" in checker_sources(problem)


def test_a_check_can_be_sent_to_another_process():
    file = instance_from_data({"variant": "cvrp", "coordinates": LINE, **LOAD})
    check = pickle.loads(pickle.dumps(builtin_check(file.problem)))
    assert check(file.instance, [[0, 1, 2]]) == ["customer 3 is not served"]
