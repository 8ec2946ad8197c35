"""Replies that take long, and what is charged for those that never end."""

import socket

import pytest

from tests.support.cli import masksynth
from tests.support.llm_server import DROP, STALL, Raw, Say, Stream, error
from tests.support.replies import PROSE, RIGHT

pytestmark = pytest.mark.usefixtures("quick")

PING = b": still there\n\n"


@pytest.fixture(params=["openai", "responses", "anthropic"])
def model(request, serve):
    """Starts a server that is asked through this API, and gives it with the model's name."""

    def start(*steps):
        server = serve(*steps)
        if request.param != "responses":
            return server, server.llm(provider=request.param)
        server.paths = {"/v1/responses?api-version=1"}
        return server, f"{server.llm()}/responses?api-version=1"

    return start


def half_then(*events):
    return lambda request: Stream([*request.events(RIGHT)[:3], *events])


def test_a_reply_may_take_longer_than_the_timeout_while_it_arrives(model, run, logged):
    def slowly(request):
        first, *others = request.events(RIGHT)
        return Stream([first, *[PING] * 12, *others], pause=0.1)

    _, llm = model(slowly)
    summary = run(llm, "--timeout", 1).json
    assert [summary[key] for key in ("attempts", "input_tokens", "output_tokens")] == [0, 400, 100]
    assert logged("reply")[0]["reply"] == RIGHT


def test_a_server_may_answer_without_a_stream(model, run):
    server, llm = model(RIGHT)
    server.streams = False
    assert (run(llm).json["output_tokens"], server.requests[0].body["stream"]) == (100, True)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Your organization must be verified to stream this model"),
        error(400, "Unrecognized request argument"),
        error(500, "Streaming is not supported"),
        Raw(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}),
    ],
)
def test_a_server_may_refuse_to_stream(model, run, refusal):
    replies = [PROSE, RIGHT]
    server, llm = model(lambda request: refusal if request.body.get("stream") else replies.pop(0))
    summary = run(llm, "--retries", 0).json
    assert (summary["attempts"], summary["output_tokens"]) == (1, 200)
    assert server.requests[-1].reply_limit == 32_000


def test_a_server_whose_streams_lack_usage_is_then_asked_without(serve):
    server = serve(lambda request: Say(RIGHT, tokens=None) if "stream" in request.body else RIGHT)
    options = "--spec", "cvrp", "--seeds", 3, "--jobs", 1, "--json"
    runs = masksynth("compare", "--llm", server.llm(), *options).lines
    assert [each["output_tokens"] for each in runs] == [None, 100, 100]


def test_a_server_that_never_counts_is_streamed_again(serve, run):
    server = serve(Say(PROSE, tokens=None))
    run(server.llm(), "--max-queries", 3)
    assert ["stream" in request.body for request in server.requests] == [True, False, True]


def test_streaming_can_be_switched_off(serve, run):
    server = serve(RIGHT)
    assert run(server.llm(), "--extra-body", '{"stream": false}').json["output_tokens"] == 100
    assert "stream_options" not in server.requests[0].body


OVERLOADED = {"type": "error", "error": {"message": "Overloaded"}}
BROKEN = {
    "silence": STALL,
    "dropped": DROP,
    "half, then silence": half_then(STALL),
    "half, then closed": half_then(),
    "half, then an error": half_then(OVERLOADED),
    "a gateway's time-out": error(504, "Timed out"),
}


@pytest.mark.parametrize("broken", BROKEN.values(), ids=BROKEN)
def test_a_budget_for_one_request_pays_for_one_broken_attempt(model, run, broken):
    server, llm = model(broken)
    options = "--price", "1,1", "--max-cost", 0.05, "--timeout", 0.3
    result = run(llm, *options)
    summary = result.json
    assert (result.status, summary["stop"], len(server.requests)) == (1, "max_cost", 1)
    assert 0.032 < summary["cost_usd"] == pytest.approx(summary["attempt_tokens"] / 1e6)
    assert summary["cost_sources"] == ["worst_case"]


def test_a_charge_outlives_resuming_and_binds_a_comparison(serve):
    server = serve(DROP)
    command = "compare", "--out", "out", "--json"
    options = "--llm", server.llm(), "--spec", "cvrp", "--seeds", 1, "--max-total-tokens", 70_000
    assert masksynth(*command, *options).json["charged_attempts"] == 2
    assert 60_000 < masksynth(*command, "--resume").json["attempt_tokens"] <= 70_000
    assert server.requests[-1].reply_limit < 6000


def test_keep_alives_alone_do_not_last_for_ever(serve, run):
    summary = run(serve(Stream([PING] * 1000, pause=0.02), RIGHT).llm(), "--timeout", 0.3).json
    assert summary["accepted"]
    assert summary["charged_attempts"] >= 1


@pytest.mark.parametrize(
    "free", [error(429, "Slow down"), error(500, "Oops"), Stream([OVERLOADED])]
)
def test_an_attempt_that_no_model_worked_on_is_free(model, run, free):
    _, llm = model(free, RIGHT)
    summary = run(llm, "--price", "1,1").json
    assert (summary["attempts"], summary["cost_usd"]) == (1, 0.0005)


def test_a_broken_reply_with_usage_is_charged_that(serve, run, provider):
    server = serve(Say("Half", finish="error"), RIGHT)
    assert run(server.llm(provider=provider), "--price", "1,1").json["cost_usd"] == 0.001


def test_a_failed_connection_is_free(run, logged):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = run(f"openai:m@http://127.0.0.1:{closed.getsockname()[1]}/v1")
    assert "is the server running" in result.stderr
    assert [attempt["charged"] for attempt in logged("attempt")] == [None] * 4
