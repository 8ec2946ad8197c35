import json
import re

import pytest
import vrplib

from masksynth.errors import InputError, NoMaskError
from masksynth.formats.instances import instance_from_data
from masksynth.solving import solver, tasks
from masksynth.solving.servable import refuse_unservable
from masksynth.solving.solve import solve as solve_one
from tests.support.cli import masksynth
from tests.support.instance_files import ATSP, CVRP, CVRP_SOLUTION, JSON, SOLOMON, write
from urs_core.improve import improvement
from urs_core.improve.effort import Effort
from urs_core.improve.improvement import Improvement, improve
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant

CROSS = {
    "variant": "cvrp",
    "coordinates": [[0, 0], [30, 0], [40, 0], [0, 30], [0, 40]],
    "demand": [0, 2, 2, 2, 2],
    "capacity": 4,
}
# Legal but needlessly strict, so that its effect shows: it goes home after every customer.
SHUTTLE_MASK = """\
import torch

def mask_illegal_nodes(visited, is_depot, at_depot{more}):
    return torch.where(at_depot, ~visited & ~is_depot, is_depot)
"""
VOLUME_SPEC = """\
base: cvrp
attributes:
  volume: {per: customer, integers: [1, 9], unit: volume}
  max_volume: {per: instance, integers: [30, 60], small: [9, 16], unit: volume}
checker: volume.py
"""
VOLUME_CHECKER = """\
def check(instance, routes):
    totals = (sum(instance["volume"][node] for node in route[1:]) for route in routes)
    return [f"volume {total} is too much" for total in totals if total > instance["max_volume"]]
"""


@pytest.fixture
def volume_spec(tmp_path):
    write(tmp_path, "volume.py", VOLUME_CHECKER)
    return write(tmp_path, "volume.yaml", VOLUME_SPEC)


@pytest.mark.parametrize("customers", [2, 20, 100])
def test_routes_are_checked_at_any_size(solve, check, customers):
    instance = generate(variant("apdcvrp"), 1, customers, seed=3).to_dict(0)
    solved = solve(instance, "--spec", "APDCVRP")
    assert (solved.status, solved.json["feasible"]) == (0, True)
    assert (
        check(instance, solved.json["routes"], "--spec", "apdcvrp").json.items()
        < solved.json.items()
    )


def test_a_batch_keeps_its_order_and_outlives_a_bad_file(tmp_path):
    (tmp_path / "other folder").mkdir()
    texts = {
        "é a.vrp": CVRP,
        "cut.json": JSON[:50],
        "ring.atsp": ATSP,
        "other folder/é a.txt": SOLOMON,
    }
    files = [write(tmp_path, name, text) for name, text in texts.items()]
    out = tmp_path / "new" / "out"
    result = masksynth("solve", *files, "--time-limit", 0.2, "--json", "--out", out, "--plot")
    assert result.status == 2
    assert "cut.json: line 3" in result.stderr
    assert [line["file"] for line in result.lines] == list(map(str, files))
    assert [line["objective"] for line in result.lines] == [82, None, 3, pytest.approx(10.6)]
    for stem, file, cost in [("é a", 0, 82), ("ring", 2, 3), ("é a-2", 3, 10.6)]:
        assert vrplib.read_solution(out / f"{stem}.sol")["cost"] == cost
        assert masksynth("check", files[file], out / f"{stem}.sol").status == 0
        assert (out / f"{stem}.png").read_bytes().startswith(b"\x89PNG")


def test_files_that_share_a_batch_get_their_own_results(monkeypatch):
    monkeypatch.setitem(solver.FILES_PER_BATCH, "cpu", 4)
    one = {"variant": "cvrp", "coordinates": [[0, 0], [3, 4]], "demand": [0, 1], "capacity": 1}
    sources = [CROSS, one, CROSS | {"capacity": 2}, CROSS | {"capacity": 1}, one]
    with solver.Solver(Effort(0.2), start="urs", device="cpu") as batched:
        *solved, bad, last = batched.solve_each(sources)
    assert [result.objective for result in [*solved, last]] == [160, 10, 280, 10]
    assert "no trip can serve" in str(bad)


