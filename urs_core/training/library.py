"""Which of the teacher's solved batches a step learns from.

Solving takes longer than learning, so each batch serves several steps, spread over a window. Like
the rest of training, it follows from the seed and the step.
"""

import random
from collections.abc import Mapping

import torch

from urs_core.decoding.task import Task
from urs_core.training.batches import Batch, draw_batch
from urs_core.training.recipe import Recipe
from urs_core.training.teacher import can_teach, solutions

_WINDOW = 24  # solved batches of each problem
_APART = 2**30  # turns, so that no step of rollouts draws the same instances


class Library:
    """Keeps the batches that the teacher has solved, until no step can choose them."""

    def __init__(self, recipe: Recipe, device: torch.device):
        self._recipe, self._device = recipe, device
        self._solved: dict[int, Batch] = {}

    def batch(self, tasks: Mapping[str, Task], step: int, rank: int) -> Batch | None:
        """The step's batch with its solutions, or None if the step learns from rollouts."""
        recipe, problems = self._recipe, len(self._recipe.problems)
        turn, place = divmod(step, problems)
        rng = random.Random(f"{recipe.seed} {step} teacher")
        if rng.random() >= recipe.teacher_share:
            return None
        if not can_teach(tasks[recipe.problems[place]].problem):
            return None
        newest = int(turn * recipe.teacher_share / recipe.teacher_reuse)
        oldest = max(newest + 1 - _WINDOW, newest // 2)
        number = rng.randint(oldest, newest) * problems + place
        self._solved = {n: kept for n, kept in self._solved.items() if n >= oldest * problems}
        if number not in self._solved:
            drawn = draw_batch(recipe, tasks, number - _APART * problems, 1, rank, self._device)
            solved = solutions(drawn.task.problem, drawn.instances, recipe.teacher_iterations)
            self._solved[number] = drawn._replace(solved=solved)
        return self._solved[number]._replace(seed=rng.getrandbits(62))
