"""What a constraint can show to a policy. Each policy reads the parts that it has weights for."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from urs_core.tours.state import Running, State

# The slots that `Constraint.features` may fill. Trained weights depend on their order.
AMOUNTS = ("demand", "prize", "penalty", "window_open", "window_close", "service")
NODE_TYPES = ("depot", "pickup", "delivery", "sub_routes", "open_route")
FEATURES = (*AMOUNTS, *NODE_TYPES, "load_share")


@dataclass(frozen=True)
class Gauge:
    """How much of a resource is left. `read` gives about 0 to 1, [rows]."""

    read: Callable[[State], Tensor]
    needs: tuple[Running, ...]


@dataclass(frozen=True)
class Timetable:
    """A batch's times, as shares of its working day."""

    opens: Tensor  # [batch, nodes]
    closes: Tensor  # [batch, nodes]
    travel: Tensor  # [batch, nodes, nodes]
    clock: Gauge  # the share of the day that has passed
