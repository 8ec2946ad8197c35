"""`compare --suite`. Its runs here get no code, so they need no labels."""

import csv
import json
import re
from pathlib import Path

import pytest

from masksynth import InputError, compare_models, write_report
from masksynth.experiments import api, suite_choice
from masksynth.experiments.plan import read_plan
from masksynth.experiments.suite import SUITE_VERSION
from masksynth.experiments.tables import tables_of
from masksynth.masks import task
from masksynth.masks.judge import Verdict
from masksynth.specs import Spec
from tests.support.cli import masksynth
from tests.support.replies import PROSE, RIGHT, WRONG

pytestmark = pytest.mark.usefixtures("quick")
SMALL = "--suite", "--tasks", 2, "--seeds", 1, "--max-queries", 2, "--jobs", 1, "--out", "out"


@pytest.fixture(autouse=True)
def stores(quick, monkeypatch):
    """A scripted judge: RIGHT passes levels 1 and 2, and every mask is sound on a graded task."""
    seen = []

    class ScriptedJudge:
        def __init__(self, spec, sandbox, seed, device, urs_score, store):
            self.spec = spec
            seen.append((spec.name, store))

        def diagnose(self):
            pass

        def judge(self, code):
            if self.spec.suite.level == 5:  # the mask states its rate, if it is sound
                rate = re.search(r"rate = ([\d.]+)", code)
                return Verdict(
                    verdict="accepted" if rate else "invalid",
                    best_effort=True,
                    completeness=1,
                    microseconds_per_row_step=1,
                    random_dead_end_rate=rate and float(rate[1]),
                )
            if "current_capacity + 1e-6" in code and self.spec.suite.level <= 2:
                return Verdict(verdict="accepted", validity_rate=1)
            return Verdict(
                verdict="dead_end",
                microseconds_per_row_step=1,
                random_dead_end_rate=0.75 if self.spec.best_effort else None,
            )

    monkeypatch.setattr(task, "Judge", ScriptedJudge)
    monkeypatch.setattr(api, "Judge", None)  # nothing may be labelled up front
    return seen