def test_without_any_mask_insertion_gives_the_routes(tmp_path, monkeypatch):
    searches = []

    def fails(spec, *_):
        searches.append(spec.name)
        raise NoMaskError("search cannot express these rules")

    monkeypatch.setattr(tasks, "find_mask", fails)
    path = write(tmp_path, "tiny.vrp", CVRP)
    result = masksynth("solve", path, path, "--json", "--start", "urs", "--iterations", 200)
    assert (result.status, searches) == (0, ["cvrp"])
    assert (result.lines[1]["objective"], result.lines[1]["mask"]) == (82, "none")


def test_plain_output(tmp_path):
    result = masksynth("solve", write(tmp_path, "[bold].atsp", ATSP), "--time-limit", 0)
    assert re.fullmatch(
        r".*\[bold]\.atsp: feasible, cost 3, 1 route\n  route 1: \d \d \d\n", result.stdout
    )


def test_a_fleet_limit_is_met_or_reported(solve, tmp_path):
    opposite = CROSS | {"coordinates": [[0, 0], [9, 0], [9, 1], [-9, 0], [-9, 1]]}
    opposite |= {"demand": [0, 3, 3, 1, 1]}
    assert len(solve(opposite, time_limit=0.3).json["routes"]) == 3
    assert len(solve(opposite | {"max_vehicles": 2}, time_limit=0.6).json["routes"]) == 2
    result = solve(opposite | {"max_vehicles": 1}, "--out", tmp_path / "out", time_limit=0.2)
    assert (result.status, result.json["feasible"], result.json["routes"]) == (1, False, [])
    assert "max_vehicles 1" in result.json["violations"][0]
    assert result.json["nearest_routes"]
    assert not list((tmp_path / "out").iterdir())


def test_travel_times_decide_the_windows_and_distances_the_cost(solve):
    instance = json.loads(JSON) | {"time_windows": [[0, 50], [0, 10], [0, 12]]}
    assert solve(instance, time_limit=0.2).json["objective"] == 20
    slow_between = [[0, 5, 10], [5, 0, 15], [10, 15, 0]]
    assert solve(instance | {"duration_matrix": slow_between}).json["objective"] == 30


def test_a_users_constraint_shapes_the_routes(solve, check, volume_spec):
    instance = CROSS | {"volume": [0, 5, 5, 6, 5], "max_volume": 10}
    solved = solve(instance, "--spec", volume_spec, time_limit=0.3)
    assert (solved.json["objective"], len(solved.json["routes"])) == (220, 3)
    refused = check(instance, [[0, 1, 2], [0, 3, 4]], "--spec", volume_spec)
    assert refused.json["violations"] == ["volume 11 is too much"]
    assert "'volume' is not modelled" in solve(instance).stderr


def test_a_customer_whom_a_users_rule_shuts_out_is_named(solve, volume_spec):
    result = solve(CROSS | {"volume": [0, 5, 5, 11, 5], "max_volume": 10}, "--spec", volume_spec)
    assert result.status == 2
    assert "no trip can serve customer 3: volume 11 is too much" in result.stderr


def test_a_customer_reached_only_by_a_detour_is_not_refused():
    data = {"variant": "acvrpl", "demand": [0, 1, 1], "capacity": 2, "distance_limit": 3}
    data["distance_matrix"] = [[0, 1, 99], [1, 0, 1], [1, 1, 0]]
    refuse_unservable(instance_from_data(data))
    with pytest.raises(InputError, match="customer 2"):
        refuse_unservable(instance_from_data(data | {"distance_limit": 2.5}))


