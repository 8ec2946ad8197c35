from dataclasses import replace

import pytest
import torch

from tests.core.training.test_training import CPU, FROZEN, QUICK, RECIPE, TASKS
from tests.support.cli import masksynth
from tests.support.reference_masks import reference_mask
from urs_core.decoding.decode import decode
from urs_core.decoding.policy import exclusion
from urs_core.decoding.task import Task
from urs_core.problem.generate import generate
from urs_core.problem.objective import tour_objective
from urs_core.problem.variants import TRAINING_VARIANTS, variant
from urs_core.tours.padded import to_tours
from urs_core.training.imitation import imitation_loss
from urs_core.training.library import Library
from urs_core.training.teacher import can_teach, solutions
from urs_core.training.trainer import WEIGHTS, Trainer
from urs_core.weights import load_policy

TAUGHT = replace(RECIPE, teacher_share=1, teacher_iterations=20, teacher_reuse=2)


class Indifferent:
    """Gives every allowed node the same chance, and keeps the state for a look afterwards."""

    def begin(self, state, views, generator):
        self.state = state
        return self

    def observe(self, state):
        return (state.current,)

    def logits(self, observation, allowed, ranks_only=False):
        return exclusion(allowed)


@pytest.mark.parametrize("name", TRAINING_VARIANTS)
def test_every_order_that_is_imitated_costs_what_the_teacher_found(name):
    problem, policy = variant(name), Indifferent()
    instances = generate(problem, 3, 12, seed=0)
    solved = solutions(problem, instances, 20)
    task = Task(problem, reference_mask(problem), None)
    assert imitation_loss(policy, task, instances, solved, 6, seed=0) > 0
    state = policy.state
    built = tour_objective(problem, instances, state.owner, state.tours())
    taught = tour_objective(problem, instances, torch.arange(3), to_tours(solved))
    assert torch.allclose(built, taught[state.owner])


def test_both_directions_and_every_route_count_as_right():
    problem = variant("CVRP").with_parameters(capacity=100)
    task = Task(problem, reference_mask(problem), None)
    loss = imitation_loss(Indifferent(), task, generate(problem, 1, 3, 0), [[[0, 1, 2, 3]]], 4, 0)
    # Two of three first moves are right, then one of two customers and the depot, then one of two.
    assert loss == pytest.approx(-torch.tensor([2 / 3, 1 / 3, 1 / 2]).log().mean())


def test_a_route_that_the_mask_refuses_is_imitated_only_that_far():
    problem, policy = variant("CVRP").with_parameters(capacity=9), Indifferent()
    task, overloaded = Task(problem, reference_mask(problem), None), [[list(range(13))]]
    loss = imitation_loss(policy, task, generate(problem, 1, 12, 0), overloaded, 2, 0)
    assert 0 < loss < 3
    assert not policy.state.visited[:, 1:].all(1).any()


def test_imitation_shortens_routes(tmp_path):
    recipe = replace(TAUGHT, problems=("CVRP",), steps=80, teacher_reuse=4, learning_rate=5e-3)
    trainer, task = Trainer(recipe, tmp_path, CPU), TASKS["CVRP"]
    instances = generate(task.problem, 64, 10, seed=1)
    before = decode(trainer.network, task.problem, instances, task.mask).objective.mean()
    trainer.train(TASKS)
    after = decode(trainer.network, task.problem, instances, task.mask).objective.mean()
    assert after < 0.97 * before


def test_a_resumed_run_is_taught_the_same_and_batches_are_reused():
    whole = Library(TAUGHT, CPU)
    batches = [whole.batch(TASKS, step, 0) for step in range(24)]
    resumed = Library(TAUGHT, CPU).batch(TASKS, 23, 0)
    assert (resumed.solved, resumed.seed) == (batches[23].solved, batches[23].seed)
    assert [batch.name for batch in batches[:2]] == list(TAUGHT.problems)
    assert 4 < len({id(batch.instances) for batch in batches}) <= 12


def test_problems_that_the_search_needs_a_checker_for_learn_from_rollouts():
    own = replace(variant("CVRP"), custom=True)
    assert not can_teach(own)
    assert not can_teach(variant("MDCVRP"))
    assert Library(TAUGHT, CPU).batch({"CVRP": replace(TASKS["CVRP"], problem=own)}, 0, 0) is None


def test_earlier_weights_gain_a_neighbourhood_without_changing_their_routes(tmp_path):
    grown = Trainer(replace(RECIPE, settings={"neighbours": 4}), tmp_path, CPU, FROZEN).network
    task = TASKS["CVRP"]
    instances = generate(task.problem, 4, 10, seed=1)
    old, new = (decode(p, task.problem, instances, task.mask) for p in (load_policy(FROZEN), grown))
    assert grown.settings.neighbours == 4
    assert torch.equal(old.tours, new.tours)


def test_the_command_adds_a_neighbourhood_once(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    run = ("train", *QUICK, "--steps", 2, "--set", "teacher_share=0.5")
    assert masksynth(*run, "--from", FROZEN, "--set", "neighbours=3", "--out", first).status == 0
    assert load_policy(first / WEIGHTS).decoder.neighbourhood.output.any()
    assert masksynth("train", "--resume", "--steps", 3, "--out", first).status == 0
    again = masksynth(*run, "--from", first / WEIGHTS, "--set", "neighbours=5", "--out", second)
    assert (again.status, "cannot be changed" in again.stderr) == (2, True)
