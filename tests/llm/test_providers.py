"""Providers as they misbehave, through the real SDKs."""

from datetime import datetime
from pathlib import Path

import pytest

from masksynth.llm.providers import ModelName, parse_model
from tests.support.llm_server import DROP, STALL, TRICKLE, Raw, Say, error
from tests.support.replies import PROSE, RIGHT

pytestmark = pytest.mark.usefixtures("quick")

KEY = "sk-test-0123456789abcdef"


@pytest.mark.parametrize(
    "trouble",
    [
        error(429, "Slow down"),
        error(500, "Oops"),
        error(529, "Overloaded"),
        Raw(502, "<html>Bad gateway</html>"),
        Raw(200, {"choices": None, "usage": None}),
        Raw(200, '{"choices": [{"mess'),
        DROP,
        STALL,
        TRICKLE,
    ],
)
def test_passing_trouble_is_retried_and_counted_apart(serve, run, provider, trouble):
    server = serve(trouble, RIGHT)
    timeout = 0.5 if trouble in (STALL, TRICKLE) else 60
    summary = run(server.llm(provider=provider), "--timeout", timeout).json
    assert (summary["accepted"], summary["queries"], summary["input_tokens"]) == (True, 1, 400)
    assert summary["attempts"] >= 1  # on a busy machine a short time-out may strike again


def test_retry_after_is_waited_for(serve, run, logged):
    assert run(serve(error(429, "Slow down", Retry_After="0.3"), RIGHT).llm()).status == 0
    refused, answered = (datetime.fromisoformat(logged(k)[0]["time"]) for k in ("attempt", "reply"))
    assert (answered - refused).total_seconds() >= 0.3


def test_an_endless_retry_after_is_not_waited_for(serve, run):
    result = run(serve(error(429, "Slow down", Retry_After=86400)).llm())
    assert result.status == 3
    assert "86,400 s" in result.stderr


@pytest.mark.parametrize(("options", "requests"), [([], 4), (["--retries", 0], 1)])
def test_retries_are_bounded(serve, run, provider, options, requests):
    server = serve(error(500, "Oops"))
    result = run(server.llm(provider=provider), *options)
    assert (result.status, len(server.requests)) == (3, requests)
    assert "Oops" in result.stderr


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "_API_KEY"),
        (error(404, "The model does not exist", "model_not_found"), "unknown model"),
        (error(429, "You exceeded your current quota", "insufficient_quota"), "quota"),
        (error(400, "Your credit balance is too low"), "quota"),
        (error(400, "The prompt is longer than the context"), "longer than the context"),
    ],
)
def test_lasting_trouble_stops_at_once_and_resumes(
    serve, run, monkeypatch, provider, refusal, cause
):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    server = serve(PROSE, refusal, RIGHT)

    stopped = run(server.llm(provider=provider))
    assert (stopped.status, stopped.stdout, len(server.requests)) == (3, "", 2)
    assert cause in stopped.stderr
    assert "--resume" in stopped.stderr
    assert KEY not in stopped.stderr + "".join(path.read_text() for path in Path("out").iterdir())

    summary = run(server.llm(provider=provider), "--resume").json
    assert (summary["accepted"], summary["queries"], len(server.requests)) == (True, 2, 3)


def test_a_misspelt_model_can_be_mended_on_resuming(serve, run):
    server = serve(error(404, "No such model"), RIGHT)
    assert run(server.llm("gpt-4o-mimi")).status == 3
    assert run(server.llm("gpt-4o-mini"), "--resume").json["cost_usd"] > 0


def test_only_what_the_user_set_is_sent_and_no_key_is_needed(serve, run, provider):
    server = serve(RIGHT)
    limit = {"openai": "max_completion_tokens", "anthropic": "max_tokens"}[provider]
    assert run(server.llm(provider=provider)).status == 0
    assert server.requests[0].body.keys() == {"model", "messages", limit}

    options = "--temperature", 0, "--reply-tokens", 300, "--reply-parameter", "max_tokens"
    assert run(server.llm(provider=provider), *options, out="second").status == 0
    assert server.requests[1].body.items() >= {("temperature", 0), ("max_tokens", 300)}
    assert "max_completion_tokens" not in server.requests[1].body


@pytest.mark.parametrize("known", [{"max_tokens"}, set()])
def test_a_server_that_refuses_unknown_parameters(serve, run, known):
    replies = [PROSE, RIGHT]

    def strict(request):
        unknown = request.body.keys() - {"model", "messages"} - known
        return error(400, f"Unknown parameter: {unknown}") if unknown else replies.pop(0)

    summary = run(serve(strict).llm(), "--retries", 0).json
    assert (summary["accepted"], summary["attempts"]) == (True, 2 - len(known))


def test_the_key_can_come_from_another_variable(serve, run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-this-one")
    monkeypatch.setenv("LAB_KEY", KEY)
    server = serve(RIGHT)
    run(server.llm(), "--key-variable", "LAB_KEY")
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_anthropics_bearer_token_serves_as_a_key(serve, run, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    server = serve(RIGHT)
    run(server.llm(provider="anthropic"))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("provider", "path", "mend"),
    [
        ("openai", "", "/v1; try adding it"),
        ("openai", "/v1/chat/completions", "leave /chat/completions out"),
        ("anthropic", "/v1", "without /v1"),
    ],
)
def test_a_wrong_base_url_is_named_with_its_mend(serve, run, provider, path, mend):
    server = serve(RIGHT)
    result = run(f"{provider}:m@{server.url}{path}")
    assert (result.status, len(server.requests)) == (3, 1)
    assert f"{server.url}{path}: " in result.stderr
    assert mend in result.stderr


def test_a_web_page_is_named_as_such(serve, run, provider):
    server = serve(Raw(200, "<!doctype html><title>Sign in</title>"))
    result = run(server.llm(provider=provider))
    assert (result.status, len(server.requests)) == (3, 1)
    assert all(part in result.stderr for part in (server.url, "HTML", "/v1"))


@pytest.mark.parametrize("tokens", [None, (0, 0), (None, None), ("many", -1)])
def test_without_usage_tokens_are_unknown_and_queries_still_bind(serve, run, provider, tokens):
    server = serve(PROSE, Say(PROSE, tokens=tokens))
    result = run(server.llm(provider=provider), "--max-queries", 3)
    assert (result.status, result.json["queries"], len(server.requests)) == (1, 3, 3)
    assert [result.json[key] for key in ("input_tokens", "output_tokens", "cost_usd")] == [None] * 3


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Search", ("search",)),
        (
            "openai:llama3:8b@http://localhost:1/v1",
            ("openai", "llama3:8b", "http://localhost:1/v1"),
        ),
        ("anthropic:claude@20250101", ("anthropic", "claude@20250101")),
        ("openai:@org/model@https://host/v1", ("openai", "@org/model", "https://host/v1")),
        ("replay:runs/a@b", ("replay", "runs/a@b")),
    ],
)
def test_model_names(text, parts):
    assert parse_model(text) == ModelName(*parts)
