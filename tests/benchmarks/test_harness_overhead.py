import runpy
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "harness_overhead.py"


def test_it_runs_at_a_tiny_size(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, "--queries", "3"])
    runpy.run_path(str(SCRIPT), run_name="__main__")
    printed = capsys.readouterr().out
    assert "query     3:" in printed
    assert "s a query" in printed
