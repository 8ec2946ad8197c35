"""How much a candidate may use."""

import math
from dataclasses import dataclass

_SECONDS_PER_CELL = 1e-4  # enough for a Python loop over every row and node
_WALL_FACTOR, _WALL_SECONDS = 20, 30


@dataclass(frozen=True)
class Limits:
    """Times are CPU time, so a busy machine does not turn a right mask into a timeout."""

    call_seconds: float = 2.0  # for one call, before the allowance for its size
    total_seconds: float = 150.0  # for all calls to one candidate
    memory_bytes: int = 3 << 29  # 1.5 GiB beyond what the worker starts with
    part_bytes: int | None = None  # if set, rows are decoded in parts whose tensors are no larger

    def __post_init__(self) -> None:
        if min(self.call_seconds, self.total_seconds, self.memory_bytes) <= 0:
            raise ValueError(f"limits must be positive: {self}")

    def cpu_seconds(self, cells: int) -> float:
        """For one call that answers for `cells` pairs of a row and a node."""
        return min(self.call_seconds + cells * _SECONDS_PER_CELL, self.total_seconds)

    def wall_seconds(self, cells: int) -> float:
        """The backstop for a worker that has stopped without using the CPU."""
        return _WALL_SECONDS + _WALL_FACTOR * self.cpu_seconds(cells)


# An accepted mask serves instances of any size, for as long as the user goes on.
ACCEPTED = Limits(
    call_seconds=30.0, total_seconds=math.inf, memory_bytes=16 << 30, part_bytes=128 << 20
)
MOST_BYTES_IN_PROCESS = 512 << 20  # in one tensor; a mask that needs more moves to a worker
