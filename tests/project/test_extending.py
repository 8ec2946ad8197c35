"""A built-in constraint is what docs/architecture.md says: a file, a checker and a registration."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import pytest
import torch

from tests.support.reference_masks import reference_mask
from urs_core.constraints import CONSTRAINTS
from urs_core.constraints.base import Constraint
from urs_core.constraints.features import Gauge, Timetable
from urs_core.decoding.decode import decode
from urs_core.problem.generate import generate
from urs_core.problem.problem import Problem
from urs_core.problem.variants import variant
from urs_core.weights import load_policy

ROOT = Path(__file__).parents[2]
CONSTRAINT = """
from urs_core.tours.arguments import PER_ROW, from_field
from urs_core.constraints.base import Constraint
from urs_core.instances.fields import Field

class StopLimit(Constraint):
    variants = {"CVRPS": ("fleet", "capacity", "stop_limit")}

    def rules(self):
        yield "A route may not have more stops than the limit."

    def fields(self):
        yield Field("stop_limit", "instance", "count", "Most stops on a route.")

    def arguments(self):
        yield from_field("stop_limit", "most stops on a route", PER_ROW, "count")

    def draw(self, draft):
        draft.tensors["stop_limit"] = draft.integers(low=1, high=3 if draft.tiny else 8)
"""
CHECKER = """
from .common import listed, tolerance

def check(instance, routes):
    most = instance["stop_limit"] + tolerance(instance["stop_limit"])
    return [f"{listed(route, instance)} is too long" for route in routes if len(route) - 1 > most]
"""
ADDITIONS = {
    "urs_core/constraints/stop_limit.py": CONSTRAINT,
    "masksynth/checkers/stop_limit.py": CHECKER,
    "urs_core/constraints/__init__.py": "from .stop_limit import StopLimit\n"
    "CONSTRAINTS['stop_limit'] = StopLimit",
}
INSTANCE = {
    "variant": "cvrps",
    "coordinates": [[0, 0], [30, 0], [40, 0], [0, 30], [0, 40]],
    "demand": [0, 1, 1, 1, 1],
    "capacity": 9,
    "stop_limit": 2,
}
SEARCH = """
import json
from masksynth.formats.instances import instance_from_data
from masksynth.solving.improver import Improver
from masksynth.specs import spec_for
from urs_core.improve.effort import Effort

file = instance_from_data(json.load(open("one.json")))
improver = Improver(file, spec_for(file.problem), lambda message: None)
best = improver.improve(None, Effort(iterations=200)).best
print(json.dumps([best.objective, improver.rules.in_python, improver.compiled, improver.notes]))
"""


@pytest.fixture
def extended(tmp_path):
    """Runs Python in a copy of the project that has the new constraint, and reads its JSON."""
    for package in ("masksynth", "urs_core"):
        shutil.copytree(ROOT / package, tmp_path / package)
    shutil.copytree(ROOT / "checkers", tmp_path / "masksynth" / "checkers")
    for name, code in ADDITIONS.items():
        with (tmp_path / name).open("a") as file:
            file.write(code)
    (tmp_path / "one.json").write_text(json.dumps(INSTANCE))

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


def test_a_new_constraint_gets_a_mask_and_is_solved(extended):
    options = "--start", "urs", "--time-limit", "0.1", "--json"
    solved = extended("-m", "masksynth", "solve", "one.json", *options)
    assert solved["objective"] == 160  # one route would cost less
    assert solved["mask"]


def test_its_checker_is_compiled_or_else_runs_in_python_with_a_note(extended, tmp_path):
    assert extended("-c", SEARCH) == [160, False, True, []]

    unsupported = CHECKER.replace("len(route)", 'eval("len")(route)')
    (tmp_path / "masksynth/checkers/stop_limit.py").write_text(unsupported)
    *outcome, [note] = extended("-c", SEARCH)
    assert outcome == [160, True, False]
    assert re.match(r"the checker of stop_limit runs in Python.*stop_limit\.py.* 6\b", note)


def urs_tours(problem, like):
    instances = generate(problem, 2, 12, seed=0)
    return decode(load_policy(), problem, instances, reference_mask(like)).tours.tolist()


@pytest.mark.parametrize("name", ["AMDOCVRPBPLTW", "APDCVRP", "SPCTSP", "OP", "TSP"])
def test_nothing_depends_on_what_a_constraint_is_called(name, monkeypatch):
    usual = variant(name)
    for old in list(CONSTRAINTS):
        monkeypatch.setitem(CONSTRAINTS, f"other_{old}", CONSTRAINTS[old])
    renamed = Problem(tuple(f"other_{old}" for old in usual.names))
    assert (renamed.goal, renamed.rules) == (usual.goal, usual.rules)
    assert urs_tours(renamed, usual) == urs_tours(usual, usual)


def per_node(instances):
    return instances["coordinates"][:, :, 0]


def half(state):
    return torch.full((state.rows,), 0.5)


OFFERS = {
    "features": lambda self, instances: {"prize": per_node(instances)},
    "partners": lambda self, instances: per_node(instances).argsort(1),
    "gauge": lambda self: Gauge(half, ()),
    "timetable": lambda self, instances: Timetable(
        per_node(instances), per_node(instances), instances["distance_matrix"], Gauge(half, ())
    ),
}


@pytest.mark.parametrize("offer", OFFERS)
def test_the_policy_reads_what_a_new_constraint_offers(offer, monkeypatch):
    monkeypatch.setitem(CONSTRAINTS, "new", type("New", (Constraint,), {offer: OFFERS[offer]}))
    tsp = variant("TSP")
    assert urs_tours(tsp.with_constraints("new"), tsp) != urs_tours(tsp, tsp)


def test_a_misspelt_trait_or_feature_is_refused(monkeypatch):
    with pytest.raises(TypeError, match="'open_route', which is no trait"):

        class Misspelt(Constraint):
            traits: ClassVar = {"open_route": True}

    class Unread(Constraint):
        def features(self, instances):
            return {"colour": per_node(instances)}

    monkeypatch.setitem(CONSTRAINTS, "new", Unread)
    with pytest.raises(ValueError, match="no policy reads the feature 'colour'"):
        urs_tours(variant("TSP").with_constraints("new"), variant("TSP"))


def test_only_translators_for_other_solvers_ask_for_a_constraint_by_name():
    asking = [
        path.relative_to(ROOT).as_posix()
        for package in ("masksynth", "urs_core")
        for path in (ROOT / package).rglob("*.py")
        if re.search(r"problem\.has\(", path.read_text(encoding="utf-8"))
    ]
    translators = ("masksynth/bench/", "masksynth/rl4co_env/", "urs_core/improve/")
    assert [path for path in asking if not path.startswith(translators)] == []
