import runpy
import sys
from itertools import pairwise, permutations
from pathlib import Path

import pytest

from masksynth import solve

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "weak_families.py"


def test_it_runs_at_a_tiny_size(monkeypatch, capsys):
    options = ["--seconds=0.1", "--customers=20", "--nodes=8", "--threads=1"]
    monkeypatch.setattr(sys, "argv", [SCRIPT.name, *options])
    runpy.run_path(str(SCRIPT))["main"]()
    printed = capsys.readouterr().out
    assert "| clustered |" in printed
    assert printed.count(" | 0.00% |") >= 3


@pytest.mark.parametrize("seed", range(4))
def test_its_optimum_is_that_of_enumeration(seed):
    script = runpy.run_path(str(SCRIPT))
    costs, pairs = script["ordering"](9, seed)
    paths = ([0, *order, 8] for order in permutations(range(1, 8)))
    valid = (path for path in paths if all(path.index(a) < path.index(b) for a, b in pairs))
    optimum = min(sum(costs[leg] for leg in pairwise(path)) for path in valid)
    assert script["ordering_bound"](costs, pairs, 60) == (optimum, True)


def test_the_search_chains_cheap_arcs_in_an_ordering(tmp_path):
    """`ordering_bound` gives 1,515. Ruin and recreate alone ends near 1,800."""
    script = runpy.run_path(str(SCRIPT))
    (path := tmp_path / "drawn.sop").write_text(script["sop_text"](*script["ordering"](50, 100)))
    assert 1515 <= solve(path, iterations=30_000, threads=1).objective < 1700
