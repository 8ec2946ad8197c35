"""Deliveries first, then pickups."""

from collections.abc import Iterator
from typing import ClassVar

from torch import Tensor

from urs_core.constraints.backhauls import PICKUPS, Backhauls
from urs_core.constraints.base import Constraint
from urs_core.constraints.capacity import picks_up
from urs_core.constraints.features import Toll
from urs_core.instances.batch import Instances
from urs_core.tours.arguments import PER_ROW, Argument
from urs_core.tours.state import State

_TOLL_FOR_ROOM = 0.5
_NEARLY_FULL = 0.2  # with less room than this, a pickup is welcome


class BackhaulPriority(Constraint):
    """No delivery follows a pickup on a route."""

    traits: ClassVar = {"allows_zero_demand": False}

    def rules(self) -> Iterator[str]:
        yield "No delivery may follow a pickup on the same route."

    def prose(self) -> Iterator[str]:
        yield "Each route makes all its deliveries before its first pickup."

    def arguments(self) -> Iterator[Argument]:
        yield Argument(
            "has_picked_up",
            "True once this route has made a pickup",
            PER_ROW,
            "bool",
            None,
            lambda state: state[PICKUPS][:, None] > 0,
            (PICKUPS,),
        )

    def toll(self, instances: Instances) -> Toll | None:
        """The first pickup wastes the room that deliveries have left."""
        if self.problem.has_windows:  # time ends those routes before the load does
            return None
        free = Backhauls(self.problem).gauge()

        def read(state: State) -> Tensor:
            wasted = (free.read(state) - _NEARLY_FULL) * (state[PICKUPS] == 0)
            return picks_up(state) * (_TOLL_FOR_ROOM * wasted.float())[:, None]

        return Toll(read, free.needs)
