"""Guides in `solve` and `bench`: which one is used, and that none spoils a result."""

import json

import pytest

import masksynth
from masksynth.solving import guide_store
from masksynth.solving.guide_store import StoredGuide
from masksynth.specs import load_spec
from tests.support.cli import masksynth as command
from tests.support.guides import COSTLY, HOMESICK, guide_with
from tests.support.replies import RIGHT_CODE

POINTS = [[0, 0], [9, 1], [9, 2], [8, 3], [1, 9], [2, 9], [3, 8]]
DAY = {"variant": "cvrp", "coordinates": POINTS, "demand": [0, *[1] * 6], "capacity": 3}


@pytest.fixture(autouse=True)
def own_guides(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(guide_store, "cache_folder", lambda: tmp_path)
    (tmp_path / "mask.py").write_text(RIGHT_CODE)


def solve(code=None, instance=DAY, **options):
    if code:
        with open("guide.py", "w") as file:  # noqa: PTH123
            file.write(code)
        options["guide"] = "guide.py"
    return masksynth.solve(instance, mask="mask.py", time_limit=0, **options)


def cache(code):
    guide = StoredGuide(spec="cvrp", allowance=500, scales={}, provenance="a test", code=code)
    assert guide_store.store(load_spec("cvrp"), guide)


def test_a_file_comes_before_the_cache_and_none_before_both():
    assert (len(solve().routes), solve().guide) == (2, "none")
    cache(HOMESICK)
    assert (len(solve().routes), solve().guide) == (6, "cache")
    assert (len(solve(guide="none").routes), solve(guide="none").guide) == (2, "none")
    assert (len((own := solve(guide_with("return 0 * logits"))).routes), own.guide) == (2, "file")


@pytest.mark.parametrize("kept", [False, True], ids=["file", "cached"])
@pytest.mark.parametrize(
    ("code", "words"),
    [
        (COSTLY, "too_costly"),
        (guide_with("return torch.where(current_node == 3, torch.nan, logits)"), "NaN"),
        (guide_with("return logits.topk(14, 1)[0]"), "line 5"),
        (guide_with("return logits * float(logits.sum())"), "refused"),
        ("import os", "refused"),
    ],
    ids=["costly", "nan", "small", "reads", "imports"],
)
def test_solve_goes_on_without_a_guide_that_fails_and_says_so(code, words, kept):
    expected = solve(guide="none")
    if kept:
        cache(code)
    result = solve(None if kept else code)
    assert (result.routes, result.guide) == (expected.routes, "none")
    [note] = result.notes
    assert "without a guide" in note and words in note


def test_a_guide_that_mixes_rows_is_given_up():
    result = solve(guide_with("return distance_from_current.roll(1, 0)"))
    assert (result.guide, "mixes rows" in result.notes[0]) == ("none", True)


def test_a_guide_that_needs_coordinates_is_given_up_without_them():
    matrix = [[abs(a - c) + abs(b - d) for c, d in POINTS] for a, b in POINTS]
    instance = {key: DAY[key] for key in ("variant", "demand", "capacity")}
    code = guide_with("return coordinates[:, :, 0]", "coordinates")
    assert "coordinates" in solve(code, instance | {"distance_matrix": matrix}).notes[-1]


def test_a_guide_that_uses_up_the_fleet_is_given_up():
    result = solve(HOMESICK, DAY | {"max_vehicles": 2})
    assert (result.feasible, len(result.routes), result.guide) == (True, 2, "none")
    assert "no feasible routes" in result.notes[0]


def test_a_guide_sees_one_depot_where_there_are_kinds_of_vehicle():
    kinds = [
        {"name": "van", "capacity": 3, "count": 9},
        {"name": "lorry", "capacity": 6, "count": 9},
    ]
    instance = {key: DAY[key] for key in ("variant", "coordinates", "demand")} | {"vehicles": kinds}
    code = guide_with("return 1e6 * (allowed & is_depot) + logits", "allowed, logits, is_depot")
    result = solve(code, instance)
    assert (result.guide, len(result.routes)) == ("file", 6)


def test_a_damaged_entry_is_a_miss(tmp_path, caplog):
    cache(HOMESICK)
    [path] = (tmp_path / "guides").iterdir()
    path.write_text(path.read_text().replace("1e6", "2e6"))
    assert solve().guide == "none"
    assert "damaged" in caplog.text


def test_a_file_implies_urs_and_must_exist(tmp_path):
    (tmp_path / "day.json").write_text(json.dumps(DAY))
    (tmp_path / "guide.py").write_text(HOMESICK)
    result = command("solve", "day.json", "--guide", "guide.py", "--iterations", 50, "--json")
    assert (result.json["guide"], len(result.json["routes"])) == ("file", 2)
    assert command("solve", "day.json", "--guide", "missing.py").status == 2
    assert command("solve", "day.json", "--guide", "guide.py", "--start", "insertion").status == 2


def test_bench_keeps_results_with_and_without_a_guide_apart(tmp_path):
    (tmp_path / "guide.py").write_text(HOMESICK)
    usual = ["bench", "cvrp", "--customers", 8, "--instances", 1, "--time-limit", 0]
    usual += ["--reference-seconds", 0.05, "--out", "results"]
    guided = command(*usual, "--guide", "guide.py")
    plain = command(*usual, "--guide", "none", "--resume", "--json").lines[0]
    assert "URS had a guide on 1 of all 1" in " ".join(guided.stdout.split())
    assert (plain["guide"], plain["construction_gap"] < 10) == ("none", True)
