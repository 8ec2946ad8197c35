"""A policy whose rollouts each keep to a habit, and so reach states that chance never does."""

import torch
from torch import Tensor

from urs_core.policies.simple import DECISIVE, BrimPolicy
from urs_core.tours.state import State

HABITS = 7


class HabitPolicy(BrimPolicy):
    """Row r has habit r % HABITS. The first is chance, and the second goes home whenever it may.

    The others fill their routes: at random, in the order of the nodes' numbers, by the nearest,
    by pickups and then the lightest, and by the most urgent.
    """

    def _preference(self, state: State) -> Tensor:
        numbers = torch.arange(state.nodes, device=state.device).expand(state.rows, -1)
        habit = torch.arange(state.rows, device=state.device)[:, None] % HABITS

        def fixed() -> Tensor:
            ranks = numbers * (habit == 3)
            if "demand" in state.instances:
                ranks = torch.where(habit == 5, _ranks(state.field("demand")), ranks)
            if "time_windows" in state.instances:
                ranks = torch.where(habit == 6, _ranks(state.field("time_windows")[..., 1]), ranks)
            at_depots = torch.where(habit == 1, -1, 2 * state.nodes * (habit > 0))
            return torch.where(numbers < state.depots, at_depots, ranks).float()

        ranks, nearest = state.constant("habits", fixed).clone(), slice(4, None, HABITS)
        distances = state.distances[state.owner[nearest], state.current[nearest]]
        ranks[nearest] += _ranks(distances)
        return -DECISIVE * ranks


def _ranks(values: Tensor) -> Tensor:
    """[rows, nodes] -> long [rows, nodes]: 0 for each row's least."""
    return values.argsort(dim=1, stable=True).argsort(1)
