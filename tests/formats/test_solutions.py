import pytest
import vrplib

from masksynth.errors import InputError
from masksynth.formats.solutions import read_solution, write_solution
from tests.support.instance_files import CVRP_SOLUTION, SAVED_FORMS, write


def instance(depots):
    return {"depots": depots, "distance_matrix": [[0] * 5] * 5}


@pytest.fixture
def read(tmp_path):
    return lambda text, depots=1: read_solution(write(tmp_path, "a.sol", text), instance(depots))


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_solutions_as_people_save_them(read, form):
    solution = read(SAVED_FORMS[form](CVRP_SOLUTION))
    assert (solution.routes, solution.stated_cost) == ([[0, 1, 2], [0, 3, 4]], 82)


@pytest.mark.parametrize(
    ("text", "depots", "routes"),
    [
        ("My run\nRoute #1: 1 2\nRoute #2:\nTime: 3 s\nCost: 5", 1, [[0, 1, 2]]),
        ("Route 1: 0 1 2 0", 1, [[0, 1, 2]]),
        ("Route #1: 2 3\nRoute #2: 4\nDepots: 1 0", 2, [[1, 2, 3], [0, 4]]),
        ("Route #1: 1 2 3 1", 2, [[1, 2, 3]]),
        ("Route #1: 2 1 3 4", 0, [[0, 2, 1, 3, 4]]),
        ("Route #1: 2 0 1 3 4", 0, [[2, 0, 1, 3, 4]]),
        ("Route #1: 3 1 2 4 5", 0, [[2, 0, 1, 3, 4]]),
        ("NAME: a.tour\nTOUR_SECTION\n3 1\n2\n4\n5\n-1\nEOF", 0, [[2, 0, 1, 3, 4]]),
        ("TOUR_SECTION\n3 1 2 4 5 -1", 1, [[0, 1, 3, 4, 2]]),
        ("TOUR_SECTION\n1 2 3 -1\n4 5 1 -1\n-1\nEOF", 1, [[0, 1, 2], [0, 3, 4]]),
        ("TOUR_SECTION\n2 3 -1\n4 5 -1", 1, [[0, 1, 2], [0, 3, 4]]),
        ("TOUR_SECTION\n1 2 3 1 4 5 1 -1", 1, [[0, 1, 2], [0, 3, 4]]),
        ("DIMENSION : 6\nTOUR_SECTION\n1 2 3 6 4 5 -1", 1, [[0, 1, 2], [0, 3, 4]]),
        ("DIMENSION : 5\nTOUR_SECTION\n1 2 3 6 4 5 -1", 1, [[0, 1, 2, 5, 3, 4]]),
        ("TOUR_SECTION\n3 4 2 -1 1 5 -1", 2, [[1, 2, 3], [0, 4]]),
        ("TOUR_SECTION\n1 2 -1 3 4 5 -1", 0, [[0, 1], [2, 3, 4]]),
        ("TOUR_SECTION\n1 2 3 4 5 1 -1", 0, [[0, 1, 2, 3, 4]]),
        ('{"file": "a.json", "routes": [[0, 2], [0, 1]]}', 1, [[0, 2], [0, 1]]),
        ("[[0, 2], [0, 1]]", 1, [[0, 2], [0, 1]]),
    ],
)
def test_dialects(read, text, depots, routes):
    assert read(text, depots).routes == routes


@pytest.mark.parametrize(
    ("text", "depots", "message"),
    [
        ("Cost 5", 1, "no line such as 'Route #1"),
        ("Route #1: 1 two", 1, "line 1: .*'two' is not a number"),
        ("Route #1: 1 2.5", 1, "2.5 is not a node"),
        ("Route #1 1 2", 1, "line 1: expected"),
        ("Route #1: 1\n2 3", 1, "line 2: expected"),
        ("Route #1: 2 3", 2, "add a line such as 'Depots"),
        ("Route #1: 2 3\nDepots: 0 1", 2, "2 depots for 1 routes"),
        ("[0, 1, 2]", 1, "a list of node lists"),
        ('{"routes": [[0, "1"]]}', 1, "'1' is not a node"),
        ("TOUR_SECTION\n-1", 0, "lists no node"),
    ],
)
def test_faults(read, text, depots, message):
    with pytest.raises(InputError, match=rf"a\.sol: .*{message}"):
        read(text, depots)


@pytest.mark.parametrize(
    ("depots", "routes"),
    [(1, [[0, 3, 1], [0, 2, 4]]), (2, [[1, 4], [0, 3, 2]]), (0, [[0, 3, 1, 2, 4]])],
)
def test_what_is_written_is_read_back_by_us_and_by_vrplib(tmp_path, depots, routes):
    path = tmp_path / "a.sol"
    write_solution(path, instance(depots), routes, 827.3000000000001)
    assert read_solution(path, instance(depots)).routes == routes
    theirs = vrplib.read_solution(path)
    assert (theirs["routes"], theirs["cost"]) == ([route[1:] for route in routes], 827.3)


def test_a_tour_is_written_from_node_0(tmp_path):
    write_solution(tmp_path / "a.sol", instance(0), [[3, 1, 0, 2, 4]], 7.0)
    assert (tmp_path / "a.sol").read_text() == "Route #1: 2 4 3 1\nCost: 7\n"
