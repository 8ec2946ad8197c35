"""Whole runs for a guide. The replies are scripted."""

import json
from unittest.mock import Mock

import pytest

import masksynth
from masksynth.guides import runs
from masksynth.solving.guide_store import cached_guide
from masksynth.specs import load_spec
from tests.support.cli import masksynth as command
from tests.support.guides import COSTLY, HOMESICK, ZERO
from tests.support.replies import OVERLOADING_CODE, PROSE, RIGHT_CODE, fenced

pytestmark = pytest.mark.usefixtures("blind_network", "own_cache")

IN_ORDER = "def guide_nodes(is_depot):\n    return -7.0 * is_depot.double()\n"
NEAREST = """PARAMETERS = {"home": -9.0}
def guide_nodes(distance_from_current, is_depot):
    return -distance_from_current + PARAMETERS["home"] * is_depot
"""


@pytest.fixture(scope="module")
def cvrp_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with a mask")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MASKSYNTH_CACHE", str(folder))
        masksynth.verify("cvrp", RIGHT_CODE, keep=True)
    return folder


@pytest.fixture
def own_cache(monkeypatch, tmp_path, cvrp_cache):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MASKSYNTH_CACHE", str(cvrp_cache))
    for entry in cvrp_cache.glob("guides/*"):
        entry.unlink()


class Script:
    def __init__(self, *codes):
        self.codes, self.prompts = list(codes), []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        code = self.codes.pop(0)
        return code if code == PROSE else fenced(code, "Some idea.")


def run(*codes, out="out", **options):
    script = Script(*codes)
    options = {"max_queries": len(codes), "tuning": False} | options
    return masksynth.guide("cvrp", llm=script, out=out, **options), script.prompts


def test_it_runs_to_the_end_of_its_budget_and_keeps_the_best():
    result, _ = run(IN_ORDER, NEAREST, COSTLY, PROSE, HOMESICK)
    summary = result.summary
    assert (summary.queries, summary.stop, summary.strategy) == (5, "max_queries", "refine")
    assert summary.outcomes == {"accepted": 3, "too_costly": 1, "no_code": 1}
    assert "-9.0" in result.code == (result.folder / "guide.py").read_text()
    assert summary.closed == pytest.approx(1 - summary.gap / summary.unguided_gap)
    first, *later = summary.closed_by_queries
    assert first < summary.closed and later == [summary.closed] * 4
    assert cached_guide(load_spec("cvrp")).code == result.code
    assert (result.folder / "mask.py").read_text() == RIGHT_CODE
    assert f"closes {summary.closed:.0%} of the gap" in masksynth.write_report("out").read_text()


def test_refine_shows_every_attempt_with_feedback_from_the_evolving_instances_alone():
    result, prompts = run(IN_ORDER, COSTLY, NEAREST, ZERO)
    assert all(part in prompts[3] for part in ["-7.0", "range(250)", "-9.0", "too_costly"])
    assert "Against its parent" in prompts[3] and "The reference's:" in prompts[3]
    assert f"Gap {result.verdict.evolving_gap:.2f}%" in prompts[3]
    assert f"{result.verdict.gap:.2f}%" not in prompts[3]
    assert f"{result.verdict.choosing_gap:.2f}%" not in prompts[3]
    _, prompts = run(IN_ORDER, ZERO, out="blind", feedback=False)
    assert "-7.0" in prompts[1] and "Gap " not in prompts[1] and "reference's" not in prompts[1]


@pytest.mark.parametrize("strategy", ["eoh", "sample", "reflect"])
def test_every_strategy_serves(strategy):
    result, prompts = run(IN_ORDER, COSTLY, NEAREST, NEAREST, ZERO, strategy=strategy)
    assert result.summary.closed > 0
    assert any("Gap " in prompt for prompt in prompts) == (strategy != "sample")


def test_a_guide_that_does_not_help_closes_nothing_and_is_not_cached():
    result, _ = run(ZERO)
    summary = result.summary
    assert (summary.accepted, summary.closed, summary.gap) == (False, 0, summary.unguided_gap)
    assert "changes no result" in summary.counterexample
    assert cached_guide(load_spec("cvrp")) is None


def test_a_worse_run_leaves_the_better_guide_in_the_cache():
    better, _ = run(NEAREST)
    worse, _ = run(IN_ORDER, out="worse")
    assert (better.cached, worse.summary.accepted, worse.cached) == (True, True, False)
    assert cached_guide(load_spec("cvrp")).code == better.code


def test_tuning_costs_no_query_and_its_share_is_told_apart():
    result, _ = run(NEAREST.replace("-9.0", "0.5"), tuning=True)
    summary = result.summary
    assert (summary.queries, summary.found_by) == (1, "tuning")
    assert summary.closed > summary.closed_untuned


def test_resuming_pays_for_no_reply_again_and_a_replay_repeats_the_run():
    run(IN_ORDER)
    resumed, prompts = run(NEAREST, resume=True, max_queries=2)
    assert (len(prompts), resumed.summary.queries) == (1, 2)
    replay = masksynth.guide("cvrp", llm="replay:out", out="again")
    assert (replay.code, replay.verdict) == (resumed.code, resumed.verdict)
    with pytest.raises(masksynth.InputError, match="--work 500"):
        run(resume=True, work=100, max_queries=2)


def test_the_model_writes_the_mask_on_the_same_budget_if_nothing_else_does(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(runs, "cached_mask", lambda spec, coordinates: None)
        patch.setattr(runs, "mask_for", Mock(side_effect=masksynth.NoMaskError))
        spent, _ = run(PROSE, out="spent")
        result, prompts = run(PROSE, RIGHT_CODE, IN_ORDER)
    assert (spent.mask, spent.summary.has_mask, spent.summary.closed) == (None, False, 0)
    assert ["guide_nodes" in prompt for prompt in prompts] == [False, False, True]
    assert result.summary.closed_by_queries == [0, 0, result.summary.closed]
    assert result.summary.closed > 0
    resumed, _ = run(ZERO, resume=True, max_queries=4)  # though the cache has a mask
    assert resumed.code == result.code


def test_a_wrong_mask_is_bad_input(tmp_path):
    (tmp_path / "mask.py").write_text(OVERLOADING_CODE)
    with pytest.raises(masksynth.InputError, match=r"mask\.py is not accepted"):
        run(IN_ORDER, mask=tmp_path / "mask.py")


def test_with_no_model_the_command_tunes_a_weighted_sum(tmp_path):
    result = command("guide", "cvrp", "--out", "out", "--json")
    assert (result.status, result.json["queries"], result.json["found_by"]) == (0, 0, "tuning")
    assert result.json["closed"] > 0 == result.json["closed_untuned"]
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["gap"] == result.json["gap"]
    shown = command("guide", "cvrp", "--out", "plain", "--no-tuning")
    assert (shown.status, "No guide beat none" in shown.stdout) == (1, True)


def test_the_default_budget_is_twelve_queries():
    result = command("guide", "cvrp", "--llm", "openai:gpt-4o-mini", "--dry-run", "--json")
    assert result.json["queries"] == 12
