"""A round trip in which every node is a customer."""

from collections.abc import Iterator
from typing import ClassVar

from urs_core.constraints.base import Constraint


class NoDepot(Constraint):
    """Every node is a customer."""

    checked_on = None
    traits: ClassVar = {"usual_depots": 0}

    def setting(self) -> Iterator[str]:
        start = "any node" if self.problem.free_start else "node 0"
        yield f"There is no depot. One tour starts at {start}, and its way back is implied."
