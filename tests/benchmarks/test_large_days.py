import runpy
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "large_days.py"


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(SCRIPT))


def test_it_runs_at_a_tiny_size(script, monkeypatch, capsys):
    options = ["--orders=90", "--days=sheets-drop-most", "--time-limit=0.1", "--threads=1"]
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, *options])
    script["main"]()
    cells = capsys.readouterr().out.strip().splitlines()[-1].strip("| ").split(" | ")
    assert cells[:2] == ["sheets-drop-most", "90"]
    assert int(cells[6]) > 0
    assert cells[7] == "0"


def test_room_is_seen_in_a_route_and_in_a_free_vehicle(script):
    day = script["drawn"](script["RECIPES"]["json"], 3, 0)
    day.kinds, day.windows[1:] = day.kinds[:1], (400, 1100)
    assert script["with_room"](day, [], []) == 3
    assert script["with_room"](day, [[0, 1]], [0]) == 2
    day.demand[2], day.windows[3] = 60, (0, 1)
    assert script["with_room"](day, [[0, 1]], [0]) == 0
