"""Changes routes, and logs each change so that it can be rolled back."""

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import (
    ABSENT,
    Memory,
    RouteRecord,
)
from urs_core.improve.kernel.rng import random_below
from urs_core.improve.kernel.summaries import summarise_route
from urs_core.improve.kernel.timetable import keeps_past, list_day


@compiled
def touch_route(s: Memory, index: int) -> None:
    """Save a route in the undo log before it changes."""
    route = s.routes[index]
    if not route.touched:
        s.undo.routes[index] = route
        route.touched = True
        s.undo.touched_routes[s.undo.route_count] = index
        s.undo.route_count += 1
    route.is_checked = False


@compiled
def touch_link(s: Memory, index: int) -> None:
    """Save a link in the undo log before it changes."""
    link = s.links[index]
    if not link.touched:
        s.undo.links[index] = link
        link.touched = True
        s.undo.touched_links[s.undo.link_count] = index
        s.undo.link_count += 1


@compiled
def join(s: Memory, first: int, second: int) -> None:
    """Make one link follow another. Both must have been touched."""
    a, b = s.links[first], s.links[second]
    a.next = second
    b.previous = first
    a.leg = s.distances[a.place * s.nodes + b.place]


@compiled
def resize(s: Memory, route: RouteRecord, size: int) -> None:
    opened = int(size > 0) - int(route.size > 0)
    s.kinds[route.kind].used += opened
    s.used += opened
    route.size = size


@compiled
def _count(s: Memory, route: RouteRecord, node: int, sign: int) -> None:
    """Add a stop to the sums of its route and of the plan, or with `sign` -1 take it off."""
    stop = s.stops[node]
    resize(s, route, route.size + sign)
    route.delivery_load += sign * stop.delivery
    route.pickup_load += sign * stop.pickup
    route.moved += sign * (0 <= stop.home != route.kind)
    if stop.required:
        s.totals.missing -= sign
    s.totals.omission_cost -= sign * stop.omission_cost
    s.totals.collected += sign * stop.prize


@compiled
def unlink(s: Memory, node: int) -> None:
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
def link_in(s: Memory, node: int, after: int) -> None:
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
def assign(s: Memory, index: int, kind: int) -> None:
    """Give a route to a kind of vehicle, and empty it. Its customers must be linked anew."""
    route, head = s.routes[index], s.first_head + index
    touch_route(s, index)
    touch_link(s, head)
    resize(s, route, 0)
    route.kind = kind
    route.capacity = s.kinds[kind].capacity
    route.length = route.delivery_load = route.pickup_load = 0.0
    route.moved = 0
    s.links[head].place = s.kinds[kind].depot
    s.links[head].route = index
    join(s, head, head)


@compiled
def open_route(s: Memory, kind: int) -> int:
    """An empty route of this kind."""
    index = s.kind_count
    while index < s.slots and s.routes[index].size > 0:
        index += 1
    s.slots = max(s.slots, index + 1)
    assign(s, index, kind)
    s.routes[index].is_excluded = False
    return index


@compiled
def has_vehicle(s: Memory, kind: int) -> bool:
    return s.used < s.most_routes and s.kinds[kind].used < s.kinds[kind].count


@compiled
def add_reload(s: Memory, after: int) -> None:
    _add_depot_link(s, after, s.kinds[s.routes[s.links[after].route].kind].reload_place)


@compiled
def _add_depot_link(s: Memory, after: int, place: int) -> None:
    link = s.nodes + random_below(s, s.first_head - s.nodes)
    while s.links[link].route != ABSENT:
        link = link + 1 if link + 1 < s.first_head else s.nodes
    touch_link(s, link)
    s.links[link].place = place
    link_in(s, link, after)


