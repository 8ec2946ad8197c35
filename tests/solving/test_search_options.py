"""The compiled search through `solve`: its options, its keys, and users' checkers."""

import json
import subprocess
import sys

import pytest
import torch

from masksynth import InputError, solve
from masksynth.masks import cache
from masksynth.masks.accepted import find_mask
from masksynth.sandbox import launcher
from masksynth.solving import solver, tasks
from masksynth.solving.efforts import effort_of
from tests.support.cli import masksynth
from tests.support.instance_files import write
from tests.support.tasks import drawn
from urs_core.decoding.decode import Decoding
from urs_core.decoding.workload import can_construct

DAY = {"variant": "cvrp"} | drawn("cvrp", 25)
RING = {"variant": "acvrpl", "demand": [0, 1, 1], "capacity": 2, "distance_limit": 30}
RING["distance_matrix"] = [[0, 10, 25], [25, 0, 10], [10, 25, 0]]
BALANCE = """\
def check(instance, routes):
    sizes = [len(route) for route in routes]
    return ["unbalanced"] if max(sizes) - min(sizes) > 1 else []
"""
UNCOMPILABLE = BALANCE.replace("len(route)", "eval('len')(route)")


@pytest.fixture
def no_mask_for_own_rules(monkeypatch):
    def find(spec, *more):
        return None if spec.checker else find_mask(spec, *more)

    monkeypatch.setattr(tasks, "find_mask", find)


def spec_with(folder, checker):
    write(folder, "rule.py", checker)
    return write(folder, "rule.yaml", "base: cvrp\nchecker: rule.py\n")


@pytest.mark.parametrize("start", ["urs", "insertion"])
def test_iterations_repeat_exactly(tmp_path, start):
    day = {"variant": "cvrp"} | drawn("cvrp", 60)  # on a small one, seeds end at the same routes
    path = write(tmp_path, "day.json", json.dumps(day))
    options = ("--iterations", 40, "--threads", 2, "--start", start, "--json", "--seed")
    first, again, other = (masksynth("solve", path, *options, seed).json for seed in (1, 1, 2))
    assert first["routes"] == again["routes"] != other["routes"]


def test_iterations_lift_only_the_default_time_limit():
    assert effort_of(None).seconds == 3
    assert effort_of(None, 10).seconds == float("inf")
    assert effort_of(2, 10).seconds == 2


@pytest.mark.parametrize(
    "options", [{"threads": 0}, {"threads": 1.5}, {"iterations": -1}, {"start": "greedy"}]
)
def test_options_out_of_range_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        solve(DAY, **options)


@pytest.mark.parametrize(
    ("time_limit", "options", "start"),
    [
        (1, {}, "insertion"),
        (0, {}, "urs"),
        (1, {"weights": "urs"}, "urs"),
        (0, {"start": "insertion"}, "insertion"),
    ],
)
def test_what_implies_a_start(time_limit, options, start):
    with solver.Solver(effort_of(time_limit), **options) as made:
        assert made.start == start


def test_the_mask_key_says_where_the_mask_came_from(tmp_path, monkeypatch):
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path))
    tour = {"variant": "tsp", "coordinates": [[0, 0], [0, 1], [1, 0]]}
    starts = ("insertion", "urs", "urs", None)
    results = [solve(tour, iterations=1, start=start).to_data() for start in starts]
    assert [result["mask"] for result in results] == ["none", "search", "cache", "none"]
    assert results[0]["compiled"] is None


@pytest.mark.usefixtures("no_mask_for_own_rules")
@pytest.mark.parametrize("start", ["urs", None])
def test_a_rule_without_a_mask_is_compiled_and_kept(tmp_path, start):
    result = solve(DAY, spec_with(tmp_path, BALANCE), iterations=2000, start=start)
    sizes = [len(route) for route in result.routes]
    assert (result.mask, result.compiled, result.notes) == ("none", True, ())
    assert max(sizes) - min(sizes) <= 1
    assert result.objective < 1.2 * solve(DAY, iterations=2000).objective


