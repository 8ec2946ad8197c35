"""One rollout's place in the compiled step."""

from collections.abc import Iterator
from typing import NamedTuple

import torch

from urs_core.policies.simd.function import Function
from urs_core.policies.simd.values import LANES, Array, Value


class Row(NamedTuple):
    """A row of the observation, and the memory in which it is worked on."""

    number: Value
    slot: Value  # in its block
    group: Value
    instance: Value
    current: Value
    home: Value
    gauge: Value
    clock: Value
    costs: Array  # these four are [padded nodes]
    excluded: Array
    attention: Array
    scores: Array

    @classmethod
    def of(cls, f: Function, number: Value, group: Value, slot: Value) -> "Row":
        return cls(
            number,
            slot,
            group,
            group // f.integer("views"),
            f.tensor("current", torch.int64)[number],
            f.tensor("home", torch.int64)[number],
            f.tensor("gauge")[number],
            f.tensor("clock")[number],
            f.tensor("block_costs") + slot * f.integer("padded"),
            f.tensor("block_excluded") + slot * f.integer("padded"),
            f.tensor("block_attention") + slot * f.integer("padded"),
            f.tensor("block_scores") + slot * f.integer("padded"),
        )

    def ends(self, f: Function, last: Array, first: Array, width: int) -> tuple[Array, Array]:
        """Two tables [groups, nodes, width], at the current node and at home."""
        before = self.group * f.integer("nodes")
        return last + (before + self.current) * width, first + (before + self.home) * width

    def waiting_and_slack(self, f: Function) -> Iterator[tuple[Value, Value, Value]]:
        """A loop over the nodes: where the lanes start, and the two times there."""
        travel, opens, closes = (
            f.tensor("spare"),
            *(self.by_node(f, n) for n in ("opens", "closes")),
        )
        travel.fill_from(self.onward(f, "travel"), 4 * f.integer("nodes"))
        for at in f.loop(f.integer("nodes"), LANES):
            arrival = travel.lanes(at) + self.clock
            yield at, (opens.lanes(at) - arrival).at_least(0), closes.lanes(at) - arrival

    def by_node(self, f: Function, name: str) -> Array:
        """The instance's part of a table [batch, padded nodes]."""
        return f.tensor(name) + self.instance * f.integer("padded")

    def matrix(self, f: Function, name: str) -> Array:
        """The instance's part of a table [batch, nodes, nodes]."""
        return f.tensor(name) + self.instance * f.integer("nodes") * f.integer("nodes")

    def onward(self, f: Function, name: str) -> Array:
        """That matrix's row for the current node."""
        return self.matrix(f, name) + self.current * f.integer("nodes")
