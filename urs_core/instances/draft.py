"""A batch of instances while its constraints draw their fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor

from urs_core.instances.batch import Instances
from urs_core.instances.fields import Field

GRID = 8  # a power of two, so that sums of snapped values are exact


@dataclass
class BatchDraft:
    """Instances that are being drawn. `tiny` asks for limits that bind with few customers."""

    fields: Mapping[str, Field]
    parameters: Mapping[str, float]
    count: int
    customers: int
    depots: int
    tiny: bool
    generator: torch.Generator
    tensors: dict[str, Tensor] = field(default_factory=dict)

    @property
    def nodes(self) -> int:
        return self.depots + self.customers

    @property
    def instances(self) -> Instances:
        """What has been drawn so far."""
        return Instances(self.depots, self.tensors, self.fields)

    def uniform(self, *shape: int, low: float | Tensor = 0, high: float | Tensor = 1) -> Tensor:
        """Uniform numbers, [count, *shape]."""
        device = self.generator.device
        size = (self.count, *shape)
        draws = torch.rand(size, generator=self.generator, device=device, dtype=torch.float64)
        return low + draws * (high - low)

    def integers(self, *shape: int, low: float | Tensor, high: float | Tensor) -> Tensor:
        """Whole numbers within inclusive bounds, [count, *shape]."""
        return self.uniform(*shape, low=low, high=high + 1).floor()

    def full(self, value: float, *shape: int) -> Tensor:
        size = (self.count, *shape)
        return torch.full(size, value, device=self.generator.device, dtype=torch.float64)

    def behind_depots(self, values: Tensor) -> Tensor:
        """Put 0 for the depots in front: [count, customers] -> [count, nodes]."""
        return torch.nn.functional.pad(values, (self.depots, 0))

    def by_size(self, values: dict[int, float]) -> float:
        """The value listed for the nearest number of customers."""
        return values[min(values, key=lambda size: abs(size - self.customers))]

    def parameter(self, name: str, default: float) -> float:
        return self.parameters.get(name, default)

    @cached_property
    def on_grid(self) -> Tensor:
        """The tiny instances whose distances and times tie exactly, bool [count]."""
        return self.uniform() < 0.5

    def where_on_grid(self, exact: Tensor, free: Tensor) -> Tensor:
        return torch.where(self.on_grid.view(-1, *[1] * (free.dim() - 1)), exact, free)

    def snap_up(self, values: Tensor) -> Tensor:
        return self.where_on_grid((values * GRID).ceil() / GRID, values)

    def snap_down(self, values: Tensor) -> Tensor:
        return -self.snap_up(-values) + 0.0
