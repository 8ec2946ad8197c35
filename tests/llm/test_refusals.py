"""Servers that will not take one request: its reply limit, or its prompt."""

import pytest

from tests.support.cli import masksynth
from tests.support.llm_server import Raw, Say, error
from tests.support.replies import PROSE, RIGHT

pytestmark = pytest.mark.usefixtures("quick")

# The status, the words, and the longest reply that the server takes after a prompt of 400 tokens.
LIMITS = [
    (400, "max_tokens is too large: {asked}. This model supports at most 16384 completion", 16384),
    (400, "max_tokens: {asked} > 8192, which is the maximum for claude-3-5-haiku-20241022", 8192),
    (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
    (400, "max_tokens must be between 1 and 4096", 4096),
    (400, "Invalid value for max_tokens", 4096),
    (400, "`max_completion_tokens` must be less than or equal to `8192`", 8192),
    (400, "This model's maximum context length is 4096 tokens. You requested {total} (400)", 3696),
    (400, "This model's maximum context length is 32,100 tokens, and you requested {total}", 31700),
    (400, "input length and `max_tokens` exceed context limit: 400 + {asked} > 20000", 19600),
    (422, "`inputs` tokens + `max_new_tokens` must be <= 2048. Given: 400 and {asked}", 1648),
    (429, "Request too large on tokens per min (TPM): Limit 30000, Requested {total}", 29600),
    (402, "This needs more credits, or fewer max_tokens. You can only afford 5000.", 5000),
    (500, "The request exceeds the available context size", 3000),
]


@pytest.mark.parametrize(("status", "words", "most"), LIMITS)
def test_a_shorter_limit_is_found_and_kept(serve, run, logged, provider, status, words, most):
    replies = [PROSE, RIGHT]

    def limited(request):
        asked = request.reply_limit
        refusal = error(status, words.format(asked=asked, total=asked + 400))
        return refusal if asked > most else replies.pop(0)

    summary = run(serve(limited).llm(provider=provider), "--retries", 0).json
    assert (summary["accepted"], summary["queries"]) == (True, 2)
    assert all(most / 2 < reply["reply_limit"] <= most for reply in logged("reply"))
    assert {attempt["query"] for attempt in logged("attempt")} == {1}


@pytest.mark.parametrize(
    "trouble",
    [
        error(429, "This would exceed 8,000 output tokens per minute. Reduce the maximum tokens."),
        Raw(200, {"error": {"type": "rate_limit_error", "message": "Over 8,000 output tokens"}}),
        error(503, "The moderation service is down"),
        error(500, "context deadline exceeded"),
    ],
)
def test_passing_trouble_is_neither_a_limit_nor_a_refusal(serve, run, trouble):
    server = serve(trouble, RIGHT)
    assert (run(server.llm()).json["queries"], server.requests[1].reply_limit) == (1, 32_000)


def test_replies_that_a_small_context_cuts_off_stop_the_run(serve, run):
    too_long = error(400, "The maximum context length is 2048 tokens")
    result = run(serve(too_long, Say("Hm", finish="length")).llm())
    assert (result.status, "the server allows only" in result.stderr) == (3, True)


REFUSALS = [
    error(400, "The response was filtered", "content_filter"),
    error(400, "We've limited access to this content", "invalid_prompt"),
    error(400, "Output blocked by content filtering policy"),
    error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
    error(403, "Your input was flagged by moderation"),
    Raw(200, {"error": {"message": "No", "code": "content_policy_violation"}}),
]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_refused_query_is_free_and_the_comparison_goes_on(serve, provider, refusal):
    llm = serve(refusal, RIGHT).llm(provider=provider)
    options = "--spec", "cvrp", "--seeds", 2, "--jobs", 1, "--price", "1,1", "--json"
    result = masksynth("compare", "--llm", llm, *options)
    first, second = result.lines
    assert (result.status, first["accepted"], second["accepted"]) == (0, True, True)
    assert first["outcomes"] == {"refusal": 1, "accepted": 1}
    assert (first["refused"], first["cost_usd"], first["cost_sources"]) == (1, 0.0005, ["given"])


def test_a_prompt_that_fits_no_limit_is_refused(serve, run, logged):
    too_long = error(400, "The input is too big", "context_length_exceeded")
    server = serve(*[too_long] * 8, RIGHT)
    assert run(server.llm()).json["outcomes"] == {"refusal": 1, "accepted": 1}
    assert "too big" in logged("reply")[0]["refused"]
    assert server.requests[-1].reply_limit == 32_000


def test_an_unknown_400_is_the_prompts_only_once_the_settings_have_worked(serve, run):
    odd = error(400, "Something is odd")
    assert run(serve(PROSE, odd, RIGHT).llm()).json["refused"] == 1
    assert run(serve(odd, RIGHT).llm(), out="first").status == 3


def test_endless_refusals_end_that_run_alone_and_it_resumes(serve):
    server = serve(*[REFUSALS[0]] * 5, RIGHT)
    command = "compare", "--out", "out", "--json", "--jobs", 1
    result = masksynth(*command, "--llm", server.llm(), "--spec", "cvrp", "--seeds", 2)
    assert [run["stop"] for run in result.lines] == ["refused", "accepted"]
    assert (result.status, "was filtered" in result.stderr) == (3, True)
    assert (masksynth(*command, "--resume").status, len(server.requests)) == (0, 7)
