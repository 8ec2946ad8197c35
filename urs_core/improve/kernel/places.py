"""Finding the cheapest places for a customer, or a pair, under the built-in rules."""

import math

from urs_core.improve.kernel.chance import uniform
from urs_core.improve.kernel.layout import (
    LENGTH,
    LOAD,
    MOST_SCANNED_ROUTES,
    TIME,
    Route,
    State,
)
from urs_core.improve.kernel.parts import compiled
from urs_core.improve.kernel.routes import excess, has_vehicle, lateness

BLINK = 0.01
THOROUGH_SHARE = 0.05


@compiled
def _offer(s: State, cost: float, after: int, delivery_after: int) -> None:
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
def _overload_fine(s: State, route: Route, peak: float) -> float:
    price = s.prices[LOAD]
    return price.value * (excess(price, peak - route.capacity) - route.overload)


@compiled
def _overlength_fine(s: State, route: Route, detour: float) -> float:
    price, limit = s.prices[LENGTH], s.kinds[route.kind].distance_limit
    return price.value * (excess(price, route.length + detour - limit) - route.overlength)


@compiled
def _toll(s: State, node: int, route: Route) -> float:
    """The least that joining a route costs, wherever on it."""
    stop = s.stops[node]
    if s.restricted:
        row = route.kind * s.nodes
        if s.barred[row + node] or (stop.partner >= 0 and s.barred[row + stop.partner]):
            return math.inf
    peak = max(route.dropped + stop.drop, route.picked + stop.pick)
    toll = max(_overload_fine(s, route, peak), 0.0)
    return toll if route.size else toll + s.kinds[route.kind].fixed_cost


@compiled
def _scan(s: State, node: int, route: Route, toll: float, after: int, count: int) -> None:
    """Offer `count` places in a row, from the one behind the link `after`."""
    links, distances, stop = s.links, s.distances, s.stops[node]
    kind = s.kinds[route.kind]
    rate, out, into, down = kind.distance_cost, node * s.nodes, node * s.across, s.down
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
            cost = rate * detour + _overload_fine(s, route, peak)
            cost += 0.0 if route.size else kind.fixed_cost
        if s.timed:
            rest = s.summaries[following]
            inward, onward = s.times[link.place * s.nodes + node], s.times[out + there]
            clock = before.leaves + inward
            warp = before.warp_before + max(clock - stop.closes, 0.0) + rest.warp_after
            clock = max(min(clock, stop.closes), stop.opens) + stop.service + onward
            warp += max(clock - rest.latest, 0.0)
            busy = route.busy + inward + stop.service + onward - before.drive
            cost += s.prices[TIME].value * (lateness(s, route, warp, busy) - route.lateness)
        if s.limited_length:
            cost += _overlength_fine(s, route, detour)
        if cost < s.bound:
            _offer(s, cost, after, -1)


@compiled
def _note_delivery_detours(s: State, delivery: int, head: int, size: int) -> None:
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
def _scan_pair(s: State, pickup: int, index: int) -> None:
    """Offer every two places on a route, the delivery's at or behind the pickup's."""
    links, summaries, distances, times, n = s.links, s.summaries, s.distances, s.times, s.nodes
    route, first = s.routes[index], s.stops[pickup]
    delivery, kind = first.partner, s.kinds[route.kind]
    second, rate = s.stops[delivery], kind.distance_cost
    fixed, time_price = 0.0 if route.size else kind.fixed_cost, s.prices[TIME].value
    _note_delivery_detours(s, delivery, n + index, route.size)
    after = links[n + index].previous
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
        clock = warp = added = load = 0.0
        if s.timed:
            drive = times[link.place * n + pickup]
            clock, warp = summary.leaves + drive, summary.warp_before
            added = drive + first.service + second.service - summary.drive
        for later in range(place, route.size + 1):
            following = links[last].next
            there = links[following].place
            cost = fixed
            if s.ordered_loads:
                load = max(load, summaries[last].load + first.pick)
                cost += _overload_fine(s, route, max(load, route.peak))
            floor = cost
            if s.timed:
                warp += max(clock - stop.closes, 0.0)
                clock = max(min(clock, stop.closes), stop.opens) + stop.service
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
                    cost += time_price * (lateness(s, route, late, busy) - route.lateness)
                if s.limited_length:
                    cost += _overlength_fine(s, route, detour)
                if cost < s.bound:
                    _offer(s, cost, after, last)
            if s.timed:
                drive = times[here * n + there]
                clock += drive
                added += drive if later == place else 0.0
            here, last, stop = there, following, s.stops[there]


@compiled
def _visit(s: State, node: int, index: int, neighbour: int) -> None:
    """Scan a route: a long one only beside `neighbour`, unless that is -1."""
    route, head = s.routes[index], s.nodes + index
    toll = _toll(s, node, route)
    if toll >= s.bound or s.lists >= MOST_SCANNED_ROUTES + s.kind_count:
        route.scanned = s.stamp
        return
    whole = neighbour < 0 or route.size <= s.short_route or s.asking
    if s.stops[node].partner >= 0:
        _scan_pair(s, node, index)
        whole = True
    else:
        after = head if whole else s.links[neighbour].previous
        _scan(s, node, route, toll, after, route.size + 1 if whole else 2)
    if whole:
        route.scanned = s.stamp
    if s.asking and s.ends[s.lists] > s.heads[s.lists]:
        # A checker may refuse any offer, so each route gets a list of its own.
        s.lists += 1
        s.heads[s.lists] = s.ends[s.lists] = s.ends[s.lists - 1]
        s.bound = s.ceiling


@compiled
def gather_offers(s: State, node: int, ceiling: float, alone: bool) -> None:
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
            wholly = thorough or s.windows or route.size <= 2 * s.short_route
            _visit(s, node, index, -1 if wholly else s.nodes + index)
    unplaced = s.ends[0] == 0 or s.links[s.offers[0].after].route < s.kind_count
    if thorough or s.used <= s.few_routes or (unplaced and s.stops[node].required):
        for index in range(s.kind_count, s.slots):
            route = s.routes[index]
            if route.size and route.scanned != s.stamp:
                wholly = thorough or s.windows or s.ends[0] == 0
                _visit(s, node, index, -1 if wholly else s.nodes + index)
