"""`generate` and `load_mask`. Masks that are cached here are fixtures, which no judge has seen."""

import json
import pickle

import pytest
import torch

import masksynth
from masksynth import InputError, generate, load_mask
from masksynth.masks.judge.local import LocalMask
from masksynth.solving import generating
from masksynth.specs import load_spec
from tests.support import cli
from tests.support.kept_masks import COLD, COLD_CHECK, COLD_MASK, CVRP, keep
from tests.support.look_ahead_masks import BREAKS, NEXT_WINDOW_ONLY, RIDES
from tests.support.spec_files import write_spec  # noqa: F401

LINE = {"coordinates": [[0, 0], [1, 0], [2, 0]], "demand": [0, 2, 2], "capacity": 3}
pytestmark = pytest.mark.usefixtures("own_cache")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "cache"))
    torch.manual_seed(0)


def finished(tours):
    while not tours.done.all():
        tours.step(torch.multinomial(tours.allowed.float(), 1))
    return tours.routes()


@pytest.mark.parametrize("spec", ["tsp", "amdcvrptw", "pdcvrp", "spctsp", "tsptw", "sop"])
def test_generated_instances_are_seeded_and_read_back_as_they_were_drawn(spec):
    instances = generate(spec, count=3, customers=6, seed=1)
    assert instances == generate(spec, 3, 6, 1) != generate(spec, 3, 6, 2)
    drawn = load_spec(spec).draw(3, 6, 1)
    read = masksynth.check(json.loads(json.dumps(instances[2])), [[0]], spec).file.instance
    assert torch.allclose(
        torch.tensor(read["distance_matrix"]).double(), drawn["distance_matrix"][2]
    )
    assert ("variant" in instances[0]) == (spec != "sop")


def test_a_set_of_several_batches_repeats_no_instance(monkeypatch):
    monkeypatch.setattr(generating, "_ARCS_IN_A_BATCH", 50)
    assert len({json.dumps(instance) for instance in generate("cvrp", 5, 5)}) == 5


def test_the_command_writes_the_same_instances_and_overwrites_nothing(tmp_path):
    arguments = "generate", "cvrp", "--count", 11, "--customers", 4, "--out", tmp_path / "set"
    assert cli.masksynth(*arguments, "--json").json["count"] == 11
    again = cli.masksynth(*arguments, "--seed", 1)
    assert (again.status, "is not empty" in again.stderr) == (2, True)
    files = sorted((tmp_path / "set").iterdir())
    assert [json.loads(file.read_text()) for file in files] == generate("cvrp", 11, 4)


@pytest.mark.parametrize(
    "wrong", [{"count": 0}, {"count": 1.5}, {"customers": 10**6}, {"customers": 0}, {"seed": -1}]
)
def test_generate_names_a_bad_number(wrong, tmp_path):
    with pytest.raises(InputError, match=f"{next(iter(wrong))} is"):
        generate("cvrp", **wrong, out=tmp_path / "set")
    assert not (tmp_path / "set").exists()


