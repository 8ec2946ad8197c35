"""Measures how far a refused route is from passing, by a quantity that the checkers follow.

A checker only says no. If its answers follow a route's size, load or length, the distance from the
range that has passed can be penalised like excess load, and most calls are spared. Every change
that is kept is still checked. `probing.py` finds the quantity.
"""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import Bounds, Memory, RouteRecord
from urs_core.improve.kernel.rng import uniform

ROUNDING = 1e-9
NARROWING = 0.98
ERROR_SMOOTHING = 0.002


@compiled
def proxy_value(s: Memory, route: RouteRecord) -> float:
    return route.amount + s.proxy.per_distance * route.length


@compiled
def bounds_of(s: Memory, route: RouteRecord) -> Bounds:
    return s.proxy.bounds[0 if s.rules.coupled else s.kinds[route.kind].label]


@compiled
def above_bounds(bounds: Bounds, value: float) -> float:
    return value - bounds.high if value > bounds.high + ROUNDING else 0.0


@compiled
def below_bounds(bounds: Bounds, value: float) -> float:
    return bounds.low - value if value < bounds.low - ROUNDING else 0.0


@compiled
def proxy_excess(s: Memory, route: RouteRecord) -> float:
    """How far a route's value lies outside its bounds."""
    bounds, value = bounds_of(s, route), proxy_value(s, route)
    return above_bounds(bounds, value) + below_bounds(bounds, value) if route.size else 0.0


@compiled
def job_amount(s: Memory, node: int) -> float:
    """What a customer, with its partner, adds to a route's value."""
    stop = s.stops[node]
    return stop.amount + (s.stops[stop.partner].amount if stop.partner >= 0 else 0.0)


@compiled
def shortage(s: Memory, route: RouteRecord) -> float:
    """How far a route's value lies below its lower bound."""
    return below_bounds(bounds_of(s, route), proxy_value(s, route)) if route.size else 0.0


@compiled
def total_proxy_excess(s: Memory) -> float:
    total = 0.0
    for index in range(s.kind_count, s.slots):
        total += proxy_excess(s, s.routes[index])
    return total


@compiled
def note_proxy_error(s: Memory, erred: bool) -> None:
    s.proxy.error_rate += ERROR_SMOOTHING * (erred - s.proxy.error_rate)


@compiled
def learn_spread(s: Memory, passed: bool) -> None:
    """Learn from the checkers' answer on the plan how much its routes' values may differ."""
    least, most = math.inf, -math.inf
    for index in range(s.kind_count, s.slots):
        if s.routes[index].size:
            value = proxy_value(s, s.routes[index])
            least, most = min(least, value), max(most, value)
    if passed:
        s.proxy.max_spread = max(s.proxy.max_spread, most - least)
    elif 0 < most - least <= s.proxy.max_spread + ROUNDING:
        s.proxy.max_spread = NARROWING * (most - least)


@compiled
def centre_bounds(s: Memory) -> None:
    """Under a balance rule, shift the bounds to where the routes' total excess is least.

    That is a median of the positions at which some route lies exactly on a bound.
    """
    bounds, max_spread = s.proxy.bounds[0], s.proxy.max_spread
    settled = s.used == 0
    while not settled:
        lower = higher = 0
        down, up = -math.inf, math.inf
        for index in range(s.kind_count, s.slots):
            for end in range(2 if s.routes[index].size else 0):
                point = proxy_value(s, s.routes[index]) - end * max_spread
                if point < bounds.low:
                    lower, down = lower + 1, max(down, point)
                elif point > bounds.low:
                    higher, up = higher + 1, min(up, point)
        settled = max(lower, higher) <= s.used
        if max(lower, higher) >= s.used + (settled and uniform(s) < 0.5):
            bounds.low = down if lower > higher else up
    bounds.high = bounds.low + max_spread