def test_no_mask_is_sought_for_a_rule_that_insertion_meets(tmp_path, monkeypatch):
    sought = []
    monkeypatch.setattr(tasks, "find_mask", lambda spec, *more: sought.append(spec))
    rule = "def check(instance, routes):\n    return [1 for r in routes if len(r) > 5]\n"
    result = solve(DAY, spec_with(tmp_path, rule), iterations=10)
    assert (result.feasible, result.mask, sought) == (True, "none", [])


@pytest.mark.parametrize("options", [[], ["--start", "insertion", "--mask", "mask.py"]])
def test_insertion_looks_for_no_mask_and_starts_no_sandbox(tmp_path, monkeypatch, options):
    def refuse(*_):
        pytest.fail("insertion needs neither a mask nor a sandbox")

    monkeypatch.setattr(cache, "lookup", refuse)
    monkeypatch.setattr(launcher, "_running_server", refuse)
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "mask.py", "def mask_illegal_nodes(visited):\n    return ~visited\n")
    day = write(tmp_path, "day.json", json.dumps(DAY))
    result = masksynth("solve", day, "--json", "--iterations", 10, *options)
    assert (result.status, result.json["mask"]) == (0, "none")


def test_insertion_imports_neither_the_judge_nor_what_writes_pages(tmp_path):
    script = "import sys, masksynth.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
    day = write(tmp_path, "day.json", json.dumps(DAY))
    command = [sys.executable, "-c", script, "solve", day, "--iterations", "10"]
    words = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "feasible," in words
    assert not {"masksynth.masks", "masksynth.sandbox", "jinja2", "matplotlib"} & set(words)


def test_a_checker_that_cannot_be_compiled_gives_routes_and_a_note(tmp_path):
    compiled, interpreted = (
        solve(DAY, spec_with(tmp_path, code), iterations=1000, threads=1, start="insertion")
        for code in (BALANCE, UNCOMPILABLE)
    )
    assert (compiled.compiled, interpreted.compiled, interpreted.feasible) == (True, False, True)
    assert "runs in Python" in interpreted.notes[0]
    assert "rule.py: line 2" in interpreted.notes[0]


def test_a_checker_that_always_raises_is_bad_input(tmp_path):
    spec = spec_with(tmp_path, "def check(instance, routes):\n    return [routes[99]]\n")
    with pytest.raises(InputError, match="line 2: raised IndexError"):
        solve(DAY, spec, iterations=50, start="insertion")


@pytest.mark.parametrize(
    "limit", [{}, {"distance_limit": 99, "duration_limit": 30, "service_time": [0, 0, 0]}]
)
def test_a_ring_that_no_single_trip_fits(limit):
    result = solve(RING | limit, iterations=500, start="insertion")
    assert (result.routes, result.objective) == ([[0, 1, 2]], 30)


def test_a_customer_out_of_reach_is_refused_by_the_shortest_way():
    with pytest.raises(InputError, match=r"shortest way.*length 30 .*limit 29"):
        solve(RING | {"distance_limit": 29})


def test_progress_names_the_cost_and_what_is_left():
    shown = []
    with solver.Solver(effort_of(0.2), start="insertion", on_progress=shown.append) as made:
        [result] = made.solve_each([DAY])
    assert shown[-1].startswith("cost ")
    assert shown[-1].endswith((", 0 s left", ", 1 s left"))  # a round may end just before the limit
    assert result.feasible


def test_construction_shrinks_with_the_limit_and_is_whole_without_one(monkeypatch):
    rollouts = []

    def counting(*arguments, **options):
        decoding = Decoding(*arguments, **options)
        rollouts.append(decoding.rows_of_each)
        return decoding

    monkeypatch.setattr("urs_core.decoding.construct.Decoding", counting)
    for limit in (0, 0.2, 0.01):
        solve(DAY, time_limit=limit, start="urs", device="cpu")
    assert rollouts[0] == 8 * 25 > rollouts[1] > rollouts[2] == 1
    assert not can_construct(5000, 1, torch.device("cpu"))
