"""Vehicles that deliver from the depot and hold only so much."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import torch
from torch import Tensor

from urs_core.constraints.base import SLACK, Constraint, is_customer, share
from urs_core.constraints.features import Gauge
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import PER_NODE, PER_ROW, Argument, from_field
from urs_core.tours.state import Running, State

_DELIVERED: Running = Running(lambda state, nodes: state[_DELIVERED] + state.at("demand", nodes))


def _pickup_amount(state: State) -> Tensor:
    return state.constant("pickup_amount", lambda: (-state.field("demand")).relu())


def picks_up(state: State) -> Tensor:
    """1 at each node with goods to pick up, else 0: float32 [rows, nodes]."""
    return state.constant("picks up", lambda: (state.field("demand") < 0).float())


PICKUP_AMOUNT = Argument(
    "pickup_amount",
    "amount picked up at each node, else 0",
    PER_NODE,
    "float",
    "load",
    _pickup_amount,
)


class Capacity(Constraint):
    """A limit on the load. The other load rules derive from it and say what their `load` is."""

    parameters: ClassVar[tuple[str, ...]] = ("capacity", "max_demand")
    load = _DELIVERED
    demand_meaning = "amount that each customer receives, 0 at depots"
    free_meaning = "capacity still free on this route"
    usual_capacity: ClassVar[dict[int, float]] = {20: 30, 50: 40, 100: 50, 200: 70}

    def rules(self) -> Iterator[str]:
        yield "A customer's demand may not exceed the capacity still free on the route."

    def prose(self) -> Iterator[str]:
        yield "The goods on a vehicle never exceed its capacity."

    def raw_arguments(self) -> Iterable[str]:
        return "demands", "capacity", "current_capacity"

    def fields(self) -> Iterator[Field]:
        yield Field("demand", "node", "load", "Delivered if positive, picked up if negative.")
        yield Field("capacity", "instance", "load", "What one vehicle holds.")

    def arguments(self) -> Iterator[Argument]:
        yield from_field("demands", self.demand_meaning, PER_NODE, "load", "demand")
        yield Argument(
            "current_capacity",
            self.free_meaning,
            PER_ROW,
            "float",
            "load",
            self._free,
            (self.load,),
        )
        yield from_field("capacity", "what one vehicle holds", PER_ROW, "load", advanced=True)

    def _free(self, state: State) -> Tensor:
        return state.field("capacity") - state[self.load][:, None]

    def draw(self, draft: BatchDraft) -> None:
        demand = self.draw_demand(draft)
        draft.tensors["demand"] = draft.behind_depots(demand)
        if draft.tiny:
            largest = demand.abs().amax(1)
            one_way = torch.maximum(demand.relu().sum(1), (-demand).relu().sum(1))
            draft.tensors["capacity"] = draft.integers(low=largest, high=one_way + 1)
        else:
            capacity = draft.parameter("capacity", draft.by_size(self.usual_capacity))
            draft.tensors["capacity"] = draft.full(capacity)

    def draw_demand(self, draft: BatchDraft) -> Tensor:
        """Each customer's demand, [count, customers]."""
        return draft.integers(draft.customers, low=1, high=draft.parameter("max_demand", 9))

    def single_trip_fails(self, instances: Instances) -> Tensor:
        return (instances["demand"].abs() > instances["capacity"][:, None] + SLACK)[:, None]

    def features(self, instances: Instances) -> dict[str, Tensor]:
        demand = instances["demand"]
        return {
            "demand": share(demand, demand.abs().amax(1, keepdim=True)),
            "delivery": is_customer(instances) & (demand >= 0),
            "load_share": share(demand, instances["capacity"][:, None]),
        }

    def gauge(self) -> Gauge:
        return Gauge(
            lambda state: share(self._free(state), state.field("capacity"))[:, 0], (self.load,)
        )
