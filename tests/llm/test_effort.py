"""`--effort` and `--extra-body`: sent, recorded, shown, and kept on resuming."""

import json
from pathlib import Path

import pytest

from masksynth import compare_models
from tests.support.cli import masksynth
from tests.support.llm_server import error
from tests.support.replies import PROSE, RIGHT

pytestmark = pytest.mark.usefixtures("quick")


def test_effort_in_both_of_openais_apis(serve, run):
    server = serve(error(400, "Use v1/responses"), RIGHT)
    extra = {"reasoning": {"summary": "auto"}, "top_k": 5}
    summary = run(server.llm(), "--effort", "High", "--extra-body", json.dumps(extra)).json
    chat, responses = (request.body for request in server.requests)
    assert (chat["reasoning_effort"], chat["top_k"]) == ("high", 5)
    assert responses["reasoning"] == {"effort": "high", "summary": "auto"}
    assert (summary["effort"], summary["extra_body"]) == ("high", extra)


@pytest.mark.parametrize(
    ("effort", "thinking", "config"),
    [("max", "adaptive", {"effort": "max"}), ("none", "disabled", None)],
)
def test_anthropics_thinking_is_switched_with_the_effort(serve, run, effort, thinking, config):
    server = serve(RIGHT)
    run(server.llm(provider="anthropic"), "--effort", effort, "--extra-body", '{"top_k": 5}')
    body = server.requests[0].body
    assert (body["thinking"], body.get("output_config")) == ({"type": thinking}, config)
    assert body["top_k"] == 5


@pytest.mark.parametrize(
    "words",
    [
        "adaptive thinking is not supported on this model",
        "This model does not support the effort parameter.",
    ],
)
def test_an_older_model_thinks_within_a_number_of_tokens(serve, run, words):
    server = serve(error(400, words), RIGHT)
    run(server.llm(provider="anthropic"), "--effort", "high", "--reply-tokens", 8000)
    body = server.requests[1].body
    assert body["thinking"] == {"type": "enabled", "budget_tokens": 6000}
    assert "output_config" not in body


@pytest.mark.parametrize(
    ("options", "named"),
    [(["--effort", "xhigh"], "effort 'xhigh'"), (["--extra-body", '{"top_k": 5}'], "top_k")],
)
def test_what_the_user_chose_is_never_dropped(serve, run, provider, options, named):
    server = serve(error(400, f"Unsupported: {named}"), RIGHT)
    result = run(server.llm(provider=provider), *options)
    assert (result.status, len(server.requests), named in result.stderr) == (3, 1, True)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--effort", "hihg"),
        *(
            ("--extra-body", body)
            for body in ("{top_k: 5}", "[1]", '{"a": NaN}', '{"max_tokens": 9}', '{"n": 8}')
        ),
    ],
)
def test_a_bad_value_is_named_before_anything_is_sent(serve, run, option, value):
    server = serve(RIGHT)
    result = run(server.llm(), option, value)
    assert (result.status, server.requests, option in result.stderr) == (2, [], True)


def test_resuming_keeps_both_and_refuses_a_change(serve, run):
    server = serve(PROSE, RIGHT)
    run(server.llm(), "--effort", "low", "--extra-body", '{"a": 1}', "--max-queries", 1)
    for option, value, was in [("--effort", "high", "low"), ("--extra-body", "{}", '{"a": 1}')]:
        assert f"with {option} {was}" in run(server.llm(), "--resume", option, value).stderr
    assert run(server.llm(), "--resume", "--max-queries", 2).status == 0
    assert server.requests[1].body.items() >= {("reasoning_effort", "low"), ("a", 1)}


def test_a_comparison_shows_how_each_model_was_asked(serve):
    llm = serve(RIGHT).llm()
    thinker = {"llm": llm, "label": "thinker", "effort": "xhigh", "extra_body": {"tag": "<b>"}}
    compare_models([llm, thinker], ["cvrp"], seeds=1, out="out")
    shown = masksynth("compare", "--out", "out", "--resume").stdout
    row = shown.partition("How each was asked\n")[2].splitlines()[2]
    assert row.split(maxsplit=2) == ["thinker", "xhigh", '{"tag": "<b>"}']
    for name in ("report.html", "tables.tex", "runs.csv"):
        assert "xhigh" in Path("out", name).read_text()
    assert '"<b>' not in Path("out/report.html").read_text()
    changed = masksynth("compare", "--out", "out", "--resume", "--effort", "low")
    assert "started without --effort" in changed.stderr
