"""Whole runs against a scripted server. Its replies are fixtures, not a model's."""

import ast
import json

import pytest

from masksynth.masks.edits import edited
from masksynth.masks.rules.strategy import breach
from tests.support.cli import masksynth
from tests.support.llm_server import LlmServer

HEAD = "def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity):\n    "


@pytest.fixture
def run(tmp_path):
    def run(spec, replies, *options):
        with LlmServer(*replies) as server:
            out = tmp_path / "run"
            result = masksynth("run", spec, "--llm", server.llm(), "--out", out, "--json", *options)
            result.prompts = [request.prompt for request in server.requests]
        result.mask = (out / "mask.py").read_text() if result.status == 0 else None
        result.events = [json.loads(e) for e in (out / "events.jsonl").read_text().splitlines()]
        return result

    return run


def outcome(result):
    return result.json["accepted"], result.json["queries"], result.json["found_by"]


def fenced(body, top=""):
    return f"```python\n{top}{HEAD}{body}\n```"


def test_right_parts_are_kept_and_only_the_missing_rule_is_asked_again(run):
    replies = [
        "condition = visited or is_depot",
        "I cannot help with that.",
        "condition = demands > current_capacity or wind > 3",
        "condition = is_depot and not at_depot",
        "condition = is_depot & at_depot",
    ]
    result = run("cvrp", replies, "--strategy", "rules", "--no-repair")
    assert outcome(result) == (True, 5, "llm")
    assert ["is at a depot" in prompt for prompt in result.prompts] == [0, 1, 0, 1, 1]
    assert result.mask.count("illegal = ") == 3
    outcomes = [event["outcome"] for event in result.events if "outcome" in event]
    assert outcomes == ["rule_kept", "no_code", "rule_kept", "rule_too_strict", "rule_kept"]


def test_repaired_rules_are_not_credited_to_the_model(run):
    replies = ["x = visited", "is_depot\nat_depot", "x = demands <= current_capacity"]
    result = run("cvrp", replies, "--strategy", "rules")
    assert outcome(result) == (True, 3, "repair")
    assert result.mask.count("# repaired") == 2


VOLUME_SPEC = """
base: cvrp
description: Goods take up space. The volumes on a route must not exceed max_volume.
attributes:
  volume: {meaning: Space taken., per: customer, integers: [1, 9], unit: volume}
  max_volume: {meaning: Space in a vehicle., per: instance, integers: [9, 16], unit: volume}
checker: volume.py
"""
VOLUME_CHECKER = """
def check(instance, routes):
    totals = [sum(instance["volume"][node] for node in route) for route in routes]
    return ["too much volume" for total in totals if total > instance["max_volume"]]
"""


def test_rules_serve_a_users_own_constraint(run, tmp_path):
    (tmp_path / "volume.yaml").write_text(VOLUME_SPEC)
    (tmp_path / "volume.py").write_text(VOLUME_CHECKER)

    def reply(request):
        sentence = request.prompt.rpartition("Sentence:")[2]
        if "max_volume" in sentence:
            return "condition = sum(volume[on_route]) + volume > max_volume"
        return "visited or (is_depot and at_depot) or demands > current_capacity"

    result = run(tmp_path / "volume.yaml", [reply], "--strategy", "rules", "--no-repair")
    assert outcome(result) == (True, 5, "llm")


def test_useless_replies_end_at_the_budget(run):
    result = run("cvrp", ["condition = visited"], "--strategy", "rules", "--max-queries", 9)
    assert (result.status, len(result.prompts)) == (1, 9)


def test_two_slips_in_a_whole_function_cost_no_second_query(run):
    reply = fenced("return ~visited & ~(is_depot | at_depot) & (demands > current_capacity)")
    assert outcome(run("cvrp", [reply], "--max-queries", 1)) == (True, 1, "repair")


def test_a_slip_that_shows_only_in_ties_is_mended(run):
    reply = fenced("return ~visited & ~(is_depot & at_depot) & (demands < current_capacity)")
    assert "demands <= current_capacity" in run("cvrp", [reply], "--max-queries", 1).mask


def test_two_half_masks_are_crossed(run):
    replies = [
        fenced(
            "return ~visited & fits(demands, current_capacity)", "def fits(a, b): return a <= b\n"
        ),
        fenced("return fits(is_depot, at_depot)", "def fits(a, b): return a & b\n"),
    ]
    assert outcome(run("cvrp", replies, "--max-queries", 2)) == (True, 2, "repair")


def test_a_repair_that_fails_leaves_no_trace(run):
    result = run("cvrp", [fenced("return ~visited")], "--max-queries", 1)
    assert result.status == 1
    assert [event["found_by"] for event in result.events if "verdict" in event] == ["llm"]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("A depot may not be chosen twice.", "A depot is chosen twice."),
        ("The load must not exceed 3.", "The load exceeds 3."),
        ("A van may not carry ice.", "A van carries ice."),
        ("Cold goods go first.", "This rule is broken: Cold goods go first."),
    ],
)
def test_the_model_is_asked_about_the_breach_of_a_rule(rule, expected):
    assert breach(rule) == expected


def test_each_kind_of_edit_is_made():
    edits = set(edited(ast.parse("ok &= ~seen | (a + b < c)")))
    assert edits >= {
        "pass",
        "ok |= ~seen | (a + b < c)",
        "ok &= seen | (a + b < c)",
        "ok &= ~seen & (a + b < c)",
        "ok &= ~seen | ~(a + b < c)",
        "ok &= ~seen | (a + b <= c)",
        "ok &= ~seen | (a - b < c)",
        "ok &= ~seen | (a < c)",
        "ok &= ~seen",
    }
