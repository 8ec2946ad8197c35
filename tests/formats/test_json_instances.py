import json
from dataclasses import replace

import numpy as np
import pytest

from masksynth.errors import InputError
from masksynth.formats.instances import instance_from_data
from masksynth.formats.json_instance import validate
from tests.support.instance_files import JSON
from urs_core.instances.fields import Attribute
from urs_core.problem.generate import generate
from urs_core.problem.variants import VARIANT_NAMES, variant

BASE = json.loads(JSON)
PAIRED = {"variant": "pdcvrp", "time_windows": None, "service_time": None, "demand": [0, -4, 4]}
VOLUME = Attribute("volume", "Space taken.", "customer", "volume", (1, 9), integers=True)
WITH_VOLUME = replace(variant("cvrptw"), attributes=(VOLUME,), custom=True)


@pytest.mark.parametrize("name", [*VARIANT_NAMES[::5], *VARIANT_NAMES[-14:], "TSPTW", "BITSP"])
def test_generated_instances_pass_unchanged(name):
    problem = variant(name)
    instance = generate(problem, 1, 6, seed=1).to_dict(0)
    assert validate(json.loads(json.dumps(instance)), problem, "f") == instance


def test_distances_are_unrounded_and_defaults_are_filled_in():
    file = instance_from_data(
        BASE | {"coordinates": [[0, 0], [1, 1], [3, 4]], "service_time": None}
    )
    assert file.euclidean
    assert file.instance["distance_matrix"][0] == [0, 2**0.5, 5]
    assert (file.instance["depots"], file.instance["service_time"]) == (1, [0, 0, 0])


def test_numpy_arrays_serve_as_lists():
    arrays = {key: np.array(value) for key, value in BASE.items() if isinstance(value, list)}
    assert instance_from_data(BASE | arrays).instance == instance_from_data(BASE).instance


def test_the_data_add_the_constraints_that_they_need():
    directed = [[0, 1, 2], [2, 0, 1], [1, 2, 0]]
    file = instance_from_data(BASE | {"distance_matrix": directed, "duration_matrix": directed})
    assert file.problem == variant("acvrptw").with_constraints("durations")
    assert not file.euclidean


def test_a_second_cost_comes_from_its_coordinates():
    data = {"variant": "bitsp", "coordinates": [[0, 0], [1, 0]], "coordinates_2": [[0, 0], [3, 4]]}
    assert instance_from_data(data).instance["distance_matrix_2"] == [[0, 5], [5, 0]]


def test_attributes_are_required_and_may_be_one_number():
    assert instance_from_data(BASE | {"Volume": 3}, WITH_VOLUME).instance["volume"] == [0, 3, 3]
    with pytest.raises(InputError, match=r"volume is missing.*Space taken"):
        instance_from_data(BASE, WITH_VOLUME)
    with pytest.raises(InputError, match=r"volume\[1\] is -1"):
        instance_from_data(BASE | {"volume": [0, -1, 1]}, WITH_VOLUME)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"variant": None}, "variant is missing"),
        ({"variant": "cvrptx"}, "did you mean CVRPTW"),
        ({"variant": "cvrp"}, "time_windows is no part of this problem.*CVRPTW"),
        (
            {"variant": "cvrp", "time_windows": None, "service_time": None, "time_window": []},
            "did you mean 'time_windows'",
        ),
        ({"time_windows": None}, "time_windows is missing"),
        ({"volume": [0, 1, 1]}, "'volume' is not modelled.*--spec"),
        ({"Capacity": 3}, "'capacity' is given twice"),
        ({"coordinates": None}, "add coordinates"),
        ({"coordinates": [[0, 0]]}, "at least two nodes"),
        ({"coordinates": [[0, 0]] * 5101}, "limit of 5,000"),
        ({"coordinates": [[0, 0], [1], [2, 2]]}, r"coordinates\[1\] has 1 entries, but needs 2"),
        ({"coordinates": [[0, 0], [1, float("nan")], [2, 2]]}, r"coordinates\[1\]\[1\] is nan"),
        ({"coordinates": [[0, 0], [1, 1e300], [2, 2]]}, "at most 1e"),
        ({"distance_matrix": [[0, 1], [1, 0]]}, "distance_matrix has 2 entries, but needs 3"),
        ({"demand": [4, 5]}, "demand has 2 entries.*depots included"),
        ({"demand": [1, 4, 5]}, r"demand\[0\] is 1, but that node is a depot"),
        ({"demand": [0, -4, 5]}, r"demand\[1\] is -4.*CVRPB"),
        ({"demand": [0, "4", 5]}, r"demand\[1\] must be one number.*quotes"),
        ({"demand": [0, True, 5]}, r"demand\[1\] must be one number"),
        ({"demand": [0, 10**400, 5]}, "demand has a number above"),
        ({"capacity": 0}, "capacity is 0"),
        ({"capacity": [10, 12]}, "capacity must be one number"),
        ({"service_time": -1}, "must not be negative"),
        ({"time_windows": [[0, 9], [5, 4], [0, 9]]}, r"time_windows\[1\] is \[5, 4\]"),
        ({"depots": 2}, "multi-depot variant"),
        ({"variant": "mdcvrptw", "depots": 3}, "leaves no customer"),
        ({"max_vehicles": 1.5}, "max_vehicles must be one whole number"),
        ({"max_vehicles": 0}, "max_vehicles must be one whole number, at least 1"),
        (PAIRED | {"pairs": [[0, 2]]}, r"pairs\[0\]\[0\] is 0, but the customers are 1 to 2"),
        (PAIRED | {"pairs": [[1, 2], [1, 2]]}, r"customer 1 is in both \[1, 2] and \[1, 2]"),
        (PAIRED | {"pairs": [[2, 2]]}, "customer 2 is paired with itself"),
        (PAIRED | {"pairs": []}, "customer 1 is in no pair"),
        (PAIRED | {"pairs": [[2, 1]]}, "negative at the pickup"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_name_the_field_and_the_mend(change, message):
    with pytest.raises(InputError, match=rf"^mine\.json: .*{message}"):
        instance_from_data(BASE | change, source="mine.json")


@pytest.mark.parametrize(("factor", "asymmetric"), [(1, False), (1 + 3e-16, False), (1.001, True)])
def test_rounding_in_the_last_digit_does_not_make_a_matrix_asymmetric(factor, asymmetric):
    data = {"variant": "tsp"} | generate(variant("tsp"), 1, 300, seed=0).to_dict(0)
    matrix = data["distance_matrix"]
    matrix[299][280] = factor * matrix[280][299]
    assert (matrix[299][280] != matrix[280][299]) == (factor != 1)
    assert instance_from_data(data).problem.asymmetric == asymmetric


def test_distances_are_those_between_the_coordinates():
    points = np.random.default_rng(0).random((70, 2))
    file = instance_from_data({"variant": "tsp", "coordinates": points.tolist()})
    matrix = file.instance["distance_matrix"]
    assert np.allclose(matrix, np.linalg.norm(points[:, None] - points, axis=2))
