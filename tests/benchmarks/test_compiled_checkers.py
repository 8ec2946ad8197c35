import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "compiled_checkers.py"


def test_it_runs_at_a_tiny_size():
    arguments = ["--customers=12", "--only=max_stops_constant", "--only=darp", "--only=sop"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments], text=True)
    assert "everyday: 1 of 1 compile" in printed
    assert "shipped: 2 of 2 compile" in printed
    assert "wrong answers: 0" in printed


def test_routes_are_compared_at_a_tiny_size():
    arguments = ["--customers=6", "--only=cvrp_pallets", "--routes=0.2"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments], text=True)
    assert "| cvrp_pallets |" in printed
    assert "| 0.0% |" in printed
