"""Finding the cheapest places for a customer, or a pair, under the built-in rules."""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import (
    LENGTH,
    LOAD,
    MOST_SCANNED_ROUTES,
    TIME,
    Memory,
    RouteRecord,
)
from urs_core.improve.kernel.rng import uniform
from urs_core.improve.kernel.routes import has_vehicle
from urs_core.improve.kernel.summaries import excess, lateness
from urs_core.improve.kernel.timetable import (
    keeps_past,
    list_day,
    rests_within,
    shift_cost,
    warp_and_shift,
)

BLINK = 0.01  # the chance that a place is skipped
THOROUGH_SHARE = 0.05  # of the insertions scan every route in full
SHORT_ROUTE = 16  # a longer one is scanned only beside the customer's neighbours
SCANNED_NEIGHBOURS = 20
FEW_ROUTES = 16  # with no more, all are scanned


@compiled
def _add_insertion(s: Memory, cost: float, after: int, partner_after: int) -> None:
    """Add a place to the current list, which is sorted and drops its last when full."""
    scan = s.scan
    first, end = scan.heads[scan.lists], scan.ends[scan.lists]
    if scan.bound < math.inf and uniform(s) < BLINK:
        return
    place = min(end, first + scan.list_room - 1)
    scan.ends[scan.lists] = end = place + 1
    while place > first and scan.insertions[place - 1].cost > cost:
        scan.insertions[place] = scan.insertions[place - 1]
        place -= 1
    insertion = scan.insertions[place]
    insertion.cost, insertion.after, insertion.partner_after = cost, after, partner_after
    if end - first == scan.list_room:
        scan.bound = scan.insertions[end - 1].cost


@compiled
def _load_penalty(s: Memory, route: RouteRecord, old_peak: float, peak: float) -> float:
    weight = s.weights[LOAD]
    added = excess(weight, peak - route.capacity) - excess(weight, old_peak - route.capacity)
    return weight.value * added


@compiled
def _distance_penalty(s: Memory, route: RouteRecord, detour: float) -> float:
    weight, limit = s.weights[LENGTH], s.kinds[route.kind].distance_limit
    return weight.value * (excess(weight, route.length + detour - limit) - route.excess_distance)


@compiled
def _assignment_cost(s: Memory, node: int, route: RouteRecord) -> float:
    """What does not depend on the place: a new route's fixed cost, and move costs."""
    stop = s.stops[node]
    moves = int(0 <= stop.home != route.kind)
    if stop.partner >= 0:
        moves += 0 <= s.stops[stop.partner].home != route.kind
    return s.goal.move_cost * moves + (0.0 if route.size else s.kinds[route.kind].fixed_cost)


@compiled
def _least_cost(s: Memory, node: int, route: RouteRecord) -> float:
    """A lower bound on the cost of any place on the route, apart from the detour."""
    stop = s.stops[node]
    if s.traits.restricted:
        row = route.kind * s.nodes
        if s.forbidden[row + node] or (stop.partner >= 0 and s.forbidden[row + stop.partner]):
            return math.inf
    peak = max(route.delivery_load + stop.delivery, route.pickup_load + stop.pickup, route.peak)
    penalty = 0.0 if s.traits.reloading else _load_penalty(s, route, route.peak, peak)
    return penalty + _assignment_cost(s, node, route)


