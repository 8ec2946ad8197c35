import json
import runpy
import sys
from pathlib import Path

import pytest

from tests.support.instance_files import CVRP, write

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "search_targets.py"


def test_every_part_runs_at_a_tiny_size(tmp_path, monkeypatch, capsys):
    pytest.importorskip("pyvrp")
    (tmp_path / "cvrp").mkdir()
    write(tmp_path / "cvrp", "X-n5-k2.vrp", CVRP)
    write(tmp_path, "best_known.json", json.dumps({"cvrp/X-n5-k2.vrp": 80}))
    options = ["--most", "1", "--scale", "0.02", "--customers", "10", "--threads", "1"]
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, str(tmp_path), *options])
    runpy.run_path(str(SCRIPT))["main"]()
    printed = capsys.readouterr().out
    assert "| X up to 200 nodes | 1 | 0.1 s | 2.50% |" in printed  # 82 is the optimum
    assert printed.count("### ") == 5
