"""Finding the cheapest places for a customer, or a pair, under the built-in rules."""

import math

from urs_core.improve.kernel.chance import uniform
from urs_core.improve.kernel.gauging import above, band_of, below_band, job_weight, lack, reading
from urs_core.improve.kernel.layout import (
    LENGTH,
    LOAD,
    MOST_SCANNED_ROUTES,
    STRAY,
    TIME,
    Memory,
    RouteRecord,
)
from urs_core.improve.kernel.parts import compiled
from urs_core.improve.kernel.routes import has_vehicle
from urs_core.improve.kernel.summaries import excess, lateness

BLINK = 0.01
THOROUGH_SHARE = 0.05


@compiled
def _offer(s: Memory, cost: float, after: int, delivery_after: int) -> None:
    """Keep an offer in the open list, which is sorted and drops its dearest when full."""
    first, end = s.heads[s.lists], s.ends[s.lists]
    if s.bound < math.inf and uniform(s) < BLINK:
        return
    place = min(end, first + s.list_room - 1)
    s.ends[s.lists] = end = place + 1
    while place > first and s.offers[place - 1].cost > cost:
        s.offers[place] = s.offers[place - 1]
        place -= 1
    offer = s.offers[place]
    offer.cost, offer.after, offer.delivery_after = cost, after, delivery_after
    if end - first == s.list_room:
        s.bound = s.offers[end - 1].cost


@compiled
def _overload_fine(s: Memory, route: RouteRecord, old_peak: float, peak: float) -> float:
    price = s.prices[LOAD]
    added = excess(price, peak - route.capacity) - excess(price, old_peak - route.capacity)
    return price.value * added


@compiled
def _overlength_fine(s: Memory, route: RouteRecord, detour: float) -> float:
    price, limit = s.prices[LENGTH], s.kinds[route.kind].distance_limit
    return price.value * (excess(price, route.length + detour - limit) - route.overlength)


@compiled
def stray_fine(s: Memory, node: int, route: RouteRecord, detour: float) -> float:
    """What the gauge expects an insertion to add to the fines. Filling a route up earns some."""
    band, price, before = band_of(s, route), s.prices[STRAY], reading(s, route)
    after = before + job_weight(s, node) + s.gauge.per_distance * detour
    over = excess(price, above(band, after)) - excess(price, above(band, before))
    under = excess(price, below_band(band, after)) - excess(price, lack(s, route))
    return price.value * (over + s.gauge.pull * under)


@compiled
def _least_stray_fine(s: Memory, node: int, route: RouteRecord) -> float:
    """Wherever on the route. It is the whole fine if the gauge ignores the length."""
    if not s.gauge.per_distance:
        return stray_fine(s, node, route, 0.0)
    return -s.gauge.pull * s.prices[STRAY].value * excess(s.prices[STRAY], lack(s, route))


@compiled
def _length_fines(s: Memory, node: int, route: RouteRecord, detour: float) -> float:
    fine = _overlength_fine(s, route, detour) if s.limited_length else 0.0
    if s.gauge.trusted and s.gauge.per_distance:
        fine += stray_fine(s, node, route, detour) - _least_stray_fine(s, node, route)
    return fine


@compiled
def _fee(s: Memory, node: int, route: RouteRecord) -> float:
    """What a customer, or a pair, pays for this route: for opening it, moving and straying."""
    stop = s.stops[node]
    moves = int(0 <= stop.home != route.kind)
    if stop.partner >= 0:
        moves += 0 <= s.stops[stop.partner].home != route.kind
    fee = s.move_cost * moves + (0.0 if route.size else s.kinds[route.kind].fixed_cost)
    return fee + _least_stray_fine(s, node, route) if s.gauge.trusted else fee


@compiled
def _toll(s: Memory, node: int, route: RouteRecord) -> float:
    """The least that joining a route costs, wherever on it."""
    stop = s.stops[node]
    if s.restricted:
        row = route.kind * s.nodes
        if s.barred[row + node] or (stop.partner >= 0 and s.barred[row + stop.partner]):
            return math.inf
    peak = max(route.dropped + stop.drop, route.picked + stop.pick, route.peak)
    fine = 0.0 if s.reloading else _overload_fine(s, route, route.peak, peak)
    return fine + _fee(s, node, route)


@compiled
def _setting_out(
    s: Memory, route: RouteRecord, after: int, release: float
) -> tuple[float, float, float]:
    """On leaving the link `after` for a new customer: the clock, the warp and the time elapsed."""
    before = s.summaries[after]
    if after >= s.nodes:
        loading = s.kinds[route.kind].loading if s.links[after].next >= s.nodes else 0.0
        return max(before.leaves + loading, release), before.warp_before, before.elapsed + loading
    start, latest = release - before.trip_offset, before.trip_latest_start
    leaves = max(before.leaves, min(start, latest) + before.elapsed)
    return leaves, before.warp_before + max(start - latest, 0.0), before.elapsed


