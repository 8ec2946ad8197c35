"""What a decoding gives."""

from dataclasses import dataclass

from torch import Tensor

from urs_core.instances.batch import Instances
from urs_core.instances.plain import Routes
from urs_core.problem.problem import Problem
from urs_core.tours.padded import to_routes


@dataclass(frozen=True)
class Rollouts:
    """Decoded tours, in rows of instance × augmentation × start.

    A row is `complete`, or `dead` (nothing was allowed), or neither (it never ended). No checker
    has seen them yet.
    """

    problem: Problem
    instances: Instances
    owner: Tensor  # long [rows]
    tours: Tensor  # long [rows, steps], padded
    complete: Tensor  # bool [rows]
    dead: Tensor  # bool [rows]
    objective: Tensor  # [rows]

    def routes(self, row: int) -> Routes:
        """One row's routes in the plain instance's numbers, with their vehicles if it has any."""
        routes = to_routes(self.tours[row].tolist(), self.instances.depots, self.problem.one_route)
        return self.instances.kinds.plain_routes(routes) if self.instances.kinds else routes
