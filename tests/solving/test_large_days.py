"""Matrices that stay arrays, dropping on sparse roads, and a search that ends too soon."""

import copy
import json
import math
import pickle

import numpy as np
import pytest

from masksynth import check, solve
from masksynth.formats import arrays
from masksynth.formats.instances import instance_from_data
from masksynth.solving.improver import Improver
from masksynth.specs import load_spec
from tests.support.instance_files import write
from tests.support.tasks import drawn
from urs_core.improve import improvement
from urs_core.improve.modelling import model_of
from urs_core.instances.matrices import ArrayMatrix, ArrayRow, array_of

DAY = {"variant": "cvrp"} | drawn("cvrp", 20)
SHORT_LEGS = """\
def check(instance, routes):
    matrix = instance["distance_matrix"]
    return [b for r in routes for a, b in zip(r[1:], r[2:]) if matrix[a][b] > max(matrix[a]) / 3]
"""
EDITING = """\
def check(instance, routes):
    row = instance["distance_matrix"][1]
    was_edited = row[2] < 0
    row[2] = -1
    return ["an edit has lasted"] * was_edited + ["the edit is lost"] * (row[2] != -1)
"""


@pytest.fixture
def in_arrays(monkeypatch):
    monkeypatch.setattr(arrays, "MOST_NODES_IN_LISTS", 17)


def spec_with(folder, checker):
    write(folder, "rule.py", checker)
    return write(folder, "rule.yaml", "base: cvrp\nchecker: rule.py\n")


@pytest.mark.parametrize("number", [int, float])
@pytest.mark.parametrize(
    "use",
    [
        lambda m: (m[1][2], m[-1][-1], m[np.int64(1)][np.int64(0)], len(m), len(m[0])),
        lambda m: (m[1][1:], m[1][::-1], [*m[1]], [*reversed(m[1])], m[1].copy(), bool(m[1])),
        lambda m: (m[1].index(5), m[1].count(4), 3 in m[1], min(m[2]), sum(m[2]), sorted(m[2])),
        lambda m: (m[0] + m[1], [9] + m[1], m[1] + [9], m[1] * 2, 2 * m[1]),
        lambda m: (m[0] == m[1], m[1] == [3, 4, 5], [3, 4, 5] != m[1], m[0] < m[1], max(m)),  # noqa: SIM300
        lambda m: (json.dumps(m), pickle.loads(pickle.dumps(m)), copy.deepcopy(m), str(m)),
        lambda m: (np.array(m), np.array(m[1]), np.array([m], float), [*zip(*m, strict=True)]),
        lambda m: (m[1].sort(reverse=True), m[1].append("x"), m[1].pop(0), m[1][-1], m),
    ],
)
def test_a_matrix_in_an_array_reads_as_lists_do(use, number):
    array = np.arange(9.0).reshape(3, 3)
    assert repr(use(ArrayMatrix(array, number))) == repr(use(array.astype(number).tolist()))
    assert array.ravel().tolist() == list(range(9))


def test_an_edited_matrix_gives_its_new_numbers():
    matrix = ArrayMatrix(np.zeros((2, 2)), int)
    matrix[0][1] = 7
    assert array_of(matrix).tolist() == [[0, 7], [0, 0]]


def test_5000_orders_and_their_depots_are_read_into_one_array():
    points = np.random.default_rng(0).random((5003, 2))
    data = {"variant": "mdcvrp", "depots": 3, "coordinates": points, "capacity": 9}
    file = instance_from_data(data | {"demand": [0] * 3 + [1] * 5000})
    matrix = file.instance["distance_matrix"]
    assert matrix[5002][7] == pytest.approx(math.dist(points[5002], points[7]))
    assert np.shares_memory(model_of(file.problem, file.instance).distances, array_of(matrix))


@pytest.mark.usefixtures("in_arrays")
def test_a_callers_matrix_is_left_as_it_is():
    given = np.full((20, 20), 5.0)
    given[1, 2] = 99999
    for diagonal in (0, 3):
        np.fill_diagonal(given, diagonal)
        before = given.copy()
        file = instance_from_data({"variant": "atsp", "distance_matrix": given})
        assert file.instance["distance_matrix"][1][:3] == [5, 0, 1e15]
        assert given.flags.writeable
        assert (given == before).all()


def test_a_checker_gives_the_same_routes_from_arrays_as_from_lists(tmp_path, request):
    spec, options = spec_with(tmp_path, SHORT_LEGS), {"iterations": 200, "threads": 1}
    from_lists = solve(DAY, spec, **options)
    request.getfixturevalue("in_arrays")
    result = solve(DAY, spec, **options)
    assert isinstance(result.file.instance["distance_matrix"][0], ArrayRow)
    assert (result.routes, result.compiled) == (from_lists.routes, True)


@pytest.mark.usefixtures("in_arrays")
def test_a_checkers_edit_of_an_array_reaches_no_other_call(tmp_path):
    instance, spec = instance_from_data(DAY).instance, load_spec(spec_with(tmp_path, EDITING))
    checker = spec.own_check_for(instance)
    assert checker([[0, 1]]) == checker([[0, 2]]) == []
    assert instance["distance_matrix"][1][2] > 0


def test_drop_serves_customers_whom_roads_reach_only_through_each_other():
    matrix = [[None] * 7 for _ in range(7)]
    for ring in ([0, 1, 2, 3, 4], [0, 5], [0, 6]):
        for here, there in zip(ring, [*ring[1:], 0], strict=True):
            matrix[here][there] = 10
    day = {"variant": "acvrp", "distance_matrix": matrix, "demand": [0] + [1] * 6}
    result = solve(day | {"capacity": 6, "max_vehicles": 1}, drop=True, iterations=3000, threads=1)
    assert result.routes == [[0, 1, 2, 3, 4]]


def test_room_that_the_search_has_left_is_filled(monkeypatch):
    real = improvement.Search.run

    def only_complete(search, start):
        if search._team.rounds.spent == 1:
            real(search, start)

    monkeypatch.setattr(improvement.Search, "run", only_complete)
    monkeypatch.setattr(Improver, "complete", lambda improver, *_: improver.assess([[0, 1]]))
    assert solve(DAY, drop=True, iterations=10, threads=1).unserved == ()


def test_a_reason_prices_an_optional_order_without_the_other_penalties():
    day = {"variant": "cvrp", "coordinates": [[0, 0], [3, 0], [8, 0], [0, 50]], "capacity": 9}
    result = check(day | {"demand": [0, 1, 1, 1], "penalty": [None, None, 4, 7]}, [[0, 1]])
    assert result.unserved[0].reason.endswith("is 4, and adding it to this plan would cost 10")


def test_only_a_plan_that_was_still_improving_says_so():
    large = {"variant": "cvrp"} | drawn("cvrp", 400)
    [note] = solve(large, iterations=1500, threads=1).notes
    assert "still improving" in note
    assert "--iterations" in note
    assert solve(large, iterations=200_000, threads=1).notes == ()
    assert solve(DAY, iterations=2000, threads=1).notes == ()
