"""How far off a refused route is, by a quantity that the checkers' verdicts are seen to follow.

A checker only says no. Where its verdicts follow a route's size, load or length, the range that it
has passed gives the search a slope and spares it most questions. The checker still decides.
"""

import math

from urs_core.improve.kernel.chance import uniform
from urs_core.improve.kernel.layout import Band, Memory, RouteRecord
from urs_core.improve.kernel.parts import compiled

ROUNDING = 1e-9
NARROWING = 0.98
SURPRISE_MEMORY = 0.002


@compiled
def reading(s: Memory, route: RouteRecord) -> float:
    return route.weight + s.gauge.per_distance * route.length


@compiled
def band_of(s: Memory, route: RouteRecord) -> Band:
    return s.gauge.bands[0 if s.coupled else s.kinds[route.kind].label]


@compiled
def above(band: Band, value: float) -> float:
    return value - band.high if value > band.high + ROUNDING else 0.0


@compiled
def below_band(band: Band, value: float) -> float:
    return band.low - value if value < band.low - ROUNDING else 0.0


@compiled
def stray(s: Memory, route: RouteRecord) -> float:
    """How far a route lies outside its band."""
    band, value = band_of(s, route), reading(s, route)
    return above(band, value) + below_band(band, value) if route.size else 0.0


@compiled
def job_weight(s: Memory, node: int) -> float:
    stop = s.stops[node]
    return stop.weight + (s.stops[stop.partner].weight if stop.partner >= 0 else 0.0)


@compiled
def lack(s: Memory, route: RouteRecord) -> float:
    return below_band(band_of(s, route), reading(s, route)) if route.size else 0.0


@compiled
def total_stray(s: Memory) -> float:
    total = 0.0
    for index in range(s.kind_count, s.slots):
        total += stray(s, s.routes[index])
    return total


@compiled
def note_surprise(s: Memory, surprised: bool) -> None:
    s.gauge.surprises += SURPRISE_MEMORY * (surprised - s.gauge.surprises)


@compiled
def learn_width(s: Memory, passed: bool) -> None:
    """From the verdict on a whole plan: how much may its routes differ?"""
    least, most = math.inf, -math.inf
    for index in range(s.kind_count, s.slots):
        if s.routes[index].size:
            value = reading(s, s.routes[index])
            least, most = min(least, value), max(most, value)
    if passed:
        s.gauge.width = max(s.gauge.width, most - least)
    elif 0 < most - least <= s.gauge.width + ROUNDING:
        s.gauge.width = NARROWING * (most - least)


@compiled
def place_band(s: Memory) -> None:
    """Where routes must be alike, move the band to where they stray least.

    That is a median of the points at which a route meets one of its ends.
    """
    band, width = s.gauge.bands[0], s.gauge.width
    settled = s.used == 0
    while not settled:
        lower = higher = 0
        down, up = -math.inf, math.inf
        for index in range(s.kind_count, s.slots):
            for end in range(2 if s.routes[index].size else 0):
                point = reading(s, s.routes[index]) - end * width
                if point < band.low:
                    lower, down = lower + 1, max(down, point)
                elif point > band.low:
                    higher, up = higher + 1, min(up, point)
        settled = max(lower, higher) <= s.used
        if max(lower, higher) >= s.used + (settled and uniform(s) < 0.5):
            band.low = down if lower > higher else up
    band.high = band.low + width
