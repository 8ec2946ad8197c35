"""A Python function as the model."""

import csv
import functools
import json
from pathlib import Path

import pytest

from masksynth import InputError, ProviderError, compare_models, run
from tests.support.cli import masksynth
from tests.support.replies import PROSE, RIGHT, WRONG

pytestmark = pytest.mark.usefixtures("quick")


def scripted(*steps):
    """A function that returns or raises one step a call, and repeats the last."""

    def ask(prompt):
        ask.prompts.append(prompt)
        step = steps[min(len(ask.prompts), len(steps)) - 1]
        if isinstance(step, BaseException):
            raise step
        return step

    ask.prompts = []
    return ask


def test_a_function_is_asked_recorded_by_name_and_replayed():
    ask = scripted(PROSE + "\ud800", WRONG, RIGHT)
    result = run("cvrp", llm=ask, repair=False, out="out")
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["llm"], summary["found_by"], summary["queries"]) == ("function:ask", "llm", 3)
    assert [summary[key] for key in ("input_tokens", "output_tokens", "cost_usd")] == [None] * 3
    characters = len("".join([*ask.prompts, PROSE, WRONG, RIGHT]))
    assert summary["estimated_tokens"] == pytest.approx(characters / 4, abs=8)
    assert "estimated" in Path("out/report.html").read_text()
    again = run("cvrp", llm="replay:out")
    assert (again.code, again.summary.estimated_tokens) == (
        result.code,
        summary["estimated_tokens"],
    )


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (OSError("out of memory"), r"ask raised OSError: out of memory .*test_function.py, line"),
        (SystemExit(), "raised SystemExit"),
        (None, "returned NoneType"),
        ({"content": RIGHT}, "returned dict"),
    ],
)
def test_a_failing_function_is_named_and_loses_nothing(fault, named):
    ask = scripted(PROSE, fault, RIGHT)
    with pytest.raises(ProviderError, match=named):
        run("cvrp", llm=ask, out="out")
    log = Path("out/events.jsonl").read_bytes()
    with pytest.raises(InputError, match="pass the function ask"):
        run("cvrp", out="out", resume=True)
    with pytest.raises(InputError, match="function:ask"):
        run("cvrp", llm=lambda prompt: RIGHT, out="out", resume=True)
    assert Path("out/events.jsonl").read_bytes() == log
    summary = run("cvrp", llm=ask, out="out", resume=True).summary
    assert (summary.accepted, summary.queries, len(ask.prompts)) == (True, 2, 3)


def test_an_async_function_is_told_so():
    async def ask(prompt):
        return RIGHT

    with pytest.raises(ProviderError, match="is async"):
        run("cvrp", llm=ask)


def test_ctrl_c_inside_a_function_interrupts_the_run():
    with pytest.raises(KeyboardInterrupt):
        run("cvrp", llm=scripted(PROSE, KeyboardInterrupt()), out="out")
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["stop"], summary["queries"]) == ("interrupted", 1)


def test_budgets_bind_by_the_estimates():
    summary = run("cvrp", llm=scripted(PROSE), max_tokens=5000).summary
    assert summary.stop == "max_tokens"
    assert 3500 < summary.estimated_tokens <= 5000
    with pytest.raises(InputError, match="price"):
        run("cvrp", llm=scripted(PROSE), max_cost=1)
    runs = compare_models([scripted(PROSE)], ["cvrp"], seeds=2, max_total_queries=3).runs
    assert sum(each.queries for each in runs) == 3


def test_functions_are_compared_with_their_tokens_marked_as_estimates():
    class Agent:
        def __call__(self, prompt):
            return RIGHT

    models = [functools.partial(scripted(RIGHT)), Agent(), {"llm": scripted(PROSE), "label": "x"}]
    runs = compare_models(models, ["cvrp"], seeds=1, max_queries=1, out="out").runs
    outcomes = [(each.llm, each.accepted) for each in runs]
    assert outcomes == [("function:ask", True), ("function:Agent", True), ("x", False)]
    shown = masksynth("compare", "--out", "out", "--resume").stdout
    for text in (shown, Path("out/report.html").read_text(), Path("out/tables.tex").read_text()):
        assert f"{runs[0].estimated_tokens:,} (est.)" in text
        assert "marks estimates" in text
    row = next(csv.DictReader(Path("out/totals.csv").read_text().splitlines()))
    assert (row["mean_tokens"], float(row["mean_estimated_tokens"])) == (
        "",
        runs[0].estimated_tokens,
    )


def test_a_comparison_needs_its_function_again_to_go_on():
    ask = scripted(RIGHT)
    compare_models(llm=ask, specs=["cvrp"], seeds=1, out="out")
    with pytest.raises(InputError, match="pass the function ask"):
        compare_models(out="out", resume=True, seeds=2)
    runs = compare_models([ask], out="out", resume=True, seeds=2).runs
    assert ([each.accepted for each in runs], len(ask.prompts)) == ([True, True], 2)


@pytest.mark.parametrize(
    ("models", "keywords", "named"),
    [
        ([scripted(RIGHT)], {"scheduler": "never contacted"}, "cannot be sent to a scheduler"),
        ([scripted(RIGHT), scripted(WRONG)], {}, "label"),
        ([42], {}, "as a function"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_any_work(models, keywords, named):
    with pytest.raises(InputError, match=named):
        compare_models(models, ["cvrp"], out="out", **keywords)
    assert not Path("out").exists()
