"""What each step trains on. It follows from the seed and the step, so resuming needs no more."""

import math
import random
from collections.abc import Mapping
from typing import NamedTuple

import torch

from urs_core.decoding.task import Task
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Routes
from urs_core.problem.generate import generate
from urs_core.problem.problem import Problem
from urs_core.training.recipe import Recipe
from urs_core.training.varied import generate_varied


class Batch(NamedTuple):
    """The instances of one step, and the seed from which their rollouts are sampled."""

    name: str
    task: Task
    instances: Instances
    seed: int
    solved: list[Routes] | None = None  # by the teacher, if the step imitates it

    def split(self, size: int) -> list["Batch"]:
        """Parts of at most `size` instances, each with a seed of its own."""
        return [
            self._replace(
                instances=self.instances.select(slice(first, first + size)),
                seed=self.seed + 3 * first,  # a part uses three seeds in a row
                solved=self.solved and self.solved[first : first + size],
            )
            for first in range(0, len(self.instances), size)
        ]


def draw_batch(
    recipe: Recipe,
    tasks: Mapping[str, Task],
    step: int,
    share_done: float,
    rank: int,
    device: torch.device,
) -> Batch:
    """The batch of one step. Problems take turns, and processes differ only in their instances."""
    name = recipe.problems[step % len(recipe.problems)]
    task, shared = tasks[name], random.Random(f"{recipe.seed} {step}")
    customers = shared.randint(*recipe.size_range(share_done))
    seed = random.Random(f"{recipe.seed} {step} {rank}").getrandbits(62)
    # A generator of its own, so that recipes without these shares draw what they always drew.
    count, kind = recipe.batch, random.Random(f"{recipe.seed} {step} kind")
    if kind.random() < recipe.large_share:
        large = kind.randint(*recipe.large_customers)
        # Work grows with the square of the size, so this keeps a step about as long.
        customers, count = (
            large,
            min(max(round(count * (recipe.customers[1] / large) ** 2), 1), count),
        )
    if task.draw is not None:
        return Batch(name, task, task.draw(count, customers, seed).to(device), seed)
    problem = task.problem
    if kind.random() < recipe.varied_share:
        return Batch(name, task, generate_varied(problem, count, customers, seed, device), seed)
    if recipe.varied_limits and shared.random() < 0.5:
        problem = _with_other_limits(problem, shared)
    return Batch(name, task, generate(problem, count, customers, seed, device=device), seed)


def _with_other_limits(problem: Problem, rng: random.Random) -> Problem:
    """The problem with limits drawn widely, since real routes are much shorter and much longer."""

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
