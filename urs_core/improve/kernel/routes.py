"""Changing routes, keeping their summaries true, and taking changes back."""

from urs_core.improve.kernel.layout import (
    ABSENT,
    LENGTH,
    LOAD,
    RULE,
    TIME,
    Price,
    Route,
    State,
)
from urs_core.improve.kernel.parts import compiled


@compiled
def excess(price: Price, amount: float) -> float:
    return amount + price.step if amount > 0 else 0.0


@compiled
def fines(s: State, route: Route) -> float:
    """What a route's violations cost at today's prices."""
    return (
        s.prices[LOAD].value * route.overload
        + s.prices[TIME].value * (route.lateness + route.overtime)
        + s.prices[LENGTH].value * route.overlength
        + s.prices[RULE].value * route.faults
    )


@compiled
def touch_route(s: State, index: int) -> None:
    route = s.routes[index]
    if not route.touched:
        s.old_routes[index] = route
        route.touched = True
        s.touched_routes[s.touched_route_count] = index
        s.touched_route_count += 1
    route.judged = False


@compiled
def touch_link(s: State, index: int) -> None:
    link = s.links[index]
    if not link.touched:
        s.old_links[index] = link
        link.touched = True
        s.touched_links[s.touched_link_count] = index
        s.touched_link_count += 1


@compiled
def join(s: State, first: int, second: int) -> None:
    """Make one link follow another. Both must have been touched."""
    a, b = s.links[first], s.links[second]
    a.next = second
    b.previous = first
    a.leg = s.distances[a.place * s.nodes + b.place]


@compiled
def resize(s: State, route: Route, size: int) -> None:
    opened = int(size > 0) - int(route.size > 0)
    s.kinds[route.kind].used += opened
    s.used += opened
    route.size = size


@compiled
def _count(s: State, route: Route, node: int, sign: int) -> None:
    stop = s.stops[node]
    resize(s, route, route.size + sign)
    route.dropped += sign * stop.drop
    route.picked += sign * stop.pick
    if stop.required:
        s.totals.missing -= sign
    s.totals.forgone -= sign * stop.penalty
    s.totals.collected += sign * stop.prize


@compiled
def remove(s: State, node: int) -> None:
    """Take a customer off its route, which must then be summarised."""
    link = s.links[node]
    route, before = s.routes[link.route], s.links[link.previous]
    touch_route(s, link.route)
    touch_link(s, node)
    touch_link(s, link.previous)
    touch_link(s, link.next)
    saved = before.leg + link.leg
    join(s, link.previous, link.next)
    route.length += before.leg - saved
    link.route = ABSENT
    _count(s, route, node, -1)


@compiled
def insert(s: State, node: int, after: int) -> None:
    """Put an absent customer behind a link, whose route must then be summarised."""
    link, before = s.links[node], s.links[after]
    route, following, saved = s.routes[before.route], before.next, before.leg
    touch_route(s, before.route)
    touch_link(s, node)
    touch_link(s, after)
    touch_link(s, following)
    join(s, after, node)
    join(s, node, following)
    route.length += before.leg + link.leg - saved
    link.route = before.route
    _count(s, route, node, 1)


@compiled
def assign(s: State, index: int, kind: int) -> None:
    """Give a route to a kind of vehicle, and empty it. Its customers must be linked anew."""
    route, head = s.routes[index], s.nodes + index
    touch_route(s, index)
    touch_link(s, head)
    resize(s, route, 0)
    route.kind = kind
    route.capacity = s.kinds[kind].capacity
    route.length = route.dropped = route.picked = 0.0
    s.links[head].place = s.kinds[kind].depot
    s.links[head].route = index
    join(s, head, head)


@compiled
def open_route(s: State, kind: int) -> int:
    """An empty route of this kind."""
    index = s.kind_count
    while index < s.slots and s.routes[index].size > 0:
        index += 1
    s.slots = max(s.slots, index + 1)
    assign(s, index, kind)
    return index


@compiled
def has_vehicle(s: State, kind: int) -> bool:
    return s.used < s.most_routes and s.kinds[kind].used < s.kinds[kind].count


@compiled
def _summarise_loads(s: State, route: Route, head: int) -> None:
    links, summaries = s.links, s.summaries
    load = peak = route.dropped
    picked = False
    node = head
    while True:
        summary = summaries[node]
        summary.load = load
        summary.peak_before = peak
        summary.picked_before = picked
        node = links[node].next
        if node == head:
            break
        load += s.stops[node].pick - s.stops[node].drop
        peak = max(peak, load)
        picked = picked or s.stops[node].pick > 0
    route.peak = peak
    peak = 0.0
    drops = False
    while True:
        node = links[node].previous
        peak = max(peak, summaries[node].load)
        summaries[node].peak_after = peak
        summaries[node].drops_after = drops
        if node == head:
            break
        drops = drops or s.stops[node].drop > 0