@pytest.mark.parametrize(
    ("spec", "code"), [("mdcvrp", CVRP), ("cvrptw_breaks", BREAKS), ("pdcvrp_ride_time", RIDES)]
)
def test_random_tours_are_solutions(spec, code):
    instances = generate(spec, count=4, customers=10)
    mask = pickle.loads(pickle.dumps(load_mask(keep(spec, code))))
    routes = finished(mask.start(instances, repeats=2))
    assert all(masksynth.check(instances[row // 2], routes[row], spec).feasible for row in range(8))


def test_a_mask_with_a_state_answers_as_it_does_to_the_judge():
    spec, functions = keep("cvrptw_breaks", BREAKS), {}
    exec(BREAKS, functions)
    judged, batch = LocalMask(spec.problem, functions["mask_illegal_nodes"]), spec.draw(6, 8, 0)
    tours, so_far = load_mask(spec).start(generate(spec, 6, 8, 0)), torch.zeros(6, 1).long()
    while not tours.done.any():
        assert torch.equal(tours.allowed, judged.at_prefixes(batch, torch.arange(6), so_far))
        tours.step(torch.multinomial(tours.allowed.float(), 1))
        so_far = torch.cat([so_far, tours.current[:, None]], 1)


def test_a_forbidden_move_is_named_and_moves_no_row():
    tours = load_mask(keep("cvrp", CVRP)).start([LINE, LINE])
    tours.step([1, 1])
    tours.allowed.fill_(True)  # only a copy
    for nodes, message in [
        ([0, 2], r"row 1: the mask forbids node 2 after the tour \[0, 1\]; it allows \[0\]"),
        ([-3, 0], "row 0: there is no node -3"),
        ([0], r"must be long \[2\]"),
        ([0.0, 0.0], "not float64"),
    ]:
        with pytest.raises(InputError, match=message):
            tours.step(nodes)
    assert finished(tours) == [[[0, 1], [0, 2]]] * 2


def test_vehicles_keep_the_numbers_of_the_instance_and_may_be_chosen(write_spec):  # noqa: F811
    spec = keep(write_spec(COLD, COLD_CHECK), COLD_MASK)
    instances = generate(spec, count=4, customers=6)
    for instance, routes in zip(instances, finished(load_mask(spec).start(instances)), strict=True):
        assert masksynth.check(instance, routes, spec).feasible
    fleet = [{"capacity": 3, "count": 2, "fridge": fridge} for fridge in (False, True)]
    day = LINE | {"capacity": None, "goods": [None, "chilled", "dry"], "vehicles": fleet}
    tours = load_mask(spec).start(day)
    assert tours.allowed_from.tolist() == [[[False, False, True], [False, True, True]]]
    with pytest.raises(InputError, match="forbids node 1 from origin 0"):
        tours.step([1], origins=[0])
    tours.step([2], origins=[1])
    assert [route.vehicle for route in finished(tours)[0]] == [1, 1]


def test_dead_ends_end_their_rows():
    instances = generate("tsptw", count=20, customers=10)
    tours = load_mask(keep("tsptw", NEXT_WINDOW_ONLY)).start(instances)
    pairs = zip(instances, finished(tours), strict=True)
    assert [not masksynth.check(*pair).feasible for pair in pairs] == tours.dead.tolist()
    assert tours.dead.any()


def test_a_mask_that_offers_only_the_depot_does_not_go_on_for_ever():
    falls_back = CVRP.replace("(is_depot & at_depot)", "(is_depot & at_depot & (capacity > 1))")
    spec = keep("cvrp", falls_back.replace("(visited,", "(capacity, visited,"))
    tours = load_mask(spec).start(LINE | {"capacity": 1})
    finished(tours)
    assert tours.dead.all()


def test_given_code_is_judged_and_loops_run_in_a_worker():
    with pytest.raises(InputError, match=r"not accepted for .*tsp.*: refused"):
        load_mask("tsp", "import os\ndef mask_illegal_nodes(visited):\n    return ~visited")
    looping = "def mask_illegal_nodes(visited):\n    return [~visited for _ in range(1)][0]"
    (routes,) = finished(load_mask("tsp", looping).start({"coordinates": LINE["coordinates"]}))
    assert sorted(routes[0]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("instances", "message"),
    [
        ([], "no instances"),
        ([LINE, {"coordinates": [[0, 0], [1, 0]], "demand": [0, 1], "capacity": 1}], "instance 1"),
        ([LINE | {"max_vehicles": 1}], "no mask is shown max_vehicles"),
        ([LINE | {"capacity": None, "vehicles": [{"capacity": 3}]}], "a vehicle's count"),
    ],
)
def test_instances_that_a_mask_cannot_serve_are_refused(instances, message):
    with pytest.raises(InputError, match=message):
        load_mask(keep("cvrp", CVRP)).start(instances)


def test_data_that_add_a_constraint_get_that_problems_mask():
    one_way = {"distance_matrix": [[0, 1], [2, 0]], "demand": [0, 1], "capacity": 1}
    keep("acvrp", CVRP.replace("return ~", "return visited & ~"))
    assert load_mask(keep("cvrp", CVRP)).start(one_way).dead.all()
