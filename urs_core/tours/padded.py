"""Tours: routes joined end to end, each led by its depot, as in [0, 3, 1, 0, 2].

The ways back are implied. In a tensor, short tours are filled up with PADDING.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from urs_core.instances.plain import Routes

PADDING = -1


def to_routes(tour: Sequence[int], depots: int, one_route: bool) -> Routes:
    """Split a tour at its depots. An empty route is kept, so that a checker can object to it."""
    nodes = [node for node in tour if node != PADDING]
    if one_route and len(nodes) > 1 and nodes[-1] < depots:
        nodes.pop()
    routes: Routes = []
    for node in nodes:
        if node < depots or not routes:
            routes.append([])
        routes[-1].append(node)
    return routes


def to_tours(solutions: Sequence[Routes]) -> Tensor:
    """Solutions -> long [solutions, steps]."""
    tours = [[node for route in routes for node in route] for routes in solutions]
    steps = max(map(len, tours))
    return torch.tensor([tour + [PADDING] * (steps - len(tour)) for tour in tours])


def leg_costs(costs: Tensor, owner: Tensor, tours: Tensor, depots: int) -> Tensor:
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


def route_lengths(costs: Tensor, owner: Tensor, tours: Tensor, depots: int) -> Tensor:
    """As `leg_costs`, summed by route: [rows, steps], with zeros behind the last route."""
    legs = leg_costs(costs, owner, tours, depots)
    route = (((tours != PADDING) & (tours < depots)).cumsum(1) - 1).clamp(min=0)
    return torch.zeros_like(legs).scatter_add_(1, route, legs)


def visited_by(tours: Tensor, nodes: int) -> Tensor:
    """tours [rows, steps] -> bool [rows, nodes]."""
    seen = torch.zeros(len(tours), nodes + 1, dtype=torch.bool, device=tours.device)
    return seen.scatter_(1, tours + 1, True)[:, 1:]
