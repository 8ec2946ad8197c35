"""What a reply used and cost, as different servers report it."""

import json
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import genai_prices
import pytest

from masksynth.evolution.settings import resolve_settings
from masksynth.llm import charges
from masksynth.llm.prices import Usage
from tests.support.cli import masksynth
from tests.support.llm_server import Raw, Say, error
from tests.support.replies import PROSE, RIGHT, WRONG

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
    prices = result.stdout.partition("dollars follow")[2].partition("\n\n")[0]
    assert prices.count("the list price in genai-prices") == 1
    for name in ("report.html", "tables.tex"):
        assert "the list price in genai-prices" in Path("out", name).read_text()


@pytest.mark.parametrize(("is_byok", "cost"), [(True, 0.21), (False, 0.01), (None, 0.01)])
def test_the_upstream_cost_is_added_only_with_the_users_own_key(serve, run, is_byok, cost):
    usage = {"cost": 0.01, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 0.2}}
    assert run(serve(Say(RIGHT, usage=usage)).llm()).json["cost_usd"] == pytest.approx(cost)


def test_a_fee_alone_is_not_the_cost(serve, run):
    server = serve(Say(RIGHT, usage={"cost": 0, "is_byok": True}))
    assert run(server.llm(), "--price", "1,1").json["cost_usd"] == 0.0005


def listed(name, url, at=None):
    usage = genai_prices.Usage(input_tokens=1000, output_tokens=1000)
    found = genai_prices.calc_price(usage, name, provider_api_url=url, genai_request_timestamp=at)
    return pytest.approx(float(found.total_price))


THOUSANDS = Usage(input_tokens=1000, output_tokens=1000)


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("gpt-oss-120b", "https://api.cerebras.ai/v1"),
        ("openai/gpt-oss-120b", "https://api.groq.com/openai/v1"),
        ("openai/gpt-4o-mini", "https://openrouter.ai/api/v1"),
        ("gpt-4o-mini", "https://lab.openai.azure.com/openai/deployments/d?api-version=1"),
    ],
)
def test_a_model_has_its_hosts_price(name, url, monkeypatch):
    """Only the list is read. Nothing is sent."""
    assert resolve_settings({"llm": f"openai:{name}@{url}"}).price.of(THOUSANDS) == listed(
        name, url
    )
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    assert resolve_settings({"llm": f"openai:{name}"}).price.of(THOUSANDS) == listed(name, url)


def test_a_reply_has_its_hours_price_and_budgets_reserve_the_dearest(monkeypatch):
    name, url = "deepseek-chat", "https://api.deepseek.com"
    settings, costs = resolve_settings({"llm": f"openai:{name}@{url}"}), []
    for hour in range(24):
        at = datetime.now(UTC).replace(hour=hour)
        monkeypatch.setattr(charges, "datetime", SimpleNamespace(now=lambda _, at=at: at))
        costs.append(charges.cost_of(settings, THOUSANDS)[0])
        assert costs[-1] == listed(name, url, at)
    assert min(costs) < max(costs) == settings.price.of(THOUSANDS)


@pytest.mark.parametrize("url", ["http://localhost:1/v1", "https://llm.example/v1"])
def test_a_namesake_has_no_price(url):
    assert resolve_settings({"llm": f"openai:gpt-4o-mini@{url}"}).price is None


def test_a_namesake_keeps_no_dollar_budget_until_it_is_priced(serve, run):
    llm = serve(RIGHT).llm("gpt-4o-mini")
    assert "--price" in run(llm, "--max-cost", 1).stderr
    assert run(llm).json["cost_usd"] is None


def test_after_one_overrun_max_tokens_is_sent_also_by_later_runs(serve):
    def ignores_the_new_name(request):
        return Say(PROSE, tokens=(400, request.body.get("max_tokens", 900)))

    server = serve(ignores_the_new_name)
    options = "--spec", "cvrp", "--seeds", 2, "--jobs", 1, "--reply-tokens", 300, "--out", "out"
    masksynth("compare", "--llm", server.llm(), *options, "--max-queries", 2)
    masksynth("compare", "--out", "out", "--resume", "--max-queries", 3)
    assert [request.body.get("max_tokens") for request in server.requests] == [None] + [300] * 5


@pytest.mark.parametrize(
    "thought",
    [
        THOUGHT,
        Say("<think>Let me see", finish="length"),
        Say("Let me see, with no tag", finish="length"),
        Say(RIGHT[:-30], finish="length"),
    ],
)
def test_three_cut_off_replies_stop_until_the_limit_is_raised(serve, run, provider, thought):
    server = serve(thought, thought, thought, RIGHT)
    llm = server.llm(provider=provider)
    for options in ([], ["--resume"]):
        stopped = run(llm, *options)
        assert (stopped.status, len(server.requests)) == (3, 3)
        assert "--reply-tokens" in stopped.stderr
    assert run(llm, "--resume", "--reply-tokens", 64_000).json["queries"] == 4


@pytest.mark.parametrize("between", [PROSE, Say(f"{WRONG}This works bec", finish="length")])
def test_cut_off_replies_count_only_in_a_row(serve, run, between):
    server = serve(THOUGHT, THOUGHT, between, THOUGHT, THOUGHT, RIGHT)
    assert run(server.llm()).json["queries"] == 6


def test_a_rules_condition_is_code_also_if_its_reply_is_cut_off(serve, run):
    server = serve(
        *[Say("condition = visited\nBecause", finish="length")] * 4,
        Say("Okay. Let me think", finish="length"),
    )
    assert run(server.llm(), "--strategy", "rules").status == 3
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["queries"], summary["cut_off"], summary["outcomes"]["cut_off"]) == (7, 7, 3)


@pytest.mark.parametrize("details", [None, {"reason": "something_new"}])
def test_an_incomplete_response_is_cut_off_whatever_the_reason(serve, details):
    body = Say("Hm").body("responses", "m") | {
        "status": "incomplete",
        "incomplete_details": details,
    }
    server = serve(error(400, "Use v1/responses"), Raw(200, body))
    result = masksynth(
        "compare", "--llm", server.llm("m"), "--spec", "cvrp", "--seeds", 2, "--jobs", 1
    )
    assert (result.status, len(server.requests)) == (3, 4)
    row = result.stdout.partition("Cut off, refused or broken\n")[2].splitlines()[1]
    assert row.split()[:3] == ["m", "3", "3"]
