"""Customers who may be left out at a penalty, once enough prize is collected."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from torch import Tensor

from urs_core.constraints.base import Constraint, is_customer, share
from urs_core.constraints.distance_limit import TOUR_LENGTH_BY_SIZE
from urs_core.constraints.features import Gauge
from urs_core.instances.batch import Instances
from urs_core.instances.draft import GRID, BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import PER_NODE, PER_ROW, Argument, from_field, from_running
from urs_core.tours.padded import visited_by
from urs_core.tours.state import Running, State


def _collected_after(state: State, nodes: Tensor) -> Tensor:
    return state[_COLLECTED] + state.at(state.problem.counted_prize, nodes)


def _still_to_collect(state: State) -> Tensor:
    required = state.field("min_prize")[:, 0]
    return share((required - state[_COLLECTED]).relu(), required)


_COLLECTED = Running(_collected_after)


class PrizeCollecting(Constraint):
    """The tour collects a minimum prize, and pays for each customer left out."""

    traits: ClassVar = {"optional_customers": True}
    parameters = ("min_prize",)
    objective_in_words = "Minimise the distance plus the penalties of the customers left out."

    def setting(self) -> Iterator[str]:
        yield "The route ends by itself once everyone is visited."

    def rules(self) -> Iterator[str]:
        yield "The depot may not be chosen while the prize collected is below the minimum."

    def prose(self) -> Iterator[str]:
        yield "The route collects at least the minimum prize, unless it visits everyone."

    def raw_arguments(self) -> Iterable[str]:
        return "prize", "penalty", "min_prize", "collected_prize"

    def fields(self) -> Iterator[Field]:
        yield Field("prize", "node", "prize", "What a visit earns.")
        yield Field("penalty", "node", "distance", "The cost of leaving a customer out.")
        yield Field("min_prize", "instance", "prize", "The prize that must be collected.")

    def arguments(self) -> Iterator[Argument]:
        yield from_running("collected_prize", "prize collected so far", "prize", _COLLECTED)
        yield from_field("min_prize", "minimum prize to collect", PER_ROW, "prize")
        yield from_field("prize", "what a visit should earn", PER_NODE, "prize", advanced=True)
        meaning = "cost of leaving each customer out"
        yield from_field("penalty", meaning, PER_NODE, "distance", advanced=True)

    def draw(self, draft: BatchDraft) -> None:
        customers = draft.customers
        length = 1 if self.problem.asymmetric else draft.by_size(TOUR_LENGTH_BY_SIZE)
        prize = draft.uniform(customers, high=4 / customers)
        required = draft.full(draft.parameter("min_prize", 1))
        if draft.tiny:
            prize = draft.snap_up(prize)
            required = draft.integers(low=0, high=2.5 * GRID) / GRID
        draft.tensors["prize"] = draft.behind_depots(prize)
        draft.tensors["min_prize"] = required
        penalty = draft.uniform(customers, high=3 * length / customers)
        draft.tensors["penalty"] = draft.behind_depots(penalty)

    def objective(
        self, value: Tensor, instances: Instances, owner: Tensor, tours: Tensor
    ) -> Tensor:
        penalty = instances["penalty"] * is_customer(instances)
        return value + (penalty[owner] * ~visited_by(tours, instances.nodes)).sum(1)

    def features(self, instances: Instances) -> dict[str, Tensor]:
        # Both are scaled to be about 0 to 1 on generated instances of any size.
        quarter = instances.customers / 4
        diameter = instances["distance_matrix"].amax((1, 2))[:, None]
        return {
            "prize": share(quarter * instances["prize"], instances["min_prize"][:, None]).clamp(
                0, 2
            ),
            "penalty": share(quarter / 2 * instances["penalty"], diameter).clamp(0, 4),
        }

    def gauge(self) -> Gauge:
        return Gauge(_still_to_collect, (_COLLECTED,))
