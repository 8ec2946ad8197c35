"""Deliveries from the depot and pickups for it on one route, with the load as it really is."""

from collections.abc import Iterator
from typing import ClassVar

import torch
from torch import Tensor

from urs_core.constraints.capacity import PICKUP_AMOUNT, Capacity
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.tours.arguments import PER_ROW, Argument
from urs_core.tours.state import Running, State


def _pickups_after(state: State, nodes: Tensor) -> Tensor:
    return state[PICKUPS] - state.at("demand", nodes).clamp(max=0)


def _peak_after(state: State, nodes: Tensor) -> Tensor:
    # A delivery was aboard from the start, so it raises every earlier load.
    raised = state[_PEAK] + state.at("demand", nodes).relu()
    return torch.maximum(raised, _pickups_after(state, nodes))


PICKUPS = Running(_pickups_after)
_PEAK = Running(_peak_after, needs=(PICKUPS,))


class Backhauls(Capacity):
    """Deliveries still aboard and pickups so far fit the vehicle."""

    traits: ClassVar = {"signed_demand": True}
    parameters = (*Capacity.parameters, "backhaul_share")
    load = _PEAK
    demand_meaning = "positive for a delivery, negative for a pickup, 0 at depots"
    free_meaning = "capacity minus the highest load anywhere on this route so far"

    def setting(self) -> Iterator[str]:
        yield "A vehicle leaves with all its route's deliveries aboard and brings its pickups home."

    def rules(self) -> Iterator[str]:
        yield "A delivery may not exceed the capacity left at the route's highest load so far."
        yield "The amount of a pickup may not exceed the room left by the route's earlier pickups."

    def prose(self) -> Iterator[str]:
        yield "At no point of a route may the goods aboard exceed the capacity."

    def arguments(self) -> Iterator[Argument]:
        yield from super().arguments()
        yield PICKUP_AMOUNT
        yield Argument(
            "pickup_room",
            "capacity minus all that was picked up on this route",
            PER_ROW,
            "float",
            "load",
            lambda state: state.field("capacity") - state[PICKUPS][:, None],
            (PICKUPS,),
        )

    def draw_demand(self, draft: BatchDraft) -> Tensor:
        amounts, order = super().draw_demand(draft), draft.uniform(draft.customers)
        if draft.tiny:
            return torch.where(order < 0.5, -amounts, amounts)
        pickups = int(draft.parameter("backhaul_share", 0.2) * draft.customers + 1e-9)
        return torch.where(order.argsort(1) < pickups, -amounts, amounts)

    def features(self, instances: Instances) -> dict[str, Tensor]:
        return super().features(instances) | {"pickup": instances["demand"] < 0}
