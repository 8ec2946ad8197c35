import json
import random
from itertools import pairwise

import numpy as np
import pytest

from masksynth.bench.fronts import front_table, score_set
from masksynth.errors import InputError
from masksynth.formats.instances import read_instance
from masksynth.solving.pareto import decoding, solver
from masksynth.solving.pareto.solver import FrontSolver, pareto_front
from masksynth.solving.tasks import Tasks
from masksynth.specs.checking import route_lengths
from tests.support.cli import masksynth
from tests.support.reference_masks import reference_mask
from tests.support.tasks import drawn, task_of
from urs_core.decoding.task import Task
from urs_core.improve.effort import Effort
from urs_core.weights import weights_path

QUICK = ("--weights", 5, "--time-limit", 0)


@pytest.fixture(autouse=True)
def fixture_masks(monkeypatch):
    """Finding masks has its own tests, and takes seconds."""

    def task_with_fixture_mask(_, spec, euclidean):
        return Task(spec.problem, reference_mask(spec.problem), spec.check)

    monkeypatch.setattr(Tasks, "get", task_with_fixture_mask)


def tsplib(folder, name, nodes):
    rng = random.Random(name)
    head = f"NAME: {name}\nTYPE: TSP\nDIMENSION: {nodes}\nEDGE_WEIGHT_TYPE: EUC_2D\n"
    rows = [f"{node + 1} {rng.randrange(999)} {rng.randrange(999)}" for node in range(nodes)]
    (path := folder / f"{name}.tsp").write_text(head + "\n".join(["NODE_COORD_SECTION", *rows]))
    return path


def saved(folder, name, customers=12, **keys):
    (path := folder / f"{name}.json").write_text(
        json.dumps({"variant": name} | drawn(name, customers) | keys)
    )
    return path


@pytest.mark.parametrize("spec", [(), ("--spec", "bitsp")])
def test_two_tsplib_files_make_one_front_in_their_own_rounded_costs(tmp_path, spec):
    paths = [tsplib(tmp_path, name, 12) for name in "ab"]
    line = masksynth("pareto", *paths, *QUICK, *spec, "--reference", 9000, 9000, "--json").json
    files = [read_instance(path) for path in paths]
    for member in line["front"]:
        costs = [route_lengths(f.problem, f.instance, member["routes"])[0] for f in files]
        assert member["objectives"] == costs
        assert sorted(member["routes"][0]) == list(range(12))
    points = [member["objectives"] for member in line["front"]]
    steps = list(pairwise([*points, [9000, 0]]))
    assert len(points) > 2
    assert all(a[0] < b[0] and a[1] > b[1] for a, b in steps)
    area = sum((b[0] - a[0]) * (9000 - a[1]) for a, b in steps)
    assert line["hypervolume"] == pytest.approx(area / 9000**2)


@pytest.mark.parametrize("name", ["bicvrp", "cvrptw", "amdocvrpbl", "apdcvrp"])
def test_a_fleet_problem_trades_total_length_against_the_longest_route(tmp_path, name):
    path, task = saved(tmp_path, name), task_of(name)
    before, after = (pareto_front(path, weights=5, iterations=count) for count in (0, 3000))
    for member in before.members + after.members:
        lengths = route_lengths(task.problem, after.file.instance, member.routes)
        assert member.objectives == pytest.approx((sum(lengths), max(lengths)))
        assert task.check(after.file.instance, member.routes) == []
    reference = before.default_reference()
    assert after.hypervolume(reference) >= before.hypervolume(reference) > 0


def test_batching_the_weights_changes_no_result_and_augmenting_loses_none(tmp_path, monkeypatch):
    path = saved(tmp_path, "bitsp", 15)
    together = pareto_front(path, weights=4, time_limit=0)
    augmented = pareto_front(path, weights=4, time_limit=0, augment=True)
    monkeypatch.setattr(decoding, "working_bytes", lambda device: 1)
    assert pareto_front(path, weights=4, time_limit=0).points == together.points
    assert augmented.hypervolume((15, 15)) >= together.hypervolume((15, 15))


def test_the_table_and_the_picture(tmp_path):
    path = saved(tmp_path, "bicvrp")
    result = masksynth("pareto", path, path, *QUICK, "--plot", "--out", tmp_path / "new")
    assert result.status == 0
    assert all(word in result.stdout for word in ("hypervolume", "longest route", "(knee)"))
    for name in ("bicvrp-front.png", "bicvrp-front-2.png"):
        assert (tmp_path / "new" / name).read_bytes().startswith(b"\x89PNG")


def test_one_objective_and_unequal_sizes_are_named_and_lose_no_other_file(tmp_path):
    small, large = tsplib(tmp_path, "small", 5), tsplib(tmp_path, "large", 6)
    files = [small, saved(tmp_path, "bitsp"), small, large, saved(tmp_path, "op")]
    result = masksynth("pareto", *files, *QUICK, "--json")
    lone, good, unequal, one_route = result.lines
    assert result.status == 2
    assert good["front"]
    assert "only one objective" in lone["error"]
    assert "different sizes, 5 and 6" in unequal["error"]
    assert "only one objective" in one_route["error"]


def test_no_feasible_solution_is_a_clean_negative(tmp_path):
    result = masksynth("pareto", saved(tmp_path, "cvrp", max_vehicles=1), *QUICK, "--json")
    assert (result.status, result.json["front"]) == (1, [])
    assert "max_vehicles" in result.json["violations"][0]


def test_ctrl_c_prints_the_front_so_far(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(solver, "improve_front", interrupt)
    result = masksynth("pareto", saved(tmp_path, "bitsp"), "--weights", 3, "--json")
    assert result.status == 130
    assert result.json["front"]


@pytest.mark.parametrize(
    "options",
    [("--weights", 0), ("--reference", 0, 1), ("--reference", "nan", 1), ("--model", "none")],
)
def test_bad_options_are_refused(tmp_path, options):
    assert masksynth("pareto", saved(tmp_path, "bitsp"), *options).status == 2


def test_weights_for_other_objectives_are_refused(tmp_path):
    with pytest.raises(InputError, match="trained as pmsa-bitsp"):
        pareto_front(saved(tmp_path, "bitsp"), model=weights_path("pmsa-bicvrp"))


def test_a_set_is_scored_beside_the_published_figures(tmp_path):
    points = np.random.default_rng(0).random((2, 3, 20, 2))
    np.savez(path := tmp_path / "bitsp20.npz", coordinates=points[0], coordinates_2=points[1])
    with FrontSolver(Effort(0), weights=11) as fronts:
        score = score_set(path, 2, fronts, print)
        np.savez(path, coordinates=points[0, :, :9], coordinates_2=points[1, :, :9])
        with pytest.raises(InputError, match="reference points"):
            score_set(path, 2, fronts, print)
    assert 0.5 < score.best_per_weight <= score.constructed == score.improved < 0.7
    table = front_table([score], 0, augment=False)
    row = dict(zip(table.header, table.rows[0], strict=True))
    assert (row["Instances"], row["Published PMSA"]) == ("2", "0.6272")
