"""Several strategies in one comparison, how it is carried out, and what its seconds count."""

import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from masksynth import compare_models
from masksynth.evolution import clock
from masksynth.masks import task
from masksynth.masks.judge import Judge, LabelStore
from tests.support.cli import masksynth
from tests.support.replies import RIGHT, WRONG

pytestmark = pytest.mark.usefixtures("quick")

BOTH = "--strategy", "eoh", "--strategy", "sample"


def comparing(*options):
    return masksynth("compare", "--spec", "cvrp", "--seeds", 1, "--out", "out", *options)


def test_each_model_runs_under_each_strategy_and_search_once(serve):
    server = serve(lambda request: RIGHT if "Attempt 1" in request.prompt else WRONG)
    options = "--llm", server.llm("m"), "--llm", "search", *BOTH, "--max-queries", 2
    runs = comparing(*options, "--json").lines
    assert {(run["strategy"], run["accepted"]) for run in runs} == {
        ("eoh", True),
        ("sample", False),
        ("search", True),
    }
    shown = comparing(*options, "--resume").stdout
    names = [line[:10].strip() for line in shown.partition("Success\n")[2].splitlines()[1:4]]
    assert (names, len(runs), len(server.requests)) == (["m (eoh)", "m (sample)", "search"], 3, 4)


def test_resuming_takes_another_strategy_a_moved_server_and_another_model(serve):
    first, moved, added = serve(RIGHT), serve(RIGHT), serve(RIGHT)
    comparing("--llm", first.llm("a"))
    assert len(comparing("--resume", *BOTH, "--json").lines) == 2
    runs = comparing("--resume", "--llm", moved.llm("a"), "--llm", added.llm("b"), "--json").lines
    models = moved.llm("a"), added.llm("b")
    assert {run["llm"] for run in runs} == {f"{m} ({s})" for m in models for s in BOTH[1::2]}
    assert [len(server.requests) for server in (first, moved, added)] == [2, 0, 2]
    assert len(masksynth("compare", "--llm", "replay:out", "--json").lines) == 4


def test_a_function_runs_under_each_strategy():
    runs = compare_models(lambda _: RIGHT, ["cvrp"], seeds=1, strategy=["eoh", "sample"]).runs
    assert [(run.strategy, run.accepted) for run in runs] == [("eoh", True), ("sample", True)]


def test_a_file_says_how_it_is_carried_out_and_options_win(serve):
    together = threading.Barrier(5, timeout=60)  # more than the usual number of jobs
    server = serve(lambda request: (together.wait(), RIGHT)[1])
    Path("lab").mkdir()
    Path("lab/e.yaml").write_text(
        "jobs: 5\nout: results\nresume: true\ndevice: cpu\nspecs: [cvrp]\n"
        f"models: ['{server.llm()}']"
    )
    assert [masksynth("compare", "lab/e.yaml").status for _ in range(2)] == [0, 0]
    assert (len(server.requests), Path("lab/results/runs.csv").exists()) == (5, True)
    server.steps = [RIGHT]
    masksynth("compare", "lab/e.yaml", "--out", "mine", "--seeds", 1)
    assert Path("mine/runs.csv").exists()


def test_seconds_leave_out_labelling_and_warming_up(serve, monkeypatch):
    """On a clock that moves only while labels are made, things are loaded, or a model answers."""
    now, get = SimpleNamespace(seconds=0), LabelStore.get

    def taking(seconds, function):
        def call(*arguments):
            now.seconds += seconds
            return function(*arguments)

        return call

    monkeypatch.setattr(clock, "_STOPPED", threading.local())
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    monkeypatch.setattr(LabelStore, "get", lambda own, key, make: get(own, key, taking(100, make)))
    monkeypatch.setattr(task, "load_policy", taking(10, task.load_policy))
    monkeypatch.setattr(task, "Judge", Judge)
    server = serve(taking(1, lambda request: RIGHT))
    runs = compare_models([server.llm("a"), server.llm("b")], ["cvrp"], seeds=1, jobs=1).runs
    assert now.seconds > 200
    assert [run.seconds for run in runs] == [1, 1]
