"""A spec's own cost, and what a user's code sees of a fleet."""

import json
import re
from pathlib import Path

import pytest

import masksynth
from masksynth.errors import InputError
from masksynth.specs import Spec, load_spec

REFERENCE = Path(__file__).parents[2] / "docs" / "reference"
ROAD = {"coordinates": [[0, 0], [10, 0], [20, 0]], "demand": [0, 4, 2]}
ALIKE = ROAD | {"capacity": 6}
RELOADING = ROAD | {"vehicles": [{"capacity": 6, "max_trips": 2}]}


def spec_with(folder, key, body, more="base: cvrp"):
    signature = "cost(instance, route)" if key == "cost" else "check(instance, routes)"
    (folder / "own.py").write_text(f"import random\ndef {signature}:\n    {body}\n")
    (folder / "own.yaml").write_text(f"{more}\n{key}: own.py\n")
    return load_spec(folder / "own.yaml")


def example(page, language, start):
    blocks = re.findall(rf"```{language}\n(.*?)```", (REFERENCE / page).read_text("utf-8"), re.S)
    return next(block for block in blocks if block.startswith(start))


def test_the_documented_day_and_cost_give_the_documented_figures(tmp_path):
    result = masksynth.check(json.loads(example("instances.md", "json", "{")), [[0, 1, 0, 2]])
    assert (result.feasible, result.objective, result.vehicles) == (True, 95, [0])
    (tmp_path / "fuel.py").write_text(example("spec-format.md", "python", "def cost"))
    (tmp_path / "fuel.yaml").write_text("base: cvrp\ncost: fuel.py")
    assert masksynth.check(ALIKE, [[0, 1, 2]], tmp_path / "fuel.yaml").objective == 40.8


def test_a_cost_is_paid_for_each_trip_and_has_no_bearing_on_masks(tmp_path):
    spec = spec_with(tmp_path, "cost", "return 100 + route.trip")
    assert masksynth.check(RELOADING, [[0, 1, 0, 2]], spec).objective == 60 + 201
    assert spec.fingerprint == load_spec("cvrp").fingerprint
    assert Spec.from_data(spec.to_data()).cost == spec.cost


def test_a_cost_has_a_say_in_who_drives(tmp_path):
    more = "base: cvrp\nattributes: {thirst: {per: vehicle, integers: [1, 9]}}"
    spec = spec_with(tmp_path, "cost", 'return instance["vehicles"][route.vehicle]["thirst"]', more)
    kinds = [{"capacity": 6, "thirst": 9}, {"capacity": 6, "thirst": 1, "fixed_cost": 5}]
    result = masksynth.check(ROAD | {"vehicles": kinds}, [[0, 1, 2]], spec)
    assert (result.vehicles, result.objective) == ([1], 46)


def test_what_a_cost_edits_or_prints_reaches_nothing_else(tmp_path, capsys):
    body = 'kind = instance["vehicles"][0]; kind["fixed_cost"] += 1; kind["may_serve"].pop(); '
    body += 'route.pop(); print("noise"); return kind["fixed_cost"] + len(kind["may_serve"])'
    result = masksynth.check(RELOADING, [[0, 1, 2]], spec_with(tmp_path, "cost", body))
    assert (result.feasible, result.objective, result.routes) == (True, 42, [[0, 1, 2]])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return random.random()", "the cost is not repeatable"),
        ("return None", "cost returned None"),
        ("return float('inf')", "forbid routes with a checker"),
        ("return 1 / 0", r"line 3: raised ZeroDivisionError.*the route \[0, 1, 2\]"),
    ],
)
def test_a_faulty_cost_is_named(tmp_path, body, words):
    with pytest.raises(InputError, match=words):
        masksynth.check(ALIKE, [[0, 1, 2]], spec_with(tmp_path, "cost", body))


def test_a_checker_gets_one_route_per_trip(tmp_path):
    body = "return [str((r, r.vehicle, r.unit, r.trip, instance['capacity'])) for r in routes]"
    result = masksynth.check(RELOADING, [[0, 1, 0, 2]], spec_with(tmp_path, "checker", body))
    assert result.violations == ("([0, 1], 0, 0, 0, 6)", "([0, 2], 0, 0, 1, 6)")


def test_a_checker_that_reads_vehicles_or_ids_gets_them_on_any_instance(tmp_path):
    kind = "instance['vehicles'][r.vehicle]['capacity']"
    body = f"return [str(({kind}, r.unit, instance['ids'][r[1]])) for r in routes]"
    result = masksynth.check(ALIKE, [[0, 1], [0, 2]], spec_with(tmp_path, "checker", body))
    assert (result.violations, result.vehicles) == (("(6, 0, '1')", "(6, 1, '2')"), None)


def test_a_rule_that_ties_routes_together_gets_its_assignment(tmp_path):
    body = "return ['one each'] * (len({r.vehicle for r in routes}) < len(routes))"
    kinds = [{"capacity": 6, "count": 2}, {"capacity": 2, "count": 2, "fixed_cost": 1}]
    spec = spec_with(tmp_path, "checker", body)
    result = masksynth.check(ROAD | {"vehicles": kinds}, [[0, 1], [0, 2]], spec)
    assert (result.feasible, result.vehicles) == (True, [0, 1])


@pytest.mark.parametrize("name", ["penalty", "vehicles", "ids", "release_time"])
def test_a_specs_own_attribute_keeps_its_name(tmp_path, name):
    more = f"base: cvrp\nattributes: {{{name}: {{per: customer, integers: [1, 9]}}}}"
    spec = spec_with(tmp_path, "checker", f"return [str(instance['{name}'])]", more)
    result = masksynth.check(ALIKE | {name: [0, 7, 7]}, [[0, 1]], spec)
    assert result.violations == ("customer 2 is not served", "[0, 7, 7]")
    assert (result.objective, result.vehicles) == (20, None)
