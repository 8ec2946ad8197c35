import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "hard_rules.py"


def test_it_runs_at_a_tiny_size():
    arguments = ["--orders=18", "--customers=8", "--family=spacing", "--spread=stops"]
    arguments += ["--seconds=0.1", "--long=0.2", "--cpu-time"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments], text=True)
    assert "| 314.0 |" in printed
    assert "| All | 3 of 3 |" in printed
    assert "| stops, within 2 |" in printed
