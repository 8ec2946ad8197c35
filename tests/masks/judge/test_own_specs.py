"""Users' checkers, generators and instances, and what is said when they cannot be judged on."""

import json

import pytest

from masksynth.errors import InputError
from masksynth.masks.judge import Judge, verify
from masksynth.specs import load_spec
from tests.support.paper_masks import CVRP, written
from tests.support.spec_files import VOLUME, VOLUME_CHECK, VOLUME_MASK

TSPTW = """
def mask_illegal_nodes(visited, is_depot, arrival_time, window_close, departure_time,
                       distance_home, horizon):
    late = (arrival_time > window_close) | (departure_time + distance_home > horizon)
    return ~(visited | is_depot | late)
"""


def test_a_users_rule_needs_no_state_code(judge_of, write_spec):
    judge = judge_of(write_spec(VOLUME, VOLUME_CHECK))
    assert judge.judge(VOLUME_MASK).accepted
    assert judge.judge(VOLUME_MASK.replace("> max_volume", ">= max_volume")).verdict == "too_strict"
    ignorant = judge.judge(written(CVRP))
    assert ignorant.verdict == "invalid"
    assert "the checker says: a route carries volume" in ignorant.counterexample


def test_real_valued_attributes_tie_exactly_too(judge_of, write_spec):
    judge = judge_of(write_spec(VOLUME.replace("integers", "uniform"), VOLUME_CHECK))
    assert judge.judge(VOLUME_MASK.replace("> max_volume", "> max_volume + 1e-6")).accepted
    assert judge.judge(VOLUME_MASK.replace("> max_volume", ">= max_volume")).verdict == "too_strict"


def test_a_limit_written_into_the_checker_is_not_asked_to_change_units(judge_of, write_spec):
    short_legs = """
    legs = [instance["distance_matrix"][a][b] for r in routes for a, b in zip(r[1:], r[2:])]
    return ["a leg is too long" for leg in legs if leg > 0.5]
    """
    mask = """
def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity,
                       distance_from_current):
    far = (distance_from_current > 0.5) & ~is_depot & ~at_depot
    return ~(visited | (is_depot & at_depot) | (demands > current_capacity) | far)
"""
    verdict = judge_of(write_spec("base: cvrp", short_legs)).judge(mask)
    assert verdict.accepted, verdict.counterexample


def test_a_spec_may_list_its_own_instances(judge_of, write_spec, tmp_path):
    instance = {
        "coordinates": [[7 * node % 50, 11 * node % 30] for node in range(26)],
        "demand": [0] + [10 + node for node in range(25)],
        "capacity": 400,
        "volume": [0] + [1 + node % 9 for node in range(25)],
        "max_volume": 40,
    }
    (tmp_path / "monday.json").write_text(json.dumps(instance))
    judge = judge_of(write_spec(VOLUME + "instances: [monday.json]", VOLUME_CHECK))
    verdict = judge.judge(VOLUME_MASK)
    assert "20 and 25 customers, " in verdict.evidence[1]
    assert verdict.accepted
    # The capacity of 400 never binds, so tiny instances lower it.
    assert judge.judge(VOLUME_MASK.replace("> current_capacity", "< 0")).verdict == "invalid"


def test_best_effort_tolerates_dead_ends_but_never_an_invalid_tour(judge_of):
    judge = judge_of("tsptw")
    verdict = judge.judge(TSPTW)
    assert (verdict.accepted, verdict.best_effort) == (True, True)
    assert 0 < verdict.dead_end_rate <= judge.spec.max_dead_end_rate
    assert judge.judge(TSPTW.replace("> horizon", "< 0")).verdict == "invalid"
    assert judge.judge(TSPTW.replace("arrival_time >", "departure_time >")).verdict == "too_strict"


def test_best_effort_labels_reach_the_states_where_a_customer_is_already_lost(judge_of):
    def too_late(group):
        values = group.arguments(["arrival_time", "window_close", "visited", "is_depot"])
        waiting = ~(values["visited"] | values["is_depot"])
        return (group.forbid & waiting & (values["arrival_time"] > values["window_close"])).any()

    assert any(map(too_late, judge_of("tsptw").labelled()))


def test_too_many_dead_ends_fail_a_best_effort_spec(write_spec):
    verdict = verify(write_spec("base: tsptw\nmax_dead_end_rate: 0.05"), TSPTW)
    assert verdict.verdict == "dead_end"
    assert "the spec allows 5%" in verdict.counterexample


@pytest.mark.parametrize(
    ("yaml", "checker", "words"),
    [
        (VOLUME, "return []", "my_checker.py never rejects anything"),
        (VOLUME.replace("small: [9, 16]", "small: [90, 99]"), VOLUME_CHECK, "`small` ranges"),
        (VOLUME, "return ['never']", "infeasible.*for example, never"),
        (VOLUME.replace("[30, 60]", "[1, 2]"), VOLUME_CHECK, "its draws are infeasible"),
        (VOLUME, "return [1 / 0]", "my_checker.py: line 2: raised ZeroDivisionError"),
        (VOLUME, "return instance['volumes']", "did you mean 'volume'"),
        (VOLUME, "return instance['weight']", "KeyError: 'weight'.*declare it"),
        (VOLUME, "return True", "return a list of violations"),
        (VOLUME, "assert len(routes) < 50\n" + VOLUME_CHECK, "raised AssertionError"),
        ("base: cvrp\nparameters: {capacity: 0.5}", None, "parameters: its draws are infeasible"),
        ("base: tsptw\nparameters: {horizon: 3}", None, "draws are infeasible"),
    ],
)
def test_a_spec_that_cannot_be_judged_on_is_named_at_once(write_spec, yaml, checker, words):
    with pytest.raises(InputError, match=words):
        Judge(load_spec(write_spec(yaml, checker))).diagnose()
