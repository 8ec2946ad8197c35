"""Specs that need a state or a look-ahead, their grades, and the labels behind them."""

import pytest
import torch

from masksynth.errors import InputError
from masksynth.masks.judge import Judge
from masksynth.masks.judge.deep_labels import label_deeply
from masksynth.masks.judge.labels import label
from masksynth.specs import load_spec
from tests.support import look_ahead_masks as masks
from tests.support.paper_masks import CVRP, written
from tests.support.spec_files import VOLUME, VOLUME_CHECK, VOLUME_MASK

SHORT = "return [f'{r} is short' for r in routes if len(r) - 1 < %s]"


@pytest.mark.parametrize("name", masks.REFERENCES)
def test_each_reference_mask_is_accepted(judge_of, name):
    verdict = judge_of(name).judge(masks.REFERENCES[name], examples=3)
    assert verdict.accepted, verdict.counterexample
    assert verdict.best_effort == (name not in ("tspdl", "cvrptw_breaks"))
    assert (verdict.random_dead_end_rate is not None) == verdict.best_effort
    assert "up to 8 customers" in verdict.evidence[0]
    if name == "tsptw_hard":
        assert verdict.random_dead_end_rate < 0.5


def test_sound_masks_are_graded_by_their_dead_ends(judge_of):
    judge = judge_of("tsptw_hard")
    blind, one_step = (judge.judge(code, 3) for code in (masks.NEXT_WINDOW_ONLY, masks.ONE_STEP))
    assert (blind.verdict, blind.sound, blind.random_dead_end_rate) == ("dead_end", True, 1)
    assert "the spec allows 85%" in blind.counterexample
    assert (one_step.accepted, one_step.completeness) == (True, 1)
    assert 0.55 < one_step.random_dead_end_rate < 0.75
    assert one_step.microseconds_per_row_step > 0
    assert "A solution goes on with" in one_step.dead_end_example
    assert judge.judge(masks.ONE_STEP, 3) == one_step
    late = judge.judge(masks.NEXT_WINDOW_ONLY.replace("> horizon", "< 0"))
    assert (late.verdict, late.sound, late.random_dead_end_rate) == ("invalid", False, None)


def test_a_mask_that_turns_greedy_on_large_instances_blocks_a_known_solution(judge_of):
    greedy = masks.NEXT_WINDOW_ONLY.replace(
        "    return ~(",
        "    first = window_close.masked_fill(visited | is_depot, 1e9).amin(1, True)\n"
        "    late = late | ((window_close > first) & (visited.shape[1] > 30))\n    return ~(",
    )
    verdict = judge_of("tsptw_hard").judge(greedy, 3)
    assert (verdict.verdict, verdict.random_dead_end_rate) == ("too_strict", None)


def test_a_counterexample_shows_the_state(judge_of):
    verdict = judge_of("cvrptw_breaks").judge(masks.BREAKS.replace("pauses * break_time", "0"))
    assert not verdict.accepted
    assert "state: clock " in verdict.counterexample
    assert "rested True" in verdict.counterexample


def test_a_generators_wrong_solution_is_named(write_spec):
    generator = "return {'routes': [[0, *range(1, n + 1)]]}"
    with pytest.raises(InputError, match=r"my_generator\.py.*its routes are no solution"):
        Judge(load_spec(write_spec("base: cvrp", generator=generator))).diagnose()


@pytest.mark.parametrize("name", ["cvrp_min_stops", "pdcvrp_ride_time", "tspdl", "tsptw_hard"])
def test_deep_labels_agree_with_checking_every_solution(judge_of, name):
    judge, compared = judge_of(name), 0
    for group in (g for g in judge.labelled() if g.instances.customers > 6):
        for row in range(0, len(group.owner), 5):
            prefix = group.prefixes[row]
            if not group.allow[row].any() or group.instances.nodes - len(prefix.unique()) > 5:
                continue
            one = group.instances.select([int(group.owner[row])])
            labels = label(judge.spec, one, tuple(prefix.tolist()))
            # Labels are thinned, so they may lack this very state.
            for whole in (g for g in labels if g.prefixes.shape[1] == len(prefix)):
                assert not (whole.allow[0] & group.forbid[row]).any()
                assert not (whole.forbid[0] & group.allow[row]).any()
                compared += torch.equal(whole.allow[0], group.allow[row])
    assert compared >= 10


@pytest.mark.parametrize(
    "tied",
    [
        "return ['uneven'] * (max(map(len, routes)) - min(map(len, routes)) > 1)",
        "return ['two are large'] * (sum(len(route) > 3 for route in routes) > 1)",
        "return ['alone'] * (len(routes[1]) > 5)",
    ],
)
def test_a_rule_that_ties_routes_together_gets_no_deep_labels(write_spec, tied):
    assert not label_deeply(load_spec(write_spec("base: cvrp", tied)), seed=0).groups


def test_deep_labels_find_a_fault_that_five_customers_hide(judge_of, write_spec):
    lazy = VOLUME_MASK.replace(
        "| too_bulky)", "| too_bulky | ((visited.shape[1] == 9) & ~is_depot & ~at_depot))"
    )
    verdict = judge_of(write_spec(VOLUME, VOLUME_CHECK)).judge(lazy)
    assert (verdict.verdict, verdict.stage) == ("too_strict", "exhaustive")


@pytest.mark.parametrize(
    ("attributes", "least"),
    [("", "6"), ("attributes: {k: {per: instance, integers: [1, 3]}}", "instance['k']")],
)
def test_a_rule_that_refuses_small_routes_is_judged(judge_of, write_spec, attributes, least):
    judge = judge_of(write_spec(f"base: cvrp\n{attributes}", SHORT % least))
    verdict = judge.judge(written(CVRP))
    assert verdict.verdict == "invalid"
    assert "is short" in verdict.counterexample


def test_a_spec_that_allows_no_dead_end_still_grades_a_sound_mask(judge_of, write_spec):
    verdict = judge_of(write_spec("base: tsptw\nmin_completeness: 0.9")).judge(
        masks.NEXT_WINDOW_ONLY, 3
    )
    assert (verdict.verdict, verdict.sound) == ("dead_end", True)
    assert verdict.random_dead_end_rate > 0
