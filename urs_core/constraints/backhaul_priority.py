"""Deliveries first, then pickups."""

from collections.abc import Iterator
from typing import ClassVar

from urs_core.constraints.backhauls import PICKUPS
from urs_core.constraints.base import Constraint
from urs_core.tours.arguments import PER_ROW, Argument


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
