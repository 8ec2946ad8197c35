import json
import runpy
import sys
from pathlib import Path

from tests.support.instance_files import write

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "hard_windows.py"


def test_it_runs_at_a_tiny_size(tmp_path, monkeypatch, capsys):
    windows = [[0, 99], [0, 99], [0, 10]]  # the far customer must come first
    day = {"variant": "tsptw", "coordinates": [[0, 0], [3, 4], [6, 8]], "time_windows": windows}
    (tmp_path / "tsptw_hard").mkdir()
    write(tmp_path, "tsptw_hard/day.json", json.dumps(day | {"service_time": [0, 1, 1]}))
    write(tmp_path, "best_known.json", '{"tsptw_hard/day.json": 16}')
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, str(tmp_path), "--seconds=0.05"])
    runpy.run_path(str(SCRIPT))["main"]()
    table = capsys.readouterr().out
    assert "| URS, the model's | 3 | 1 of 1 | 16 of 16 | 25.00% |" in table
    assert "| The search, 0.05 s | 3 | 1 of 1 | 1 of 1 | 25.00% |" in table
