"""Evolution of best-effort masks, and the prompts for it. The replies are fixtures."""

from pathlib import Path

import pytest

import masksynth
from masksynth.errors import InputError
from masksynth.evolution.runs import stored_run
from masksynth.masks import cache
from masksynth.masks.prompts import MaskPrompts
from masksynth.masks.source import extract_code
from masksynth.sandbox.compiler import compile_mask
from masksynth.specs import load_spec
from tests.support.look_ahead_masks import NEXT_WINDOW_ONLY, ONE_STEP
from tests.support.paper_masks import CVRP, written

pytestmark = pytest.mark.usefixtures("quick")

TIMID = ONE_STEP.replace("+ 1e-6", "+ 4")  # sound, but it foresees less


def scripted(*codes):
    prompts, replies = [], iter(codes)

    def ask(prompt):
        prompts.append(prompt)
        return f"```python{next(replies)}```"

    return ask, prompts


def test_evolution_goes_on_after_acceptance_and_keeps_the_best():
    ask, prompts = scripted(NEXT_WINDOW_ONLY, TIMID, ONE_STEP, NEXT_WINDOW_ONLY)
    first = masksynth.run("tsptw_hard", llm=ask, evolve=True, max_queries=2, out="out")
    result = masksynth.run("tsptw_hard", llm=ask, max_queries=4, out="out", resume=True)
    summary = result.summary
    assert (summary.accepted, summary.queries, summary.stop) == (True, 4, "max_queries")
    assert (summary.first_accepted_queries, summary.completeness, summary.prompt) == (
        2,
        1,
        "guided",
    )
    assert summary.random_dead_end_rate < first.summary.random_dead_end_rate
    assert "1e-6" in result.code
    assert (
        Path("out/mask.py").read_text() == result.code == cache.lookup(load_spec("tsptw_hard")).code
    )
    assert "100.0% of random rollouts end in a dead end" in prompts[1]
    assert "One that it could have foreseen: Instance with" in prompts[2]
    page = Path("out/report.html").read_text()
    assert "Best score by queries" in page
    assert "Best score by tokens (estimated)" in page
    replayed = masksynth.run("tsptw_hard", llm="replay:out", out="again").summary
    assert (replayed.queries, replayed.random_dead_end_rate) == (4, summary.random_dead_end_rate)


def test_without_evolve_the_first_accepted_mask_ends_the_run():
    summary = masksynth.run("tsptw_hard", llm=scripted(TIMID, ONE_STEP)[0]).summary
    assert (summary.queries, summary.stop) == (1, "accepted")


def test_an_exact_mask_ends_an_evolving_run():
    summary = masksynth.run("cvrp", llm=scripted("\n" + written(CVRP))[0], evolve=True).summary
    assert (summary.queries, summary.stop, summary.random_dead_end_rate) == (1, "accepted", None)


def test_the_urs_score_is_measured_on_the_same_batch_and_ranks():
    ask, prompts = scripted(ONE_STEP)
    verdict = masksynth.run("tsptw_hard", llm=ask, score="URS").verdict
    assert verdict.grade == verdict.urs_validity_rate != 1 - verdict.random_dead_end_rate
    assert "a trained solver" in prompts[0]


@pytest.mark.parametrize("name", ["tsp", "apdcvrp", "amdocvrpbpltw", "spctsp", "cvrp_pallets"])
def test_the_plain_prompt_has_no_derived_argument_and_no_rule_about_a_move(name):
    text = MaskPrompts(load_spec(name), prompt="plain").render("i1")
    derived = ["visited (", "is_depot", "arrival_time", "distance_home", "goods_aboard", "on_route"]
    assert not [word for word in [*derived, "may not be chosen"] if word in text]
    assert "visited_nodes" in text
    assert all(f"- {a.name} (" in text for a in load_spec(name).problem.attributes)


def test_a_state_is_offered_where_it_is_needed_or_the_model_keeps_failing():
    assert "update_state" in MaskPrompts(load_spec("cvrptw_breaks")).render("i1")
    for name, offered in [("cvrp_pallets", True), ("cvrp", False)]:
        prompts = MaskPrompts(load_spec(name))
        assert "update_state" not in prompts.render("i1")
        prompts.note_failures(3)
        assert ("update_state" in prompts.render("i1")) == offered


def test_the_rules_strategy_has_no_plain_prompt():
    with pytest.raises(InputError, match=r"--prompt.*no plain prompt"):
        masksynth.run("cvrp", llm=scripted()[0], strategy="rules", prompt="plain")


def test_the_shipped_replay_opens_and_is_for_todays_spec():
    """Judging its four masks takes minutes, so they are only compiled."""
    record, spec = (
        stored_run(Path(__file__).parents[2] / "docs/replays/tsptw_hard"),
        load_spec("tsptw_hard"),
    )
    assert spec.is_stored_as(record.start.spec_data)
    assert [reply.operator for reply in record.replies] == ["i1", "i1", "m1", "e1"]
    for reply in record.replies:
        assert compile_mask(extract_code(reply.reply), spec.problem.arguments).program.stateful
