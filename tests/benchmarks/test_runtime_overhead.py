import runpy
import sys
from pathlib import Path

import torch

from tests.support.kept_masks import CVRP, keep

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "runtime_overhead.py"


def test_it_runs_at_a_tiny_size(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["script", "cvrp", "--rows=20", "--customers=20"])
    monkeypatch.setattr(torch, "set_num_threads", lambda threads: None)
    keep("cvrp", CVRP)
    runpy.run_path(str(SCRIPT), run_name="__main__")
    assert capsys.readouterr().out.splitlines()[1].startswith("| cvrp |")