@compiled
def _shift(
    s: Memory, route: RouteRecord, last: int, clock: float, elapsed: float, start: float
) -> float:
    """The shift if the link behind `last` is reached so, and the day begins by `start`."""
    before, rest = s.summaries[last], s.summaries[s.links[last].next]
    remaining = route.span - before.elapsed - before.drive
    start = max(min(start, rest.latest - elapsed), s.kinds[route.kind].opens)
    return max(elapsed + remaining, max(clock + remaining, rest.earliest_end) - start)


@compiled
def _scan(s: Memory, node: int, route: RouteRecord, toll: float, after: int, count: int) -> None:
    """Offer `count` places in a row, from the one behind the link `after`."""
    links, distances, stop = s.links, s.distances, s.stops[node]
    rate = s.kinds[route.kind].distance_cost
    out, into, down = node * s.nodes, node * s.across, s.down
    following = after
    for _ in range(count):
        after = following
        link = links[after]
        following = link.next
        there = links[following].place
        detour = distances[into + link.place * down] + distances[out + there] - link.leg
        cost = rate * detour + toll
        if cost >= s.bound:
            continue
        before = s.summaries[after]
        if s.ordered_loads:
            if s.deliveries_first and (
                (stop.drop > 0 and before.picked_before) or (stop.pick > 0 and before.drops_after)
            ):
                continue
            peak = max(before.peak_before + stop.drop, before.peak_after + stop.pick)
            old_peak = max(before.peak_before, before.peak_after)
            cost = rate * detour + _fee(s, node, route) + _overload_fine(s, route, old_peak, peak)
        if s.timed:
            rest = s.summaries[following]
            inward, onward = s.times[link.place * s.nodes + node], s.times[out + there]
            clock, warp, elapsed, shift = before.leaves, before.warp_before, 0.0, 0.0
            if s.scheduled:
                clock, warp, elapsed = _setting_out(s, route, after, stop.release)
            clock += inward
            warp += max(clock - stop.closes, 0.0) + rest.warp_after
            clock = max(min(clock, stop.closes), stop.opens) + stop.service + onward
            warp += max(clock - rest.latest, 0.0)
            busy = route.busy + inward + stop.service + onward - before.drive
            if s.scheduled:
                start = min(before.latest_start, stop.closes - elapsed - inward)
                elapsed += inward + stop.service + onward
                shift = _shift(s, route, after, clock, elapsed, start)
            cost += s.prices[TIME].value * (lateness(s, route, warp, busy, shift) - route.lateness)
        if s.limited_length or s.gauge.per_distance:
            cost += _length_fines(s, node, route, detour)
        if cost < s.bound:
            _offer(s, cost, after, -1)


@compiled
def _note_delivery_detours(s: Memory, delivery: int, head: int, size: int) -> None:
    """For each place on a route, the detour to the delivery, and the least from there on."""
    least, following = math.inf, head
    s.least_detours[size + 1] = least
    for place in range(size, -1, -1):
        there = s.links[following]
        following = there.previous
        link = s.links[following]
        detour = s.distances[delivery * s.across + link.place * s.down] - link.leg
        detour += s.distances[delivery * s.nodes + there.place]
        least = min(least, detour)
        s.detours[place], s.least_detours[place] = detour, least


@compiled
def _scan_pair(s: Memory, pickup: int, index: int) -> None:
    """Offer every two places on a trip, the delivery's at or behind the pickup's."""
    links, summaries, distances, times, n = s.links, s.summaries, s.distances, s.times, s.nodes
    route, first = s.routes[index], s.stops[pickup]
    delivery, kind = first.partner, s.kinds[route.kind]
    second, rate = s.stops[delivery], kind.distance_cost
    fixed, time_price = _fee(s, pickup, route), s.prices[TIME].value
    _note_delivery_detours(s, delivery, s.first_head + index, route.size)
    after = links[s.first_head + index].previous
    for place in range(route.size + 1):
        after = links[after].next
        link, summary = links[after], summaries[after]
        there = links[link.next].place
        inward = distances[link.place * n + pickup] - link.leg
        apart = inward + distances[pickup * n + there]
        detour = inward + distances[pickup * n + delivery] + distances[delivery * n + there]
        if fixed + rate * min(detour, apart + s.least_detours[place + 1]) >= s.bound:
            continue
        # Drive on from the pickup, and try the delivery behind each stop.
        here, last, stop = pickup, after, first
        clock = warp = added = load = elapsed = shift = 0.0
        start, peak = summary.latest_start, max(summary.peak_before, summary.peak_after)
        if s.timed:
            drive = times[link.place * n + pickup]
            clock, warp = summary.leaves, summary.warp_before
            if s.scheduled:
                release = max(first.release, second.release)
                clock, warp, elapsed = _setting_out(s, route, after, release)
            clock, elapsed = clock + drive, elapsed + drive
            added = drive + first.service + second.service - summary.drive
        for later in range(place, route.size + 1):
            following = links[last].next
            there = links[following].place
            cost = fixed
            if s.ordered_loads:
                load = max(load, summaries[last].load + first.pick)
                cost += _overload_fine(s, route, peak, max(load, peak))
            floor = cost
            if s.timed:
                warp += max(clock - stop.closes, 0.0)
                clock = max(min(clock, stop.closes), stop.opens) + stop.service
                start, elapsed = min(start, stop.closes - elapsed), elapsed + stop.service
                floor += time_price * max(warp + max(clock - second.closes, 0.0) - route.warp, 0.0)
            if later > place:
                if floor + rate * (apart + s.least_detours[later]) >= s.bound:
                    break
                detour = apart + s.detours[later]
            cost += rate * detour
            if cost < s.bound:
                if s.timed:
                    drive, onward = times[here * n + delivery], times[delivery * n + there]
                    late = warp + max(clock + drive - second.closes, 0.0)
                    leaves = max(min(clock + drive, second.closes), second.opens) + second.service
                    rest = summaries[following]
                    late += max(leaves + onward - rest.latest, 0.0) + rest.warp_after
                    busy = route.busy + added + drive + onward
                    busy -= summaries[last].drive if later > place else 0.0
                    if s.scheduled:
                        latest = min(start, second.closes - elapsed - drive)
                        taken = elapsed + drive + second.service + onward
                        shift = _shift(s, route, last, leaves + onward, taken, latest)
                    cost += time_price * (lateness(s, route, late, busy, shift) - route.lateness)
                if s.limited_length or s.gauge.per_distance:
                    cost += _length_fines(s, pickup, route, detour)
                if cost < s.bound:
                    _offer(s, cost, after, last)
            if following >= s.nodes:
                break
            if s.timed:
                drive = times[here * n + there]
                clock, elapsed = clock + drive, elapsed + drive
                added += drive if later == place else 0.0
            here, last, stop = there, following, s.stops[there]


