import sys
from collections import Counter

import pytest

from benchmarks import draft_accuracy
from benchmarks.draft_rules.hidden import FOLDER, Verdict, read_rules
from benchmarks.draft_rules.plans import draw_plans
from benchmarks.draft_rules.scoring import Scorer
from masksynth.evolution.log import read_run
from masksynth.formats.instances import instance_from_data
from masksynth.formats.json_planning import VEHICLE_KEYS
from masksynth.sandbox import CandidateError
from masksynth.specs import load_spec

TUNING, HELD_OUT = (read_rules(FOLDER / f"{half}.yaml") for half in ("tuning", "held_out"))
BASES = {"wholesale": "cvrp", "dairy": "cvrptw", "laundry": "cvrpb"}

SCHOOLS = """
```yaml
attributes:
  site: {per: customer, values: [shop, school, home]}
  finish_by: {per: instance, default: 690, integers: [600, 800], unit: distance}
```
```python
def check(instance, routes):
    minutes, found = instance.get("duration_matrix") or instance["distance_matrix"], []
    for route in routes:
        clock = instance["time_windows"][0][0]
        for here, stop in zip(route, route[1:]):
            clock = max(clock + minutes[here][stop], instance["time_windows"][stop][0])
            clock += instance["service_time"][stop]
            if instance["site"][stop] == "school" and clock > instance["finish_by"]:
                found.append(f"{stop} is late")
    return found
```
"""
HOPS = """
```yaml
attributes:
  max_hop: {per: instance, uniform: [0.5, 0.9], unit: distance}
```
```python
def check(instance, routes):
    legs = [leg for route in routes for leg in zip(route, [*route[1:], route[0]])]
    lengths = [instance["distance_matrix"][a][b] for a, b in legs]
    return ["too far" for length in lengths if length > instance["max_hop"]]
```
"""
SHORT_SIGHTED = HOPS.replace("zip(route, [*route[1:], route[0]])", "zip(route[1:], route[2:])")
CHARGE = """
```yaml
attributes: {}
```
```python
def cost(instance, route):
    km = sum(instance["distance_matrix"][a][b] for a, b in zip(route, [*route[1:], route[0]]))
    return 0.5 * max(0, km - 80)
```
"""


def measured(name, replies, folder):
    """The last reply is given again and again."""
    waiting = list(replies)

    def model(prompt):
        return waiting.pop(0) if waiting[1:] else waiting[0]

    outcome = draft_accuracy.run_draft(TUNING[name], model, folder / name)
    draft_accuracy.score(outcome, plans=200, seed=0)
    return outcome


def test_the_halves_are_alike():
    for rules in (TUNING.values(), HELD_OUT.values()):
        assert len(rules) == 21
        assert sorted(Counter(rule.group for rule in rules).values()) == [3, 3, 3, 4, 4, 4]
        obvious = [rule.ambiguous["obvious"] for rule in rules if rule.ambiguous]
        assert len(obvious) == 7 and sum(obvious) in (3, 4)


@pytest.mark.parametrize("number", range(42))
def test_plans_keep_the_base_and_fall_on_both_sides(number):
    rule = [*TUNING.values(), *HELD_OUT.values()][number]
    anywhere, at_edge = draw_plans(rule, 120, seed=0)
    assert 6 <= sum(plan.verdict == Verdict(True) for plan in anywhere) <= 54
    assert all(a.side != b.side for a, b in zip(at_edge[::2], at_edge[1::2], strict=True))
    if rule.ambiguous:
        other = rule.other_reading
        assert any(other.verdict(p.instance, p.routes) != p.verdict for p in anywhere + at_edge)
    spec = load_spec(rule.base or BASES[rule.like])
    known = {*spec.problem.fields, "duration_matrix", "vehicles"}
    for plan in at_edge[:10]:
        data = {key: value for key, value in plan.instance.items() if key in known}
        if kinds := data.get("vehicles"):
            data["vehicles"] = [{k: kind[k] for k in kind if k in VEHICLE_KEYS} for kind in kinds]
        assert spec.check(instance_from_data(data, spec.problem).instance, plan.routes) == []


def scorer_of(outcome):
    anywhere, at_edge = draw_plans(outcome.rule, 200, seed=0)
    return Scorer(outcome.rule, anywhere + at_edge, read_run(outcome.folder), None)


def test_a_draft_that_is_wrong_only_at_the_limit_is_wrong(tmp_path):
    outcome = measured("school_mornings", [SCHOOLS], tmp_path)
    assert outcome.is_right and outcome.first_is_right and outcome.majority_is_right
    scorer = scorer_of(outcome)
    assert scorer.mistakes(outcome.code) == 0
    assert 0 < scorer.mistakes(outcome.code.replace("clock >", "clock >=")) < 40
    with pytest.raises(CandidateError, match="importing `os`"):
        scorer.mistakes(f"import os\n{outcome.code}")


def test_questions_beat_the_controls(tmp_path):
    outcome = measured("longest_hop", [SHORT_SIGHTED, SHORT_SIGHTED, HOPS], tmp_path)
    assert outcome.is_right and outcome.seconds and not outcome.unanswered
    assert not (outcome.first_is_right or outcome.majority_is_right)


def test_the_command_reports_and_a_price_must_be_equal(tmp_path, monkeypatch, capsys):
    def answer_by_file(self, prompt):
        return CHARGE if "haulier" in prompt else "I cannot say."

    monkeypatch.setattr(draft_accuracy.AnswersByFile, "__call__", answer_by_file)
    options = ["--answers-in", str(tmp_path), "--out", str(tmp_path / "runs"), "--plans", "40"]
    monkeypatch.setattr(
        sys, "argv", ["", "tuning", *options, "--only", "long_trip_charge", "longest_hop"]
    )
    draft_accuracy.main()
    printed = capsys.readouterr().out
    assert "| clear | 1 | 1 | 1 | 0 | 1 | 1 |" in printed
    assert "| ambiguous | 1 | 0 | 0 | 0 | 0 | 0 |" in printed
    assert "longest_hop is not settled" in printed
    folder = tmp_path / "runs" / "long_trip_charge"
    scorer = scorer_of(draft_accuracy.Outcome(TUNING["long_trip_charge"], folder))
    (code,) = scorer.drafts
    assert scorer.first_drafts == [code] * 3
    assert scorer.mistakes(code) == 0 < scorer.mistakes(code.replace("0.5", "0.501"))
