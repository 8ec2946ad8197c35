"""What each step trains on. It follows from the seed and the step, so resuming needs no more."""

import math
import random
from collections.abc import Mapping
from typing import NamedTuple

import torch

from urs_core.decoding.task import Task
from urs_core.instances.batch import Instances
from urs_core.problem.generate import generate
from urs_core.problem.problem import Problem
from urs_core.training.recipe import Recipe


class Batch(NamedTuple):
    name: str
    task: Task
    instances: Instances
    seed: int


def draw_batch(
    recipe: Recipe,
    tasks: Mapping[str, Task],
    step: int,
    share_done: float,
    rank: int,
    device: torch.device,
) -> Batch:
    """Problems take turns. Processes share a step's problem and size, but not its instances."""
    name = recipe.problems[step % len(recipe.problems)]
    task, shared = tasks[name], random.Random(f"{recipe.seed} {step}")
    customers = shared.randint(*recipe.size_range(share_done))
    seed = random.Random(f"{recipe.seed} {step} {rank}").getrandbits(62)
    if task.draw is not None:
        return Batch(name, task, task.draw(recipe.batch, customers, seed).to(device), seed)
    problem = task.problem
    if recipe.varied_limits and shared.random() < 0.5:
        problem = _with_other_limits(problem, shared)
    return Batch(name, task, generate(problem, recipe.batch, customers, seed, device=device), seed)


def _with_other_limits(problem: Problem, rng: random.Random) -> Problem:
    """Real instances have much shorter and much longer routes than the usual generator's."""

    def log_uniform(low: float, high: float) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    horizon = log_uniform(3, 15)
    limits = {
        "capacity": round(log_uniform(14, 200)),
        "horizon": horizon,
        "service_time": min(horizon * log_uniform(0.01, 0.25), horizon - 2.8),
    }
    return problem.with_parameters(
        **{name: value for name, value in limits.items() if name in problem.parameter_names}
    )
