"""`bench` on a user's spec and mask."""

import json
import shutil
from pathlib import Path

import pytest

from masksynth.bench import measure
from masksynth.bench.cases import select
from masksynth.bench.measurements import ResultsFile
from masksynth.bench.tables import tables
from masksynth.experiments.suite import suite_tasks
from masksynth.solving.inputs import open_instance
from tests.support import paper_masks
from tests.support.cli import masksynth
from tests.support.instance_files import write
from tests.support.spec_files import VOLUME, VOLUME_CHECK, VOLUME_MASK, write_spec  # noqa: F401

SAMPLE = Path(__file__).with_name("samples") / "results-v2.jsonl"
QUICK = ("--customers", 12, "--instances", 1, "--reference-seconds", 0.1, "--threads", 1)


@pytest.fixture
def spec(write_spec):  # noqa: F811
    return write_spec(VOLUME.replace("[30, 60]", "[12, 20]"), VOLUME_CHECK)


def test_a_spec_is_measured_under_its_mask_against_the_search(spec, tmp_path):
    mask, out, kept = write(tmp_path, "mask.py", VOLUME_MASK), tmp_path / "out", tmp_path / "kept"
    run = ("bench", spec, *QUICK, "--time-limit", 0, "--out", out, "--references", kept, "--json")
    found = masksynth(*run, "--mask", mask).json
    assert (found["reference_from"], found["mask"], found["pyvrp"]) == ("search", "file", None)
    assert (found["search_seconds"], "own rule" in found["why_not_pyvrp"]) == (0.1, True)
    assert found["construction_gap"] >= -1e-9
    table = (out / "tables.md").read_text()
    assert "(search)" in table and "compiled search at 0.1 s" in table and "own rule" in table

    [case], [entry] = select([str(spec)], 1, 12).cases, kept.iterdir()
    instance = open_instance(case.load(), case.spec).instance
    routes = json.loads(entry.read_text())["routes"]
    assert case.spec.check(instance, routes) == []
    assert case.spec.objective(instance, routes) == pytest.approx(found["reference"])

    # Another start is measured anew, and a stored reference that breaks the rule is not believed.
    entry.write_text(json.dumps({"version": 1, "routes": [list(range(13))]}))
    inserted = masksynth(*run, "--resume", "--start", "insertion").json
    assert (inserted["mask"], inserted["settings"]["mask"]) == ("none", None)
    assert case.spec.check(instance, json.loads(entry.read_text())["routes"]) == []


def test_a_mask_that_ignores_the_rule_is_refused_before_anything_is_measured(spec, tmp_path):
    mask = write(tmp_path, "mask.py", paper_masks.written(paper_masks.CVRP))
    result = masksynth("bench", spec, "--mask", mask, "--out", tmp_path / "out")
    assert (result.status, "mask.py is not accepted" in result.stderr) == (2, True)
    assert "volume" in result.stderr and not any((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.yaml"], "no such file"),
        (["cvrp", "--mask", "nowhere.py"], "no such file"),
        (["cvrp", "--mask", "mask.py", "--start", "insertion"], "insertion uses no mask"),
        (["table15", "--mask", "mask.py"], "the paper's tables"),
        (["tspdl", "--spec", "cvrp"], "--spec goes with"),
    ],
)
def test_bad_options_are_named(tmp_path, arguments, message):
    result = masksynth("bench", *arguments, "--out", tmp_path)
    assert (result.status, message in result.stderr) == (2, True)


def test_a_folder_of_suite_tasks_gives_a_row_each(tmp_path):
    tasks = suite_tasks(0, [1], 2)
    for task in tasks:
        task.write(tmp_path / "tasks")
    run = ("bench", tmp_path / "tasks", *QUICK, "--time-limit", 0.05, "--out", tmp_path / "out")
    lines = masksynth(*run, "--json").lines
    assert {line["row"] for line in lines} == {task.name for task in tasks}
    assert all(line["gap"] is not None for line in lines)


def test_an_edited_spec_is_another_case_and_namesakes_get_rows_of_their_own(spec, tmp_path):
    other = write(tmp_path, "other.yaml", "name: my spec\nbase: cvrp")
    first, second = select([str(spec), str(other), str(spec)], 1, 5).cases
    assert (first.row, second.row) == (str(spec), str(other))
    assert open_instance(first.load(), first.spec).euclidean
    [before] = select([str(spec)], 1, 5).cases
    spec.write_text(spec.read_text().replace("[12, 20]", "[12, 21]"))
    assert select([str(spec)], 1, 5).cases[0].name != before.name


def test_a_spec_with_built_in_rules_alone_keeps_pyvrp(tmp_path, monkeypatch):
    pytest.importorskip("pyvrp")
    monkeypatch.delattr(measure, "search_reference")
    roomy = write(tmp_path, "roomy.yaml", "base: cvrp\nparameters: {capacity: 99}")
    result = masksynth("bench", roomy, *QUICK, "--time-limit", 0.05, "--out", tmp_path, "--json")
    assert (result.json["reference_from"], result.json["why_not_pyvrp"]) == ("pyvrp", None)


def test_a_fleet_that_pyvrp_is_not_given_has_the_search_as_its_reference(tmp_path):
    day = {"variant": "cvrp", "coordinates": [[0, 0], [3, 4]], "demand": [0, 1]}
    fleet = [{"capacity": 5, "fixed_cost": 9}, {"capacity": 5, "fixed_cost": 2}]
    path = write(tmp_path, "day.json", json.dumps(day | {"vehicles": fleet}))
    for out in ("first", "from the stored reference"):
        run = ("bench", path, *QUICK, "--time-limit", 0.05, "--out", tmp_path / out, "--pyvrp")
        found = masksynth(*run, "--json").json
        assert (found["reference"], found["reference_from"], found["gap"]) == (12, "search", 0)


def test_a_spec_that_only_draws_differently_keeps_the_published_cost(tmp_path):
    day = {"variant": "tsptw", "coordinates": [[0, 0], [3, 4]], "time_windows": [[0, 99]] * 2}
    path = write(tmp_path, "day.json", json.dumps(day | {"service_time": [0, 0]}))
    write(tmp_path, "best_known.json", '{"day.json": 8}')
    run = ("bench", path, "--spec", "tsptw_hard", "--time-limit", 0.05, "--out", tmp_path / "out")
    assert masksynth(*run, "--json").json["gap"] == 25


def test_results_of_version_2_open_and_resume(tmp_path, monkeypatch):
    shutil.copy(SAMPLE, tmp_path / "results.jsonl")
    [variant] = ResultsFile(tmp_path, resume=True).read()
    assert tables([variant])[0].rows[0][:3] == ["CVRP", "1", "0.00%"]
    monkeypatch.setattr(measure, "weights_digest", lambda weights: variant.settings.weights)
    monkeypatch.setattr("urs_core.improve.SEARCH_VERSION", variant.settings.search_version)
    options = ("--customers", 8, "--instances", 1, "--time-limit", 0, "--threads", 1, "--resume")
    run = ("bench", "cvrp", *options, "--reference-seconds", 0.05, "--device", "cpu")
    assert masksynth(*run, "--out", tmp_path, "--json").json["improved"] == variant.improved
    assert (tmp_path / "results.jsonl").read_bytes() == SAMPLE.read_bytes()
