import json
import pickle

import pytest
import torch

from urs_core.instances.fields import Attribute
from urs_core.problem.generate import generate
from urs_core.problem.problem import Problem
from urs_core.problem.variants import TRAINING_VARIANTS, VARIANT_NAMES, variant

VOLUME = Attribute("volume", "Space.", "customer", "volume", (10, 20), True, small=(1, 2))


def test_there_are_110_different_variants():
    assert len({variant(name) for name in VARIANT_NAMES}) == 110
    assert len(TRAINING_VARIANTS) == 11
    assert set(TRAINING_VARIANTS) < set(VARIANT_NAMES)


def test_names_take_any_case_and_a_typo_gets_a_suggestion():
    assert variant(" aPdCvRp ") == variant("APDCVRP")
    with pytest.raises(ValueError, match="did you mean CVRPTW"):
        variant("cvrpttw")


def test_a_problem_travels_as_json_and_as_a_pickle():
    problem = Problem(variant("CVRPTW").names, (VOLUME,), (("capacity", 12),), custom=True)
    assert "volume" in problem.arguments
    assert Problem.from_data(json.loads(json.dumps(problem.to_data()))) == problem
    assert pickle.loads(pickle.dumps(problem)) == problem


def test_unknown_parameters_and_taken_names_are_refused():
    with pytest.raises(ValueError, match="no parameter 'horizon'"):
        variant("CVRP").with_parameters(horizon=3)
    with pytest.raises(ValueError, match="'visited' is built in"):
        Problem(variant("CVRP").names, (Attribute("visited", "", "customer", "x", (0, 1), True),))


def test_a_seed_decides_the_draw():
    problem = variant("AMDCVRPBLTW")
    first, same, other = (generate(problem, 2, 20, seed).to_dict(1) for seed in (1, 1, 2))
    assert first == same != other


@pytest.mark.parametrize(("customers", "capacity"), [(20, 30), (50, 40), (90, 50), (200, 70)])
def test_loads_follow_the_size(customers, capacity):
    instance = generate(variant("CVRPB"), 1, customers, seed=0).to_dict(0)
    assert instance["capacity"] == capacity
    assert instance["demand"][0] == 0
    assert {abs(amount) for amount in instance["demand"][1:]} <= set(range(1, 10))
    assert sum(amount < 0 for amount in instance["demand"]) == customers // 5


def test_pairs_carry_one_quantity():
    instance = generate(variant("PDCVRP"), 1, 6, seed=0).to_dict(0)
    assert instance["pairs"] == [[1, 4], [2, 5], [3, 6]]
    assert all(-instance["demand"][a] == instance["demand"][b] > 0 for a, b in instance["pairs"])


@pytest.mark.parametrize("tiny", [False, True])
def test_asymmetric_distances_are_metric(tiny):
    distances = generate(variant("ATSP"), 20, 6, seed=0, tiny=tiny)["distance_matrix"]
    detours = (distances[:, :, :, None] + distances[:, None]).amin(2)
    assert (distances <= detours + 1e-9).all()
    assert not torch.equal(distances, distances.mT)


def test_limits_that_no_trip_meets_are_reported_not_redrawn_forever():
    with pytest.raises(ValueError, match="widen the limits"):
        generate(variant("CVRPL").with_parameters(distance_limit=0.01), 1, 20, seed=0)


def test_attributes_use_their_small_range_on_tiny_instances():
    problem = Problem(variant("CVRP").names, (VOLUME,), custom=True)
    assert set(generate(problem, 20, 5, 0, tiny=True)["volume"].flatten().tolist()) == {0, 1, 2}
    assert generate(problem, 20, 5, 0)["volume"][:, 1:].min() >= 10


def test_taking_nodes_renumbers_every_field():
    instances = generate(variant("APDCVRP"), 1, 6, seed=0)
    whole, part = instances.to_dict(0), instances.take_nodes(torch.tensor([[0, 5, 2]])).to_dict(0)
    assert part["pairs"] == [[2, 1]]
    assert part["demand"] == [0, whole["demand"][5], whole["demand"][2]]
    assert part["distance_matrix"][1][2] == whole["distance_matrix"][5][2]
    assert part["capacity"] == whole["capacity"]


def test_rescaling_touches_one_unit():
    instances = generate(variant("CVRPLTW"), 2, 5, seed=0)
    scaled = instances.rescale("distance", 4)
    for name in instances.tensors:
        factor = 1 if name in ("demand", "capacity") else 4
        assert torch.equal(scaled[name], factor * instances[name])