def test_a_users_mask_is_the_one_that_routes(solve, tmp_path):
    mask = write(tmp_path, "mask.py", "\ufeff" + SHUTTLE_MASK.format(more="").replace("\n", "\r\n"))
    assert len(solve(CROSS, "--mask", mask).json["routes"]) == 4


def test_a_mask_on_coordinates_gives_way_where_distances_are_rounded(solve, tmp_path):
    mask = write(tmp_path, "mask.py", SHUTTLE_MASK.format(more=", coordinates"))
    assert len(solve(CROSS, "--mask", mask).json["routes"]) == 4
    rounded = solve(CROSS, "--mask", mask, "--round", "nearest")
    assert len(rounded.json["routes"]) == 2
    assert "reads coordinates" in rounded.stderr


def test_a_wrong_mask_never_yields_unchecked_routes(solve, tmp_path):
    code = "def mask_illegal_nodes(visited, is_depot):\n    return ~visited & ~is_depot\n"
    result = solve(CROSS, "--mask", write(tmp_path, "mask.py", code))
    assert (result.status, result.json["routes"]) == (1, [])
    assert "above the capacity" in result.json["violations"][0]


@pytest.mark.parametrize("body", ["open({path!r}, 'w')", "return visited[0, 99]"])
def test_a_users_mask_is_not_trusted(solve, tmp_path, body):
    trace = tmp_path / "trace"
    code = f"def mask_illegal_nodes(visited):\n    {body.format(path=str(trace))}\n"
    result = solve(CROSS, "--mask", write(tmp_path, "mask.py", code))
    assert (result.status, trace.exists()) == (2, False)
    assert "mask.py: " in result.stderr


def test_ctrl_c_prints_the_best_so_far_and_ends_the_batch(tmp_path, monkeypatch):
    def interrupted(model, rules, assess, start, effort, *callbacks):
        if effort.is_nil:
            return improve(model, rules, assess, start, effort, *callbacks)
        return Improvement(start, interrupted=True)

    monkeypatch.setattr(improvement, "improve", interrupted)
    path = write(tmp_path, "tiny.vrp", CVRP)
    result = masksynth("solve", path, path, "--json")
    assert (result.status, result.json["feasible"]) == (130, True)


def test_the_function_takes_data_and_raises_on_bad_input():
    result = solve_one(CROSS, time_limit=0.2)
    assert (result.feasible, result.objective) == (True, 160)
    with pytest.raises(InputError, match="capacity is missing"):
        solve_one(CROSS | {"capacity": None})
    with pytest.raises(InputError, match="time limit"):
        solve_one(CROSS, time_limit=float("nan"))


def test_check_recomputes_a_stated_cost(tmp_path):
    files = write(tmp_path, "a.vrp", CVRP), write(tmp_path, "a.sol", CVRP_SOLUTION)
    rounded = masksynth("check", *files)
    assert (rounded.status, rounded.stderr) == (0, "")
    assert "feasible, cost 82, 2 routes" in rounded.stdout
    exact = masksynth("check", *files, "--round", "none")
    assert "states the cost 82, but its routes give 81.51" in exact.stderr


def test_check_gives_no_objective_for_nodes_that_do_not_exist(check):
    result = check(CROSS, [[0, 1, 9]])
    assert (result.status, result.json["objective"]) == (1, None)


def test_check_gives_a_verdict_on_each_of_several_whole_tours(tmp_path):
    tours = write(tmp_path, "ring.tour", "TOUR_SECTION\n1 2 3 -1\n1 3 2 -1\n-1\nEOF")
    result = masksynth("check", write(tmp_path, "ring.atsp", ATSP), tours, "--json")
    assert (result.status, result.json["objective"]) == (0, 3)
    assert "tour 2 is feasible, cost 6" in result.stderr


def test_an_unknown_rounding_is_bad_input():
    with pytest.raises(InputError, match="rounding is 'half'; give one of none, nearest"):
        solve_one(CROSS, rounding="half")
