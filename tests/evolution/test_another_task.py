"""The engine on a task that is no mask, with nothing patched. The model is a script."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from masksynth import InputError, ProviderError, run
from masksynth.evolution.runs import run_task
from tests.support.formula_task import FormulaTask

POINTS = {0: 1, 1: 2, 2: 5, 3: 10}
FAR, NEAR, BROKEN, EXACT = (
    f"Idea: Try {formula}.\n```python\ndef f(x):\n    return {formula}\n```"
    for formula in ("x", "x * x", "1 / x", "x * x + 1")
)


class Script:
    """Gives its replies in turn, and then fails."""

    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def ask(self, prompt):
        self.prompts.append(prompt)
        return self.replies.pop(0)


@pytest.fixture
def fit(tmp_path):
    def call(llm, out="out", resume=False, points=POINTS, **settings):
        settings["llm"] = getattr(llm, "ask", llm)
        return run_task(FormulaTask(points), settings, out=tmp_path / out, resume=resume)[1]

    return call


def operators(record):
    return " ".join(reply.operator for reply in record.replies)


def test_eoh_shows_parents_with_their_feedback_and_writes_the_folder(fit, tmp_path):
    script = Script(BROKEN, FAR, NEAR, "No idea.", FAR, EXACT)
    record = fit(script)
    assert operators(record) == "i1 m1 m1 m1 e1 e2"
    assert "ZeroDivisionError" in script.prompts[1]
    assert "f(3) is 9, not 10." in script.prompts[3]
    assert not any(word in " ".join(script.prompts) for word in ("mask", "dead end", "route"))
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["stop"], summary["first_accepted_queries"]) == ("accepted", 6)
    outcomes = {"error": 1, "inexact": 2, "no_code": 1, "duplicate": 1, "accepted": 1}
    assert summary["outcomes"] == outcomes
    assert "x * x + 1" in (tmp_path / "out/formula.py").read_text()
    page = (tmp_path / "out/report.html").read_text()
    assert all(part in page for part in ("The formula", "Best score by queries", "f(3) is 3,"))


def test_sample_repeats_the_first_prompt(fit):
    script = Script(FAR, NEAR, EXACT)
    assert fit(script, strategy="sample").best.verdict.accepted
    assert script.prompts == [script.prompts[0]] * 3
    assert str(POINTS) in script.prompts[0]


def test_reflect_passes_its_hint_on(fit):
    script = Script(FAR, NEAR, "It grows faster than a line.", EXACT)
    record = fit(script, strategy="reflect")
    assert (operators(record), record.end.stop) == ("i1 mutate reflect cross", "accepted")
    assert "It grows faster than a line." in script.prompts[-1]


@pytest.mark.parametrize(("budget", "amount"), [("max_queries", 2), ("max_tokens", 700)])
def test_a_budget_stops_it_and_resuming_pays_for_nothing_twice(fit, budget, amount):
    script = Script(FAR, NEAR, *[FAR] * 6, EXACT)
    stopped = fit(script, **{budget: amount})
    assert (stopped.end.stop, stopped.best.verdict.accepted) == (budget, False)
    assert 0 < len(stopped.replies) < 9
    resumed = fit(script, resume=True, **{budget: 100_000})
    assert (resumed.end.stop, len(resumed.replies), len(script.prompts)) == ("accepted", 9, 9)


def test_a_failed_run_resumes_only_on_its_own_problem(fit, tmp_path):
    with pytest.raises(ProviderError, match="resume=True"):
        fit(Script(FAR))
    with pytest.raises(InputError, match="differs from the run to resume"):
        fit(Script(EXACT), resume=True, points={0: 0})
    with pytest.raises(InputError, match="for a formula, not a mask"):
        run("tsp", out=tmp_path / "out", resume=True)
    assert len(fit(Script(EXACT), resume=True).replies) == 2


def test_a_replay_gives_the_same_candidates(fit, tmp_path):
    first = fit(Script(FAR, NEAR, BROKEN, EXACT))
    again = fit(f"replay:{tmp_path / 'out'}", out="again")
    assert len(first.candidates) == 4
    for one, other in zip(first.candidates, again.candidates, strict=True):
        assert one.model_dump(exclude={"time"}) == other.model_dump(exclude={"time"})


@pytest.mark.parametrize(
    ("llm", "strategy", "named"),
    [("search", "eoh", "search"), ("random", "eoh", "random"), (Script(), "rules", "rules")],
)
def test_what_only_masks_offer_is_refused(fit, llm, strategy, named):
    with pytest.raises(InputError, match=named):
        fit(llm, strategy=strategy)


def test_a_run_with_one_candidate_loads_neither_torch_nor_matplotlib(tmp_path):
    script = f"""
import sys
from masksynth.evolution.runs import run_task
from tests.support.formula_task import FormulaTask
run_task(FormulaTask({POINTS}), dict(llm=lambda prompt: {EXACT!r}), out=sys.argv[1])
print(*sys.modules)
"""
    command, root = [sys.executable, "-c", script, tmp_path], Path(__file__).parents[2]
    loaded = subprocess.check_output(command, cwd=root, text=True).split()
    assert (tmp_path / "report.html").exists()
    assert not {"torch", "matplotlib", "urs_core", "masksynth.masks"} & set(loaded)


def test_refine_shows_every_earlier_attempt_once_and_in_order(fit):
    script = Script(NEAR, BROKEN, NEAR, "No code.", FAR, EXACT)
    record = fit(script, strategy="refine")
    assert (operators(record), record.end.stop) == ("i1" + " refine" * 5, "accepted")
    shown = re.findall(r"Attempt \d: Try (.*)\.", script.prompts[-1])
    assert shown == ["x * x", "1 / x", "x"]
    assert all(
        judged.verdict.counterexample in script.prompts[-1] for judged in record.candidates[:3]
    )


def test_a_long_refinement_shows_the_best_and_the_latest(fit):
    worse = [FAR.replace("return x", f"return x - {n}") for n in range(1, 15)]
    script = Script(NEAR, *worse, EXACT)
    fit(script, strategy="refine")
    assert re.findall(r"return x (. \w+)", script.prompts[-1]) == [
        "* x",
        *(f"- {n}" for n in range(3, 15)),
    ]
