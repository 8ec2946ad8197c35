"""What a solution costs. The checkers compute it again, as independent evidence."""

from itertools import chain, pairwise
from math import fsum

import torch
from torch import Tensor

from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance, Routes
from urs_core.problem.problem import Problem
from urs_core.tours.padded import PADDING


def tour_objective(problem: Problem, instances: Instances, owner: Tensor, tours: Tensor) -> Tensor:
    """The cost of each tour, or its prize if the problem `maximises`.

    It is the distance, as changed by each constraint. owner [rows], tours [rows, steps] -> [rows].
    """
    distances = problem.as_travelled(instances, "distance_matrix")
    value = _leg_costs(distances, owner, tours, instances.depots).sum(1)
    for constraint in problem.constraints:
        value = constraint.objective(value, instances, owner, tours)
    return value


def two_objectives(problem: Problem, instances: Instances, owner: Tensor, tours: Tensor) -> Tensor:
    """The two objectives that a front trades: owner [rows], tours [rows, steps] -> [rows, 2].

    The first is the total distance. The other is the second cost if the problem has one, else the
    longest route.
    """
    distances = problem.as_travelled(instances, "distance_matrix")
    lengths = _route_costs(distances, owner, tours, instances.depots)
    if problem.two_costs:
        costs = problem.as_travelled(instances, "distance_matrix_2")
        other = _leg_costs(costs, owner, tours, instances.depots).sum(1)
    else:
        other = lengths.amax(1)
    return torch.stack([lengths.sum(1), other], 1)


def exact_two_objectives(
    problem: Problem, instance: Instance, routes: Routes
) -> tuple[float, float]:
    """`two_objectives` of one solution, summed exactly, so that a route ties with its reverse."""

    def legs(name: str) -> list[list[float]]:
        costs = instance[name]
        ways = routes if problem.open_routes else [route + route[:1] for route in routes]
        return [[costs[a][b] for a, b in pairwise(way)] for way in ways]

    distances = legs("distance_matrix")
    total = fsum(chain.from_iterable(distances))
    if problem.two_costs:
        return total, fsum(chain.from_iterable(legs("distance_matrix_2")))
    return total, max(map(fsum, distances))


def _leg_costs(costs: Tensor, owner: Tensor, tours: Tensor, depots: int) -> Tensor:
    """The cost of leaving each stop, ways back included.

    costs [batch, nodes, nodes], owner [rows], tours [rows, steps] -> [rows, steps].
    """
    present = tours != PADDING
    stops = tours.clamp(min=0)
    positions = torch.arange(tours.shape[1], device=tours.device)
    route_start = (positions * (stops < depots) * present).cummax(1).values
    following = torch.nn.functional.pad(tours[:, 1:], (0, 1), value=PADDING)
    targets = torch.where(following < depots, stops.gather(1, route_start), following)
    return costs[owner[:, None], stops, targets] * present


def _route_costs(costs: Tensor, owner: Tensor, tours: Tensor, depots: int) -> Tensor:
    """As `_leg_costs`, summed by route: [rows, steps], with zeros behind the last route."""
    legs = _leg_costs(costs, owner, tours, depots)
    route = (((tours != PADDING) & (tours < depots)).cumsum(1) - 1).clamp(min=0)
    return torch.zeros_like(legs).scatter_add_(1, route, legs)
