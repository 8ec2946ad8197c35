import json
import shutil
from itertools import pairwise, permutations
from pathlib import Path

import pytest

from masksynth.errors import InputError
from masksynth.formats.instances import instance_from_data
from masksynth.formats.json_instance import validate
from masksynth.specs.checking import builtin_check, objective
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant

pytest.importorskip("pyvrp")
from masksynth.bench import references

SAMPLES = Path(__file__).with_name("samples")
SQUARE = instance_from_data({"variant": "tsp", "coordinates": [[0, 0], [1, 1], [1, 0], [0, 1]]})


def of_square(folder, seconds=0.01):
    return references.reference(SQUARE.problem, SQUARE.instance, seconds, folder)


@pytest.mark.parametrize("name", ["ATSP", "APDCVRP", "AMDOCVRPBPLTW", "CVRPBLTW", "OP", "SPCTSP"])
def test_references_pass_our_checker(tmp_path, name):
    problem = variant(name)
    instance = generate(problem, 1, 20, seed=0).to_dict(0)
    found = references.reference(problem, instance, 0.05, tmp_path)
    assert builtin_check(problem)(instance, found.routes) == []


@pytest.mark.parametrize("name", ["OP", "PCTSP"])
def test_prize_problems_come_near_the_optimum_of_a_small_instance(name):
    problem = variant(name)
    instance = generate(problem, 1, 5, seed=2).to_dict(0)
    if name == "PCTSP":  # without penalties, only the minimum prize makes anyone worth a visit
        instance["penalty"] = [0] * 6
    tours = ([[0, *stops]] for size in range(6) for stops in permutations(range(1, 6), size))
    values = [
        objective(problem, instance, t) for t in tours if not builtin_check(problem)(instance, t)
    ]
    routes = references.solve_with_pyvrp(problem, instance, 0.1)
    best = max(values) if problem.maximises else min(values)
    # Weights on prizes relax the true problem, so the optimum itself is not promised.
    assert objective(problem, instance, routes) == pytest.approx(best, rel=0.03)


def test_an_infeasible_instance_has_no_reference(tmp_path):
    data = {"variant": "cvrp", "coordinates": [[0, 0]] * 3, "demand": [0, 1, 1], "capacity": 1}
    file = instance_from_data(data | {"max_vehicles": 1})
    assert references.reference(file.problem, file.instance, 0.001, tmp_path) is None


def test_the_cache_is_by_time_and_a_stored_sample_is_used(tmp_path):
    assert of_square(tmp_path).objective == 4
    (entry,) = tmp_path.iterdir()
    shutil.copy(SAMPLES / "reference-v1.json", entry)
    assert of_square(tmp_path).routes == [[0, 1, 2, 3]]  # longer than PyVRP's, so it was read
    assert of_square(tmp_path, seconds=0.02).objective == 4


@pytest.mark.parametrize("damage", ["{", "[]", '{"version": 1, "routes": [[0, 1]]}'])
def test_a_damaged_entry_is_rebuilt(tmp_path, damage):
    of_square(tmp_path)
    (entry,) = tmp_path.iterdir()
    entry.write_text(damage)
    assert of_square(tmp_path).objective == 4
    assert sorted(json.loads(entry.read_text())["routes"][0]) == [0, 1, 2, 3]


@pytest.mark.parametrize("huge", [1e8, 1e15])
@pytest.mark.parametrize("name", ["ATSP", "ACVRPTW"])
def test_a_forbidden_arc_has_no_effect_on_the_others(name, huge):
    problem = variant(name)
    instance = generate(problem, 1, 7, seed=0).to_dict(0)
    best = references.solve_with_pyvrp(problem, instance, 0.1)
    used = {leg for route in best for leg in pairwise(route + route[:1])}
    a, b = next(arc for arc in permutations(range(1, 7), 2) if arc not in used)
    instance["distance_matrix"][a][b] = huge
    routes = references.solve_with_pyvrp(problem, instance, 0.1)
    assert objective(problem, instance, routes) == pytest.approx(objective(problem, instance, best))


@pytest.mark.parametrize(
    "keys",
    [
        {"vehicles": [{"capacity": 5, "fixed_cost": 9}]},
        {"capacity": 5, "penalty": [0, 1, None]},
        {"capacity": 5, "minimise_vehicles": True},
    ],
)
def test_keys_that_pyvrp_is_not_told_are_refused_and_not_ignored(keys):
    problem, points = variant("CVRP"), [[0, 0], [1, 0], [0, 1]]
    instance = validate({"coordinates": points, "demand": [0, 1, 1]} | keys, problem, "day")
    with pytest.raises(InputError, match="is not passed on to PyVRP"):
        references.solve_with_pyvrp(problem, instance, 0.01)
