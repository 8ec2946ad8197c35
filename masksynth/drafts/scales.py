"""The values that a made-up plan may have. Numbers lie on a grid, so that sums tie exactly."""

import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

_LEVELS = 16  # at least, between 0 and the largest number of a scale


@dataclass(frozen=True)
class Scale:
    """The multiples of `step` from `low` to `high`, or else some `names`."""

    low: float = 0
    high: float = 0
    step: float = 1
    names: tuple[Any, ...] = ()
    favourites: tuple[Any, ...] = ()  # those that the rule mentions

    @classmethod
    def of(cls, values: Iterable[Any]) -> "Scale":
        seen = [value for value in values if value is not None and value != math.inf] or [0]
        if isinstance(seen[0], str | bool):
            return cls(names=tuple(dict.fromkeys(seen)))
        step = 1 if all(value % 1 == 0 for value in seen) else step_for(max(map(abs, seen)))
        return cls(min(seen), max(seen), step)

    def draw(self, rng: random.Random) -> Any:
        if self.favourites and rng.random() < 0.3:
            return rng.choice(self.favourites)
        if self.names:
            return rng.choice(self.names)
        return rng.choice((self.lowest, self.highest)) if rng.random() < 0.2 else self.tidy(rng)

    def tidy(self, rng: random.Random) -> float:
        """A number that is easy to add up."""
        span = self.high - self.low
        coarse = 10 ** math.floor(math.log10(span / 8)) if span >= 80 else 1 if span >= 8 else 0
        value = rng.uniform(self.low - self.step / 2, self.high + self.step / 2)
        return self.nearest(on_grid(value, coarse or self.step))

    @property
    def lowest(self) -> float:
        return plain(math.ceil(self.low / self.step) * self.step)

    @property
    def highest(self) -> float:
        return max(self.lowest, plain(math.floor(self.high / self.step) * self.step))

    def nearest(self, value: float) -> float:
        return min(max(on_grid(value, self.step), self.lowest), self.highest)

    def between(self, one: float, other: float) -> float | None:
        """A number of the grid about halfway, if there is one strictly between them."""
        middle = on_grid((one + other) / 2, self.step)
        return middle if min(one, other) < middle < max(one, other) else None


def step_for(largest: float) -> float:
    """A power of two, which floats add without error."""
    return min(1, 2.0 ** math.floor(math.log2(largest / _LEVELS))) if largest else 1


def on_grid(value: float, step: float) -> float:
    return plain(round(value / step) * step)


def plain(value: float) -> float:
    return int(value) if value % 1 == 0 else value


def rounded(value: float, way: Any = round) -> float:
    """To two significant digits. `way` may also be `math.floor` or `math.ceil`."""
    if not value or math.isinf(value):
        return value
    unit = 10.0 ** (math.floor(math.log10(abs(value))) - 1)
    return plain(float(f"{way(round(value / unit, 6)) * unit:.3g}"))


def flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from flattened(item)
    else:
        yield value


def mapped(value: Any, change: Any) -> Any:
    """Nested lists with `change` applied to each number."""
    if isinstance(value, list):
        return [mapped(item, change) for item in value]
    return change(value) if type(value) in (int, float) and math.isfinite(value) else value
