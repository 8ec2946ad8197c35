"""The capacity of a vehicle that leaves empty and carries goods between pairs."""

from collections.abc import Iterator
from typing import ClassVar

import torch
from torch import Tensor

from urs_core.constraints.capacity import PICKUP_AMOUNT, Capacity
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.tours.arguments import Argument
from urs_core.tours.state import Running

_CARRIED: Running = Running(lambda state, nodes: state[_CARRIED] - state.at("demand", nodes))


class PairedLoad(Capacity):
    """The goods of the pairs aboard fit the vehicle."""

    traits: ClassVar = {"signed_demand": True}
    load = _CARRIED
    demand_meaning = "negative amount at a pickup, the same but positive at its delivery"
    free_meaning = "capacity minus the goods aboard"
    usual_capacity: ClassVar[dict[int, float]] = {100: 20}

    def rules(self) -> Iterator[str]:
        yield "The amount of a pickup may not exceed the capacity still free."

    def prose(self) -> Iterator[str]:
        yield "A vehicle leaves the depot empty, and the goods aboard never exceed its capacity."

    def arguments(self) -> Iterator[Argument]:
        yield from super().arguments()
        yield PICKUP_AMOUNT

    def draw_demand(self, draft: BatchDraft) -> Tensor:
        amounts = super().draw_demand(draft)[:, : draft.customers // 2]
        ends = draft.tensors["pairs"].mT.flatten(1) - draft.depots
        return draft.full(0, draft.customers).scatter(1, ends, torch.cat([-amounts, amounts], 1))

    def features(self, instances: Instances) -> dict[str, Tensor]:
        features = super().features(instances)
        del features["delivery"]  # the pairs say that, even where nothing is carried
        return features
