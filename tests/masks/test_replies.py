"""Replies as models write them."""

import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masksynth.evolution import queries
from masksynth.evolution.replies import compact, extract_idea, without_drafts
from masksynth.masks import source
from tests.support.cli import masksynth
from tests.support.llm_server import Raw, Say
from tests.support.replies import OVERLOADING_CODE, PROSE, RIGHT, RIGHT_CODE, WRONG, fenced

pytestmark = pytest.mark.usefixtures("quick")

FUNCTION = RIGHT_CODE.partition("\n\n\n")[2]
HELPER = "def fits(demands, free):\n    return demands <= free + 1e-6\n"
USES_HELPER = FUNCTION.replace(
    "(demands > current_capacity + 1e-6)", "~fits(demands, current_capacity)"
)
EXAMPLE = 'mask = mask_illegal_nodes(1, 2)\nopen("example-ran", "w")\n'
STUB = "def mask_illegal_nodes(visited):\n    return mask\n"

UNTIDY = {
    "a draft in think": f"<think>\n{WRONG}</think>\n{RIGHT}",
    "think without its opening tag": f"{WRONG}</think>\n{RIGHT}",
    "three fences": f"```python\nimport torch\n```\nThen:\n```python\n{FUNCTION}```\n"
    f"Use it so:\n```python\n{EXAMPLE}```",
    "an example in the same fence": fenced(f"{RIGHT_CODE}\n{EXAMPLE}"),
    "a main guard": fenced(f"{RIGHT_CODE}\nif __name__ == '__main__':\n    print(1 / 0)\n"),
    "only a fence": f"```\n{RIGHT_CODE}```",
    "an unclosed fence": f"```Python\n{RIGHT_CODE}",
    "tildes": f"~~~python\n{RIGHT_CODE}~~~\n",
    "no fence": RIGHT_CODE,
    "no fence, amid prose": f"Here it is:\n\n{RIGHT_CODE}\nThat's all, isn't it?",
    "indented in a list": "1. The code:\n" + textwrap.indent(f"```py\n{RIGHT_CODE}```", "   "),
    "CRLF": RIGHT.replace("\n", "\r\n"),
    "second thoughts": f"{WRONG}\nWait, that forgets the load.\n{RIGHT}",
    "the template quoted last": f"{RIGHT}\nIt follows your template:\n```python\n{STUB}```",
    "an idle numpy": fenced(f"import numpy as np\n{RIGHT_CODE}"),
    "a helper before": fenced(f"{HELPER}\n{USES_HELPER}"),
    "a helper after": fenced(f"{USES_HELPER}\n{HELPER}"),
    "a helper in another fence": f"```python\n{HELPER}```\n```python\n{USES_HELPER}```",
}


@pytest.mark.parametrize("reply", UNTIDY.values(), ids=UNTIDY)
def test_the_final_function_is_judged(serve, run, reply):
    result = run(serve(reply).llm(), "--max-queries", 1)
    assert result.status == 0
    with_helper = f"import torch\n\n\n{HELPER}\n\n{USES_HELPER}"
    assert Path("out/mask.py").read_text() in (RIGHT_CODE, with_helper)
    assert not Path("example-ran").exists()


def test_a_bare_body_gets_its_signature():
    code = source.extract_code("```\nleft = ~visited\nreturn left\n```", ["demands", "visited"])
    assert "def mask_illegal_nodes(visited):\n    left = ~visited\n" in code


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Say(PROSE), "no_code"),
        (Say(""), "empty"),
        (Say(None, finish="length"), "cut_off"),
        (Say(RIGHT[:-30], finish="length"), "cut_off"),
        (Say(f"<think>{RIGHT}", finish="length"), "cut_off"),
        (Say(None, finish="refusal", refusal="I cannot help with that."), "refusal"),
        (Raw(200, {"choices": None, "usage": Say("").body("openai", "")["usage"]}), "empty"),
    ],
)
def test_a_reply_without_code_is_a_counted_failure(serve, run, logged, reply, cause):
    summary = run(serve(reply, RIGHT).llm()).json
    assert (summary["accepted"], summary["queries"], summary["output_tokens"]) == (True, 2, 200)
    assert [remark["outcome"] for remark in logged("remark")] == [cause]


