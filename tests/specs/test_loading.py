import json
import multiprocessing
import pickle
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from masksynth.errors import InputError
from masksynth.specs import Spec, load_spec, packaged_specs, spec_for
from masksynth.specs.schema import AttributeEntry, SpecFile
from tests.support.spec_files import VOLUME, VOLUME_CHECK
from urs_core.problem.variants import TRAINING_VARIANTS, variant

SAMPLES = Path(__file__).parent / "samples"
FIVE_NODES = {
    "depots": 1,
    "distance_matrix": [[0] * 5] * 5,
    "demand": [0, 2, 2, 2, 2],
    "capacity": 7,
    "volume": [0, 5, 5, 6, 4],
    "max_volume": 10,
}


@pytest.mark.parametrize("name", ["APDCVRP", *TRAINING_VARIANTS])
def test_packaged_files_are_found_outside_a_checkout_and_equal_their_variant(
    name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    from_file = load_spec(f"problem_specs/{name.lower()}.yaml")
    assert from_file.fingerprint == spec_for(variant(name)).fingerprint
    assert from_file.name == load_spec(name.title()).name == spec_for(variant(name)).name


@pytest.mark.parametrize("name", packaged_specs())
def test_every_packaged_spec_loads_and_draws(name):
    assert load_spec(name).draw(2, 6, seed=0).customers == 6


def test_the_bases_checkers_and_the_users_both_apply(write_spec):
    spec = load_spec(write_spec(VOLUME, VOLUME_CHECK))
    assert spec.check(FIVE_NODES, [[0, 1, 2], [0, 3, 4]]) == []
    overloaded, too_bulky = spec.check(FIVE_NODES, [[0, 1, 2, 3, 4]])
    assert "above the capacity 7" in overloaded
    assert too_bulky == "a route carries volume 20"
    assert "does not exist" in spec.check(FIVE_NODES, [[0, 9]])[0]
    assert spec.rules[-1] == "The volumes on one route must not add up to more than max_volume."


def test_a_checker_may_edit_its_routes_yield_and_import_a_neighbour(write_spec, tmp_path):
    (tmp_path / "my_limits.py").write_text("STOPS = 4")
    path = write_spec("base: cvrp", "pass")
    (tmp_path / "my_checker.py").write_text(
        "from my_limits import STOPS\n"
        "def check(instance, routes):\n"
        "    for route in routes:\n"
        "        route.append(0)\n"
        "        if len(route) > STOPS:\n"
        "            yield 'too long'\n"
    )
    routes = [[0, 1, 2, 3], [0, 4]]
    assert load_spec(path).check(FIVE_NODES, routes) == ["too long"]
    assert routes == [[0, 1, 2, 3], [0, 4]]


def test_a_checkers_neighbours_count_in_its_fingerprint_and_are_stored_with_it(
    write_spec, tmp_path
):
    path = write_spec("base: cvrp", "pass")
    (tmp_path / "my_checker.py").write_text("from my_rule import check")
    (tmp_path / "my_rule.py").write_text("import my_words\ncheck = lambda *_: [my_words.FAULT]")
    specs = []
    for fault in ("first", "the second"):
        (tmp_path / "my_words.py").write_text(f"FAULT = {fault!r}")
        specs.append(load_spec(path))
    for file in tmp_path.glob("*.py"):
        file.unlink()

    stored = [Spec.from_data(spec.to_data()) for spec in specs]

    found = [spec.check(FIVE_NODES, [[0, 1, 2], [0, 3, 4]]) for spec in specs + stored]
    assert found == [["first"], ["the second"]] * 2
    assert specs[0].is_stored_as(specs[0].to_data())
    assert not specs[0].is_stored_as(specs[1].to_data())


def test_a_spec_as_people_save_it_is_the_clean_spec(write_spec, tmp_path):
    path = write_spec(VOLUME, VOLUME_CHECK)
    clean = load_spec(path)
    text = path.read_text().replace("base: cvrp", "Base:\tCVRP\n\nGenerator:\nname: Größe")
    text = text.replace("per: customer", "Per: Customer").replace("unit: volume", "UNIT: Volume", 1)
    path.write_text(text.rstrip(), encoding="utf-8-sig", newline="\r\n")
    checker = tmp_path / "my_checker.py"
    checker.write_text(checker.read_text(), encoding="utf-8-sig", newline="\r\n")
    saved = load_spec(path)
    assert (saved.name, saved.fingerprint) == ("Größe", clean.fingerprint)


def test_the_fingerprint_follows_what_decides_a_verdict_and_not_prose(write_spec):
    def fingerprint(old="", new="", checker=VOLUME_CHECK):
        return load_spec(write_spec(VOLUME.replace(old, new), checker)).fingerprint

    assert fingerprint() == fingerprint("The volumes", "Sizes")
    assert fingerprint() == fingerprint("{per: customer", "{meaning: Space, per: customer")
    different = [
        fingerprint(),
        fingerprint("[9, 16]", "[9, 17]"),
        fingerprint("cvrp", "ocvrp"),
        fingerprint("cvrp", "cvrp\nmin_completeness: 0.9"),
        fingerprint("cvrp", "cvrp\nparameters: {capacity: 99}"),
        fingerprint(checker=VOLUME_CHECK.replace(">", ">=")),
    ]
    assert len(set(different)) == len(different)


def test_a_spec_travels_without_its_files(write_spec, tmp_path):
    spec = load_spec(write_spec(VOLUME, VOLUME_CHECK))
    text, pickled = json.dumps(spec.to_data()), pickle.dumps(spec)
    (tmp_path / "my_checker.py").unlink()
    assert str(tmp_path) not in text
    for copy in Spec.from_data(json.loads(text)), pickle.loads(pickled):
        assert copy.fingerprint == spec.fingerprint
        assert copy.check(FIVE_NODES, [[0, 1, 3], [0, 2, 4]]) == ["a route carries volume 11"]


def test_a_users_checker_works_in_a_spawned_process(write_spec):
    spec = load_spec(write_spec(VOLUME, VOLUME_CHECK))
    spec.draw(1, 3, seed=0)  # whatever a spec remembers from use must travel too
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        violations = pool.apply(spec.check, (FIVE_NODES, [[0, 1, 3], [0, 2, 4]]))
    assert violations == ["a route carries volume 11"]


def test_the_frozen_sample_of_a_stored_spec_opens():
    data = json.loads((SAMPLES / "spec_v1.json").read_text())
    spec = Spec.from_data(data)
    assert spec.check(FIVE_NODES, [[0, 1, 3], [0, 2, 4]]) == ["a route carries volume 11"]
    with pytest.raises(InputError, match="another version"):
        Spec.from_data(data | {"version": 2})


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("base:", "bsae:", "bsae: unknown key; did you mean 'base'"),
        ("base: cvrp", "", "base: missing; add"),
        ("cvrp", "cvrpwt", "base: unknown variant.*did you mean"),
        ("cvrp", "cvrp\nBASE: tsp", "given twice"),
        ("cvrp", "cvrp\nversion: 2", "version: should be 1"),
        ("small", "smal", "attributes.max_volume.smal: unknown key; did you mean 'small'"),
        (
            "per: customer",
            "per: node",
            "volume.per: should be 'customer', 'instance', 'vehicle' or 'pair'",
        ),
        ("per: customer, ", "", "volume.per: missing"),
        ("[1, 9]", "[9, 1]", r"volume.integers: give the lowest first: \[1, 9\]"),
        ("[1, 9]", "5", r"volume.integers: give \[lowest, highest\]"),
        ("[1, 9]", "[1, .nan]", "volume.integers.1: should be a finite number"),
        ("[1, 9]", "[no, yes]", "give a number"),
        ("[1, 9]", "[0.5, 9]", "whole bounds"),
        ("[1, 9]", "[1, 9], uniform: [1, 9]", "not both"),
        ("[1, 9]", "[1, 9], default: many", "default: give a number"),
        ("[1, 9]", "[1, 9], default: -1", "default: it is negative"),
        ("  volume:", "  my volume:", "use a name such as"),
        ("  volume:", "  lambda:", "reserved"),
        ("  volume:", "  demands:", "'demands' is built in; rename"),
        ("cvrp", "cvrp\nparameters: {capcity: 9}", "parameters.capcity: .*did you mean 'capacity'"),
        ("cvrp", "cvrp\nparameters: {capacity: -9}", "parameters.capacity: should be greater"),
        ("cvrp", "mdcvrp\nparameters: {depots: 1000000000}", "from 1 to 10"),
        ("cvrp", "cvrp\nmin_completeness: 95", "min_completeness: should be less than or equal"),
        ("cvrp", "cvrp\ngenerator: absent.py", "generator: .*absent.py: no such file"),
        ("cvrp", "cvrp\ngenerator: my_checker.py", "define a function named generate"),
        ("cvrp", "cvrp\ninstances: [absent.json]", "instances.0: .*absent.json: no such file"),
        ("cvrp", "cvrp\ninstances: [7]", "instances.0: give a JSON file's name"),
        (
            "cvrp",
            "cvrp\ninstances: [{coordinates: [[0, 0], [1, 1]], demand: [0, 1], capacity: 2}]",
            "instances.0: volume is missing",
        ),
    ],
)
def test_a_bad_spec_is_named_with_its_file_field_and_mend(write_spec, old, new, words):
    with pytest.raises(InputError, match=f"my spec.yaml: .*{words}"):
        load_spec(write_spec(VOLUME.replace(old, new, 1), VOLUME_CHECK))


