import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from masksynth._util.tables import Table
from masksynth.bench import head_to_head, measure
from masksynth.bench.cases import read_set, select
from masksynth.bench.measurements import ResultsFile
from masksynth.bench.tables import family_table, tables
from masksynth.errors import InputError
from tests.support.cli import masksynth
from tests.support.instance_files import ATSP, CVRP, write
from urs_core import improve

SAMPLE = Path(__file__).with_name("samples") / "results-v1.jsonl"  # its figures are made up
QUICK = ("--time-limit", 0.2, "--reference-seconds", 0.05, "--customers", 8)


def test_a_stored_sample_gives_its_tables(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "results.jsonl")
    seen, unseen, means = tables(ResultsFile(tmp_path, resume=True).read())
    assert seen.rows == [
        ["CVRP", "2", "8.00%", "0.50", "1.00%", "5.50", "1.81%"],
        ["OP", "1", "5.00%", "0.50", "1.00%", "5.50", "0.45%"],
        ["CVRPB", "1", "2.00%", "0.50", "1.00%", "5.50", "-"],
    ]
    assert unseen.rows == [["CVRPL", "1", "1 unsolved", "0.50", "4.00%", "5.50", "0.43%"]]
    assert means.rows[-1][:3] == ["All (4)", "5", "5.75% (1 unsolved)"]
    assert "Paper's" in seen.header[-1]


def test_markdown_keeps_names_as_text():
    table = Table("Files", ["Name", "Gap"], [["a|<b>", "1%"]])
    assert table.markdown() == "### Files\n\n| Name | Gap |\n|---|--:|\n| a\\|\\<b\\> | 1% |\n"


def test_an_instance_does_not_depend_on_what_else_is_asked_for():
    alone, among_others = select(["op"], 2, 5).cases, select(["tsp", "OP", "op"], 3, 5).cases
    assert len(among_others) == 6
    assert alone[1].load() == among_others[4].load() != alone[0].load()
    assert len(select(["seen"], 1, 5).cases) + len(select(["unseen"], 1, 5).cases) == 110


def test_variants_are_measured_and_resumed(tmp_path):
    pytest.importorskip("pyvrp")
    run = ("bench", "cvrp", *QUICK, "--out", tmp_path, "--json")
    first = masksynth(*run, "--instances", 1)
    assert first.status == 0
    assert first.json["gap"] <= first.json["construction_gap"]
    assert "--resume" in masksynth(*run).stderr
    with (tmp_path / "results.jsonl").open("a") as file:
        file.write('{"version":1,"sett')
    second = masksynth(*run, "--instances", 2, "--resume")
    assert second.lines[0] == first.json
    assert len(ResultsFile(tmp_path, resume=True).read()) == 2
    assert "| CVRP | 2 |" in (tmp_path / "tables.md").read_text()
    reseeded = masksynth(*run, "--instances", 1, "--resume", "--seed", 1)
    assert reseeded.json["settings"]["seed"] == 1


def test_a_folder_is_measured_against_its_best_known_costs(tmp_path):
    pytest.importorskip("pyvrp")
    folder = tmp_path / "set"
    folder.mkdir()
    write(tmp_path, "best_known.json", json.dumps({"set/tiny.vrp": 80}))
    for name, text in {"tiny.vrp": CVRP, "ring.atsp": ATSP, "bad.vrp": CVRP[:60]}.items():
        write(folder, name, text)
    result = masksynth("bench", folder, *QUICK, "--pyvrp", "--out", tmp_path / "out")
    assert (result.status, "bad.vrp" in result.stderr) == (2, True)
    rows = {line.split()[0]: line.split() for line in result.stdout.splitlines() if line}
    assert rows["tiny"][1:3] == ["4", "80"]
    assert rows["tiny"][-3::2] == ["2.50%", "2.50%"]  # ours and PyVRP's: 82 is the optimum
    assert rows["ring"][2:5] == ["3", "(PyVRP)", "0.00%"]
    assert rows["ring"][-1] == "0.00%" and "unsolved" not in " ".join(rows["ring"])
    assert rows["Symmetric"][1:5] == rows["Asymmetric"][1:5] == ["1", "0", "1", "0"]


def test_an_npz_set_brings_its_references(tmp_path):
    path = tmp_path / "cvrp1.npz"
    points = np.array([[[0, 0], [3, 4]], [[0, 0], [6, 8]], [[0, 0], [1, 0]]], dtype=np.float32)
    np.savez(path, coordinates=points, demand=[[0, 1]] * 3, capacity=5, reference=[10, 16, 2])
    result = masksynth("bench", path, "--time-limit", 0, "--out", tmp_path / "out", "--json")
    assert [line["gap"] for line in result.lines] == [0, 25]