def test_anthropic_names_its_causes_differently(serve, run):
    server = serve(Say(None, finish="length"), Say(None, finish="refusal"), RIGHT)
    outcomes = run(server.llm(provider="anthropic")).json["outcomes"]
    assert outcomes == {"cut_off": 1, "refusal": 1, "accepted": 1}


def test_a_reply_past_the_size_limit_is_cut_and_counted(serve, run, logged):
    summary = run(serve("x" * 2 * queries.MAX_REPLY_CHARACTERS, RIGHT).llm()).json
    assert summary["outcomes"] == {"too_long": 1, "accepted": 1}
    assert len(logged("reply")[0]["reply"]) == queries.MAX_REPLY_CHARACTERS


def test_unchanged_code_is_counted_but_not_judged_again(serve, run, logged):
    commented = fenced(OVERLOADING_CODE.replace("    return", "    # mended\n    return"))
    summary = run(serve(WRONG, WRONG, commented, RIGHT).llm()).json
    assert (summary["queries"], summary["outcomes"]["duplicate"]) == (4, 2)
    assert len(logged("candidate")) == 2


def test_broken_code_is_sent_back_with_its_error(serve, run, logged):
    server = serve(fenced("def mask_illegal_nodes(visited)\n    return ~visited\n"), RIGHT)
    assert run(server.llm()).json["outcomes"] == {"error": 1, "accepted": 1}
    assert logged("candidate")[0]["verdict"]["counterexample"] in server.requests[1].prompt


def test_when_every_reply_fails_the_best_attempt_is_shown(serve, logged):
    server = serve(PROSE, WRONG, PROSE)
    options = "--no-repair", "--max-queries", 4, "--out", "out"
    result = masksynth("run", "cvrp", "--llm", server.llm(), *options)
    assert (result.status, len(server.requests)) == (1, 4)
    assert OVERLOADING_CODE in result.stdout
    assert logged("candidate")[0]["verdict"]["counterexample"] in result.stdout
    assert not Path("out/mask.py").exists()


def test_markup_and_escapes_stay_text(serve):
    nasty = "</script><script>alert(1)</script> \x1b[2J [bold]loud[/bold] [/x] \ud800"
    reply = fenced(OVERLOADING_CODE.replace("    return", f"    # {nasty}\n    return"), nasty)
    llm = serve(reply).llm("[red]<b>")
    result = masksynth("run", "cvrp", "--llm", llm, "--no-repair", "--max-queries", 1, "--out", "o")
    report = Path("o/report.html").read_text()
    assert result.status == 1
    assert r"\x1b[2J [bold]loud[/bold] [/x]" in result.stdout
    assert "[red]<b>" in result.stderr
    assert "\x1b" not in result.stdout + result.stderr + report
    assert "<script" not in report
    assert "&lt;/script&gt;" in report
    assert "[red]&lt;b&gt;" in report


@pytest.mark.parametrize(
    ("reply", "idea"),
    [
        (RIGHT, "Forbid whatever breaks a rule."),
        ("Sure!\n**Idea:** Look ahead.\n```\n```", "Look ahead."),
        ("{Look ahead.}\n```\n```", "Look ahead."),
        (RIGHT_CODE, ""),
    ],
)
def test_the_idea(reply, idea):
    assert extract_idea(reply) == idea


PIECES = ["```", "```python\n", "\n", "    ", "<think>", "</think>", "(", "\0", "return x", "@d\n"]
PIECES += ["def mask_illegal_nodes(x):", "import torch\n", "x = y\n", "y = x\n", "\x0c", "é", "\\"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_reply_gives_a_mask_or_nothing(reply):
    code = source.extract_code(without_drafts(reply), ["x"])
    assert code is None or "mask_illegal_nodes" in compact(code)
