"""The two ways to learn from a batch. Each gives a loss, and the mean cost of the best routes."""

import random

import torch
from torch import Tensor

from urs_core.decoding.decode import decode
from urs_core.decoding.trace import Trace
from urs_core.policies.network import Network
from urs_core.problem.objective import tour_objective
from urs_core.tours.padded import to_tours
from urs_core.training.batches import Batch
from urs_core.training.imitation import imitation_loss
from urs_core.training.losses import LOSSES
from urs_core.training.recipe import Recipe
from urs_core.training.teacher import turned


def from_rollouts(network: Network, batch: Batch, recipe: Recipe) -> tuple[Tensor, float]:
    count, trace = len(batch.instances), Trace()
    generator = torch.Generator(batch.instances.device).manual_seed(batch.seed + 1)
    lesson = network.lesson(count, generator)
    rollouts = decode(
        lesson.policy,
        batch.task.problem,
        batch.instances,
        batch.task.mask,
        starts=recipe.starts,
        sample=True,
        seed=batch.seed + 2,
        trace=trace,
    )
    cost = lesson.cost(rollouts).float().view(count, -1)
    # A best-effort mask can strand a rollout, which is then worse than any finished one.
    worst = cost.amax(1, keepdim=True) + cost.std(1, keepdim=True)
    cost = torch.where(rollouts.complete.view_as(cost), cost, worst)
    loss, noted = LOSSES[recipe.loss], trace.noted_log_likelihood(rollouts).requires_grad_()
    [slope] = torch.autograd.grad(loss(noted.view_as(cost), cost), noted)
    log_p = trace.sampled_log_likelihood(rollouts, recipe.scored_share, generator, slope.abs())
    return loss(log_p.view_as(cost), cost), float(cost.amin(1).mean())


def from_teacher(network: Network, batch: Batch, recipe: Recipe) -> tuple[Tensor, float]:
    assert batch.solved is not None
    task, instances = batch.task, turned(batch.instances, random.Random(batch.seed))
    loss = imitation_loss(network, task, instances, batch.solved, recipe.teacher_orders, batch.seed)
    owner = torch.arange(len(instances), device=instances.device)
    tours = to_tours([routes or [[0]] for routes in batch.solved]).to(instances.device)
    objective = float(tour_objective(task.problem, instances, owner, tours).mean())
    return loss, -objective if task.problem.maximises else objective
