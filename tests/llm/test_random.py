"""`--llm random`, the control."""

import ast
import json
from pathlib import Path

import pytest

from masksynth import compare_models, prompt_for, run
from masksynth.llm.providers.base import Question
from masksynth.masks.control import RandomControl
from masksynth.masks.prompts import MaskPrompts
from masksynth.masks.rules.lifting import lift, usable
from masksynth.masks.source import extract_code
from masksynth.sandbox.analysis import names_in
from masksynth.sandbox.compiler import compile_mask
from masksynth.specs import load_spec
from tests.support.cli import masksynth

pytestmark = pytest.mark.usefixtures("quick")


def replies(spec, prompt, seed=0, count=60):
    control = RandomControl(spec, seed)
    return [control.send(Question(prompt, 99, number=n + 1)).text for n in range(count)]


def logged_replies(folder):
    events = map(json.loads, Path(folder, "events.jsonl").read_text().splitlines())
    return [event["reply"] for event in events if event["event"] == "reply"]


def test_a_rule_prompt_gets_conditions_over_just_its_variables():
    spec, shown = load_spec("cvrptw"), {"demands", "current_capacity", "is_depot"}
    variables = [spec.problem.arguments[name] for name in sorted(shown)]
    values = {"breach": "visited again", "users_words": "", "fault": None}
    texts = replies(spec, MaskPrompts(spec).render("rule", variables=variables, **values))
    conditions = [ast.parse(text).body[0].value for text in texts]
    assert set().union(*map(names_in, conditions)) == shown
    assert all(lift(condition, usable(spec.problem.arguments)) for condition in conditions)
    assert len(set(texts)) > 30


@pytest.mark.parametrize("name", ["tsp", "apdcvrp", "cvrp_chilled", "tsptw_hard"])
@pytest.mark.parametrize("prompt", ["guided", "plain"])
def test_a_whole_prompt_gets_masks_over_its_arguments(name, prompt):
    spec, text = load_spec(name), prompt_for(name, prompt)
    for reply in replies(spec, text, count=15):
        mask = compile_mask(extract_code(reply), spec.problem.arguments)
        assert all(f"- {argument} (" in text for argument in set(mask.arguments) - {"visited"})


def test_it_is_seeded_and_a_resumed_run_goes_on_where_it_stopped():
    whole = run("cvrp", llm="random", max_queries=3, repair=False, out="whole")
    run("cvrp", llm="random", max_queries=2, repair=False, out="parts")
    run("cvrp", max_queries=3, out="parts", resume=True)
    assert logged_replies("parts") == logged_replies("whole")
    assert len(set(logged_replies("whole"))) == 3
    assert "error" not in whole.summary.outcomes
    spec, prompt = load_spec("cvrp"), prompt_for("cvrp")
    assert replies(spec, prompt, 0, 3) == logged_replies("whole") != replies(spec, prompt, 1, 3)


def test_it_keeps_to_the_budget_of_queries_and_spends_nothing():
    limits = {"max_cost": 0, "max_total_cost": 0, "max_total_queries": 0, "price": "5,5"}
    (found,) = compare_models(["Random"], ["cvrp"], seeds=1, max_queries=2, **limits).runs
    assert (found.queries, found.stop, found.tokens, found.cost_usd) == (2, "max_queries", 0, 0)
    priced = masksynth("compare", "--llm", "random", "--dry-run", "--json").lines[0]
    assert (priced["tokens"], priced["cost_usd"]) == (0, 0)
