import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "training_trials.py"


def test_it_runs_at_a_tiny_size():
    arguments = ["--steps=1", "--instances=1", "--problems=TSP", "--trials=Refinement"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments], text=True)
    name, _, cost = printed.splitlines()[-1].strip("| ").split(" | ")
    assert name == "Refinement"
    assert float(cost) > 0
