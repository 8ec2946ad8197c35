import runpy
import sys
from pathlib import Path

import pytest

from tests.support.family_files import HFVRP
from tests.support.instance_files import write

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "fleets_beside_pyvrp.py"


def run(tmp_path, monkeypatch, solution):
    pytest.importorskip("pyvrp")
    (tmp_path / "hfvrp").mkdir()
    write(tmp_path / "hfvrp", "mixed.vrp", HFVRP.replace("2 1 1\n", "2 3 0\n"))
    write(tmp_path / "hfvrp", "mixed.sol", solution)
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, str(tmp_path), "--seconds", "0.1"])
    runpy.run_path(str(SCRIPT))["main"]()


def test_both_solvers_are_measured_against_the_published_solution(tmp_path, monkeypatch, capsys):
    run(tmp_path, monkeypatch, "Route #1: 1\nRoute #2: 2\nRoute #3: 3\n")
    # 7,800 as published, and 6,200 with the first and the third customer on the large vehicle.
    assert "| -20.51% | -20.51% |" in capsys.readouterr().out


def test_a_published_solution_that_fails_stops_the_run(tmp_path, monkeypatch):
    with pytest.raises(SystemExit, match=r"mixed\.sol costs nan"):
        run(tmp_path, monkeypatch, "Route #1: 1 2 3\n")
