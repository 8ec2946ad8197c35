"""Accepted masks that cannot run as they did in the judge. Faults on a CPU stand in for CUDA's."""

import itertools
import json

import pytest

from masksynth import InputError, pareto_front, solve, train, verify
from masksynth.masks import cache
from masksynth.sandbox import accepted_stepper, in_process
from masksynth.sandbox.compiler import CompiledMask, compile_mask
from masksynth.sandbox.row_memory import in_parts
from masksynth.specs import load_spec
from tests.support.cli import masksynth
from tests.support.instance_files import write
from tests.support.tasks import drawn
from urs_core.decoding.decode import Decoding, decode
from urs_core.decoding.program import MaskProgram
from urs_core.decoding.stepper import LocalStepper
from urs_core.policies.simple import RandomPolicy

DAY = {"variant": "cvrp"} | drawn("cvrp", 12)
del DAY["distance_matrix"]
BRIEFLY = {"changes": {"batch": 2, "early_customers": [6, 6], "customers": [6, 6]}, "steps": 2}
LOADS = """
def mask_illegal_nodes(visited, is_depot, at_depot, demands, current_capacity{more}):
    {body}
    return ~visited & ~(is_depot & at_depot) & (demands <= current_capacity + 1e-6)
"""
PRODUCT = LOADS.format(more="", body="unused = visited.long()[:, None] @ visited.long()[..., None]")
SQUARES = LOADS.format(more="", body="unused = demands[:, None] + demands[..., None]")
# Some tours die under it, since it never allows a long first leg.
KEEPING = """
def initial_state(at_depot):
    return {"driven": torch.zeros(len(at_depot), 1, dtype=torch.float64)}

def update_state(state, distance_matrix, previous_node, current_node, at_depot):
    leg = distance_matrix[torch.arange(len(at_depot))[:, None], previous_node, current_node]
    return {"driven": (state["driven"] + leg) * ~at_depot}

def mask_illegal_nodes(state, visited, is_depot, at_depot):
    far = state["driven"] > 1.3
    return torch.where(is_depot, ~at_depot & ~far, ~visited & (state["driven"] < 0.9))
"""


def fail_in_this_process(monkeypatch, after=0):
    """As CUDA does for a product of integer matrices. A worker is another process."""
    calls, call = itertools.count(), CompiledMask.call

    def failing(mask, function, values):
        if next(calls) >= after:
            raise NotImplementedError("\"addmm_cuda\" not implemented for 'Long'")
        return call(mask, function, values)

    monkeypatch.setattr(CompiledMask, "call", failing)
    return calls


def tours_and_branches(spec, mask):
    decoding = Decoding(RandomPolicy(), spec.problem, spec.draw(3, 9, 0), mask, 4, 1, seed=0)
    first = decoding.roll_out(1, force_starts=True, free_starts=0)
    second = decoding.branch(first.tours[:, :5], 1)
    return [rollouts.tours.tolist() + rollouts.dead.tolist() for rollouts in (first, second)]


@pytest.mark.parametrize("after", [0, 8, 17])
@pytest.mark.parametrize("code", [PRODUCT, KEEPING], ids=["plain", "keeping"])
@pytest.mark.parametrize("name", ["cvrp", "mdcvrp"])
def test_a_mask_that_fails_in_mid_tour_goes_on_in_a_worker(monkeypatch, name, code, after):
    spec = load_spec(name)
    expected = tours_and_branches(spec, accepted_stepper(code, spec.problem))
    calls = fail_in_this_process(monkeypatch, after)
    assert tours_and_branches(spec, accepted_stepper(code, spec.problem)) == expected
    assert next(calls) == after + 1  # it failed once, and was not tried here again


