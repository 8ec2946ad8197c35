import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "validate_weights.py"


def test_it_runs_at_a_tiny_size():
    arguments = ["urs", "urs", "--problems=TSP", "--instances=2", "--customers=5"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments], text=True)
    kinds = ("uniform", "varied", "large")
    assert printed.splitlines()[-3:] == [f"| {kind} | all | +0.00% (0:0) |" for kind in kinds]