@compiled
def _departure(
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
    """The length of the route's shift after an insertion.

    The link behind `last` is then reached at `clock`, after `elapsed` without waiting, and the
    windows so far let the day begin at `start` at the latest.
    """
    before, rest = s.summaries[last], s.summaries[s.links[last].next]
    remaining = route.span - before.elapsed - before.drive
    start = max(min(start, rest.latest - elapsed), s.kinds[route.kind].opens)
    return max(elapsed + remaining, max(clock + remaining, rest.earliest_end) - start)


@compiled
def _driven_cost(
    s: Memory, node: int, after: int, partner_after: int, busy: float, shift: float, room: float
) -> float:
    """What an insertion adds for lateness and for its shift, by driving the day.

    Infinite where the summaries' `shift` already costs `room` or more, or the past forbids it.
    """
    link, trial = s.links[after], s.timetable.trial
    route = s.routes[link.route]
    kind, cost = s.kinds[route.kind], -route.shift_cost
    if kind.past.count == 0:  # each rest, taken or waited, comes on top of the work
        resting = kind.break_duration * rests_within(kind, route.driving + kind.lead_time)
        shift = max(shift, route.span + busy - route.busy + resting)
    if s.nodes <= after < s.first_head and link.place != kind.reload_place:
        # A new last trip, for which the summaries lack the way back to the depot.
        row = s.links[link.previous].place * s.nodes
        cost += kind.distance_cost * (
            s.distances[row + kind.reload_place] - s.distances[row + link.place]
        )
        busy += s.times[row + kind.reload_place] - s.times[row + link.place]
    elif cost + shift_cost(kind, shift + kind.lead_time) >= room or s.stops[link.next].is_past:
        return math.inf
    trial.after, trial.partner_after = after, partner_after
    list_day(s, link.route, node, trial)
    if not keeps_past(s, kind):
        return math.inf
    warp, shift = warp_and_shift(s, kind)
    late = lateness(s, route, warp, busy, shift) - route.lateness
    return cost + shift_cost(kind, shift) + s.weights[TIME].value * late


@compiled
def _scan(
    s: Memory, node: int, route: RouteRecord, least_cost: float, after: int, count: int
) -> None:
    """Try `count` places in a row, from the one behind the link `after`."""
    links, distances, stop = s.links, s.distances, s.stops[node]
    rate = s.kinds[route.kind].distance_cost
    out, into, down = node * s.nodes, node * s.scan.across, s.scan.down
    following = after
    for _ in range(count):
        after = following
        link = links[after]
        following = link.next
        there = links[following].place
        detour = distances[into + link.place * down] + distances[out + there] - link.leg
        cost = rate * detour + least_cost
        if cost >= s.scan.bound:
            continue
        before = s.summaries[after]
        if s.traits.ordered_loads:
            if s.traits.deliveries_first and (
                (stop.delivery > 0 and before.pickup_before)
                or (stop.pickup > 0 and before.delivery_after)
            ):
                continue
            peak = max(before.peak_before + stop.delivery, before.peak_after + stop.pickup)
            old_peak = max(before.peak_before, before.peak_after)
            cost = rate * detour + _assignment_cost(s, node, route)
            cost += _load_penalty(s, route, old_peak, peak)
        if s.traits.timed:
            rest = s.summaries[following]
            inward, onward = s.times[link.place * s.nodes + node], s.times[out + there]
            clock, warp, elapsed, shift = before.leaves, before.warp_before, 0.0, 0.0
            if s.traits.scheduled:
                clock, warp, elapsed = _departure(s, route, after, stop.release)
            clock += inward
            warp += max(clock - stop.closes, 0.0) + rest.warp_after
            clock = max(min(clock, stop.closes), stop.opens) + stop.service + onward
            warp += max(clock - rest.latest, 0.0)
            busy = route.busy + inward + stop.service + onward - before.drive
            if s.traits.scheduled:
                start = min(before.latest_start, stop.closes - elapsed - inward)
                elapsed += inward + stop.service + onward
                shift = _shift(s, route, after, clock, elapsed, start)
            added = s.weights[TIME].value * (lateness(s, route, warp, busy, shift) - route.lateness)
            if s.traits.timetabled:
                added = _driven_cost(s, node, after, -1, busy, shift, s.scan.bound - cost - added)
            cost += added
        if s.traits.limited_length:
            cost += _distance_penalty(s, route, detour)
        if cost < s.scan.bound:
            _add_insertion(s, cost, after, -1)


@compiled
def _note_delivery_detours(s: Memory, delivery: int, head: int, size: int) -> None:
    """For each place on a route, the detour to the delivery, and the least from there on."""
    least, following = math.inf, head
    s.scratch.least_detours[size + 1] = least
    for place in range(size, -1, -1):
        there = s.links[following]
        following = there.previous
        link = s.links[following]
        detour = s.distances[delivery * s.scan.across + link.place * s.scan.down] - link.leg
        detour += s.distances[delivery * s.nodes + there.place]
        least = min(least, detour)
        s.scratch.detours[place], s.scratch.least_detours[place] = detour, least


@compiled
def _scan_pair(s: Memory, pickup: int, index: int) -> None:
    """Try every two places on a trip, the delivery's at or behind the pickup's."""
    links, summaries, distances, times, n = s.links, s.summaries, s.distances, s.times, s.nodes
    route, first = s.routes[index], s.stops[pickup]
    delivery, kind = first.partner, s.kinds[route.kind]
    second, rate = s.stops[delivery], kind.distance_cost
    fixed, time_weight = _assignment_cost(s, pickup, route), s.weights[TIME].value
    _note_delivery_detours(s, delivery, s.first_head + index, route.size)
    after = links[s.first_head + index].previous
    for place in range(route.size + 1):
        after = links[after].next
        link, summary = links[after], summaries[after]
        there = links[link.next].place
        inward = distances[link.place * n + pickup] - link.leg
        apart = inward + distances[pickup * n + there]
        detour = inward + distances[pickup * n + delivery] + distances[delivery * n + there]
        if fixed + rate * min(detour, apart + s.scratch.least_detours[place + 1]) >= s.scan.bound:
            continue
        # Drive on from the pickup, and try the delivery behind each stop.
        here, last, stop = pickup, after, first
        clock = warp = added = load = elapsed = shift = 0.0
        start, peak = summary.latest_start, max(summary.peak_before, summary.peak_after)
        if s.traits.timed:
            drive = times[link.place * n + pickup]
            clock, warp = summary.leaves, summary.warp_before
            if s.traits.scheduled:
                release = max(first.release, second.release)
                clock, warp, elapsed = _departure(s, route, after, release)
            clock, elapsed = clock + drive, elapsed + drive
            added = drive + first.service + second.service - summary.drive
        for later in range(place, route.size + 1):
            following = links[last].next
            there = links[following].place
            cost = fixed
            if s.traits.ordered_loads:
                load = max(load, summaries[last].load + first.pickup)
                cost += _load_penalty(s, route, peak, max(load, peak))
            floor = cost
            if s.traits.timed:
                warp += max(clock - stop.closes, 0.0)
                clock = max(min(clock, stop.closes), stop.opens) + stop.service
                start, elapsed = min(start, stop.closes - elapsed), elapsed + stop.service
                floor += time_weight * max(warp + max(clock - second.closes, 0.0) - route.warp, 0.0)
            if later > place:
                if floor + rate * (apart + s.scratch.least_detours[later]) >= s.scan.bound:
                    break
                detour = apart + s.scratch.detours[later]
            cost += rate * detour
            if cost < s.scan.bound:
                if s.traits.timed:
                    drive, onward = times[here * n + delivery], times[delivery * n + there]
                    late = warp + max(clock + drive - second.closes, 0.0)
                    leaves = max(min(clock + drive, second.closes), second.opens) + second.service
                    rest = summaries[following]
                    late += max(leaves + onward - rest.latest, 0.0) + rest.warp_after
                    busy = route.busy + added + drive + onward
                    busy -= summaries[last].drive if later > place else 0.0
                    if s.traits.scheduled:
                        latest = min(start, second.closes - elapsed - drive)
                        taken = elapsed + drive + second.service + onward
                        shift = _shift(s, route, last, leaves + onward, taken, latest)
                    extra = time_weight * (lateness(s, route, late, busy, shift) - route.lateness)
                    if s.traits.timetabled:
                        room = s.scan.bound - cost - extra
                        extra = _driven_cost(s, pickup, after, last, busy, shift, room)
                    cost += extra
                if s.traits.limited_length:
                    cost += _distance_penalty(s, route, detour)
                if cost < s.scan.bound:
                    _add_insertion(s, cost, after, last)
            if following >= s.nodes:
                break
            if s.traits.timed:
                drive = times[here * n + there]
                clock, elapsed = clock + drive, elapsed + drive
                added += drive if later == place else 0.0
            here, last, stop = there, following, s.stops[there]


@compiled
def _scan_route(s: Memory, node: int, index: int, neighbour: int) -> None:
    """Scan a route: a long one only beside `neighbour`, unless that is -1."""
    scan = s.scan
    route, head = s.routes[index], s.first_head + index
    least_cost = _least_cost(s, node, route)
    if least_cost >= scan.bound or scan.lists >= MOST_SCANNED_ROUTES + s.kind_count:
        route.scanned = s.stamp
        return
    whole = neighbour < 0 or route.size <= SHORT_ROUTE or s.traits.reloading
    if scan.uses_checker:  # a far route is tried only beside its depot, to spare the checker
        whole = neighbour < s.first_head
    if s.stops[node].partner >= 0:
        _scan_pair(s, node, index)
        whole = True
    else:
        after = head if whole else s.links[neighbour].previous
        _scan(s, node, route, least_cost, after, route.size + 1 if whole else 2)
    if whole or scan.uses_checker:
        route.scanned = s.stamp
    if scan.uses_checker and scan.ends[scan.lists] > scan.heads[scan.lists]:
        # A checker may refuse any place, so each route gets a list of its own.
        scan.lists += 1
        scan.heads[scan.lists] = scan.ends[scan.lists] = scan.ends[scan.lists - 1]
        scan.bound = scan.ceiling


@compiled
def find_insertions(s: Memory, node: int, ceiling: float, alone: bool, new_kind: int) -> None:
    """Fill `s.scan` with the places that cost less than `ceiling`. `alone` admits only new routes.

    When a checker is to be asked, there is a list for each route. Otherwise list 0 has the best.
    A new route is of `new_kind`, unless that is -1.
    """
    scan = s.scan
    s.stamp += 1
    scan.lists = scan.heads[0] = scan.ends[0] = 0
    scan.ceiling = scan.bound = ceiling
    for kind in range(s.kind_count):
        if has_vehicle(s, kind) and (new_kind < 0 or kind == new_kind):
            _scan_route(s, node, kind, -1)
    if alone:
        return
    row, routed = node * s.near.count, 0
    for entry in range(min(s.near.count, SCANNED_NEIGHBOURS)):
        neighbour = s.near.customers[row + entry]
        index = s.links[neighbour].route
        if index >= 0:
            routed += 1
            if s.routes[index].scanned != s.stamp:
                _scan_route(s, node, index, neighbour)
    # The routes that were ruined have room, however far off they pass.
    thorough = routed < 4 or uniform(s) < THOROUGH_SHARE
    for entry in range(s.undo.route_count):
        index = s.undo.touched_routes[entry]
        route = s.routes[index]
        if route.size and route.scanned != s.stamp:
            wholly = (
                thorough or s.traits.windows or scan.uses_checker or route.size <= 2 * SHORT_ROUTE
            )
            _scan_route(s, node, index, -1 if wholly else s.first_head + index)
    # Whether a checker will leave it unplaced is not known yet.
    unplaced = not scan.uses_checker and is_unplaced(s, node, scan.ends[0] - 1)
    if thorough or s.used <= FEW_ROUTES or s.goal.move_cost > 0 or unplaced:
        find_far_insertions(s, node, thorough or scan.ends[0] == 0)


@compiled
def is_unplaced(s: Memory, node: int, best: int) -> bool:
    """Whether a required customer has no place, or only one on a new route."""
    lone = best < 0 or s.links[s.scan.insertions[best].after].route < s.kind_count
    return lone and s.stops[node].required


@compiled
def find_far_insertions(s: Memory, node: int, wholly: bool) -> None:
    """Scan the remaining routes too: wholly, or only beside their depots."""
    for index in range(s.kind_count, s.slots):
        route = s.routes[index]
        if route.size and route.scanned != s.stamp:
            _scan_route(s, node, index, -1 if wholly or s.traits.windows else s.first_head + index)
