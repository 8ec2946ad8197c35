"""A route's cost and violations, and the summaries from which an insertion's follow at once."""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import (
    BRANCH,
    LENGTH,
    LOAD,
    RULE,
    TIME,
    Memory,
    PenaltyWeight,
    RouteRecord,
)
from urs_core.improve.kernel.timetable import list_day, shift_cost, warp_and_shift


@compiled
def excess(weight: PenaltyWeight, amount: float) -> float:
    """The size of a violation: 0 if `amount` is not positive, and else a step more than it."""
    return amount + weight.step if amount > 0 else 0.0


@compiled
def penalty_cost(s: Memory, route: RouteRecord) -> float:
    """What a route's violations cost at the current weights."""
    return (
        s.weights[LOAD].value * route.excess_load
        + s.weights[TIME].value * route.lateness
        + s.weights[LENGTH].value * route.excess_distance
        + s.weights[RULE].value * route.violations
        + s.weights[BRANCH].value * route.branch_distance
    )


@compiled
def _summarise_load(s: Memory, start: int, load: float) -> int:
    """Summarise the trip that leaves the link `start` with `load`. Returns the link at its end."""
    links, summaries = s.links, s.summaries
    peak, has_pickup, node = load, False, start
    while True:
        summary = summaries[node]
        summary.load = load
        summary.peak_before = peak
        summary.pickup_before = has_pickup
        node = links[node].next
        if node >= s.nodes:
            break
        load += s.stops[node].pickup - s.stops[node].delivery
        peak = max(peak, load)
        has_pickup = has_pickup or s.stops[node].pickup > 0
    end, peak, has_delivery = node, 0.0, False
    while True:
        node = links[node].previous
        peak = max(peak, summaries[node].load)
        summaries[node].peak_after = peak
        summaries[node].delivery_after = has_delivery
        if node == start:
            return end
        has_delivery = has_delivery or s.stops[node].delivery > 0


@compiled
def _summarise_loads(s: Memory, route: RouteRecord, head: int) -> None:
    route.peak = route.excess_load = 0.0
    start = head
    while True:
        load, node = route.delivery_load, s.links[start].next
        if s.traits.reloading:
            load = 0.0
            while node < s.nodes:
                load += s.stops[node].delivery
                node = s.links[node].next
        end = _summarise_load(s, start, load)
        peak = s.summaries[start].peak_after
        route.peak = max(route.peak, peak)
        route.excess_load += excess(s.weights[LOAD], peak - route.capacity)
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
    clock, node, scheduled = kind.opens, head, s.traits.scheduled
    warp = elapsed = driving = loaded = offset = trip_start = 0.0
    latest_start = trip_latest = math.inf
    while True:
        link, summary, stop = links[node], summaries[node], s.stops[node]
        if scheduled and node >= s.nodes:
            _prepare_trip(s, node, kind.loading)
        if stop.is_past:
            clock = stop.opens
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
        clock, driving = clock + drive, driving + drive
        elapsed += stop.service + drive
        if node == head:
            break
    route.warp = warp + max(clock - kind.closes, 0.0)
    route.span, route.busy, route.driving = elapsed, elapsed - loaded, driving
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
    return excess(s.weights[TIME], warp + overtime)


@compiled
def summarise_route(s: Memory, index: int) -> None:
    """Bring a route's cost and built-in violations up to date. Plain loads take constant time."""
    route, head = s.routes[index], s.first_head + index
    kind = s.kinds[route.kind]
    if route.size == 0:
        route.length = route.delivery_load = route.pickup_load = 0.0
    if s.traits.ordered_loads:
        _summarise_loads(s, route, head)
    else:
        route.peak = route.delivery_load
        route.excess_load = excess(s.weights[LOAD], route.peak - route.capacity)
    if s.traits.timed:
        shift = _summarise_times(s, route, head)
        warp, route.shift_cost = route.warp, 0.0
        if s.traits.timetabled and route.size:
            list_day(s, index, -1, s.scan.insertions[0])
            warp, shift = warp_and_shift(s, kind)
            route.shift_cost = shift_cost(kind, shift)
        route.lateness = lateness(s, route, warp, route.busy, shift) if route.size else 0.0
    route.excess_distance = excess(s.weights[LENGTH], route.length - kind.distance_limit)
    cost = kind.fixed_cost + kind.distance_cost * route.length + s.goal.move_cost * route.moved
    route.cost = cost + route.shift_cost if route.size else 0.0
