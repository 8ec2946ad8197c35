"""Budgets, resuming and replaying: nothing is overspent, lost, or paid for twice."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest

from masksynth._util import folders
from masksynth.llm.budget import Budget, Forecast, Grant, Spend, release, reserve
from masksynth.llm.settings import SpendLimits
from tests.support.cli import masksynth
from tests.support.llm_server import STALL, Raw, Say
from tests.support.replies import ALWAYS_HOME, PROSE, RIGHT, WRONG

pytestmark = pytest.mark.usefixtures("quick")

TOTALS = "accepted", "found_by", "queries", "input_tokens", "output_tokens", "cost_usd", "outcomes"


def totals(summary):
    return [summary[key] for key in TOTALS]


def fills_its_limit(request):
    return Say(PROSE, tokens=(400, request.body["max_completion_tokens"]))


@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize(
    "reply", [PROSE, fills_its_limit, Say(PROSE, tokens=(2000, 700))], ids=["short", "full", "over"]
)
@pytest.mark.parametrize("budget", ["max_tokens", "max_cost"])
def test_budgets_hold(serve, run, budget, reply, concurrency):
    limit = [f"--{budget.replace('_', '-')}", 6000 if budget == "max_tokens" else 0.006]
    options = "--price", "1,1", "--reply-tokens", 500, "--concurrency", concurrency
    result = run(serve(reply).llm(), *limit, *options)
    spent = result.json["input_tokens"] + result.json["output_tokens"]
    assert (result.status, result.json["stop"]) == (1, budget)
    assert 4500 < spent <= 6000


def test_requests_in_flight_count_as_queries(serve, run):
    server = serve(PROSE)
    assert run(server.llm(), "--max-queries", 6, "--concurrency", 4).json["queries"] == 6
    assert len(server.requests) == 6


def test_the_default_budget_is_finite(serve, run):
    assert run(serve(PROSE).llm()).json["queries"] == 40


def test_a_small_budget_shortens_the_reply_and_a_tiny_one_sends_nothing(serve, run):
    server = serve(RIGHT)
    assert run(server.llm(), "--max-tokens", 100, out="tiny").json["queries"] == 0
    assert run(server.llm(), "--max-tokens", 1500).json["accepted"]
    assert server.requests[0].body["max_completion_tokens"] <= 1100


def test_replies_without_usage_are_charged_their_worst_case(serve, run):
    options = "--max-tokens", 5000, "--reply-tokens", 2000
    assert run(serve(Say(PROSE, tokens=None)).llm(), *options).json["queries"] == 2


def test_the_default_limit_does_not_let_one_reply_without_usage_take_a_small_budget(serve, run):
    llm, budget = serve(Say(PROSE, tokens=None)).llm(), ["--max-tokens", 20_000]
    assert run(llm, *budget).json["queries"] >= 4
    assert run(llm, *budget, "--effort", "high", out="thinking").json["queries"] == 1


def test_reasoning_that_shows_is_charged_without_usage(serve, run):
    message = {"content": PROSE, "reasoning_content": "Hm. " * 6000}
    server = serve(Raw(200, {"choices": [{"message": message, "finish_reason": "stop"}]}))
    assert run(server.llm(), "--max-tokens", 20_000).json["queries"] == 2


def test_a_request_waits_for_room_that_another_holds():
    budgets, forecast = [Budget(SpendLimits(max_tokens=1000))], Forecast(None, replies=1)
    assert reserve(budgets, forecast, "first", 100, 500) == Grant(500)
    assert reserve(budgets, forecast, "second", 100, 500) == Grant()
    release(budgets, forecast, "first")
    budgets[0].spent = Spend(1, 400)
    assert reserve(budgets, forecast, "second", 100, 500) == Grant(500)


def test_a_winner_ends_the_run_while_another_request_hangs(serve, run, logged):
    summary = run(serve(STALL, RIGHT).llm(), "--concurrency", 2).json
    assert (summary["accepted"], summary["queries"]) == (True, 1)
    assert [attempt["then"] for attempt in logged("attempt")] == ["abandoned"]


def test_a_dry_run_bounds_the_real_one(serve, run):
    server, options = serve(fills_its_limit), ["--max-queries", 3, "--price", "0.15,0.6"]
    worst = run(server.llm(), *options, "--dry-run").json
    assert (server.requests, Path("out").exists()) == ([], False)
    real = run(server.llm(), *options).json
    assert real["queries"] == worst["queries"]
    assert real["cost_usd"] <= worst["cost_usd"] < 3 * real["cost_usd"]


def test_resuming_after_a_kill_at_any_moment(serve, run, logged):
    script = [PROSE, WRONG, ALWAYS_HOME, PROSE, RIGHT]
    whole = run(serve(*script).llm()).json
    prompts = [reply["prompt"] for reply in logged("reply")]
    log = Path("out/events.jsonl").read_bytes()
    line_ends = [at + 1 for at, byte in enumerate(log) if byte == ord("\n")]
    shortfalls = itertools.cycle([20, 1, 0])  # a torn line, one without its end, a whole one
    for cut in [0, *(end - next(shortfalls) for end in line_ends)]:
        folder = Path(f"cut-{cut}")
        folder.mkdir()
        (folder / "events.jsonl").write_bytes(log[:cut])
        lines = log[: max([0, *(end for end in line_ends if end - 1 <= cut)])]
        paid = lines.count(b'"event":"reply"')
        server = serve(*script[paid:], PROSE)

        assert totals(run(server.llm(), "--resume", out=folder).json) == totals(whole)
        assert [request.prompt for request in server.requests] == prompts[paid:]
        assert len(logged("reply", folder)) == len(script)


def test_resuming_after_a_real_kill(serve, run):
    server = serve(PROSE, STALL, RIGHT)
    command = ["run", "cvrp", "--llm", server.llm(), "--no-repair", "--out", "out"]
    with subprocess.Popen([sys.executable, "-m", "masksynth", *command]) as process:
        try:
            server.wait_for(2)
            assert "another masksynth" in run(server.llm(), "--resume").stderr
        finally:
            process.kill()
    summary = run(server.llm(), "--resume").json
    assert (summary["accepted"], summary["queries"], len(server.requests)) == (True, 2, 3)


def test_resuming_after_ctrl_c(serve, run, ctrl_c):
    server = serve(PROSE, ctrl_c, RIGHT)
    stopped = run(server.llm())
    assert stopped.status == 130
    assert "--resume" in stopped.stderr
    assert json.loads(Path("out/summary.json").read_text())["stop"] == "interrupted"
    summary = run(server.llm(), "--resume").json
    assert (summary["accepted"], summary["queries"], len(server.requests)) == (True, 2, 3)


def test_resuming_keeps_the_settings_and_takes_a_larger_budget(serve):
    server = serve(WRONG, PROSE, RIGHT)
    command = "run", "cvrp", "--json"
    masksynth(*command, "--llm", server.llm(), "--no-repair", "--max-queries", 2)
    assert masksynth(*command, "--resume").json["queries"] == 2 == len(server.requests)
    assert masksynth(*command, "--resume", "--max-queries", 3).json["accepted"]
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("spec", "change", "named"),
    [
        ("cvrp", ["--strategy", "sample"], "--strategy eoh"),
        ("cvrp", ["--seed", 1], "--seed 0"),
        ("cvrp", ["--llm", "search"], "--llm openai"),
        ("tsp", [], "replay:"),
    ],
)
def test_resuming_refuses_another_experiment(serve, run, spec, change, named):
    run(serve(PROSE).llm(), "--max-queries", 1)
    before = Path("out/events.jsonl").read_bytes()
    result = masksynth("run", spec, "--out", "out", "--resume", *change)
    assert (result.status, Path("out/events.jsonl").read_bytes()) == (2, before)
    assert named in result.stderr


def test_a_folder_is_never_overwritten(serve, run):
    server = serve(RIGHT)
    run(server.llm())
    Path("mine").mkdir()
    Path("mine/mask.py").write_text("precious")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for options, out in [([], "out"), ([], "mine"), (["--resume"], "mine"), ([], "mine/mask.py")]:
        assert run(server.llm(), *options, out=out).status == 2
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_default_folders_do_not_collide():
    with (
        folders.claim(None, "a/b", False, "x") as one,
        folders.claim(None, "a/b", False, "x") as two,
    ):
        assert one != two
        assert one.parent == two.parent == Path("runs")


def test_a_damaged_line_within_the_log_is_reported(serve, run):
    run(serve(PROSE).llm(), "--max-queries", 2)
    log = Path("out/events.jsonl")
    damaged = log.read_text().replace('"event":"reply"', "<<<", 1)
    log.write_text(damaged)
    result = run(serve(PROSE).llm(), "--resume")
    assert (result.status, log.read_text()) == (2, damaged)
    assert "line 2" in result.stderr


@pytest.mark.parametrize("last", [RIGHT, PROSE], ids=["accepted", "budget"])
def test_a_replay_judges_again_and_sends_nothing(serve, run, last):
    server = serve(PROSE, WRONG, last)
    stored = run(server.llm(), "--max-queries", 3, "--seed", 4).json
    replayed = masksynth("run", "cvrp", "--llm", "replay:out", "--json").json
    assert totals(replayed) == totals(stored)
    assert (replayed["stop"], replayed["seed"], replayed["replayed"]) == (stored["stop"], 4, True)
    assert len(server.requests) == 3


def test_a_replay_ends_with_its_record(serve, run):
    run(serve(WRONG).llm(), "--max-queries", 2)
    result = run("replay:out", "--max-queries", 9, out="again")
    assert (result.status, result.json["queries"], result.json["stop"]) == (1, 2, "exhausted")
    assert json.loads(Path("again/summary.json").read_text())["verdict"] == "invalid"
