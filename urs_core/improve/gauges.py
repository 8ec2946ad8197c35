"""Quantities of a route, and whether a checker's verdicts follow one of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.plans import label_of
from urs_core.improve.scales import typical

ROUNDING = 1e-9
FEWEST_VERDICTS = 4  # of each sort


@dataclass(frozen=True, eq=False)
class Quantity:
    """The weights of a route's customers, and a multiple of its length. One stop adds about 1."""

    weights: np.ndarray  # [nodes]
    per_distance: float

    def of(self, model: Model, day: Day) -> float:
        length = model.distances[day.nodes, [*day.nodes[1:], day.nodes[0]]].sum()
        return float(self.weights[day.nodes].sum() + self.per_distance * length)


@dataclass(frozen=True, eq=False)
class Gauge(Quantity):
    """A quantity with the values that have passed. The search widens them as more do.

    Attributes:
        bands: The lowest and the highest, for each kind that checkers are told of.
        width: Where routes must be alike instead, by how much they may differ.
    """

    bands: tuple[tuple[float, float], ...]
    width: float = 0.0


def quantities(model: Model) -> list[Quantity]:
    """The number of stops, the total of each column, the length, and that with the service."""
    customers = np.arange(model.nodes) >= model.depots
    columns = [customers, model.drops, model.picks, model.service, *model.columns]
    amounts = [np.where(customers, each, 0.0).clip(min=0) for each in columns if each is not None]
    found = [Quantity(each / typical(each), 0.0) for each in amounts if each.any()]
    nearest = model.near[model.depots :, :1]
    arc = 2 * typical(model.distances[np.array(model.customers)[:, None], nearest])
    found.append(Quantity(np.zeros(model.nodes), 1 / arc))
    if model.service is not None and model.service.any():
        unit = arc + typical(model.service)
        found.append(Quantity(customers * model.service / unit, 1 / unit))
    return found


def bounded(quantity: Quantity, model: Model, verdicts: Sequence[tuple[Day, bool]]) -> Gauge | None:
    """The gauge, if every refused route lies outside the range that its kind has passed."""
    values = np.array([quantity.of(model, day) for day, _ in verdicts])
    labels = np.array([label_of(model, day.kind) for day, _ in verdicts])
    passed = np.array([ok for _, ok in verdicts])
    if not _is_telling(passed):
        return None
    bands = []
    for label in range(len(model.kinds)):
        good, bad = values[passed & (labels == label)], values[~passed & (labels == label)]
        bands.append((good.min(initial=math.inf), good.max(initial=-math.inf)))
        if ((bad >= bands[-1][0] - ROUNDING) & (bad <= bands[-1][1] + ROUNDING)).any():
            return None
    ends = np.array(bands)[labels].T
    tried = ~passed & (ends[0] <= ends[1])
    has_low, has_high = (tried & (values < ends[0])).any(), (tried & (values > ends[1])).any()
    if not (has_low or has_high):  # the kind decides
        return None
    anywhere = values[passed].min(), values[passed].max()
    bands = [band if band[0] <= band[1] else anywhere for band in bands]
    bands = [(a if has_low else -math.inf, b if has_high else math.inf) for a, b in bands]
    return Gauge(quantity.weights, quantity.per_distance, tuple(bands))


def evened(quantity: Quantity, model: Model, verdicts: Sequence[tuple[Plan, bool]]) -> Gauge | None:
    """The gauge, if each refused pair of routes differs more than all that passed, or by more."""
    passed = np.array([ok for _, ok in verdicts])
    if not _is_telling(passed):
        return None
    least, most = np.sort([[quantity.of(model, day) for day in pair] for pair, _ in verdicts]).T
    for unlike in (most - least, (most - least) / (most + ROUNDING)):
        if unlike[~passed].min() > unlike[passed].max() + ROUNDING:
            width = float((most - least)[passed].max())
            return Gauge(quantity.weights, quantity.per_distance, ((0.0, width),), width)
    return None


def _is_telling(passed: np.ndarray) -> bool:
    return bool(FEWEST_VERDICTS <= passed.sum() <= len(passed) - FEWEST_VERDICTS)
