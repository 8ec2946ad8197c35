"""Faults that no tiny instance shows: found at real sizes or in other units, then shrunk."""

import pytest
import torch

from masksynth.masks.judge import Judge
from masksynth.masks.judge.local import LocalMask
from masksynth.specs import load_spec
from tests.support.paper_masks import CVRP, before_return, written
from urs_core.policies.simple import RandomPolicy


@pytest.fixture
def judge():
    """A fresh one, since a judge remembers its counterexamples."""
    return Judge(load_spec("cvrp"), policies={"random": RandomPolicy()})


def customers(verdict):
    return len(verdict.witness.instance["demand"]) - 1


def test_a_fault_first_seen_at_100_customers_shrinks_to_where_it_starts(judge):
    careless = before_return("allowed[:, 1:] |= ~seen[:, 1:] & (num_nodes > 50)")
    verdict = judge.judge(written(CVRP, careless))
    assert (verdict.verdict, verdict.stage, customers(verdict)) == ("invalid", "rollouts", 51)
    assert f"allows customer {verdict.witness.node}" in verdict.counterexample
    assert len(verdict.counterexample) < 700


def test_strictness_on_long_routes_is_found_shrunk_and_remembered(judge):
    short = before_return("allowed[:, 1:] &= (visited_nodes[:, -8:] == 0).any(1, keepdim=True)")
    moves_before = judge.labelled().moves
    verdict = judge.judge(written(CVRP, short))
    assert (verdict.verdict, verdict.stage, customers(verdict)) == ("too_strict", "rollouts", 9)
    assert verdict.completeness < 1
    assert judge.labelled().moves > moves_before
    assert judge.judge(written(CVRP, short)).stage == "exhaustive"
    assert judge.judge(written(CVRP)).accepted


def test_a_dead_end_at_100_customers(judge):
    verdict = judge.judge(written(CVRP, before_return("allowed[:, 64:] = False")))
    assert verdict.verdict in ("dead_end", "too_strict")
    assert customers(verdict) == 64


@pytest.mark.parametrize("limit", [4000, 1e8])
def test_a_fault_in_large_units_shrinks_to_one_customer(judge, limit):
    capped = ("<= current_capacity", "<= current_capacity.clamp(max=limit)")
    verdict = judge.judge(written(CVRP, capped).replace("limit", str(limit)))
    assert (verdict.verdict, customers(verdict)) == ("too_strict", 1)


def test_a_random_function_is_told_so(judge):
    generator = torch.Generator().manual_seed(0)

    def gambles(visited):
        return ~visited & (torch.rand(visited.shape, generator=generator) < 0.7)

    verdict = judge.judge_loaded(LocalMask(judge.spec.problem, gambles))
    assert verdict.verdict == "error"
    assert "random or keeps state" in verdict.counterexample


def test_the_same_seed_gives_the_same_verdict_and_another_seed_other_instances():
    code = written(CVRP, ("+ EPS", "+ 1"))
    first, again, other = (Judge(load_spec("cvrp"), seed=s).judge(code) for s in (1, 1, 2))
    assert first == again
    assert first.behaviour != other.behaviour
