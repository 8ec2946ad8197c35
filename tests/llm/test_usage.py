"""What a reply used and cost, as different servers report it."""

from pathlib import Path

import pytest

from tests.support.cli import masksynth
from tests.support.llm_server import Say
from tests.support.replies import PROSE, RIGHT

pytestmark = pytest.mark.usefixtures("quick")

THOUGHT = Say(None, finish="length")


@pytest.mark.parametrize(
    ("usage", "output", "reasoning"),
    [
        ({"total_tokens": 1016}, 996, 572),
        ({"total_tokens": 1016, "completion_tokens_details": {"reasoning_tokens": 570}}, 996, 570),
        ({"total_tokens": 1016, "completion_tokens": None}, 996, None),
        ({"total_tokens": 444, "completion_tokens_details": {"reasoning_tokens": 9}}, 424, 9),
        ({"total_tokens": 0}, 424, None),
    ],
)
def test_thinking_that_only_the_total_shows_is_output(serve, run, usage, output, reasoning):
    summary = run(serve(Say(RIGHT, tokens=(20, 424), usage=usage)).llm(), "--price", "1,10").json
    assert (summary["output_tokens"], summary["reasoning_tokens"]) == (output, reasoning)
    assert summary["cost_usd"] == pytest.approx((20 + 10 * output) / 1e6)


def test_counts_that_the_server_leaves_out_are_unknown(serve, run, provider):
    summary = run(serve(RIGHT).llm(provider=provider)).json
    assert (summary["cached_tokens"], summary["reasoning_tokens"]) == (None, None)
    assert (summary["input_tokens"], summary["estimated_tokens"]) == (400, None)


def test_a_count_of_zero_stays_zero(serve, run):
    usage = {"prompt_cache_hit_tokens": 0, "completion_tokens_details": {"reasoning_tokens": 0}}
    summary = run(serve(Say(RIGHT, usage=usage)).llm()).json
    assert (summary["cached_tokens"], summary["reasoning_tokens"]) == (0, 0)


@pytest.mark.parametrize(
    "usage", [{"cost": 0.25}, {"estimated_cost": 0.25}, {"cost": {"total_cost": 0.25}}]
)
def test_a_stated_cost_wins(serve, run, usage):
    summary = run(serve(Say(RIGHT, usage=usage)).llm(), "--price", "1,1").json
    assert (summary["cost_usd"], summary["cost_sources"]) == (0.25, ["stated"])
    assert "the server stated" in Path("out/report.html").read_text()


@pytest.mark.parametrize("cost", [-1, "free", True, float("nan")])
def test_an_impossible_cost_is_passed_over(serve, run, cost):
    summary = run(serve(Say(RIGHT, usage={"cost": cost})).llm(), "--price", "1,1").json
    assert (summary["cost_usd"], summary["cost_sources"]) == (0.0005, ["given"])


def test_a_budget_holds_against_stated_costs(serve, run):
    options = "--price", "1,1", "--reply-tokens", 100, "--max-cost", 1
    summary = run(serve(Say(PROSE, usage={"cost": 0.15})).llm(), *options).json
    assert summary["stop"] == "max_cost"
    assert 0.5 < summary["cost_usd"] <= 1


def test_the_report_says_where_each_price_came_from(serve, monkeypatch):
    hosted, local = serve(RIGHT), serve(RIGHT)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{hosted.url}/v1")
    models = "--llm", "openai:gpt-4o-mini", "--llm", local.llm("gpt-4o-mini")
    result = masksynth("compare", *models, "--spec", "cvrp", "--seeds", 1, "--out", "out")
    own, namesake = result.stdout.partition("dollars follow")[2].splitlines()[1:3]
    assert own.endswith("the list price in genai-prices")
    assert "the hosted model of the same name" in namesake
    for name in ("report.html", "tables.tex"):
        assert "the hosted model of the same name" in Path("out", name).read_text()


def test_after_one_overrun_max_tokens_is_sent_also_by_later_runs(serve):
    def ignores_the_new_name(request):
        return Say(PROSE, tokens=(400, request.body.get("max_tokens", 900)))

    server = serve(ignores_the_new_name)
    options = "--spec", "cvrp", "--seeds", 2, "--jobs", 1, "--reply-tokens", 300, "--out", "out"
    masksynth("compare", "--llm", server.llm(), *options, "--max-queries", 2)
    masksynth("compare", "--out", "out", "--resume", "--max-queries", 3)
    assert [request.body.get("max_tokens") for request in server.requests] == [None] + [300] * 5


@pytest.mark.parametrize("thought", [THOUGHT, Say("<think>Let me see", finish="length")])
def test_three_cut_off_thoughts_stop_until_the_limit_is_raised(serve, run, provider, thought):
    server = serve(thought, thought, thought, RIGHT)
    llm = server.llm(provider=provider)
    for options in ([], ["--resume"]):
        stopped = run(llm, *options)
        assert (stopped.status, len(server.requests)) == (3, 3)
        assert "--reply-tokens" in stopped.stderr
    assert run(llm, "--resume", "--reply-tokens", 16000).json["queries"] == 4


def test_cut_off_thoughts_count_only_in_a_row(serve, run):
    server = serve(THOUGHT, THOUGHT, Say(PROSE, finish="length"), THOUGHT, THOUGHT, RIGHT)
    assert run(server.llm()).json["queries"] == 6