def rows(name, folder="out"):
    with Path(folder, name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def planned(folder="out"):
    return [spec.name for spec in read_plan(Path(folder)).specs]


def second_time_right(request):
    return RIGHT if "Attempt 1" in request.prompt else WRONG


def test_results_by_level_and_family(serve, stores):
    llm = serve(second_time_right).llm()
    options = "--suite-seed", 7, "--level", 1, "--level", 3, "--llm", llm, "--llm", "random"

    result = masksynth("compare", *SMALL, *options, "--price", "1,1")

    assert result.status == 0
    runs = rows("runs.csv")
    assert [run["level"] for run in runs if run["llm"] == llm] == ["1", "3", "1", "3"]
    for row in [*runs, *rows("totals.csv"), *rows("success_at_k.csv"), *rows("suite.csv")]:
        assert (row["suite_version"], row["suite_seed"]) == (str(SUITE_VERSION), "7")
    stored = json.loads(next(Path("out/runs").rglob("summary.json")).read_text())
    assert (stored["suite_seed"], stored["level"] in (1, 3)) == (7, True)
    first, third, *families = (row for row in rows("suite.csv") if row["llm"] == llm)
    assert [first[key] for key in ("success_at_1", "success_at_2")] == ["0.0", "1.0"]
    assert [first[f"{key}_per_success"] for key in ("queries", "tokens")] == ["2.0", "1000.0"]
    assert float(first["success_low"]) < 0.5 < float(third["success_high"])
    assert {row["family"] for row in families} == {run["family"] for run in runs}
    page, latex = Path("out/report.html").read_text(), Path("out/tables.tex").read_text()
    for text in (result.stdout, page, latex):
        assert f"Success by level (suite version {SUITE_VERSION}, seed 7)" in text
        assert "By family: random" in text
        assert "paper" not in text
    assert "Level 3: success against cost in dollars" in page
    assert page.count('<g id="model-') == 8
    assert (len(stores), len({name for name, _ in stores}), len(set(stores))) == (8, 4, 4)


def test_graded_tasks_show_their_dead_ends(serve):
    result = compare_models(
        [serve(RIGHT).llm()], suite=True, level=4, tasks=6, seeds=1, max_queries=1, out="out"
    )
    graded = [run for run in result.runs if run.best_effort]
    level = rows("suite.csv")[0]
    assert graded
    assert (level["graded_runs"], level["random_dead_end_rate"]) == (str(len(graded)), "0.75")
    assert Path("out/tables.tex").read_text().count(r"75.0\%") == 2 + 2 * len(graded)


def dying(rate):
    return f"def mask_illegal_nodes(visited):\n    rate = {rate}\n    return ~visited"


def test_the_open_level_runs_to_its_budget_and_ranks_by_dead_ends(serve):
    steady, unsound = serve(dying(0.9)), serve(WRONG)
    climber = serve(WRONG, dying(0.7), dying(0.4), dying(0.6))
    models = [
        {"llm": s.llm(), "label": n} for n, s in [("c", unsound), ("b", steady), ("a", climber)]
    ]
    options = {"suite": True, "level": 5, "tasks": 1, "seeds": 1, "out": "out"}

    compare_models(models, max_queries=3, **options)
    result = compare_models(max_queries=4, out="out", resume=True)

    assert [len(server.requests) for server in (steady, unsound, climber)] == [4, 4, 4]
    (ranking,) = tables_of(result).rankings
    assert [row[:3] for row in ranking.rows] == [
        ["1", "a", "40.0%"],
        ["2", "b", "90.0%"],
        ["3", "c", "100.0%"],
    ]
    climb = [row["dead_ends"] for row in rows("dead_ends_at_k.csv") if row["llm"] == "a"]
    assert climb == ["1.0", "0.7", "0.4", "0.4"]


def test_the_open_level_is_run_only_if_named_and_is_never_a_success(serve):
    compare_models(serve(dying(0.5)).llm(), suite=True, tasks=1, seeds=1, max_queries=1, out="out")
    assert masksynth("compare", "--out", "out", "--resume", "--suite").status == 0
    assert [run["level"] for run in rows("runs.csv")] == ["1", "2", "3", "4"]

    masksynth("compare", "--out", "out", "--resume", "--level", 5)

    success, dead_ends = (row for row in rows("totals.csv") if not row["spec"])
    assert (success["scored_by"], success["runs"], success["successes"]) == ("success", "4", "0")
    assert (dead_ends["runs"], dead_ends["dead_ends"], dead_ends["successes"]) == ("1", "0.5", "")


def test_a_budget_a_resumption_and_a_replay(serve):
    server = serve(RIGHT)
    options = "--suite-seed", 3, "--level", 1, "--llm", server.llm(), "--json"
    cut = masksynth("compare", *SMALL, *options, "--max-total-queries", 0)
    assert (cut.status, [(run["level"], run["stop"]) for run in cut.lines]) == (
        1,
        [(1, "total_budget"), (1, "not_started")],
    )

    more = masksynth(
        "compare", "--out", "out", "--resume", "--level", 2, "--max-total-queries", 9, "--json"
    )

    assert sorted((run["level"], run["suite_seed"]) for run in more.lines) == [
        (1, 3),
        (1, 3),
        (2, 3),
        (2, 3),
    ]
    other = masksynth("compare", "--out", "out", "--resume", "--suite", "--suite-seed", 4)
    assert (other.status, "--suite-seed 3" in other.stderr) == (2, True)
    again = compare_models(["replay:out"], out="again")
    assert [(run.accepted, run.suite_seed) for run in again.runs] == [(True, 3)] * 4
    assert (planned("again"), len(server.requests)) == (planned(), 4)


def test_another_versions_tasks_are_never_mixed_in(serve, monkeypatch):
    masksynth("compare", *SMALL, "--level", 1, "--llm", serve(PROSE).llm())
    monkeypatch.setattr(suite_choice, "SUITE_VERSION", SUITE_VERSION + 1)
    assert "suite version" in masksynth("compare", "--out", "out", "--resume", "--suite").stderr
    assert masksynth("compare", "--out", "out", "--resume").status == 0
    assert write_report("out").is_file()


def test_a_dry_run_prices_the_tasks_of_an_experiment_file():
    Path("e.yaml").write_text(
        "suite: true\nsuite_seed: 5\nlevel: [2, 4]\ntasks: 3\nseeds: 1\n"
        "models: [openai:gpt-4o-mini]"
    )
    case = masksynth("compare", "e.yaml", "--dry-run", "--json", "--max-queries", 4).lines[0]
    assert (case["runs"], case["queries"], case["suite_seed"]) == (6, 24, 5)
    assert case["cost_usd"] > 24 * 4096 * 0.6 / 1e6


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--suite", "--level", 6], "no level 6"),
        (["--suite", "--level", 0], "no level 0"),
        (["--suite", "--tasks", 0], "--tasks"),
        (["--suite", "--suite-seed", -1], "--suite-seed"),
        (["--level", 1], "add --suite"),
        (["--suite-seed", 0], "add --suite"),
    ],
)
def test_a_wrong_choice_is_named_before_any_query(serve, options, named):
    server = serve(RIGHT)
    result = masksynth("compare", "--llm", server.llm(), "--out", "out", *options)
    assert (result.status, server.requests, Path("out").exists()) == (2, [], False)
    assert named in result.stderr


@pytest.mark.parametrize("level", ["two", True, [], 1.5])
def test_a_level_is_a_whole_number(level):
    with pytest.raises(InputError, match="--level"):
        compare_models(["random"], suite=True, level=level)


def test_a_task_keeps_its_place_on_its_way_to_a_worker():
    _, (spec,) = suite_choice.choose_tasks({"suite": True, "level": 2, "tasks": 1})
    assert Spec.from_data(spec.to_data()).suite == spec.suite
    assert spec.suite.level == 2
