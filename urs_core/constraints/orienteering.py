"""As much prize as the distance limit allows."""

from collections.abc import Iterator
from typing import ClassVar

from torch import Tensor

from urs_core.constraints.base import Constraint, is_customer, share
from urs_core.constraints.features import Gauge
from urs_core.constraints.visits import LENGTH
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import PER_NODE, Argument, from_field
from urs_core.tours.padded import visited_by
from urs_core.tours.state import State


def _budget_left(state: State) -> Tensor:
    return 1 - share(state[LENGTH], state.field("distance_limit")[:, 0])


class Orienteering(Constraint):
    """Customers are optional, and their prizes are the objective."""

    traits: ClassVar = {"optional_customers": True, "maximises": True}
    objective_in_words = "Maximise the prize collected."

    def fields(self) -> Iterator[Field]:
        yield Field("prize", "node", "prize", "What a visit earns.")

    def arguments(self) -> Iterator[Argument]:
        yield from_field("prize", "what a visit earns", PER_NODE, "prize", advanced=True)

    def draw(self, draft: BatchDraft) -> None:
        away = draft.tensors["distance_matrix"][:, 0, draft.depots :]
        prize = (1 + (99 * share(away, away.amax(1, keepdim=True))).floor()) / 100
        draft.tensors["prize"] = draft.behind_depots(prize)

    def objective(
        self, value: Tensor, instances: Instances, owner: Tensor, tours: Tensor
    ) -> Tensor:
        prize = instances["prize"] * is_customer(instances)
        return (prize[owner] * visited_by(tours, instances.nodes)).sum(1)

    def features(self, instances: Instances) -> dict[str, Tensor]:
        return {"prize": share(instances["prize"], instances["prize"].amax(1, keepdim=True))}

    def gauge(self) -> Gauge:
        return Gauge(_budget_left, (LENGTH,))