@compiled
def _visit(s: Memory, node: int, index: int, neighbour: int) -> None:
    """Scan a route: a long one only beside `neighbour`, unless that is -1."""
    route, head = s.routes[index], s.first_head + index
    toll = _toll(s, node, route)
    if toll >= s.bound or s.lists >= MOST_SCANNED_ROUTES + s.kind_count:
        route.scanned = s.stamp
        return
    whole = neighbour < 0 or route.size <= s.short_route or s.reloading
    if s.asking:  # a far route is tried only beside its depot, to spare the checker
        whole = neighbour < s.first_head
    if s.stops[node].partner >= 0:
        _scan_pair(s, node, index)
        whole = True
    else:
        after = head if whole else s.links[neighbour].previous
        _scan(s, node, route, toll, after, route.size + 1 if whole else 2)
    if whole or s.asking:
        route.scanned = s.stamp
    if s.asking and s.ends[s.lists] > s.heads[s.lists]:
        # A checker may refuse any offer, so each route gets a list of its own.
        s.lists += 1
        s.heads[s.lists] = s.ends[s.lists] = s.ends[s.lists - 1]
        s.bound = s.ceiling


@compiled
def gather_offers(s: Memory, node: int, ceiling: float, alone: bool) -> None:
    """List the offers below `ceiling`. `alone` admits only new routes.

    When a checker is to be asked, there are `s.lists` lists. Otherwise list 0 has the best offer.
    """
    s.stamp += 1
    s.lists = s.heads[0] = s.ends[0] = 0
    s.ceiling = s.bound = ceiling
    for kind in range(s.kind_count):
        if has_vehicle(s, kind):
            _visit(s, node, kind, -1)
    if alone:
        return
    row, routed = node * s.near_count, 0
    for entry in range(min(s.near_count, s.scanned_neighbours)):
        neighbour = s.near[row + entry]
        index = s.links[neighbour].route
        if index >= 0:
            routed += 1
            if s.routes[index].scanned != s.stamp:
                _visit(s, node, index, neighbour)
    # The routes that were ruined have room, however far off they pass.
    thorough = routed < 4 or uniform(s) < THOROUGH_SHARE
    for entry in range(s.touched_route_count):
        index = s.touched_routes[entry]
        route = s.routes[index]
        if route.size and route.scanned != s.stamp:
            wholly = thorough or s.windows or s.asking or route.size <= 2 * s.short_route
            _visit(s, node, index, -1 if wholly else s.first_head + index)
    # Whether a checker will leave it unplaced is not known yet.
    unplaced = not s.asking and is_unplaced(s, node, s.ends[0] - 1)
    if thorough or s.used <= s.few_routes or s.move_cost > 0 or unplaced:
        gather_far_offers(s, node, thorough or s.ends[0] == 0)


@compiled
def is_unplaced(s: Memory, node: int, best: int) -> bool:
    """Whether a required customer has no offer, or only that of a new route."""
    lone = best < 0 or s.links[s.offers[best].after].route < s.kind_count
    return lone and s.stops[node].required


@compiled
def gather_far_offers(s: Memory, node: int, wholly: bool) -> None:
    """Add those of the routes that are left: everywhere, or only beside their depots."""
    for index in range(s.kind_count, s.slots):
        route = s.routes[index]
        if route.size and route.scanned != s.stamp:
            _visit(s, node, index, -1 if wholly or s.windows else s.first_head + index)
