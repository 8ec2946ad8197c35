"""As many routes as it takes, one after the other."""

from collections.abc import Iterator
from typing import ClassVar

from torch import Tensor

from urs_core.constraints.base import Constraint, is_customer
from urs_core.instances.batch import Instances


class Fleet(Constraint):
    """Going home ends a route and starts the next."""

    checked_on = "days"
    # CVRP itself, under the name that it has when its longest route is a second objective.
    variants: ClassVar = {"BICVRP": ("fleet", "capacity")}

    def setting(self) -> Iterator[str]:
        if not self.problem.multi_depot:
            yield "Node 0 is the depot."
        yield "Choosing the depot ends a route and starts the next, with any number of vehicles."

    def rules(self) -> Iterator[str]:
        yield "A depot may not be chosen by a vehicle that is at a depot."

    def prose(self) -> Iterator[str]:
        yield "No route is empty."

    def features(self, instances: Instances) -> dict[str, Tensor]:
        return {"sub_routes": is_customer(instances)}
