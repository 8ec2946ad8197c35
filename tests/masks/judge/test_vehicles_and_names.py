"""Attributes per vehicle and per pair, names and booleans, from the spec to a verdict."""

import json

import pytest
import torch
from hypothesis import given, settings

import masksynth
from masksynth.errors import InputError
from masksynth.formats.instances import instance_from_data
from masksynth.masks.judge import Judge, labels, rollouts
from masksynth.masks.judge.local import LocalMask
from masksynth.masks.search import search_mask
from masksynth.specs import Spec, load_spec
from masksynth.testing import reachable_states
from urs_core.decoding.decode import decode
from urs_core.decoding.shown import shown_arguments
from urs_core.policies.simple import RandomPolicy
from urs_core.tours.state import State

COLD = """
  goods: {per: customer, values: [chilled, dry]}
  fridge: {per: vehicle, values: [true, false]}
"""
COLD_CHECKER = """
def check(instance, routes):
    return [
        f"customer {stop} needs a fridge"
        for route in routes
        for stop in route[1:]
        if instance["goods"][stop] == "chilled"
        and not instance["vehicles"][route.vehicle]["fridge"]
    ]
"""
COLD_MASK = """
def mask_illegal_nodes(visited, at_depot, demands, current_capacity, goods, fridge):
    allowed = ~visited & (demands <= current_capacity + 1e-6) & ((goods != 1) | fridge)
    allowed[:, 0] = ~at_depot[:, 0]
    return allowed
"""
DAY = {
    "coordinates": [[0, 0], [10, 0], [20, 0], [0, 5]],
    "demand": [0, 4, 4, 9],
    "goods": [None, "Chilled", "dry", "dry"],
    "ids": ["hub", "007", "b", "c"],
    "vehicles": [
        {"capacity": 9, "fridge": False, "count": 2},
        {"capacity": 4, "fridge": True, "fixed_cost": 5},
    ],
}


def spec_with(folder, attributes, checker=COLD_CHECKER, base="cvrp", more=""):
    (folder / "rule.py").write_text(checker)
    path = folder / "rule.yaml"
    path.write_text(f"base: {base}\nchecker: rule.py\n{more}\nattributes:{attributes}")
    return load_spec(path)


def function(code):
    scope = {}
    exec(code, scope)
    return scope["mask_illegal_nodes"]


@pytest.fixture(scope="module")
def cold(tmp_path_factory):
    return spec_with(tmp_path_factory.mktemp("cold"), COLD)


@pytest.fixture(scope="module")
def judge(cold):
    with pytest.MonkeyPatch.context() as patch:  # fewer draws than usual, to be quick
        patch.setattr(labels, "_INSTANCES_BY_SIZE", {1: 8, 2: 16, 3: 8, 4: 1})
        patch.setattr(rollouts, "_INSTANCES_BY_SIZE", {20: 4})
        yield Judge(cold, policies={"random": RandomPolicy()})


def test_a_right_mask_is_accepted_in_the_sandbox_and_sees_one_depot(judge):
    assert judge.judge(COLD_MASK, examples=3).verdict == "accepted"


@pytest.mark.parametrize(
    ("rule", "verdict", "words"),
    [
        ("((goods != 1) | True)", "invalid", "customer 1 needs a fridge"),
        ("((goods != 2) | fridge)", "invalid", "(at_depot True, current_capacity"),
        ("((goods == 1) == fridge)", "too_strict", "in the vehicles"),
    ],
)
def test_a_wrong_mask_is_refused_in_the_users_terms(judge, rule, verdict, words):
    mask = function(COLD_MASK.replace("((goods != 1) | fridge)", rule))
    found = judge.judge_loaded(LocalMask(judge.spec.problem, mask))
    assert (found.verdict, words in found.counterexample) == (verdict, True), found.counterexample
    assert "with depot 0 and" in found.counterexample
    assert "fridge by vehicle [" in found.counterexample
    stored = json.loads(json.dumps(found.witness.instance, allow_nan=False))
    assert instance_from_data(stored, judge.spec.problem).instance["goods"][0] is None


def test_reachable_states_agree_with_a_right_mask(cold):
    @settings(max_examples=5, deadline=None, derandomize=True, database=None)
    @given(reachable_states(cold))
    def agrees(state):
        assert state.ask(function(COLD_MASK)) == state.allowed

    agrees()


@pytest.mark.parametrize(("customers", "tiny"), [(4, True), (12, False)])
def test_the_drawn_kinds_serve_everyone_between_them(tmp_path, customers, tiny):
    zones = "values: [north, east, south, west, centre]"
    checker = COLD_CHECKER.replace('== "chilled"', '!= instance["vehicles"][route.vehicle]["zone"]')
    checker = checker.replace('and not instance["vehicles"][route.vehicle]["fridge"]', "")
    attributes = f"\n  goods: {{per: customer, {zones}}}\n  zone: {{per: vehicle, {zones}}}"
    spec = spec_with(tmp_path, attributes, checker)
    drawn = spec.draw(4, customers, seed=0, tiny=tiny)
    for instance in map(drawn.to_dict, range(4)):
        assert (len(instance["vehicles"]), len(instance["goods"])) == (3 - tiny, customers + 1)
        assert set(instance["goods"][1:]) <= {kind["zone"] for kind in instance["vehicles"]}
        assert instance_from_data(instance, spec.problem).instance.items() >= instance.items()


