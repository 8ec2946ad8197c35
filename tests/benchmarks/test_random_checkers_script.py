import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "random_checkers.py"


def test_it_runs_at_a_tiny_size(tmp_path):
    arguments = ["--seconds=0", f"--out={tmp_path}"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments], text=True)
    assert "compiled: 1\n" in printed
    assert "disagreements: 0\n" in printed
    assert not list(tmp_path.iterdir())
