"""Whatever a reader is given, it returns what is well formed or raises InputError."""

import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masksynth.errors import InputError
from masksynth.formats.instances import instance_from_data, read_instance
from masksynth.formats.solutions import read_solution, write_solution
from masksynth.specs.checking import builtin_check
from tests.support.instance_files import CVRP, CVRP_SOLUTION, INSTANCES, JSON, write

seeded = settings(max_examples=120, derandomize=True, deadline=None, database=None)
JUNK = [
    "",
    "-1",
    "0",
    "7",
    "0.5",
    "nan",
    "1e999",
    "1e300",
    "2000000000",
    "x",
    ":",
    "\n",
    "EOF",
    "é",
    "[]",
]
SOLUTIONS = [CVRP_SOLUTION + "Depots: 0 0\n", "TOUR_SECTION\n1 2 3 4 5 -1\nEOF", "[ [ 0 , 1 ] ]"]
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 5) | st.floats() | st.sampled_from(["", "tsp"]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("readers")


@st.composite
def damaged(draw, text):
    """`text` with some words or lines replaced, doubled or dropped, and perhaps cut off."""
    parts = re.findall(draw(st.sampled_from([r"\w+|\W", r".*\n?"])), text)
    for _ in range(draw(st.integers(0, 2))):
        place = draw(st.integers(0, len(parts) - 1))
        parts[place] = draw(st.sampled_from([*JUNK, parts[place] * 2]))
    return "".join(parts)[: draw(st.none() | st.integers(0, len(text)))]


def assert_solvable_shape(file):
    instances = file.problem.stack([file.instance])
    assert all(tensor.isfinite().all() for tensor in instances.tensors.values())
    assert instances["distance_matrix"].min() >= 0
    assert instances.customers >= 1
    assert "not served" in builtin_check(file.problem)(file.instance, [])[0]


@pytest.mark.parametrize("name", INSTANCES)
@seeded
@given(data=st.data())
def test_damaged_instances(folder, name, data):
    path = write(folder, name, data.draw(damaged(INSTANCES[name])))
    try:
        assert_solvable_shape(read_instance(path))
    except InputError as error:
        assert str(error).startswith(f"{path}: ")


@seeded
@given(
    st.sampled_from([*json.loads(JSON), "depots", "max_vehicles", "duration_matrix"]), json_values
)
def test_any_value_under_any_key(key, value):
    try:
        assert_solvable_shape(instance_from_data(json.loads(JSON) | {key: value}, source="f"))
    except InputError as error:
        assert str(error).startswith("f: ")


@pytest.mark.parametrize("text", SOLUTIONS)
@seeded
@given(data=st.data())
def test_damaged_solutions(folder, text, data):
    file = read_instance(write(folder, "tiny.vrp", CVRP))
    path = write(folder, "a.sol", data.draw(damaged(text)))
    try:
        routes = read_solution(path, file.instance).routes
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
    else:
        if not builtin_check(file.problem)(file.instance, routes):
            assert sorted(node for route in routes for node in route[1:]) == [1, 2, 3, 4]


@seeded
@given(st.integers(2, 6), st.randoms(use_true_random=True))
def test_a_matrix_is_read_back_however_it_is_wrapped(folder, nodes, rng):
    matrix = np.array([[rng.randint(0, 99) for _ in range(nodes)] for _ in range(nodes)])
    np.fill_diagonal(matrix, 0)
    body = "".join(f"{weight}{rng.choice([' ', chr(9), chr(10)])}" for weight in matrix.flat)
    head = "TYPE:ATSP\nEDGE_WEIGHT_TYPE:EXPLICIT\nEDGE_WEIGHT_FORMAT:FULL_MATRIX\n"
    path = write(folder, "a.atsp", f"{head}DIMENSION:{nodes}\nEDGE_WEIGHT_SECTION\n{body}")
    assert read_instance(path).instance["distance_matrix"] == matrix.tolist()


@seeded
@given(st.integers(1, 3), st.permutations(range(3, 9)), st.randoms(use_true_random=True))
def test_solutions_are_read_back(folder, depots, customers, rng):
    cut = rng.randint(1, 5)
    routes = [[rng.randrange(depots), *part] for part in (customers[:cut], customers[cut:])]
    instance = {"depots": depots, "distance_matrix": [[]] * 9}
    write_solution(folder / "a.sol", instance, routes, 1.5)
    assert read_solution(folder / "a.sol", instance).routes == routes