@compiled
def _summarise_times(s: State, route: Route, head: int) -> None:
    links, summaries, kind = s.links, s.summaries, s.kinds[route.kind]
    clock = kind.opens
    warp = busy = 0.0
    node = head
    while True:
        link, summary = links[node], summaries[node]
        node = link.next
        drive = s.times[link.place * s.nodes + links[node].place]
        summary.drive = drive
        summary.leaves = clock
        summary.warp_before = warp
        clock += drive
        busy += drive
        if node == head:
            break
        stop = s.stops[node]
        warp += max(clock - stop.closes, 0.0)
        clock = max(min(clock, stop.closes), stop.opens) + stop.service
        busy += stop.service
    route.warp = warp + max(clock - kind.closes, 0.0)
    route.busy = busy
    latest = kind.closes
    warp = 0.0
    while True:
        summaries[node].latest = latest
        summaries[node].warp_after = warp
        node = links[node].previous
        if node == head:
            break
        stop = s.stops[node]
        latest -= summaries[node].drive + stop.service
        warp += max(stop.opens - latest, 0.0)
        latest = min(max(latest, stop.opens), stop.closes)


@compiled
def lateness(s: State, route: Route, warp: float, busy: float) -> float:
    limit = s.kinds[route.kind].duration_limit
    return excess(s.prices[TIME], warp + max(busy - limit, 0.0))


@compiled
def summarise(s: State, index: int) -> None:
    """Bring a route's cost and built-in violations up to date. Plain loads take constant time."""
    route = s.routes[index]
    kind = s.kinds[route.kind]
    if route.size == 0:
        route.length = route.dropped = route.picked = 0.0
    route.peak = route.dropped
    if s.ordered_loads:
        _summarise_loads(s, route, s.nodes + index)
    if s.timed:
        _summarise_times(s, route, s.nodes + index)
        route.lateness = lateness(s, route, route.warp, route.busy)
    route.overload = excess(s.prices[LOAD], route.peak - route.capacity)
    route.overlength = excess(s.prices[LENGTH], route.length - kind.distance_limit)
    route.cost = kind.fixed_cost + kind.distance_cost * route.length if route.size else 0.0


@compiled
def recount(s: State, index: int) -> bool:
    """Add a route up afresh, without the rounding errors of its history.

    False if it breaks a rule that has no price: the order of pairs or of backhauls, or whom its
    vehicle may serve.
    """
    route, head = s.routes[index], s.nodes + index
    s.stamp += 1
    length = s.links[head].leg
    dropped = picked = 0.0
    allowed = True
    node = s.links[head].next
    while node != head:
        stop = s.stops[node]
        if stop.partner >= 0:
            stop.mark = s.stamp
            in_order = stop.is_delivery == (s.stops[stop.partner].mark == s.stamp)
            allowed = allowed and in_order and s.links[stop.partner].route == index
        if s.deliveries_first and stop.drop > 0 and picked > 0:
            allowed = False
        if s.restricted and s.barred[route.kind * s.nodes + node]:
            allowed = False
        length += s.links[node].leg
        dropped += stop.drop
        picked += stop.pick
        node = s.links[node].next
    route.length = length
    route.dropped = dropped
    route.picked = picked
    return allowed


@compiled
def commit(s: State) -> None:
    for entry in range(s.touched_link_count):
        s.links[s.touched_links[entry]].touched = False
    for entry in range(s.touched_route_count):
        s.routes[s.touched_routes[entry]].touched = False
    s.touched_link_count = s.touched_route_count = 0
    s.old_totals = s.totals


@compiled
def roll_back(s: State) -> None:
    """Return to the last commit."""
    for entry in range(s.touched_link_count):
        index = s.touched_links[entry]
        s.links[index] = s.old_links[index]
    for entry in range(s.touched_route_count):
        index = s.touched_routes[entry]
        route, old = s.routes[index], s.old_routes[index]
        resize(s, route, 0)
        route.kind = old.kind
        resize(s, route, old.size)
        s.routes[index] = old
        if old.size and (s.timed or s.ordered_loads):
            summarise(s, index)
    s.touched_link_count = s.touched_route_count = 0
    s.totals = s.old_totals


@compiled
def is_changed(s: State) -> bool:
    for entry in range(s.touched_link_count):
        index = s.touched_links[entry]
        link, old = s.links[index], s.old_links[index]
        if link.route != old.route or link.place != old.place:
            return True
        if link.route >= 0 and link.next != old.next:
            return True
    for entry in range(s.touched_route_count):
        index = s.touched_routes[entry]
        if s.routes[index].kind != s.old_routes[index].kind:
            return True
    return False
