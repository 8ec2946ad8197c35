"""Several depots. The decoder chooses between them, so a mask sees one route at a time."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import torch
from torch import Tensor

from urs_core.constraints.base import Constraint, out_and_back, share
from urs_core.constraints.features import Toll
from urs_core.instances.batch import Instances
from urs_core.tours.arguments import PER_ROW, Argument
from urs_core.tours.state import State


class MultiDepot(Constraint):
    """A route leaves any depot and returns to it."""

    checked_on = None
    traits: ClassVar = {"multi_depot": True, "usual_depots": 3}
    parameters = ("depots",)

    def setting(self) -> Iterator[str]:
        yield (
            "The first nodes are depots. The solver picks each route's depot and offers no other, "
            "so treat all depots as the route's own."
        )

    def raw_arguments(self) -> Iterable[str]:
        return ("route_depot",)

    def arguments(self) -> Iterator[Argument]:
        yield Argument(
            "route_depot",
            "number of this route's depot",
            PER_ROW,
            "long",
            "node",
            lambda state: state.home[:, None],
            advanced=True,
        )

    def toll(self, instances: Instances) -> Toll:
        """A customer who is nearer to another depot is better left to that one's routes.

        A route that has not begun may leave any depot, so it sees each customer from the nearest.
        """
        out, back = out_and_back(self.problem, instances, "distance_matrix")
        trip, depots = (out + back) / 2, out.shape[1]
        tolls = torch.stack([trip - trip.amin(1, True), out.amin(1, True) - out], 2)
        tolls[..., :depots] = 0
        longest = instances["distance_matrix"].amax((1, 2))[:, None, None, None]
        table = share(tolls, longest).float().flatten(0, 2)

        def read(state: State) -> Tensor:
            return table.index_select(0, 2 * (state.owner * depots + state.home) + state.at_depot)

        return Toll(read)
