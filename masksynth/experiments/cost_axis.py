"""A logarithmic axis of costs, with a column on its left for none and on its right for unknown."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

from masksynth.evolution.charts import SOFT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMN = 0.19  # its width, as a share of the scale's
_MOST_TICKS = 6


class CostAxis:
    """The scale covers whole powers of ten. A column is there only if some cost needs it."""

    def __init__(self, costs: Collection[float | None], in_dollars: bool) -> None:
        powers = [math.log10(cost) for cost in costs if cost]
        self._in_dollars, self._has_scale = in_dollars, bool(powers)
        self._low = math.floor(min(powers, default=0) - 0.02)
        self._high = math.ceil(max(powers, default=0) + 0.02)
        self._width = _COLUMN * (self._high - self._low)
        self._columns = {
            name: middle
            for name, cost, middle in [
                ("free" if in_dollars else "none", 0, self._low - self._width),
                ("unknown", None, self._high + self._width),
            ]
            if cost in costs
        }
        edges: list[float] = [self._low, self._high] if self._has_scale else []
        edges += [at + side * self._width / 2 for at in self._columns.values() for side in (-1, 1)]
        self.left, self.right = 10.0 ** min(edges), 10.0 ** max(edges)

    def place(self, cost: float | None, aside: float = 0.0) -> float:
        """Where a cost is drawn. In a column it is moved `aside`, from -0.5 to 0.5."""
        if cost:
            return cost
        middle = self._low - self._width if cost == 0 else self._high + self._width
        return 10.0 ** (middle + 0.8 * aside * self._width)

    def lay_out(self, axes: Axes, label: str) -> None:
        stride = math.ceil((self._high - self._low + 1) / _MOST_TICKS)
        powers = range(self._low, self._high + 1) if self._has_scale else range(0)
        firsts = (1, 2, 5) if len(powers) <= 2 else (1,)
        top = 10.0**self._high
        ticks = [at for p in powers[::stride] for f in firsts if (at := f * 10.0**p) <= top]
        names = [f"{'$' * self._in_dollars}{at:,.12f}".rstrip("0").rstrip(".") for at in ticks]
        axes.set_xscale("log")
        axes.set_xticks(
            [*ticks, *(10.0**at for at in self._columns.values())], [*names, *self._columns]
        )
        minor = [first * 10.0**power for power in powers[:-1] for first in range(1, 10)]
        axes.set_xticks(minor, [""] * len(minor), minor=True)
        for middle in self._columns.values():
            sides = (10.0 ** (middle + side * self._width / 2) for side in (-1, 1))
            axes.axvspan(*sides, color=SOFT, alpha=0.09, lw=0)
        axes.set(xlabel=label + " (log scale)" * self._has_scale, xlim=(self.left, self.right))
