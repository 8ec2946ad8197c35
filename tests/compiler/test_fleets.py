"""Compiled code on instances as `solve` gives them, with names, booleans, matrices and kinds."""

import pytest

from masksynth.compiler import compile_checker, compile_cost
from masksynth.specs import load_spec
from urs_core.instances.plain import Route

ATTRIBUTES = """
attributes:
  goods: {per: customer, values: [chilled, dry]}
  clash: {per: pair, values: [true, false]}
  toll: {per: pair, integers: [0, 9]}
  fridge: {per: vehicle, values: [true, false]}
"""
RULES = """
def check(instance, routes):
    found = []
    for route in routes:
        kind = instance["vehicles"][route.vehicle]
        found += ["warm" for n in route if instance["goods"][n] == "chilled" and not kind["fridge"]]
        found += ["clash" for a in route for b in route if instance["clash"][a][b]]
        found += ["long"] * (len(route) > kind["shift_limit"])
    return found

def cost(instance, route):
    tolls = sum(instance["toll"][a][b] for a, b in zip(route, route[1:]))
    return tolls * (1.5 if instance["vehicles"][route.vehicle]["fridge"] else 1)
"""


def spec_with(folder, code, keys):
    (folder / "own.py").write_text(code)
    (folder / "own.yaml").write_text(f"base: cvrp\nchecker: own.py\n{keys}")
    return load_spec(folder / "own.yaml")


def test_every_sort_of_attribute_compiles(tmp_path):
    spec = spec_with(tmp_path, RULES, f"cost: own.py{ATTRIBUTES}")
    instance = spec.draw(1, 8, seed=0).to_dict(0)
    view = spec.checker_view(instance)
    checker, cost = compile_checker(spec.checker, view), compile_cost(spec.cost, view)
    routes = [Route(range(9), kind) for kind in range(3)]
    counts = [checker.count([route]) for route in routes]
    assert counts == [len(spec.own_check_for(instance)([route])) for route in routes]
    assert len(set(counts)) == 2
    assert cost.total(routes) == pytest.approx(sum(map(spec.own_cost_for(instance), routes)))


def test_a_specs_own_number_of_vehicles_is_no_list_of_kinds(tmp_path):
    code = (
        "def check(instance, routes):\n    return ['many'] * (len(routes) > instance['vehicles'])"
    )
    spec = spec_with(tmp_path, code, "attributes: {vehicles: {per: instance, integers: [2, 2]}}")
    checker = compile_checker(spec.checker, spec.checker_view(spec.draw(1, 3, seed=0).to_dict(0)))
    assert (checker.count([[0, 1], [0, 2, 3]]), checker.count([[0, 1], [0, 2], [0, 3]])) == (0, 1)
