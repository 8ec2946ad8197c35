"""Right masks are accepted, and each kind of wrong one gets its own verdict and reason."""

import ast

import pytest

from masksynth.masks.edits import edited
from tests.support.paper_masks import CVRP, CVRPTW, before_return, written

FITS = "<= current_capacity + EPS"
WAY_HOME = "    allowed &= back <= closes[:, :1] + EPS\n"


@pytest.mark.parametrize(("eps", "dtype"), [("0", "torch.float32"), ("1e-6", "torch.float64")])
def test_the_papers_signature_is_accepted_exact_or_tolerant(judge_of, eps, dtype):
    verdict = judge_of("cvrptw").judge(written(CVRPTW, eps=eps, dtype=dtype))
    assert verdict.accepted, verdict.counterexample
    assert (verdict.validity_rate, verdict.completeness, verdict.right_moves) == (1, 1, 1)
    assert [line.split(":")[0] for line in verdict.evidence] == [
        "Exhaustive",
        "Rollouts",
        "Properties",
    ]


def test_a_mask_that_edits_its_arguments_is_judged_on_what_it_returns(judge_of):
    vandal = before_return("demands.zero_(); current_capacity -= 100; visited_nodes.zero_()")
    assert judge_of("cvrp").judge(written(CVRP, vandal)).accepted


@pytest.mark.parametrize(
    ("edit", "expected", "words"),
    [
        ((FITS, "< current_capacity"), "too_strict", "the mask blocks customer 1"),
        ((FITS, "< current_capacity + 1"), "invalid", "above the capacity"),
        ((FITS, "<= current_capacity + 1e-4"), "invalid", "above the capacity"),
        (("~seen & ", ""), "invalid", "is served 2 times"),
        (before_return("allowed[:, 0] = True"), "invalid", "serves no customer"),
        (before_return("allowed[:, 0] = False"), "dead_end", "blocks the depot"),
        (before_return("allowed[:, 0] &= ~allowed[:, 1:].any(1)"), "too_strict", "the depot"),
        (("return allowed", "return allowed.float()"), "error", "bool tensor"),
        (("return allowed", "return allowed[:, 1:]"), "error", "[batch, nodes]"),
        ((FITS, "<= current_capacity[:1]"), "error", "other rows"),
        (before_return("allowed[:, 0] &= len(demands) > 1"), "error", "other rows"),
        (("num_nodes", "nodes"), "error", "unknown argument"),
        (("import torch", "import os, torch"), "refused", "os"),
    ],
)
def test_capacity_faults(judge_of, edit, expected, words):
    verdict = judge_of("cvrp").judge(written(CVRP, edit))
    assert verdict.verdict == expected
    assert words in verdict.counterexample


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ((WAY_HOME, ""), "invalid"),
        (("arrival <= closes", "arrival < closes"), "too_strict"),
        (("back <= closes", "back < closes"), "too_strict"),
        (("arrival <= closes", "leaving <= closes"), "too_strict"),
        (("back <= closes[:, :1]", "back <= 3"), "invalid"),
        (("back <= closes[:, :1]", "back <= closes[:, :1].clamp(max=3)"), "too_strict"),
        ((" + service_time.to(DTYPE)", " + 0.2"), "invalid"),
    ],
)
def test_time_window_faults_get_a_tiny_counterexample(judge_of, edit, expected):
    verdict = judge_of("cvrptw").judge(written(CVRPTW, edit))
    assert (verdict.verdict, verdict.stage) == (expected, "exhaustive")
    assert len(verdict.witness.instance["demand"]) <= 4


def test_the_faults_of_the_papers_listing_are_refused(judge_of):
    listing = written(CVRPTW, (FITS, ">= current_capacity"), (WAY_HOME, ""))
    verdict = judge_of("cvrptw").judge(listing)
    assert (verdict.accepted, verdict.validity_rate) == (False, 0)


def test_going_home_after_every_customer_is_valid_and_refused(judge_of):
    judge = judge_of("cvrp")
    verdict = judge.judge(written(CVRP, before_return("allowed[:, 1:] &= current_node == 0")))
    assert (verdict.verdict, verdict.validity_rate) == ("too_strict", 1)
    assert verdict.completeness < 0.9
    witness = verdict.witness
    assert judge.spec.check(witness.instance, [[*witness.tour, witness.node]]) == []


def test_a_move_that_strands_the_vehicle_is_a_dead_end(judge_of):
    ignores_the_goods = """
def mask_illegal_nodes(visited, is_depot, at_depot, is_delivery, goods_aboard, demands,
                       current_capacity):
    undeliverable = is_delivery & ~goods_aboard
    return ~(visited | (is_depot & at_depot) | undeliverable | (-demands > current_capacity))
"""
    verdict = judge_of("apdcvrp").judge(ignores_the_goods)
    assert verdict.verdict == "dead_end"
    assert "allows the depot" in verdict.counterexample
    assert "not on the same route" in verdict.counterexample


def test_distances_read_the_wrong_way_round_are_refused(judge_of):
    template = """
def mask_illegal_nodes(visited, route_length, distance_from_current, BACK, distance_limit):
    return ~visited & (route_length + distance_from_current + BACK <= distance_limit)
"""
    judge = judge_of("aop")
    assert judge.judge(template.replace("BACK", "distance_home")).accepted
    assert not judge.judge(template.replace("BACK", "distance_from_depot")).accepted


@pytest.mark.parametrize("name", ["pctsp", "spctsp"])
def test_a_careless_tolerance_on_prizes_is_refused(judge_of, name):
    careless = """
def mask_illegal_nodes(visited, is_depot, collected_prize, min_prize):
    return ~(visited | (is_depot & (collected_prize < min_prize - 1e-4)))
"""
    assert judge_of(name).judge(careless).verdict == "invalid"


def test_behaviour_tells_masks_apart_by_answers_and_not_by_text(judge_of):
    def behaviour(comparison):
        return judge_of("cvrp").judge(written(CVRP, (FITS, comparison))).behaviour

    strict = behaviour("< current_capacity")
    assert strict == behaviour("- current_capacity < 0")
    assert strict != behaviour("< current_capacity - 1")


def test_every_mutant_of_a_right_mask_is_refused(judge_of):
    mutants = set(edited(ast.parse(written(CVRP, (" + EPS", "")))))
    assert len(mutants) > 10
    assert [code for code in mutants if judge_of("cvrp").judge(code).accepted] == []
