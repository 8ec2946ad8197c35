"""The two objectives that a front trades against each other."""

import torch
from torch import Tensor

from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem
from urs_core.tours.padded import leg_costs, route_lengths


def two_objectives(problem: Problem, instances: Instances, owner: Tensor, tours: Tensor) -> Tensor:
    """owner [rows], tours [rows, steps] -> [rows, 2].

    The first is the total distance. The other is the second cost if the problem has one, else the
    longest route.
    """
    distances = problem.as_travelled(instances, "distance_matrix")
    lengths = route_lengths(distances, owner, tours, instances.depots)
    if problem.has("second_cost"):
        costs = problem.as_travelled(instances, "distance_matrix_2")
        other = leg_costs(costs, owner, tours, instances.depots).sum(1)
    else:
        other = lengths.amax(1)
    return torch.stack([lengths.sum(1), other], 1)
