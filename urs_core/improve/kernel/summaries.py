"""A route's cost and violations, and the summaries from which an insertion's follow at once."""

import math

from urs_core.improve.kernel.layout import (
    LENGTH,
    LOAD,
    RULE,
    STRAY,
    TIME,
    FineRate,
    Memory,
    RouteRecord,
)
from urs_core.improve.kernel.parts import compiled


@compiled
def excess(price: FineRate, amount: float) -> float:
    return amount + price.step if amount > 0 else 0.0


@compiled
def fines(s: Memory, route: RouteRecord) -> float:
    """What a route's violations cost at today's prices."""
    return (
        s.prices[LOAD].value * route.overload
        + s.prices[TIME].value * route.lateness
        + s.prices[LENGTH].value * route.overlength
        + s.prices[RULE].value * route.faults
        + s.prices[STRAY].value * route.stray
    )


@compiled
def _summarise_load(s: Memory, start: int, load: float) -> int:
    """Of the trip that leaves the link `start` with `load`. Returns the link at which it ends."""
    links, summaries = s.links, s.summaries
    peak, picked, node = load, False, start
    while True:
        summary = summaries[node]
        summary.load = load
        summary.peak_before = peak
        summary.picked_before = picked
        node = links[node].next
        if node >= s.nodes:
            break
        load += s.stops[node].pick - s.stops[node].drop
        peak = max(peak, load)
        picked = picked or s.stops[node].pick > 0
    end, peak, drops = node, 0.0, False
    while True:
        node = links[node].previous
        peak = max(peak, summaries[node].load)
        summaries[node].peak_after = peak
        summaries[node].drops_after = drops
        if node == start:
            return end
        drops = drops or s.stops[node].drop > 0


@compiled
def _summarise_loads(s: Memory, route: RouteRecord, head: int) -> None:
    route.peak = route.overload = 0.0
    start = head
    while True:
        load, node = route.dropped, s.links[start].next
        if s.reloading:
            load = 0.0
            while node < s.nodes:
                load += s.stops[node].drop
                node = s.links[node].next
        end = _summarise_load(s, start, load)
        peak = s.summaries[start].peak_after
        route.peak = max(route.peak, peak)
        route.overload += excess(s.prices[LOAD], peak - route.capacity)
        if end == head:
            return
        start = end


@compiled
def _prepare_trip(s: Memory, start: int, loading: float) -> None:
    """Make a depot's link a stop whose service is loading, and ends at the trip's release."""
    stop, node = s.stops[start], s.links[start].next
    stop.service = loading if node < s.nodes else 0.0
    release = -math.inf
    while node < s.nodes:
        release = max(release, s.stops[node].release)
        node = s.links[node].next
    stop.opens = release - stop.service


@compiled
def _summarise_times(s: Memory, route: RouteRecord, head: int) -> float:
    """Returns the shift: how long the day lasts if it begins as late as it can."""
    links, summaries, kind = s.links, s.summaries, s.kinds[route.kind]
    clock, node, scheduled = kind.opens, head, s.scheduled
    warp = elapsed = loaded = offset = trip_start = 0.0
    latest_start = trip_latest = math.inf
    while True:
        link, summary, stop = links[node], summaries[node], s.stops[node]
        if scheduled and node >= s.nodes:
            _prepare_trip(s, node, kind.loading)
        warp += max(clock - stop.closes, 0.0)
        clock = max(min(clock, stop.closes), stop.opens) + stop.service
        if scheduled:
            latest_start = min(latest_start, stop.closes - elapsed)
            trip_latest = min(trip_latest, stop.closes - elapsed)
            if node >= s.nodes:
                loaded += stop.service
                offset = elapsed + stop.service
                trip_start, trip_latest = clock - offset, math.inf
            summary.elapsed, summary.latest_start = elapsed + stop.service, latest_start
            summary.trip_offset, summary.trip_latest_start = offset, max(trip_latest, trip_start)
        node = link.next
        drive = s.times[link.place * s.nodes + links[node].place]
        summary.drive, summary.leaves, summary.warp_before = drive, clock, warp
        clock += drive
        elapsed += stop.service + drive
        if node == head:
            break
    route.warp = warp + max(clock - kind.closes, 0.0)
    route.span, route.busy = elapsed, elapsed - loaded
    latest, earliest_end = kind.closes, -math.inf
    warp = remaining = 0.0
    while True:
        summary = summaries[node]
        summary.latest, summary.warp_after, summary.earliest_end = latest, warp, earliest_end
        node = links[node].previous
        if node == head:
            break
        stop = s.stops[node]
        work = summaries[node].drive + stop.service
        remaining += work
        earliest_end = max(earliest_end, stop.opens + remaining)
        warp += max(stop.opens - (latest - work), 0.0)
        latest = min(max(latest - work, stop.opens), stop.closes)
    return max(elapsed, clock - max(latest_start, kind.opens))


@compiled
def lateness(s: Memory, route: RouteRecord, warp: float, busy: float, shift: float) -> float:
    kind = s.kinds[route.kind]
    overtime = max(busy - kind.duration_limit, 0.0) + max(shift - kind.shift_limit, 0.0)
    return excess(s.prices[TIME], warp + overtime)


@compiled
def summarise_route(s: Memory, index: int) -> None:
    """Bring a route's cost and built-in violations up to date. Plain loads take constant time."""
    route, head = s.routes[index], s.first_head + index
    kind = s.kinds[route.kind]
    if route.size == 0:
        route.length = route.dropped = route.picked = route.weight = 0.0
    if s.ordered_loads:
        _summarise_loads(s, route, head)
    else:
        route.peak = route.dropped
        route.overload = excess(s.prices[LOAD], route.peak - route.capacity)
    if s.timed:
        shift = _summarise_times(s, route, head)
        route.lateness = lateness(s, route, route.warp, route.busy, shift) if route.size else 0.0
    route.overlength = excess(s.prices[LENGTH], route.length - kind.distance_limit)
    cost = kind.fixed_cost + kind.distance_cost * route.length + s.move_cost * route.moved
    route.cost = cost if route.size else 0.0