@pytest.mark.parametrize(
    ("yaml", "checker", "words"),
    [
        (VOLUME, None, "checker: missing"),
        (VOLUME, "return [", "checker: my_checker.py: line 2"),
        ("- cvrp", None, "a spec is a mapping"),
        ("", None, "the file is empty"),
    ],
)
def test_other_bad_files(write_spec, yaml, checker, words):
    with pytest.raises(InputError, match=words):
        load_spec(write_spec(yaml, checker))


@pytest.mark.parametrize(
    ("name", "words"),
    [("cvrpwt", "did you mean"), ("absent.yaml", "no such file"), ("", "unknown")],
)
def test_an_unknown_name(name, words):
    with pytest.raises(InputError, match=words):
        load_spec(name)


WORDS = st.sampled_from(["cvrp", "customer", "capacity", "my_checker.py", "", "\0", "x" * 300])
KEYS = st.sampled_from([*SpecFile.model_fields, *AttributeEntry.model_fields, "capacity", "x"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(
    max_examples=200,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.dictionaries(st.sampled_from(list(SpecFile.model_fields)), VALUES, max_size=2))
def test_any_values_give_a_spec_or_a_message(write_spec, changes):
    path = write_spec("", "return []")
    path.write_text(json.dumps({"base": "cvrp", "checker": "my_checker.py"} | changes))
    try:
        assert load_spec(path).rules
    except InputError as error:
        assert str(error).startswith(str(path))
