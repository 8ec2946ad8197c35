import json
import runpy
import sys
from pathlib import Path

import pytest

from tests.support.instance_files import CVRP, CVRP_SOLUTION, write

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "published_costs.py"


@pytest.mark.parametrize(
    ("published", "status", "tally"),
    [(82, 0, "1 right, 0 refused, 0 wrong"), (81, 1, "0 right, 0 refused, 1 wrong")],
)
def test_a_solution_is_compared_with_its_published_cost(
    tmp_path, monkeypatch, capsys, published, status, tally
):
    write(tmp_path, "tiny.vrp", CVRP)
    write(tmp_path, "tiny.sol", CVRP_SOLUTION)
    write(tmp_path, "best_known.json", json.dumps({"tiny.vrp": published}))
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, str(tmp_path)])
    assert runpy.run_path(str(SCRIPT))["main"]() == status
    assert capsys.readouterr().out.splitlines()[-1] == tally
