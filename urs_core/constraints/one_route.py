"""A single vehicle that makes a single trip."""

from collections.abc import Iterator
from typing import ClassVar

from urs_core.constraints.base import Constraint
from urs_core.tours.arguments import PER_ROW, Argument


class OneRoute(Constraint):
    """Going home ends the tour."""

    traits: ClassVar = {"one_route": True}

    def setting(self) -> Iterator[str]:
        if self.problem.depots:
            yield "There is one route. It starts at node 0, the depot, and choosing that ends it."

    def rules(self) -> Iterator[str]:
        if self._home_last:
            yield "The depot may not be chosen while the number of customers left is above 0."

    def prose(self) -> Iterator[str]:
        if self._home_last:
            yield "The vehicle returns only when it has served everyone."

    def arguments(self) -> Iterator[Argument]:
        if self._home_last:
            yield Argument(
                "customers_left",
                "number of customers left to visit",
                PER_ROW,
                "float",
                "count",
                lambda state: state.instances.customers - state.visited.sum(1, True).double(),
            )

    @property
    def _home_last(self) -> bool:
        return bool(self.problem.depots) and not self.problem.optional_customers
