"""Limits so small that a fixed tolerance would swallow them."""

import pytest

from masksynth import check, pareto_front, solve
from masksynth.solving.inputs import open_instance
from masksynth.specs.checking import builtin_check
from tests.support.instance_files import write
from tests.support.reference_masks import reference_mask
from urs_core.decoding.construct import construct
from urs_core.decoding.decode import Decoding
from urs_core.decoding.task import Task
from urs_core.policies.simple import NearestPolicy

U = 1e-6
CLOSE = [[0, 0], [3, 0], [3, 0]]
TINY_CORNER = [[0, 0], [U, 0], [0, U]]
ROOMY = {"coordinates": TINY_CORNER, "demand": [0, 1, 1], "capacity": 9}
FULL = {"variant": "cvrp", "coordinates": CLOSE, "demand": [0, U, U], "capacity": U}
APART = {
    "capacity": FULL,
    "backhauls": FULL | {"variant": "cvrpb", "demand": [0, -U, -U]},
    "distance": ROOMY | {"variant": "cvrpl", "distance_limit": 3 * U},
    "duration": ROOMY | {"variant": "cvrp", "duration_limit": 3 * U},
    "window": ROOMY | {"variant": "cvrptw", "time_windows": [[0, 1e9], [0, 2 * U], [0, 2 * U]]},
    "depot": ROOMY | {"variant": "cvrptw", "time_windows": [[0, 3 * U]] * 3},
}


@pytest.mark.parametrize("instance", APART.values(), ids=APART)
def test_two_customers_that_do_not_fit_together_get_a_route_each(instance):
    assert not check(instance, [[0, 1, 2]]).feasible
    result = solve(instance, time_limit=0)
    assert sorted(result.routes) == [[0, 1], [0, 2]]
    assert result.objective == pytest.approx(4 * instance["coordinates"][1][0])


@pytest.mark.parametrize("name", ["capacity", "backhauls", "distance", "window", "depot"])
def test_one_decoding_keeps_them_apart_without_help_from_insertion(name, monkeypatch):
    instance, rounds, roll_out = APART[name], [], Decoding.roll_out
    monkeypatch.setattr(Decoding, "roll_out", lambda *all: rounds.append(1) or roll_out(*all))
    file = open_instance(instance, None)
    task = Task(file.problem, reference_mask(file.problem), builtin_check(file.problem))
    [[best, *_]] = construct(task, NearestPolicy(), [file.instance])
    assert (best.feasible, sorted(best.routes), len(rounds)) == (True, [[0, 1], [0, 2]], 1)
    assert best.objective == pytest.approx(4 * instance["coordinates"][1][0])


def test_improvement_and_fronts_keep_them_apart():
    assert solve(FULL, time_limit=0.1).objective == 12
    assert pareto_front(FULL, weights=2, time_limit=0).points == [(12, 6)]


def test_goods_between_pairs():
    pairs = {"variant": "pdcvrp", "pairs": [[1, 3], [2, 4]], "demand": [0, -U, -U, U, U]}
    instance = FULL | pairs | {"coordinates": [[0, 0], [1, 0], [1, 0], [2, 0], [2, 0]]}
    assert not check(instance, [[0, 1, 2, 3, 4]]).feasible
    assert check(instance, [[0, 1, 3, 2, 4]]).feasible


def test_a_small_minimum_prize_is_collected():
    prizes = {"prize": [0, U / 2, U / 2], "penalty": [0, 0, 0], "min_prize": U}
    instance = {"variant": "pctsp", "coordinates": TINY_CORNER} | prizes
    assert not check(instance, [[0, 1]]).feasible
    assert sorted(solve(instance, time_limit=0).routes[0]) == [0, 1, 2]


def test_rounding_is_still_forgiven_and_a_breach_is_shown():
    instance = FULL | {"demand": [0, 0.1 * U, 0.2 * U], "capacity": 0.3 * U * (1 - 1e-9)}
    assert check(instance, [[0, 1, 2]]).feasible
    (message,) = check(instance | {"capacity": 0.25 * U}, [[0, 1, 2]]).violations
    assert "load 3e-07, above the capacity 2.5e-07" in message


def test_a_wrong_stated_cost_is_noted_however_small(tmp_path):
    solution = write(tmp_path, "a.sol", "Route #1: 1\nRoute #2: 2\nCost 0.003")
    assert "states the cost 0.003" in check(APART["distance"], solution).notes[0]
