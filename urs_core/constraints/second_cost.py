"""A second cost for each arc, to trade against the first. It forbids nothing."""

from collections.abc import Iterator
from typing import ClassVar

from urs_core.constraints.base import Constraint
from urs_core.constraints.visits import draw_points, plane_distances
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field


class SecondCost(Constraint):
    """Each arc has a second cost."""

    checked_on = None
    traits: ClassVar = {"two_costs": True}
    variants: ClassVar = {"BITSP": ("one_route", "no_depot", "second_cost")}

    def fields(self) -> Iterator[Field]:
        yield Field("distance_matrix_2", "arc", "second_cost", "Second cost from node to node.")
        meaning = "Position by which the second cost is measured."
        yield Field("coordinates_2", "node", "second_cost", meaning, width=2, required=False)

    def draw(self, draft: BatchDraft) -> None:
        draft.tensors["coordinates_2"] = draw_points(draft)
        draft.tensors["distance_matrix_2"] = plane_distances(draft.tensors["coordinates_2"])
