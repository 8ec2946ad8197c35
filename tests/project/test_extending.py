"""A built-in constraint is what docs/architecture.md says: a file, a checker and a registration."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CONSTRAINT = """
from urs_core.tours.arguments import PER_ROW, from_field
from urs_core.constraints.base import Constraint
from urs_core.instances.fields import Field

class StopLimit(Constraint):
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
def check(instance, routes):
    return ["too many stops" for route in routes if len(route) - 1 > instance["stop_limit"]]
"""
ADDITIONS = {
    "urs_core/constraints/stop_limit.py": CONSTRAINT,
    "masksynth/checkers/stop_limit.py": CHECKER,
    "urs_core/constraints/__init__.py": "from .stop_limit import StopLimit\n"
    "CONSTRAINTS['stop_limit'] = StopLimit",
    "urs_core/problem/variants.py": "_ALL['CVRPS'] = ('fleet', 'capacity', 'stop_limit')",
}
INSTANCE = {
    "variant": "cvrps",
    "coordinates": [[0, 0], [30, 0], [40, 0], [0, 30], [0, 40]],
    "demand": [0, 1, 1, 1, 1],
    "capacity": 9,
    "stop_limit": 2,
}


def test_a_new_constraint_gets_a_mask_and_is_solved(tmp_path):
    for package in ("masksynth", "urs_core"):
        shutil.copytree(ROOT / package, tmp_path / package)
    shutil.copytree(ROOT / "checkers", tmp_path / "masksynth" / "checkers")
    for name, code in ADDITIONS.items():
        with (tmp_path / name).open("a") as file:
            file.write(code)
    (tmp_path / "one.json").write_text(json.dumps(INSTANCE))

    solved = subprocess.run(
        [sys.executable, "-m", "masksynth", "solve", "one.json", "--time-limit", "0.1", "--json"],
        cwd=tmp_path,
        env=os.environ | {"MASKSYNTH_CACHE": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )

    assert solved.returncode == 0, solved.stdout + solved.stderr
    assert json.loads(solved.stdout)["objective"] == 160  # one route would cost less
