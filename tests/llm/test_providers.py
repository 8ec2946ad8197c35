"""Providers as they misbehave, through the real SDKs."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from masksynth.llm.names import ModelName, parse_model, short_names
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
        Raw(200, "<html>One moment</html>"),
        Raw(200, "upstream connect error"),
        Raw(200, [1]),
        Say("", finish="error"),
        DROP,
        STALL,
        TRICKLE,
    ],
)
def test_passing_trouble_is_retried_and_counted_apart(serve, run, provider, trouble):
    server = serve(trouble, RIGHT)
    timeout = 0.3 if trouble in (STALL, TRICKLE) else 60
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
        (error(429, "Over your current quota", "insufficient_quota", Retry_After=1), "quota"),
        (error(429, "You exceeded your current quota"), "quota"),
        (error(429, "Over your current quota: RequestsPerDay. Please retry in 1s."), "quota"),
        (error(400, "Your credit balance is too low"), "quota"),
    ],
)
def test_lasting_trouble_stops_at_once_and_resumes(
    serve, run, monkeypatch, provider, refusal, cause
):
    server = serve(PROSE, refusal, RIGHT)
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.llm("", provider).partition("@")[2])

    stopped = run(server.llm(provider=provider))
    assert (stopped.status, stopped.stdout, len(server.requests)) == (3, "", 2)
    assert cause in stopped.stderr
    assert "--resume" in stopped.stderr
    assert KEY not in stopped.stderr + "".join(path.read_text() for path in Path("out").iterdir())

    summary = run(server.llm(provider=provider), "--resume").json
    assert (summary["accepted"], summary["queries"], len(server.requests)) == (True, 2, 3)


def test_a_misspelt_model_can_be_mended_on_resuming(serve, run, monkeypatch):
    server = serve(error(404, "No such model"), RIGHT)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    assert run(server.llm("gpt-4o-mimi")).status == 3
    assert run(server.llm("gpt-4o-mini"), "--resume").json["cost_usd"] > 0


def test_only_what_the_user_set_is_sent_and_no_key_is_needed(serve, run, provider):
    server = serve(RIGHT)
    limit = {"openai": "max_completion_tokens", "anthropic": "max_tokens"}[provider]
    assert run(server.llm(provider=provider)).status == 0
    assert server.requests[0].body.keys() - {"stream_options"} == {
        "model",
        "messages",
        "stream",
        limit,
    }
    assert server.requests[0].reply_limit == 32_000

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
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    run("anthropic:m")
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
    assert (result.status, len(server.requests)) == (3, 4)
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


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["openai:a@http://h:1/v1", "anthropic:b", "search"], ["a", "b", "search"]),
        (["openai:a@http://h:1/v1", "openai:a@http://h:2/v1"], ["a@h:1", "a@h:2"]),
        (["openai:a", "openai:a@http://h/v1", "openai:b"], ["openai:a", "a@h", "b"]),
        (["openai:a@http://h/x", "openai:a@http://h/y"], None),
        (["a", "function:a"], None),
        (["replay:openai:a@http://h/v1", "mine: tuned"], ["replay:a", "mine: tuned"]),
    ],
)
def test_names_are_as_short_as_they_can_be_told_apart(labels, names):
    assert list(short_names(labels).values()) == (names or labels)


@pytest.mark.parametrize(
    "broken",
    [
        Say(None, finish="insufficient_system_resource"),
        Say("Half a reply about the credit balance", finish="error"),
        Raw(200, {"error": {"message": "Upstream"}, "usage": Say("").body("openai", "")["usage"]}),
    ],
)
def test_a_reply_that_the_server_broke_off_is_an_attempt(serve, run, broken):
    summary = run(serve(broken, RIGHT).llm()).json
    assert (summary["queries"], summary["attempts"], summary["outcomes"]) == (1, 1, {"accepted": 1})


QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    "limit",
    [
        Raw(429, [{"error": {"message": QUOTA, "details": [{"retryDelay": "0.2s"}]}}]),
        error(429, f"{QUOTA} Please retry in 200.5ms."),
        error(429, QUOTA, Retry_After="0.2"),
    ],
)
def test_a_quota_per_minute_is_waited_for(serve, run, logged, limit):
    assert run(serve(limit, RIGHT).llm()).status == 0
    refused, answered = (datetime.fromisoformat(logged(k)[0]["time"]) for k in ("attempt", "reply"))
    assert (answered - refused).total_seconds() >= 0.2


def test_an_overrun_does_not_cost_the_limit_where_max_tokens_is_refused(serve, run):
    server = serve(Say(PROSE, tokens=(400, 301)), error(400, "Unsupported: max_tokens"), RIGHT)
    assert run(server.llm(), "--reply-tokens", 300).status == 0
    assert [r.body.get("max_completion_tokens") for r in server.requests] == [300, None, 300]


@pytest.mark.parametrize(
    "refusal",
    [
        error(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
        error(400, "This model is not accessible via the /chat/completions endpoint"),
        Raw(404, {"detail": "Not Found"}),
    ],
)
def test_a_model_that_only_the_responses_api_serves(serve, run, refusal):
    failed = Raw(200, {"status": "failed", "error": {"message": "Oops"}, "output": []})
    right = Say(RIGHT, usage={"output_tokens_details": {"reasoning_tokens": 7}})
    server = serve(refusal, failed, Say("", finish="length"), Say(None, refusal="No."), right)
    summary = run(server.llm(), "--retries", 1).json
    assert summary["outcomes"] == {"cut_off": 1, "refusal": 1, "accepted": 1}
    assert (summary["input_tokens"], summary["output_tokens"]) == (1200, 300)
    assert [r.path for r in server.requests] == ["/v1/chat/completions"] + ["/v1/responses"] * 4
    assert server.requests[1].prompt == server.requests[0].prompt
    assert server.requests[1].body.items() >= {("max_output_tokens", 32_000), ("store", False)}


def test_an_anthropic_stream_under_a_wrong_content_type(serve, run, logged):
    events = [
        {"type": "message_start", "message": {"usage": {"input_tokens": 400, "output_tokens": 1}}},
        {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hm."}},
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": RIGHT[:50]}},
        {"type": "ping"},
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": RIGHT[50:]}},
        {"type": "message_delta", "delta": {}, "usage": {"input_tokens": None, "output_tokens": 9}},
        {"type": "message_stop"},
    ]
    overloaded = {"type": "error", "error": {"message": "Overloaded"}}

    def stream(events):
        return Raw(
            200, "".join(f"event: {e['type']}\r\ndata: {json.dumps(e)}\r\n\r\n" for e in events)
        )

    server = serve(stream(events[:3]), stream([events[0], overloaded]), stream(events))
    summary = run(server.llm(provider="anthropic"), "--reply-tokens", 64_000).json
    assert [summary[key] for key in ("attempts", "input_tokens", "output_tokens")] == [2, 400, 9]
    assert (logged("reply")[0]["reply"], server.requests[0].body["stream"]) == (RIGHT, True)
    unstreamed = serve(RIGHT).llm(provider="anthropic")
    assert run(unstreamed, "--reply-tokens", 64_000, out="second").json["accepted"]