def test_a_set_of_two_objectives_is_scored_by_hypervolume(tmp_path):
    spot = np.zeros((1, 20, 2))
    one_apart = spot.copy()
    one_apart[0, 0, 0] = 1  # every tour costs (2, 0), and the reference point is (20, 20)
    np.savez(tmp_path / "bitsp20.npz", coordinates=one_apart, coordinates_2=spot)
    result = masksynth("bench", tmp_path, "--time-limit", 0, "--out", tmp_path / "out", "--json")
    assert result.json["constructed"] == pytest.approx(0.9)
    assert "| bitsp20 | 1 | 0.9000 |" in (tmp_path / "out" / "tables.md").read_text()


def test_sets_that_cannot_be_read(tmp_path):
    np.savez(tmp_path / "pickled.npz", demand=np.array([{}], dtype=object))
    np.savez(tmp_path / "uneven.npz", demand=np.zeros(2), reference=np.zeros(3))
    write(tmp_path, "text.npz", "not an archive")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=path.name):
            read_set(path, 1)


def test_an_unknown_target_is_bad_input():
    result = masksynth("bench", "cvrpx")
    assert (result.status, "'cvrpx' is no file, folder or standard variant" in result.stderr) == (
        2,
        True,
    )


def test_without_pyvrp_it_says_once_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pyvrp", None)
    for module in ("pyvrp_model", "references"):
        monkeypatch.delitem(sys.modules, f"masksynth.bench.{module}", raising=False)
    result = masksynth("bench", "cvrp", "tsp", "--out", tmp_path / "out")
    assert (result.status, result.stderr.count("pip install 'pyvrp")) == (2, 1)


@pytest.fixture
def stored(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "results.jsonl")
    return ResultsFile(tmp_path, resume=True).read()


def test_pyvrp_gets_as_long_as_construction_and_improvement_together(tmp_path, monkeypatch):
    pytest.importorskip("pyvrp")
    given = []
    monkeypatch.setattr(measure, "_pyvrp", lambda file, seconds, _: given.append(seconds) or 99.0)
    options = ("--customers", 8, "--instances", 1, "--time-limit", 0.2, "--pyvrp", "--by-family")
    result = masksynth("bench", "cvrp", *options, "--out", tmp_path)
    (found,) = ResultsFile(tmp_path, resume=True).read()
    assert given == [found.pyvrp_seconds]
    assert found.cpu_seconds <= found.pyvrp_seconds <= found.cpu_seconds + 0.1
    assert "Both solvers had the same CPU time" in result.stdout
    assert "| One depot | Symmetric | 1 |" in (tmp_path / "tables.md").read_text()


def test_wins_and_losses_are_counted_apart_for_asymmetric_problems(stored):
    def of(asymmetric, ours, theirs, maximises=False):
        figures = {"improved": ours, "pyvrp": theirs, "pyvrp_seconds": 5.5}
        kind = {"asymmetric": asymmetric, "maximises": maximises}
        return stored[0].model_copy(update=figures | kind)

    symmetric = [of(False, 11, 10), of(False, 10, 10), of(False, None, 10), of(False, 8, 10, True)]
    table = head_to_head.table([of(True, 9, 10), of(True, 9, None), *symmetric])
    assert table.rows == [
        ["Symmetric", "4", "0", "1", "3", "+10.00%", "+10.00%", "5.5", "5.5"],
        ["Asymmetric", "2", "2", "0", "0", "-10.00%", "-10.00%", "5.5", "5.5"],
    ]
    assert "PyVRP is weak on asymmetric" in table.note


def test_stored_results_are_summarised_and_say_that_times_differed(stored):
    table = family_table(stored)
    assert [row[:3] + row[-3:] for row in table.rows] == [
        ["One depot", "Symmetric", "4", "0", "1", "3"],
        ["One route with prizes", "Symmetric", "1", "0", "0", "1"],
    ]
    assert "not equal: on average we took 5.5 CPU seconds" in table.note


def test_stored_results_are_resumed_under_their_own_reference(stored, tmp_path, monkeypatch):
    monkeypatch.setattr(measure, "weights_digest", lambda weights: stored[0].settings.weights)
    monkeypatch.setattr(improve, "SEARCH_VERSION", 1)
    monkeypatch.delattr(measure, "measure")
    options = ("--device", "cpu", "--threads", 1, "--start", "urs", "--resume", "--json")
    result = masksynth("bench", "cvrp", "--out", tmp_path, *options)
    assert [line["improved"] for line in result.lines] == [10.2, 10.0]
    assert (tmp_path / "results.jsonl").read_bytes() == SAMPLE.read_bytes()


