import random
from collections import Counter
from pathlib import Path

import pytest

from masksynth.evolution.strategies import Population
from masksynth.evolution.task import Candidate
from masksynth.masks.judge import Verdict
from masksynth.masks.prompts import MaskPrompts
from masksynth.specs import load_spec
from tests.support.replies import ALWAYS_HOME, NEAR_MISS, PROSE, WRONG

pytestmark = pytest.mark.usefixtures("quick")


def candidate(number, validity, right_moves, behaviour=None):
    scores = {"validity_rate": validity, "right_moves": right_moves, "behaviour": behaviour}
    return Candidate(number, "", "", "llm", Verdict(verdict="invalid", **scores))


def test_the_population_ranks_by_validity_then_right_moves_and_drops_lookalikes():
    population = Population(3)
    offered = [(0, 0.5, "a"), (0, 0.9, "b"), (0, 0.9, "b"), (0, 0.9, "c"), (0.1, 0.2, "d")]
    new_best = [population.add(candidate(n, *scores)) for n, scores in enumerate(offered)]
    assert new_best == [True, True, False, False, True]
    assert [member.number for member in population.members] == [4, 1, 3]


def test_parents_are_drawn_by_rank():
    population, rng = Population(2), random.Random(0)
    population.add(candidate(1, 1.0, 1.0))
    population.add(candidate(2, 0.0, 0.0))
    draws = Counter(tuple(p.number for p in population.draw(2, rng)) for _ in range(5000))
    assert draws.keys() == {(1, 2), (2, 1)}
    assert draws[1, 2] / 5000 == pytest.approx((1 / 3) / (1 / 3 + 1 / 4), abs=0.02)


def test_a_new_best_is_mended_at_once_and_then_every_operator_has_its_turn(serve, run, logged):
    run(serve(WRONG, NEAR_MISS, ALWAYS_HOME, PROSE).llm(), "--population", 3, "--max-queries", 9)
    replies = logged("reply")
    assert " ".join(r["operator"] for r in replies) == "i1 m1 i1 m1 e1 e2 m1 m2 m3"
    assert [r["prompt"].count("\nAttempt ") for r in replies] == [0, 1, 0, 1, 2, 2, 1, 1, 1]
    assert "Visit everyone once." in replies[1]["prompt"]
    assert logged("candidate")[1]["parents"] == [1]


def test_operators_can_be_left_out(serve, run, logged):
    run(serve(WRONG).llm(), "--population", 1, "--operators", "i1, M3", "--max-queries", 3)
    assert [reply["operator"] for reply in logged("reply")] == ["i1", "m3", "m3"]


def test_without_feedback_no_counterexample_is_sent(serve, run, logged):
    server = serve(WRONG)
    run(server.llm(), "--no-feedback", "--max-queries", 2)
    assert "Attempt 1" in server.requests[1].prompt
    assert logged("candidate")[0]["verdict"]["counterexample"] not in server.requests[1].prompt


def test_samples_are_independent(serve, run):
    server = serve(WRONG, NEAR_MISS)
    run(server.llm(), "--strategy", "sample", "--max-queries", 3)
    assert [request.prompt for request in server.requests] == [server.requests[0].prompt] * 3


@pytest.mark.parametrize(
    "name", ["tsp", "apdcvrp", "mdocvrpbpltw", "problem_specs/pdcvrp_lifo.yaml"]
)
def test_the_prompt_gives_every_rule_and_argument(name):
    spec = load_spec(name)
    prompt = MaskPrompts(spec).render("i1")
    assert all(rule in prompt for rule in spec.rules)
    for a in spec.problem.listed_arguments.values():
        kind = "a plain int" if a.dtype == "int" else f"{a.dtype} {a.shape}"
        assert f"{a.name} ({kind}): {a.meaning}" in prompt


def test_own_templates_replace_those_of_their_name_and_are_stored(serve, run, logged):
    Path("mine").mkdir()
    Path("mine/Task.j2").write_bytes(b"\xef\xbb\xbfBe brief.\r\n{{ spec.name }}\r\n")
    server = serve(WRONG)
    run(server.llm(), "--templates", "mine", "--max-queries", 2)
    assert [request.prompt[:15] for request in server.requests] == ["Be brief.\ncvrp\n"] * 2
    assert list(logged("start")[0]["settings"]["templates"]) == ["task.j2"]


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("m4.j2", "Mend it.", "no prompt has this name"),
        ("m1.j2", "Mend\n{% if %}", "line 2"),
        ("m1.j2", "{{ parent }}", "did you mean 'parents'"),
    ],
)
def test_a_slip_in_a_template_costs_no_query(serve, run, name, text, named):
    Path("mine").mkdir()
    Path("mine", name).write_text(text)
    server = serve(WRONG)
    result = run(server.llm(), "--templates", "mine")
    assert (result.status, server.requests) == (2, [])
    assert name in result.stderr
    assert named in result.stderr
