import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "suite_soundness.py"


def test_it_judges_a_task_and_drops_the_torn_line_of_a_killed_run(tmp_path):
    out = tmp_path / "soundness.jsonl"
    out.write_text('{"key": "cut o')
    arguments = ["--seed=0", "--family=spacing", "--number=1", "--against=1", "--quick"]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments, "--out", out], text=True)
    assert "sound: 1 of 1" in printed
    assert "other_seed: 0 of 1 accepted" in printed
    (line,) = out.read_text().splitlines()
    assert '"name": "spacing_1_s0"' in line and "cut o" not in line
