"""Routes that end at their last customer."""

from collections.abc import Iterator
from typing import ClassVar

from torch import Tensor

from urs_core.constraints.base import Constraint, is_customer
from urs_core.instances.batch import Instances


class OpenRoutes(Constraint):
    """The way home is free."""

    checked_on = None
    traits: ClassVar = {"open_routes": True}

    def setting(self) -> Iterator[str]:
        yield "Routes are open: the way back costs nothing and counts towards no limit or deadline."

    def as_travelled(self, matrix: Tensor, depots: int) -> Tensor:
        free_way_back = matrix.clone()
        free_way_back[:, :, :depots] = 0
        return free_way_back

    def features(self, instances: Instances) -> dict[str, Tensor]:
        return {"open_route": is_customer(instances)}
