"""Tours: routes joined end to end, each led by its depot, as in [0, 3, 1, 0, 2].

The ways back are implied. In a tensor, short tours are filled up with PADDING.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from urs_core.instances.plain import Route, Routes

PADDING = -1


def to_routes(tour: Sequence[int], depots: int, one_route: bool) -> Routes:
    """Split a tour at its depots. An empty route is kept, so that a checker can object to it."""
    nodes = [node for node in tour if node != PADDING]
    if one_route and len(nodes) > 1 and nodes[-1] < depots:
        nodes.pop()
    routes: Routes = []
    for node in nodes:
        if node < depots or not routes:
            routes.append(Route())
        routes[-1].append(node)
    return routes


def to_tours(solutions: Sequence[Routes]) -> Tensor:
    """Join each solution's routes: long [solutions, steps]."""
    tours = [[node for route in routes for node in route] for routes in solutions]
    steps = max(map(len, tours))
    return torch.tensor([tour + [PADDING] * (steps - len(tour)) for tour in tours])


def visited_by(tours: Tensor, nodes: int) -> Tensor:
    """The nodes on each tour: tours [rows, steps] -> bool [rows, nodes]."""
    seen = torch.zeros(len(tours), nodes + 1, dtype=torch.bool, device=tours.device)
    return seen.scatter_(1, tours + 1, True)[:, 1:]
