"""A limit on the distance of each route."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import torch
from torch import Tensor

from urs_core.constraints.base import SLACK, Constraint, at_both_ends, out_and_back, pair_legs
from urs_core.constraints.visits import LENGTH, distance_arguments, length_argument
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import PER_NODE, PER_ROW, Argument, from_field

USUAL_SIZES_FROM = 20  # fewer nodes have fewer short cuts, so asymmetric limits must widen
TOUR_LENGTH_BY_SIZE: dict[int, float] = {20: 2, 50: 3, 100: 4}  # about half a full tour


class DistanceLimit(Constraint):
    """A route's distance fits a limit."""

    checked_on = "days"
    traits: ClassVar = {"limits_distance": True}
    parameters = ("distance_limit",)

    def rules(self) -> Iterator[str]:
        way_back = "" if self.problem.open_routes else ", the way back included,"
        yield f"The distance of a route{way_back} may not exceed the limit."

    def raw_arguments(self) -> Iterable[str]:
        return "distance_limit", "route_length"

    def fields(self) -> Iterator[Field]:
        yield Field("distance_limit", "instance", "distance", "Longest distance of one route.")

    def arguments(self) -> Iterator[Argument]:
        yield from distance_arguments(self.problem.open_routes, advanced=False)
        yield length_argument(advanced=False)
        yield Argument(
            "distance_there",
            "distance of this route, the leg to each node included",
            PER_NODE,
            "float",
            "distance",
            lambda state: state.leaving(state.distances, state.current) + state[LENGTH][:, None],
            (LENGTH,),
        )
        yield from_field("distance_limit", "longest distance of one route", PER_ROW, "distance")

    def draw(self, draft: BatchDraft) -> None:
        farthest = self._trips(draft.instances).amin(1).amax(1)
        if draft.tiny:
            least = 0.4 if self.problem.optional_customers else 1.0
            limit = draft.snap_up(farthest * draft.uniform(low=least - 0.1, high=1.9).clamp(least))
        else:
            limit = draft.full(draft.parameter("distance_limit", self._usual_limit(draft)))
            few_short_cuts = self.problem.asymmetric and draft.customers < USUAL_SIZES_FROM
            if few_short_cuts or self.problem.paired:
                limit = torch.maximum(limit, 1.2 * farthest)
        draft.tensors["distance_limit"] = limit

    def _usual_limit(self, draft: BatchDraft) -> float:
        asymmetric = self.problem.asymmetric
        if self.problem.optional_customers:
            return 1 if asymmetric else draft.by_size(TOUR_LENGTH_BY_SIZE)
        return 0.6 if asymmetric else 3

    def _trips(self, instances: Instances) -> Tensor:
        if self.problem.paired:
            out, across, back = pair_legs(self.problem, instances, "distance_matrix")
            return at_both_ends(instances, out + across + back)
        out, back = out_and_back(self.problem, instances, "distance_matrix")
        return out + back

    def single_trip_fails(self, instances: Instances) -> Tensor:
        return self._trips(instances) > instances["distance_limit"][:, None, None] + SLACK
