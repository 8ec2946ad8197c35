"""The cost on instances that never change, which a step's own cost cannot show."""

import zlib
from typing import NamedTuple

import torch
from torch import Tensor

from urs_core.decoding.decode import decode
from urs_core.decoding.task import Task
from urs_core.policies.network import Network
from urs_core.problem.generate import generate
from urs_core.training.batches import Batch
from urs_core.training.recipe import Recipe

_SEED = zlib.crc32(b"fixed set")  # whatever the run's own, so that runs can be compared


class Score(NamedTuple):
    """How the network does on each problem's fixed set, after `steps` batches.

    `costs` are means of the best greedy rollout, with a prize as a negative cost. They leave out
    the `unsolved` instances, on which every rollout died, and are NaN if those are all.
    """

    steps: int
    seconds: float
    costs: dict[str, float]
    unsolved: dict[str, int]


def fixed_set(recipe: Recipe, name: str, task: Task, device: torch.device) -> Batch:
    """Usual instances, from the middle of the recipe's final sizes."""
    count, customers = recipe.fixed_instances, sum(recipe.customers) // 2
    if task.draw is None:
        return Batch(name, task, generate(task.problem, count, customers, _SEED).to(device), _SEED)
    return Batch(name, task, task.draw(count, customers, _SEED).to(device), _SEED)


def best_costs(network: Network, batch: Batch, starts: int) -> Tensor:
    """The cost of each instance's best finished rollout, or infinity: [batch]."""
    task, instances = batch.task, batch.instances
    generator = torch.Generator(instances.device).manual_seed(batch.seed)
    lesson = network.lesson(len(instances), generator)
    found = decode(
        lesson.policy, task.problem, instances, task.mask, starts=starts, seed=batch.seed
    )
    costs = lesson.cost(found).masked_fill(~found.complete, torch.inf)
    return costs.view(len(instances), -1).amin(1)
