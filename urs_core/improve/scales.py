"""The sizes of things in an instance, from which temperatures and penalty weights follow.

All are medians or clipped means, so that a forbidden arc written as a huge number changes none.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from urs_core.improve.kernel.layout import LENGTH, LOAD, PENALTIES, PRIZE, TIME
from urs_core.improve.model import Model, Plan

NEAREST = 5
STEP = 0.05  # of a typical amount
WAGE_HEAT = 3.0  # a paid shift changes by whole waits and rests, which takes more heat
PRIZE_WEIGHT = 4.0  # all prizes together, in distance budgets


@dataclass(frozen=True)
class Scales:
    arc: float  # the cost of a short arc
    trip: float  # and of a long trip to one customer
    amounts: tuple[float, ...]  # for each penalty, the violation that one customer typically causes
    omission_weight: float  # what a unit of `Model.penalties` costs the search


def typical(values: object, otherwise: float = 1.0) -> float:
    """The mean of those that are above 0, with outliers cut down."""
    amounts = np.abs(np.asarray(values, np.float64)).ravel()
    amounts = amounts[(amounts > 0) & (amounts < math.inf)]
    if not len(amounts):
        return otherwise
    return float(amounts.clip(max=10 * np.quantile(amounts, 0.5, method="lower")).mean())


def scales_of(model: Model) -> Scales:
    customers = np.array(model.customers)[:, None]
    near = model.near[model.depots :]

    def short(matrix: np.ndarray) -> float:
        ways = np.minimum(matrix[customers, near], matrix[near, customers])
        shortest = ways[:, :NEAREST]
        everyday = typical(ways, typical(matrix[: model.depots]))
        # Many customers may share a place, or the few roads may all be far cheaper than the rest.
        return min(typical(shortest, everyday), 10 * typical(shortest[:, :1], everyday))

    arc = short(model.distances)
    far = max(typical(model.distances[: model.depots], arc), arc)
    amounts = [1.0] * PENALTIES
    amounts[LOAD] = typical(
        [each for each in (model.deliveries, model.pickups) if each is not None]
    )
    amounts[TIME] = arc if model.times is None else short(model.times)
    amounts[LENGTH] = arc
    rate = max(kind.distance_cost for kind in model.kinds)
    rate = rate + _wages(model, amounts[TIME]) / arc or 1.0
    amounts[PRIZE] = 1.0 if model.prizes is None else typical(model.prizes)
    weight = 1.0
    if model.prize_first and model.penalties is not None:
        # Prize comes first, but a shorter route must count too: it makes room for more.
        budget = min(max(model.kinds[0].distance_limit, arc), arc * model.nodes)
        weight = PRIZE_WEIGHT * budget / (model.penalties[model.depots :].sum() or 1.0)
    trip = 4 * rate * far + max(kind.fixed_cost for kind in model.kinds) + model.move_cost
    if model.penalties is not None and not model.prize_first:
        trip += model.penalties[np.isfinite(model.penalties)].max(initial=0)
    return Scales(rate * arc, trip, tuple(amounts), weight)


def typical_leg(model: Model, plan: Plan, arc: float) -> float:
    """What going from one customer to the next costs in this plan: more, the tighter its rules."""
    legs = np.array([leg for day in plan for leg in pairwise(day.nodes[1:])], int).reshape(-1, 2)
    rate = max(kind.distance_cost for kind in model.kinds)
    times = model.distances if model.times is None else model.times
    length, time = (typical(each[legs[:, 0], legs[:, 1]], 0) for each in (model.distances, times))
    leg = rate * length + WAGE_HEAT * _wages(model, time) if len(legs) else arc
    return min(max(leg, arc / 2), 10 * arc)


def _wages(model: Model, driving: float) -> float:
    """What the time for so much driving and one service costs, at the dearest."""
    service = 0.0 if model.service is None else typical(model.service, 0)
    return max(kind.time_cost + kind.overtime_cost for kind in model.kinds) * (driving + service)
