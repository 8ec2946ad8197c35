import runpy
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "beside_ortools.py"


def test_it_runs_at_a_tiny_size(monkeypatch, capsys):
    pytest.importorskip("ortools")
    monkeypatch.setattr(
        sys, "argv", [SCRIPT.name, "--seconds=0.1", "--instances=1", "--customers=12"]
    )
    runpy.run_path(str(SCRIPT))["main"]()
    table = capsys.readouterr().out
    for rule in ("ride-time", "last-in-first-out", "incompatible-goods"):
        assert f"| {rule} | 1 / 1 |" in table
