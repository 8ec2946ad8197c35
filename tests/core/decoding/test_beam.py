"""Rollouts that branch off earlier ones, and the beam that is made of them."""

import pytest
import torch

from masksynth.formats.instances import instance_from_data
from masksynth.specs.checking import objective
from tests.support.tasks import drawn, task_of
from urs_core.decoding.beam import WIDTH, beam_rounds
from urs_core.decoding.construct import CHECKED_ROLLOUTS, construct
from urs_core.decoding.decode import Decoding
from urs_core.policies.simple import NearestPolicy, RandomPolicy
from urs_core.problem.generate import generate
from urs_core.tours.padded import PADDING
from urs_core.weights import load_policy

NAMES = ["tsp", "op", "spctsp", "apdcvrp", "cvrptw", "amdocvrpbpltw"]


@pytest.fixture
def branches(monkeypatch):
    """The prefixes of each round after a first one."""
    seen, branch = [], Decoding.branch

    def noted(decoding, prefixes, temperature):
        seen.append(prefixes)
        return branch(decoding, prefixes, temperature)

    monkeypatch.setattr(Decoding, "branch", noted)
    return seen


def assert_greedy_branches_repeat(policy, task, instances):
    decoding = Decoding(policy, task.problem, instances, task.mask, 4, 2, seed=0)
    first = decoding.roll_out(0, force_starts=True, free_starts=0)
    assert first.complete.all()
    for stops in range(2, int((first.tours != PADDING).sum(1).min())):
        again = decoding.branch(first.tours[:, :stops], 0)
        assert torch.equal(again.tours, first.tours)
        assert again.complete.all()
    assert stops > 3


@pytest.mark.parametrize("name", NAMES)
def test_a_greedy_branch_of_a_greedy_rollout_repeats_it(name):
    task = task_of(name)
    assert_greedy_branches_repeat(load_policy("urs"), task, generate(task.problem, 2, 20, seed=1))


def test_a_branch_counts_the_vehicles_that_its_prefix_took():
    kinds = [{"capacity": 30, "count": 1}, {"capacity": 12, "count": 2}, {"capacity": 20}]
    task = task_of("cvrp")
    given = drawn("cvrp", 20) | {"vehicles": kinds}
    del given["capacity"]
    instances = task.problem.stack([instance_from_data(given, task.problem).instance])
    assert_greedy_branches_repeat(NearestPolicy(), task, instances)


@pytest.mark.parametrize("name", ["tsp", "cvrp", "mdcvrp"])
def test_a_row_without_a_prefix_is_dead_and_harms_no_other(name):
    task, instance = task_of(name), drawn(name, 8)
    batch = task.problem.stack([instance])
    decoding = Decoding(RandomPolicy(), task.problem, batch, task.mask, 3, 1, seed=0)
    prefixes = decoding.roll_out(1, force_starts=True, free_starts=0).tours[:, :4].clone()
    prefixes[1] = PADDING
    rollouts = decoding.branch(prefixes, 1)
    assert rollouts.complete.tolist() == (~rollouts.dead).tolist() == [True, False, True]
    assert not any(task.check(instance, rollouts.routes(row)) for row in (0, 2))


@pytest.mark.parametrize(("customers", "rounds"), [(1, 1), (39, 1), (40, 2), (79, 3), (200, 4)])
def test_small_instances_get_fewer_rounds(customers, rounds):
    assert beam_rounds(customers) == rounds


@pytest.mark.parametrize("name", NAMES)
def test_a_beam_gives_each_instance_its_own_checked_solutions(name, branches):
    task, instances = task_of(name), [drawn(name, 60, seed) for seed in range(2)]
    found = construct(task, load_policy("urs"), instances, augmentations=1)
    for instance, solutions in zip(instances, found, strict=True):
        values = [objective(task.problem, instance, solution.routes) for solution in solutions]
        assert [solution.objective for solution in solutions] == pytest.approx(values)
        assert values[0] == pytest.approx(max(values) if name == "op" else min(values))
        assert not any(task.check(instance, solution.routes) for solution in solutions)
    shorter, longer = branches
    assert shorter.shape[1] < longer.shape[1]
    assert 2 <= len(longer.unique(dim=0)) <= 2 * WIDTH


def test_a_beam_beats_as_many_independent_rollouts(monkeypatch):
    task, instances = task_of("cvrptw"), [drawn("cvrptw", 80, seed) for seed in range(8)]

    def total():
        found = construct(task, load_policy("urs"), instances, augmentations=2)
        return sum(solutions[0].objective for solutions in found)

    with_beam = total()
    monkeypatch.setattr("urs_core.decoding.beam.MOST_ROUNDS", 1)
    assert with_beam < total()


@pytest.mark.parametrize("options", [{"starts": 40}, {"seconds": 0.1}])
def test_no_beam_runs_with_given_starts_or_too_little_time(options, branches):
    construct(task_of("cvrp"), load_policy("urs"), [drawn("cvrp", 40)], **options)
    assert branches == []


def test_the_beam_follows_only_what_the_checker_passes(branches):
    def odd_first(instance, routes):
        return [] if routes[0][1] % 2 else ["the first customer is even"]

    [solutions] = construct(task_of("cvrp", odd_first), load_policy("urs"), [drawn("cvrp", 40)])
    [prefixes] = branches
    assert (prefixes[:, 1] % 2 == 1).all()
    assert all(solution.feasible for solution in solutions)


def test_a_beams_rounds_share_the_checks(branches):
    asked = []

    def never(instance, routes):
        asked.append(routes)
        return ["no"]

    task, instance = task_of("cvrp", never), drawn("cvrp", 40)
    [misses] = construct(task, load_policy("urs"), [instance], seconds=0.3)
    assert len(branches) == 1
    assert CHECKED_ROLLOUTS // 2 < len(asked) <= CHECKED_ROLLOUTS
    assert {miss.violations for miss in misses} == {("no",)}


def test_an_instance_of_dead_ends_leaves_its_batch_to_the_beam(branches):
    task, fine = task_of("cvrp"), drawn("cvrp", 40)
    too_heavy = fine | {"demand": [*fine["demand"][:-1], fine["capacity"] + 1]}
    none, found = construct(task, load_policy("urs"), [too_heavy, fine], augmentations=1)
    assert (none, len(branches)) == ([], 1)
    assert task.check(fine, found[0].routes) == []
