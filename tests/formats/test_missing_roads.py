"""Legs that have no road, and windows that open before the start."""

import json
import math

import pytest
from masksynth.checkers.common import NO_ROAD

from masksynth import check, solve
from masksynth.errors import InputError
from masksynth.formats.instances import instance_from_data, read_instance
from tests.support.cli import masksynth
from tests.support.instance_files import write
from tests.support.sheet_files import read_sheets

ORDERS = "id,demand,open,close\nhub,,08:00,17:00\na,1,,\nb,1,,\nc,1,,\n"
ONE_WAY = "from,hub,a,b,c\nhub,0,5,9,6\na,5,0,X,8\nb,9,4,0,3\nc,6,8,3,0\n"
ISLAND = "from,hub,a,b,c\nhub,0,5,9,X\na,5,0,4,X\nb,9,4,0,X\nc,X,X,X,0\n"
QUICK = {"iterations": 300, "threads": 1}


def island(far, **more):
    matrix = [[0, 5, 9, far], [5, 0, 4, far], [9, 4, 0, far], [far, far, far, 0]]
    return {"variant": "cvrp", "distance_matrix": matrix, "demand": [0, 1, 1, 1]} | more


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("word", ["", "null", "NA", "inf", "#N/A", "9999", "2147483647", "1e308"])
def test_an_empty_or_huge_cell_is_no_road_in_both_matrices(tmp_path, word, delimiter):
    times = ONE_WAY.replace("X", word).replace("from", "seconds").replace(",", delimiter)
    given = {"distance_matrix": ONE_WAY.replace("X", "4").replace("from", "m")}
    instance = read_sheets(tmp_path, ORDERS, "capacity\n5", duration_matrix=times, **given).instance
    assert instance["distance_matrix"][1] == [0.005, 0, NO_ROAD, 0.008]
    assert (instance["duration_matrix"][1][2], instance["duration_matrix"][2][1] < 1) == (
        NO_ROAD,
        1,
    )


def test_a_plan_keeps_to_the_roads_and_one_that_does_not_has_no_cost(tmp_path):
    orders, fleet = write(tmp_path, "o.csv", ORDERS), write(tmp_path, "f.csv", "capacity\n5")
    roads = write(tmp_path, "m.csv", ONE_WAY.replace("X", "null"))
    given = {"vehicles": fleet, "distance_matrix": roads, "speed": 30}
    result = solve(orders, **given, **QUICK)
    assert (result.routes, result.objective) == ([[0, 3, 2, 1]], 18)
    refused = check(orders, [[0, 1, 2, 3]], **given)
    assert refused.objective is None
    assert refused.violations == (
        "route [hub, a, b, c] cannot be driven: there is no road from a to b",
    )


@pytest.mark.parametrize("word", ["NA", "2147483647"])
def test_an_island_is_refused_or_dropped_as_unreachable(tmp_path, word):
    orders, fleet = write(tmp_path, "o.csv", ORDERS), write(tmp_path, "f.csv", "capacity\n5")
    run = ["solve", orders, "--vehicles", fleet, "--speed", 30, "--iterations", 300, "--json"]
    run += ["--distance-matrix", write(tmp_path, "m.csv", ISLAND.replace("X", word))]
    refused = masksynth(*run)
    assert (refused.status, "no road from hub to c" in refused.stderr) == (2, True)
    plan = masksynth(*run, "--drop", "--out", tmp_path / "out").json
    assert (plan["objective"], [each["node"] for each in plan["unserved"]]) == (18, [3])
    assert "unreachable" in plan["unserved"][0]["reason"]
    assert "e+" not in (tmp_path / "out" / "o.html").read_text(encoding="utf-8").split("<svg")[1]


@pytest.mark.parametrize("far", [None, math.inf, 99999, 1e8, 2**63 - 1, 1234567890])
def test_json_has_no_road_either(far):
    result = solve(island(far, capacity=5), drop=True, **QUICK)
    assert (result.objective, [node for node, _ in result.unserved]) == (18, [3])


def test_a_tour_and_an_open_route_keep_to_the_roads():
    matrix = [[0, 1, 7], [None, 0, 2], [None, None, 0]]
    assert not check({"variant": "atsp", "distance_matrix": matrix}, [[0, 1, 2]]).feasible
    data = {"variant": "ocvrp", "distance_matrix": matrix, "demand": [0, 1, 1], "capacity": 2}
    assert check(data, [[0, 1, 2]]).objective == 3


@pytest.mark.parametrize("far", [5000, 12_000, 100_000, 3_456_789])
def test_a_remote_customer_is_no_island(far):
    assert check(island(far, capacity=5), [[0, 1, 2], [0, 3]]).objective == 18 + 2 * far


def test_half_of_a_matrix_is_refused(tmp_path):
    half = "km,hub,a,b,c\nhub,0,,,\na,5,0,,\nb,9,4,0,\nc,6,8,3,0\n"
    with pytest.raises(InputError, match="only one side of its diagonal"):
        read_sheets(tmp_path, "id\nhub\nc\na\nb", distance_matrix=half)


def test_a_window_that_opens_before_0_is_open_from_the_start(tmp_path):
    data = {
        "variant": "tsptw",
        "coordinates": [[0, 0], [3, 4]],
        "time_windows": [[-9, 50], [-2.5, 5]],
    }
    files = {"day.json": json.dumps(data), "day.txt": "2\n0 5\n5 0\n-9 50\n-2.5 5\n"}
    for name, text in files.items():
        path = write(tmp_path, name, text)
        assert read_instance(path).instance["time_windows"] == [[0, 50], [0, 5]]
        assert check(path, [[0, 1]]).feasible
    with pytest.raises(InputError, match="must not be negative"):
        instance_from_data(data | {"time_windows": [[0, 50], [-9, -2]]})
