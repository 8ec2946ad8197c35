"""Goods that go from one customer to another."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import torch
from torch import Tensor

from urs_core.constraints.base import Constraint
from urs_core.constraints.visits import noted_at
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import PER_NODE, Argument, from_running
from urs_core.tours.state import Running, State

_PICKUP, _DELIVERY = 0, 1


def _other_ends(instances: Instances) -> Tensor:
    """The other end of each node's pair, long [batch, nodes]. A depot is its own partner."""
    pairs = instances["pairs"]
    own = torch.arange(instances.nodes, device=instances.device).repeat(len(instances), 1)
    return own.scatter_(1, pairs.flatten(1), pairs.flip(2).flatten(1))


def _is_end(instances: Instances, end: int) -> Tensor:
    flags = torch.zeros(len(instances), instances.nodes, dtype=torch.bool, device=instances.device)
    return flags.scatter_(1, instances["pairs"][:, :, end], True)


def _partner(state: State) -> Tensor:
    return state.constant("partner", lambda: _other_ends(state.instances)[state.owner])


def _is_pickup(state: State) -> Tensor:
    return state.constant("is_pickup", lambda: _is_end(state.instances, _PICKUP)[state.owner])


def _is_delivery(state: State) -> Tensor:
    return state.constant("is_delivery", lambda: _is_end(state.instances, _DELIVERY)[state.owner])


def _aboard_after(state: State, nodes: Tensor) -> Tensor:
    here = nodes[:, None]
    picked_up = _is_pickup(state).gather(1, here)[:, 0]
    loaded = noted_at(state[_ABOARD], _partner(state).gather(1, here)[:, 0], picked_up)
    return loaded.scatter_(1, here, False)


def _open_after(state: State, nodes: Tensor) -> Tensor:
    here = nodes[:, None]
    opened, closed = _is_pickup(state).gather(1, here), state[_ABOARD].gather(1, here)
    return state[_OPEN] + opened[:, 0] - closed[:, 0].double()


_ABOARD = Running(_aboard_after, per_node=True, dtype=torch.bool)
_OPEN = Running(_open_after, needs=(_ABOARD,))


class Pairs(Constraint):
    """A pickup comes before its delivery, on one route."""

    traits: ClassVar = {"paired": True}

    def setting(self) -> Iterator[str]:
        yield "Customers come in pairs: goods go from a pickup to its delivery on the same route."

    def rules(self) -> Iterator[str]:
        yield "A delivery may not be chosen while its goods are not aboard."
        if not self.problem.one_route:
            yield "The depot may not be chosen while the number of pairs aboard is above 0."

    def prose(self) -> Iterator[str]:
        yield "Each pickup comes before its delivery, and the same route makes both."

    def raw_arguments(self) -> Iterable[str]:
        return "is_pickup", "partner"

    def fields(self) -> Iterator[Field]:
        yield Field("pairs", "pair", "node", "A pickup and its delivery.", width=2)

    def arguments(self) -> Iterator[Argument]:
        yield Argument("is_pickup", "True at pickups", PER_NODE, "bool", None, _is_pickup)
        meaning = "True where the node to be chosen is a delivery"
        yield Argument("is_delivery", meaning, PER_NODE, "bool", None, _is_delivery)
        meaning = "True at each delivery whose goods are aboard"
        yield from_running("goods_aboard", meaning, None, _ABOARD)
        meaning = "number of pairs whose goods are aboard"
        yield from_running("pairs_aboard", meaning, "count", _OPEN, self.problem.one_route)
        meaning = "number of the other node of each node's pair; a depot's own number"
        yield Argument("partner", meaning, PER_NODE, "long", "node", _partner, advanced=True)

    def draw(self, draft: BatchDraft) -> None:
        if draft.tiny:  # users list pairs in any node order
            order = draft.uniform(draft.customers).argsort(1)
        else:
            order = torch.arange(draft.customers, device=draft.generator.device)
        ends = (order + draft.depots).expand(draft.count, -1).reshape(draft.count, 2, -1)
        draft.tensors["pairs"] = ends.mT.contiguous()

    def features(self, instances: Instances) -> dict[str, Tensor]:
        return {"pickup": _is_end(instances, _PICKUP), "delivery": _is_end(instances, _DELIVERY)}

    def partners(self, instances: Instances) -> Tensor:
        return _other_ends(instances)
