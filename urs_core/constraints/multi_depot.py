"""Several depots. The decoder chooses between them, so a mask sees one route at a time."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from urs_core.constraints.base import Constraint
from urs_core.tours.arguments import PER_ROW, Argument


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
