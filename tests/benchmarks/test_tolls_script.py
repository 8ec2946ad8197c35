import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "tolls.py"


def test_it_runs_at_a_tiny_size():
    arguments = ["--families", "Backhauls last", "--instances=2", "--customers=20"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments], text=True)
    family, _, record = printed.strip("| \n").split(" | ")
    assert family == "Backhauls last"
    assert 0 < sum(map(int, record.split(":"))) <= 8  # so the tolls changed something