def test_check_gives_a_checker_names_and_its_messages_ids(cold):
    result = masksynth.check(DAY, [[0, 3], [0, 1], [0, 2]], cold)
    assert (result.feasible, result.vehicles, result.objective) == (True, [0, 1, 0], 75)
    together = masksynth.check(DAY, [[0, 1, 2], [0, 3]], cold)
    assert together.violations == ("customer 007 needs a fridge",)


def test_the_decoder_chooses_vehicles_and_keeps_their_limits(cold):
    instance = instance_from_data(DAY, cold.problem).instance
    batch = cold.problem.stack([instance])
    rollouts = decode(RandomPolicy(), cold.problem, batch, function(COLD_MASK), starts=12)
    assert rollouts.complete.all()
    assert [cold.check(instance, rollouts.routes(row)) for row in range(12)] == [[]] * 12


def test_a_kinds_limits_leave_a_specs_attributes_of_the_same_names_alone(tmp_path):
    own = {name: [0, 7, 8, 9] for name in ("count", "distance_limit")}
    attributes = "".join(f"  {name}: {{per: customer, integers: [1, 9]}}\n" for name in own)
    problem = spec_with(tmp_path, COLD + attributes).problem
    batch = problem.stack([instance_from_data(DAY | own, problem).instance])
    state = State(problem, batch, torch.tensor([0]), torch.tensor([1]))
    shown = shown_arguments(state, [*own, "capacity"])
    assert {name: values[0].tolist() for name, values in shown.items()} == own | {"capacity": [4]}


def test_a_mask_gets_a_matrix_as_its_checker_does(tmp_path):
    attributes = f"{COLD}  toll: {{per: pair, integers: [0, 9]}}\n"
    attributes += "  clash: {per: pair, values: [yes, no]}"
    spec, seen = spec_with(tmp_path, attributes), {}

    def mask(visited, toll, clash, current_node, visited_nodes):
        seen.update(toll=toll, clash=clash, at=current_node, tour=visited_nodes)
        return ~visited

    one = spec.draw(1, 4, seed=1)
    LocalMask(spec.problem, mask).at_prefixes(one, torch.tensor([0]), torch.tensor([[2, 4]]))
    instance = one.to_dict(0)
    assert seen["toll"][0].tolist() == instance["toll"]
    assert seen["clash"][0].tolist() == [list(map(bool, row)) for row in instance["clash"]]
    assert instance["clash"][0] == [None] * 5
    assert (seen["clash"].dtype, int(seen["at"]), seen["tour"].tolist()) == (
        torch.bool,
        2,
        [[0, 2]],
    )


def test_a_generator_or_listed_instances_may_give_the_kinds(tmp_path):
    (tmp_path / "day.json").write_text(json.dumps(DAY))
    listed = spec_with(tmp_path, COLD, more="instances: [day.json]").draw(2, 3, 0).to_dict(0)
    assert [kind["fridge"] for kind in listed["vehicles"]] == [False, True]
    (tmp_path / "draw.py").write_text(
        "def generate(n, rng):\n"
        "    kinds = [{'fridge': k > 0} for k in range(rng.integers(2, 4))]\n"
        "    routes = [[0, node] for node in range(1, n + 1)]\n"
        "    return {'vehicles': kinds, 'goods': 'chilled', 'routes': routes}\n"
    )
    solved = spec_with(tmp_path, COLD, more="generator: draw.py").draws.solved(6, 2, 0)
    assert [[route[1:] for route in routes] for _, routes in solved] == [[[3], [4]]] * 6
    assert all(route[0] for _, routes in solved for route in routes)


def test_a_spec_with_values_is_stored_whole(cold):
    stored = Spec.from_data(cold.to_data())
    assert (stored.problem, stored.fingerprint) == (cold.problem, cold.fingerprint)


@pytest.mark.parametrize(
    ("attribute", "words"),
    [
        ("a: {per: customer, values: [x]}", "list 2 to 100 names"),
        ("a: {per: customer, values: [NO, SE]}", "Put quotes round"),
        ("a: {per: customer, values: [x, X]}", "given twice"),
        ("a: {per: customer, values: [x, y], integers: [1, 2]}", "not both"),
        ("count: {per: vehicle, integers: [1, 2]}", "every vehicle has that key"),
    ],
)
def test_a_faulty_attribute_is_refused(tmp_path, attribute, words):
    with pytest.raises(InputError, match=words):
        spec_with(tmp_path, f"\n  {attribute}")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"goods": [None, "frozen", "dry", "dry"]}, r"goods\[1\] is 'frozen', but it must be one"),
        ({"goods": [None, None, "dry", "dry"]}, r"goods\[1\] is None"),
        ({"vehicles": [{"capacity": 9}]}, "fridge is missing"),
        ({"vehicles": [{"capacity": 9, "fridge": 2}]}, "true or false"),
        ({"vehicles": None, "capacity": 9}, "vehicles is missing"),
    ],
)
def test_a_faulty_value_is_refused(cold, keys, words):
    with pytest.raises(InputError, match=words):
        instance_from_data(DAY | keys, cold.problem)


def test_search_writes_a_mask_from_names_and_a_vehicles_boolean(judge):
    found = search_mask(judge.spec, judge, brief=True)
    assert found.verdict.accepted
    assert "~fridge & goods_is_chilled" in found.code
