"""Vehicles for routes that name none."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, islice, product

import numpy as np

from urs_core.instances.plain import Instance, Route, Routes

MOST_TRIED_ASSIGNMENTS = 5000


def _with_units(days: list[Route]) -> Routes:
    """The routes, where each that has no unit gets the first that is free in its kind."""
    taken = {(day.vehicle, day.unit) for day in days}
    numbered: Routes = []
    for day in days:
        unit = day.unit
        if unit is None:
            unit = next(unit for unit in count() if (day.vehicle, unit) not in taken)
            taken.add((day.vehicle, unit))
        numbered.append(Route(day, day.vehicle, unit))
    return numbered


def with_vehicles(
    kinds: list[Instance],
    days: list[Route],
    builtin_faults: Callable[[Routes], int],
    own_faults: Callable[[Routes], int],
    cost: Callable[[Route], float],
) -> Routes:
    """The routes, each with a vehicle: the cheapest choice of those that break the fewest rules.

    That is exact for rules about single routes. If a user's rule that ties routes together refuses
    the choice, others are tried, up to MOST_TRIED_ASSIGNMENTS.
    """
    waiting = [place for place, day in enumerate(days) if day.vehicle is None]
    if not waiting:
        return _with_units(days)
    used = Counter(day.vehicle for day in days)
    free = [min(max(kind["count"] - used[k], 0), len(waiting)) for k, kind in enumerate(kinds)]
    options = [[Route(days[place], k, 0) for k in range(len(kinds))] for place in waiting]
    builtin = np.array([[builtin_faults([route]) for route in row] for row in options])
    own = np.array([[own_faults([route]) for route in row] for row in options])
    costs = np.array([[cost(route) for route in row] for row in options])

    def driven_by(choice: list[int]) -> Routes:
        kind_at = dict(zip(waiting, choice, strict=True))
        return _with_units(
            [Route(day, kind_at[i]) if i in kind_at else day for i, day in enumerate(days)]
        )

    choice = _matching(builtin * (own.max(1).sum() + 1) + own, costs, free)
    best = driven_by(choice)
    if builtin_faults(best) or not own_faults(best):
        return best
    choices = islice(_choices(builtin == 0, costs, free), MOST_TRIED_ASSIGNMENTS)
    others = sorted(choices, key=lambda choice: costs[range(len(choice)), choice].sum())
    return next((plan for plan in map(driven_by, others) if not own_faults(plan)), best)


def _matching(faults: np.ndarray, costs: np.ndarray, free: list[int]) -> list[int]:
    """faults and costs [routes, kinds] -> each route's kind. Spare routes exceed some count."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    costs = costs - costs.min(1, keepdims=True)
    weights = faults + costs / (2 * costs.max(1).sum() or 1)  # all costs weigh less than a fault
    columns = np.repeat(np.arange(len(free)), free)
    chosen = weights.argmin(1)
    rows, places = linear_sum_assignment(weights[:, columns])
    chosen[rows] = columns[places]
    return chosen.tolist()


def _choices(allowed: np.ndarray, costs: np.ndarray, free: list[int]) -> Iterator[list[int]]:
    """Kinds for all routes that keep to the counts, each route's cheaper kinds first."""
    ranked = [
        [int(kind) for kind in row.argsort(kind="stable") if fits[kind]]
        for row, fits in zip(costs, allowed, strict=True)
    ]
    for choice in islice(product(*ranked), 20 * MOST_TRIED_ASSIGNMENTS):
        if all(used <= free[kind] for kind, used in Counter(choice).items()):
            yield list(choice)
