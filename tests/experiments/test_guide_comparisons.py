"""`compare --task guide`, and rewards for guides."""

import csv
from pathlib import Path

import pytest

from masksynth import InputError, compare_models, prompt_for, reward, write_report
from masksynth.experiments.api import plan_comparison
from masksynth.experiments.guide_rewards import reward_for_closing
from masksynth.experiments.tables import tables_of
from tests.experiments.guide_replies import BROKEN, NEAREST, NOTHING
from tests.support.cli import masksynth
from tests.support.replies import OVERLOADING_CODE, PROSE, RIGHT, RIGHT_CODE

pytestmark = pytest.mark.usefixtures("quick", "tiny_guides")


def rows(name):
    with Path("out", name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_models_are_ranked_by_the_gap_closed_and_resume_without_paying_twice(serve):
    late, never = serve(BROKEN, NEAREST), serve(PROSE)
    models = [
        {"llm": never.llm(), "label": "never"},
        {"llm": late.llm(), "label": "late"},
        "search",
    ]
    options = {"seeds": 1, "max_queries": 1, "price": "1,1", "work": 60, "out": "out"}
    compare_models(models, ["cvrp"], task="guide", **options)

    result = compare_models(out="out", resume=True, max_queries=2)

    assert (len(late.requests), len(never.requests)) == (2, 2)
    assert late.requests[0].prompt == prompt_for("cvrp", task="guide", work=60)
    nothing, found, control = result.runs
    assert found.closed == pytest.approx(1 - found.gap / found.unguided_gap)
    assert (nothing.closed, control.queries, control.unguided_gap) == (0, 0, found.unguided_gap)
    assert min(found.closed, control.closed) > 0
    ranked = {row[1]: row[2] for row in tables_of(result).rankings[0].rows}
    assert (ranked["late"], list(ranked)[-1]) == (f"{found.closed:.1%}", "never")
    climb = [float(row["closed"]) for row in rows("closed_at_k.csv") if row["llm"] == "late"]
    assert climb == [0, found.closed]
    assert "success" not in write_report("out").read_text(encoding="utf-8").lower()
    assert Path("out/figures/closed-within-dollars.pdf").is_file()
    assert not [path for path in Path("cache").rglob("*.*") if "references" not in path.parts]
    other = masksynth("compare", "--out", "out", "--resume", "--task", "mask")
    assert (other.status, "is of guides" in other.stderr) == (2, True)


def test_the_mask_is_paid_for_from_the_budget_and_without_one_nothing_is_closed(serve):
    both, neither = serve(RIGHT, NEAREST), serve(NEAREST)
    options = "--task", "Guide", "--spec", "acvrp", "--seeds", 1, "--max-queries", 2, "--jobs", 1
    models = "--llm", both.llm("both"), "--llm", neither.llm("neither"), "--llm", "search"

    result = masksynth("compare", *options, *models, "--no-tuning", "--out", "out", "--json")

    assert result.status == 0, result.stderr
    found, *others = result.lines
    assert found["closed_by_queries"] == [0, found["closed"]] != [0, 0]
    assert [(run["closed"], run["gap"]) for run in others] == [(0, None)] * 2
    assert [row["has_mask"] for row in rows("totals.csv")[:3]] == ["1.0", "0.0", "0.0"]


def test_the_suite_of_guides_is_levels_1_to_3_with_the_tasks_own_defaults_and_templates():
    Path("own").mkdir()
    Path("own/task.j2").write_text("At most {{ work }} units.")
    Path("e.yaml").write_text(
        "task: guide\nsuite: true\ntasks: 1\nwork: 80\ntemplates: own\nmodels: [openai:gpt-4o-mini]"
    )
    plan = plan_comparison([], [], "e.yaml", {})
    assert [planned.spec.suite.level for planned in plan.specs] == [1, 2, 3]
    settings = plan.contenders[0].settings
    assert (settings.work, settings.max_queries, list(settings.templates)) == (80, 12, ["task.j2"])
    assert masksynth("compare", "e.yaml", "--dry-run", "--json").lines[0]["queries"] == 3 * 5 * 12


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--task", "guides"], "mask or guide"),
        (["--work", 100], "add --task guide"),
        (["--no-tuning"], "add --task guide"),
        (["--task", "guide", "--work", 0], "--work"),
        (["--task", "guide", "--suite", "--level", 5], "levels 1 to 3"),
        (["--task", "guide", "--llm", "random"], "no random control"),
        (["--task", "guide", "--strategy", "eoh", "--strategy", "rules"], "only masks"),
    ],
)
def test_a_wrong_option_is_named_before_any_query(serve, options, named):
    server = serve(NEAREST)
    result = masksynth("compare", "--llm", server.llm(), "--out", "out", *options)
    assert (result.status, server.requests, Path("out").exists()) == (2, [], False)
    assert named in result.stderr


def test_a_guides_reward_rises_with_the_gap_that_it_closes():
    replies = [PROSE, RIGHT, BROKEN, NOTHING, NEAREST]
    *failed, nothing, helps = reward(replies, "cvrp", task="guide", mask=RIGHT_CODE)
    assert failed == [0, 0, 0]
    assert 0 < reward_for_closing(-9) < reward_for_closing(-0.1) < nothing == 0.1 < helps <= 1
    mixed = reward([NEAREST, NEAREST], "cvrp", task=["mask", "guide"], mask=RIGHT_CODE)
    assert mixed == [0, helps]
    costly = NOTHING.replace("logits * 0", "sum(logits * 0 for _ in range(20))")
    earned = [reward([costly], "cvrp", task="guide", mask=RIGHT_CODE, work=n) for n in (1, 99)]
    assert earned == [[0], [nothing]]


@pytest.mark.parametrize(
    ("keywords", "named"),
    [
        ({"task": "route"}, "mask or guide"),
        ({"task": "guide", "mask": OVERLOADING_CODE}, "not accepted"),
        ({"task": "guide", "mask": 3}, "code of a mask"),
        ({"task": "guide", "work": 0}, "--work"),
    ],
)
def test_a_rewards_wrong_argument_is_named(keywords, named):
    with pytest.raises(InputError, match=named):
        reward([NEAREST], "cvrp", **keywords)
