import pytest

from masksynth.guides import samples
from masksynth.guides.assessing import on_test_instances
from masksynth.guides.scoring import UNSOLVED_GAP, Scorer
from masksynth.solving import search_reference
from masksynth.specs import load_spec
from tests.support.cli import masksynth
from tests.support.guides import COSTLY, HOMESICK, ZERO
from tests.support.replies import OVERLOADING_CODE, RIGHT_CODE
from tests.support.spec_files import write_spec  # noqa: F401


def scorer(seed=0, spec="cvrp", mask=RIGHT_CODE):
    return Scorer(load_spec(spec), mask, 500, seed, "cpu")


def test_the_gap_is_to_the_search_on_the_same_instances():
    own = scorer()
    sample, score = own.sample("test"), own.score(HOMESICK, "test")
    alone = [2 * sum(instance["distance_matrix"][0]) for instance in sample.instances]
    gaps = [
        100 * (a / best.objective - 1) for a, best in zip(alone, sample.references, strict=True)
    ]
    assert [solution.objective for solution in score.solutions] == pytest.approx(alone)
    assert score.gaps == pytest.approx([min(gap, UNSOLVED_GAP) for gap in gaps])


def test_a_guide_of_zeros_closes_nothing_and_needs_the_network():
    verdict = on_test_instances(scorer(), ZERO)
    assert (verdict.verdict, verdict.closed, verdict.work) == ("accepted", 0, pytest.approx(0.1))
    assert verdict.gap == verdict.unguided_gap < verdict.gap_without_network


def test_each_purpose_and_seed_has_instances_of_its_own():
    drawn = [
        scorer(seed).sample(purpose)
        for seed, purpose in [(0, "evolving"), (0, "choosing"), (0, "test"), (1, "test")]
    ]
    points = [str(each["coordinates"]) for sample in drawn for each in sample.instances]
    assert len(set(points)) == 4 * samples.SIZES.instances


def test_scores_repeat_whether_or_not_the_references_are_cached(monkeypatch, tmp_path):
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "empty"))
    first = on_test_instances(scorer(3), ZERO)
    with monkeypatch.context() as patch:
        patch.delattr(search_reference.Improver, "improve")
        assert on_test_instances(scorer(3), ZERO) == first
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "another"))
    assert on_test_instances(scorer(3), ZERO) == first


def test_a_rollout_that_the_checker_refuses_counts_as_none():
    greedy = "def guide_nodes(is_depot):\n    return -1e6 * is_depot.double()\n"
    assert scorer(mask=OVERLOADING_CODE).score(greedy, "test").gap == UNSOLVED_GAP


def test_a_users_cost_counts(write_spec, tmp_path):  # noqa: F811
    (tmp_path / "fee.py").write_text("def cost(instance, route):\n    return 10.0\n")
    own = scorer(spec=write_spec("base: cvrp\ncost: fee.py"))
    assert all(solution.objective > 120 for solution in own.score(HOMESICK, "test").solutions)
    assert all(10 < reference.objective < 60 for reference in own.sample("test").references)


@pytest.mark.parametrize(
    ("mask", "guide", "status", "verdict"),
    [
        (RIGHT_CODE, ZERO, 0, "accepted"),
        (RIGHT_CODE, COSTLY, 1, "too_costly"),
        (OVERLOADING_CODE, ZERO, 1, None),
    ],
    ids=["accepted", "costly", "wrong mask"],
)
def test_verify_reports_under_guide(tmp_path, mask, guide, status, verdict):
    (tmp_path / "mask.py").write_text(mask)
    (tmp_path / "guide.py").write_text(guide)
    result = masksynth(
        "verify", "cvrp", tmp_path / "mask.py", "--guide", tmp_path / "guide.py", "--json"
    )
    shown = result.json["guide"]
    assert (result.status, shown and shown["verdict"]) == (status, verdict)
    if shown:
        assert {"work", "gap", "unguided_gap", "gap_without_network", "closed"} <= shown.keys()