@pytest.mark.parametrize(
    ("version", "threads", "start"), [(2, 1, "urs"), (1, 2, "urs"), (1, 1, "insertion")]
)
def test_results_of_another_search_are_kept_but_not_mixed_in(
    stored, tmp_path, monkeypatch, version, threads, start
):
    def anew(case, solver, settings, references, weights):
        return stored[0].model_copy(update={"settings": settings, "improved": 7.0})

    monkeypatch.setattr(measure, "weights_digest", lambda weights: stored[0].settings.weights)
    monkeypatch.setattr(improve, "SEARCH_VERSION", version)
    monkeypatch.setattr(measure, "measure", anew)
    options = ("--device", "cpu", "--threads", threads, "--start", start, "--resume", "--json")
    result = masksynth("bench", "cvrp", "--out", tmp_path, *options)
    assert [line["improved"] for line in result.lines] == [7, 7]
    assert (tmp_path / "results.jsonl").read_bytes().startswith(SAMPLE.read_bytes())


def test_the_papers_tables_have_their_settings_and_figures(tmp_path):
    small, large = (select([name], 1, None).cases for name in ("table15", "Table19"))
    assert [case.augmentations for case in small] == [8, 8, 8, 8, 1, 1, 2, 2]
    assert small[1].load() == small[5].load()
    instance = large[0].load()
    assert (len(instance["demand"]), instance["capacity"]) == (1001, 200)
    shutil.copy(SAMPLE, tmp_path / "results.jsonl")
    stored = ResultsFile(tmp_path, resume=True)
    row = stored.read()[0].model_copy(update={"suite": "table15", "row": small[5].row})
    [table] = tables([row])
    assert (table.rows[0][0], table.rows[0][-1]) == ("CVRP, all starts × 1", "2.03%")


def test_the_papers_tables_are_measured_with_urs(tmp_path):
    pytest.importorskip("pyvrp")
    run = ("bench", "table15", "table19", *QUICK, "--instances", 1, "--out", tmp_path, "--json")
    assert masksynth(*run, "--start", "insertion").status == 2
    done = masksynth(*run)
    assert (done.status, len(done.lines)) == (0, 11)
    assert {line["settings"]["start"] for line in done.lines} == {"urs"}
    assert done.lines[0]["constructed"] <= done.lines[4]["constructed"] + 1e-9
    text = (tmp_path / "tables.md").read_text()
    assert "| OP, all starts × 2 | 1 |" in text
    assert "| OCVRPTW | 1 |" in text


@pytest.fixture
def weighed(tmp_path):
    """A day with weights, and a spec under which each customer needs a route."""
    day = {"coordinates": [[0, 0], [3, 4], [6, 8]], "demand": [0, 1, 1], "capacity": 5}
    rule = "[1 for r in routes if sum(instance['weight'][n] for n in r) > 9]"
    write(tmp_path, "rule.py", f"def check(instance, routes):\n    return {rule}\n")
    spec = "base: cvrp\nchecker: rule.py\nattributes:\n  weight: {per: customer, integers: [1, 9]}"
    path = write(tmp_path, "day.json", json.dumps(day | {"weight": [0, 5, 5]}))
    return path, write(tmp_path, "rule.yaml", spec)


def test_the_advice_for_a_file_that_needs_a_spec_works(weighed, tmp_path):
    path, spec = weighed
    run = (
        "bench",
        path,
        "--time-limit",
        0.1,
        "--reference-seconds",
        0.05,
        "--out",
        tmp_path / "out",
    )
    refused = masksynth(*run)
    assert (refused.status, "--spec" in refused.stderr) == (2, True)
    assert "are in" not in refused.stderr
    measured = masksynth(*run, "--spec", spec, "--json")
    assert (measured.status, measured.json["improved"], measured.json["pyvrp"]) == (0, 30, None)
    write(tmp_path, "best_known.json", '{"day.json": 25}')
    again = masksynth(*run[:-1], tmp_path / "again", "--spec", spec, "--json")
    assert again.json["gap"] == pytest.approx(20)


def test_a_published_cost_is_no_reference_for_another_problem(tmp_path):
    pytest.importorskip("pyvrp")
    write(tmp_path, "best_known.json", '{"tiny.vrp": 82}')
    run = ("bench", write(tmp_path, "tiny.vrp", CVRP), *QUICK, "--out", tmp_path / "out", "--json")
    same, other = (masksynth(*run, "--resume", "--spec", name).json for name in ("cvrp", "ocvrp"))
    assert (same["reference_from"], other["reference_from"]) == ("published", "pyvrp")
    assert other["improved"] < same["improved"] == 82
    assert masksynth("bench", "cvrp", "--spec", "ocvrp", "--out", tmp_path).status == 2
