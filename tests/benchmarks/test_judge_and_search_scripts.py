"""The scripts behind the figures of the judge, the sandbox and search, each at a tiny size."""

import os
import runpy
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("search_all.py tsp", "1 of 1 accepted"),
        ("judge_speed.py tsp", "accept\ntsp"),
        ("judge_mutants.py tsp --most 1", "all 1 1 0 0 0"),
        ("sandbox_overhead.py --repeats 1", "one step, in a worker"),
        ("own_constraints.py alternate_kinds", "1 of 1 accepted"),
    ],
)
def test_it_runs(command, words, monkeypatch, capsys):
    monkeypatch.setenv("MASKSYNTH_CACHE", os.environ["MASKSYNTH_CACHE"])  # a script may set it
    monkeypatch.setattr(sys, "argv", command.split())
    try:
        runpy.run_path(str(BENCHMARKS / sys.argv[0]), run_name="__main__")
    except SystemExit as end:
        assert not end.code
    assert " ".join(words.split()) in " ".join(capsys.readouterr().out.split())
