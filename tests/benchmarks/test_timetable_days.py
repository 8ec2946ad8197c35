import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "timetable_days.py"


def printed(*arguments):
    command = [sys.executable, SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_tiny_days_get_a_row_with_and_without_replanning():
    _, *rows = printed("tiny", "--days=2", "--iterations=200")
    assert [row.split("|")[1].strip() for row in rows] == ["2", "2 replanned"]
    assert [row.split("|")[4].strip() for row in rows] == ["0", "0"]


def test_a_large_day_gets_its_gaps():
    *_, last = printed("large", "--large-days=1", "--orders=8", "--seconds=0.05")
    assert last.startswith("Mean ")
    assert "inf" not in last