def test_a_batch_that_needs_too_much_memory_is_not_tried_in_this_process(monkeypatch):
    spec, rows, call = load_spec("cvrp"), [], CompiledMask.call
    expected = tours_and_branches(spec, accepted_stepper(SQUARES, spec.problem))

    def counting(mask, function, values):
        rows.append(len(values["visited"]))
        return call(mask, function, values)

    monkeypatch.setattr(CompiledMask, "call", counting)
    monkeypatch.setattr(in_process, "MOST_BYTES_IN_PROCESS", 12 * 10 * 10 * 8 - 1)
    assert tours_and_branches(spec, accepted_stepper(SQUARES, spec.problem)) == expected
    assert rows == [1]


@pytest.mark.parametrize(("code", "most_bytes"), [(SQUARES, 5 * 800), (KEEPING, 5 * 10)])
def test_a_worker_asks_about_few_rows_at_a_time(code, most_bytes):
    spec, rows = load_spec("cvrp"), set()
    whole = compile_mask(code, spec.problem.arguments).program

    def counting(function, count, values):
        rows.add(count * (function == "mask_illegal_nodes"))
        return whole.invoke(function, count, values)

    parts = in_parts(MaskProgram(whole.declared, counting), most_bytes)
    found, expected = (tours_and_branches(spec, LocalStepper(each)) for each in (parts, whole))
    assert (found, max(rows)) == (expected, 5)


def test_a_mask_larger_than_the_workers_memory_runs_in_parts():
    spec, huge = load_spec("cvrp"), "unused = torch.empty(len(visited), 2**30, dtype=torch.bool)"
    stepper = accepted_stepper(LOADS.format(more="", body=huge), spec.problem)
    rollouts = decode(RandomPolicy(), spec.problem, spec.draw(8, 5, 0), stepper, starts=5)
    assert rollouts.complete.tolist() == [True] * 40


@pytest.fixture(scope="module")
def accepted():
    verdict = verify("cvrp", PRODUCT)
    assert verdict.accepted
    return verdict


@pytest.fixture
def keep(accepted, tmp_path, monkeypatch):
    """Puts a mask in an empty cache."""
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "cache"))
    return lambda code, spec="cvrp": cache.store(load_spec(spec), code, accepted, "a test")


def test_every_command_goes_on_in_a_worker(keep, monkeypatch, tmp_path):
    keep(PRODUCT)
    expected = solve(DAY, time_limit=0)
    fail_in_this_process(monkeypatch)
    assert solve(DAY, time_limit=0).routes == expected.routes
    assert pareto_front(DAY, time_limit=0, weights=3).members
    assert train(tmp_path / "run", specs="cvrp", **BRIEFLY).exists()
    write(tmp_path, "best_known.json", json.dumps({"day.json": expected.objective}))
    path = write(tmp_path, "day.json", json.dumps(DAY))
    measured = masksynth("bench", path, "--time-limit", 0, "--json", "--out", tmp_path / "bench")
    assert measured.json["gap"] == 0


def test_a_mask_that_fails_in_the_worker_too_is_named_with_its_line(keep, tmp_path):
    keep(LOADS.format(more="", body="unused = torch.zeros(len(visited), 2**50)"))
    for command in (
        lambda: solve(DAY, time_limit=0),
        lambda: pareto_front(DAY, time_limit=0, weights=3),
        lambda: train(tmp_path / "run", specs="cvrp", **BRIEFLY),
    ):
        with pytest.raises(InputError, match=r"cached mask.*line 3.*more memory"):
            command()


def test_a_mask_that_reads_coordinates_trains(keep, tmp_path, monkeypatch):
    rule = "def check(instance, routes):\n    return []\n"
    write(tmp_path, "rule.py", rule)
    spec = write(tmp_path, "rule.yaml", "base: cvrp\nchecker: rule.py\n")
    keep(LOADS.format(more=", coordinates", body="unused = coordinates.sum(2)"), spec)
    monkeypatch.setattr("masksynth.masks.accepted.search_mask", None)
    assert train(tmp_path / "run", specs=spec, **BRIEFLY).exists()
