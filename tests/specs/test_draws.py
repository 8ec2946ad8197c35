import pytest
import torch

from masksynth.errors import InputError
from masksynth.specs import load_spec
from masksynth.specs.ties import is_exact, nudged
from tests.support.spec_files import VOLUME, VOLUME_CHECK

ON_A_LINE = """
return {
    "coordinates": [(node, 0) for node in range(n + 1)],
    "demand": [0, *rng.integers(1, 4, n)],
    "capacity": 100,
}
"""


def test_draws_are_seeded_and_keep_to_their_ranges(write_spec):
    spec = load_spec(write_spec(VOLUME, VOLUME_CHECK))
    usual, tiny = spec.draw(200, 4, seed=1), spec.draw(200, 4, seed=1, tiny=True)
    assert usual.to_dict(7) == spec.draw(200, 4, seed=1).to_dict(7)
    assert usual.to_dict(7) != spec.draw(200, 4, seed=2).to_dict(7)
    assert usual["volume"][:, 1:].unique().tolist() == list(range(1, 10))
    assert not usual["volume"][:, 0].any()
    assert usual["max_volume"].aminmax() == (30, 60)
    assert tiny["max_volume"].aminmax() == (9, 16)


def test_parameters_override_the_bases(write_spec):
    spec = load_spec(write_spec("base: mdcvrp\nparameters: {capacity: 77, depots: 5}"))
    instance = spec.draw(1, 20, seed=0).to_dict(0)
    assert (instance["capacity"], instance["depots"]) == (77, 5)


@pytest.mark.parametrize("customers", [5, 100])
def test_customers_whom_the_users_rule_lets_no_trip_serve_are_redrawn(write_spec, customers):
    spec = load_spec(write_spec(VOLUME.replace("[30, 60]", "[8, 8]"), VOLUME_CHECK))
    drawn = spec.draw(3, customers, seed=0)
    assert (len(drawn), drawn.customers, drawn["volume"].max()) == (3, customers, 8)


def test_a_generator_gives_whole_instances(write_spec):
    drawn = load_spec(write_spec("base: cvrp", generator=ON_A_LINE)).draw(2, 6, seed=0)
    assert drawn["distance_matrix"][0, 0].tolist() == list(range(7))
    assert drawn["demand"][0].tolist() != drawn["demand"][1].tolist()


@pytest.mark.parametrize("tiny", [False, True])
def test_a_generator_may_give_only_some_keys(write_spec, tiny):
    generator = "return {'volume': [0] * 3 + [2] * n}"
    spec = load_spec(write_spec(VOLUME.replace("cvrp", "mdcvrp"), VOLUME_CHECK, generator))
    drawn = spec.draw(2, 4, seed=0, tiny=tiny)
    assert drawn["volume"][0].tolist() == [0] * drawn.depots + [2] * 4


@pytest.mark.parametrize(
    ("generator", "words"),
    [
        (ON_A_LINE, r"generate\(10, rng\): volume is missing"),
        ("return {'max_volume': 9}", "'volume' is missing"),
        ("return [n]", "return a dict"),
        ("return {'volume': rng.randint(1, 9)}", "line 2: raised AttributeError.*numpy"),
        ("return {'volume': [0, 1]}", "volume"),
    ],
)
def test_a_faulty_generator_is_named(write_spec, generator, words):
    spec = load_spec(write_spec(VOLUME.replace("integers: [1, 9], ", ""), VOLUME_CHECK, generator))
    with pytest.raises(InputError, match=f"my_generator.py: .*{words}"):
        spec.draw(1, 10, seed=0)


def test_listed_instances_are_made_metric_and_cap_the_size(write_spec):
    matrix = [[0, 1, 9], [1, 0, 1], [9, 1, 0]]
    spec = load_spec(write_spec(f"base: atsp\ninstances: [{{distance_matrix: {matrix}}}]"))
    assert spec.draw(1, 100, seed=0)["distance_matrix"][0, 0].tolist() == [0, 1, 2]


def test_exact_numbers_are_those_that_sum_without_rounding():
    values = torch.tensor([[3, 0.125], [0, 0], [3, 0.1], [2**30, 1], [2**-20, 0]]).double()
    assert is_exact(values).tolist() == [True, True, False, False, False]


def test_a_nudge_moves_reals_both_ways_and_keeps_whole_numbers_zeros_and_symmetry():
    drawn = load_spec("cvrp").draw(2, 5, seed=0)
    up, down = nudged(drawn)
    moved = up["distance_matrix"]
    assert torch.equal(up["demand"], drawn["demand"])
    assert torch.equal(moved, moved.mT)
    assert torch.equal(moved != drawn["distance_matrix"], drawn["distance_matrix"] > 0)
    assert torch.allclose((moved + down["distance_matrix"]) / 2, drawn["distance_matrix"])


def test_a_limit_of_0_is_not_tightened_any_further():
    limits = load_spec("aop").draw(200, 40, seed=0, tiny=True)["distance_limit"]
    assert limits.min() == 0