@compiled
def tidy_trips(s: Memory, index: int) -> None:
    """Leave one empty trip round each real one if the vehicle may make another, and else none."""
    if not s.traits.reloading:
        return
    links, head, trips = s.links, s.first_head + index, 1
    route = s.routes[index]
    kind = s.kinds[route.kind]
    node = links[head].next
    while node != head:
        following = links[node].next
        if node >= s.nodes and (following >= s.nodes or links[node].previous == head):
            unlink(s, node)
        elif node >= s.nodes:
            trips += 1
            if links[node].place != kind.reload_place:  # the last trip is empty no longer
                unlink(s, node)
                add_reload(s, links[following].previous)
        node = following
    if route.size and trips < kind.trips:
        node = links[head].previous
        # Until it is filled, the last one lies where the day ends. Only the timetable knows that.
        if kind.reload_place == kind.depot or s.traits.timetabled:
            _add_depot_link(s, node, kind.depot)
        while node != head:
            node = links[node].previous
            if node >= s.nodes:
                add_reload(s, node)


@compiled
def recount(s: Memory, index: int) -> bool:
    """Add a route up afresh, without the rounding errors of its history.

    False if it breaks a rule that has no penalty: the order of pairs or of backhauls, whom its
    vehicle may serve, how many trips it may make, or what it has done already.
    """
    route, head = s.routes[index], s.first_head + index
    s.stamp += 1
    length = s.links[head].leg
    delivery_load = pickup_load = 0.0
    moved = trips = 0
    allowed, has_pickup = True, False
    node = s.links[head].next
    while node != head:
        stop = s.stops[node]
        if node < s.nodes and s.links[node].previous >= s.nodes:
            trips += 1
            has_pickup = False
            s.stamp += 1  # a pair stays within one trip
        if stop.partner >= 0:
            stop.mark = s.stamp
            in_order = stop.is_delivery == (s.stops[stop.partner].mark == s.stamp)
            allowed = allowed and in_order and s.links[stop.partner].route == index
        if s.traits.deliveries_first and stop.delivery > 0 and has_pickup:
            allowed = False
        if s.traits.restricted and node < s.nodes and s.forbidden[route.kind * s.nodes + node]:
            allowed = False
        has_pickup = has_pickup or stop.pickup > 0
        moved += 0 <= stop.home != route.kind
        length += s.links[node].leg
        delivery_load += stop.delivery
        pickup_load += stop.pickup
        node = s.links[node].next
    route.length, route.moved = length, moved
    route.delivery_load, route.pickup_load = delivery_load, pickup_load
    if allowed and s.traits.replanned and route.size:
        list_day(s, index, -1, s.scan.insertions[0])
        allowed = keeps_past(s, s.kinds[route.kind])
    return allowed and trips <= s.kinds[route.kind].trips


@compiled
def commit(s: Memory) -> None:
    for entry in range(s.undo.link_count):
        s.links[s.undo.touched_links[entry]].touched = False
    for entry in range(s.undo.route_count):
        s.routes[s.undo.touched_routes[entry]].touched = False
    s.undo.link_count = s.undo.route_count = 0
    s.undo.totals = s.totals


@compiled
def roll_back(s: Memory) -> None:
    """Return to the last commit."""
    for entry in range(s.undo.link_count):
        index = s.undo.touched_links[entry]
        s.links[index] = s.undo.links[index]
    for entry in range(s.undo.route_count):
        index = s.undo.touched_routes[entry]
        route, old = s.routes[index], s.undo.routes[index]
        resize(s, route, 0)
        route.kind = old.kind
        resize(s, route, old.size)
        s.routes[index] = old
        if old.size and (s.traits.timed or s.traits.ordered_loads):
            summarise_route(s, index)
    s.undo.link_count = s.undo.route_count = 0
    s.totals = s.undo.totals


@compiled
def is_changed(s: Memory) -> bool:
    for entry in range(s.undo.link_count):
        index = s.undo.touched_links[entry]
        link, old = s.links[index], s.undo.links[index]
        if link.route != old.route or link.place != old.place:
            return True
        if link.route >= 0 and link.next != old.next:
            return True
    for entry in range(s.undo.route_count):
        index = s.undo.touched_routes[entry]
        if s.routes[index].kind != s.undo.routes[index].kind:
            return True
    return False
