import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "decode_speed.py"


def test_it_runs_at_a_tiny_size():
    arguments = ["--customers=5", "--repeats=1"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments], text=True)
    assert printed.startswith("median ")
    assert "the mask's share" in printed
