"""Changes that ruin and recreate cannot make: to long stretches of routes, and to vehicles."""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.checking import check_route
from urs_core.improve.kernel.layout import LOAD, PREDECESSORS, Memory
from urs_core.improve.kernel.rng import random_below, uniform
from urs_core.improve.kernel.routes import (
    add_reload,
    assign,
    has_vehicle,
    join,
    link_in,
    open_route,
    recount,
    resize,
    tidy_trips,
    touch_link,
    touch_route,
    unlink,
)
from urs_core.improve.kernel.summaries import excess, penalty_cost, summarise_route

TRIES = 12
LONGEST_SHIFTED = 50
TRIPS_SHARE = 0.15  # of the moves, where vehicles reload
NOTHING, FORBIDDEN = -1, -2


@compiled
def _distance(s: Memory, first: int, second: int) -> float:
    return s.distances[s.links[first].place * s.nodes + s.links[second].place]


@compiled
def _copy(s: Memory, count: int, first: int, end: int, forwards: bool) -> int:
    """Append links to the sequence, from `first` up to but without `end` or the depot."""
    while first != end and first < s.first_head:
        s.scratch.sequence[count] = first
        count += 1
        first = s.links[first].next if forwards else s.links[first].previous
    return count


@compiled
def _relink(s: Memory, index: int, kind: int, start: int, end: int) -> None:
    """Make a part of the sequence a route."""
    assign(s, index, kind)
    last = head = s.first_head + index
    for entry in range(start, end):
        node = s.scratch.sequence[entry]
        touch_link(s, node)
        s.links[node].route = index
        if node >= s.nodes:
            s.links[node].place = s.kinds[kind].reload_place
        join(s, last, node)
        last = node
    join(s, last, head)
    resize(s, s.routes[index], end - start)


@compiled
def _relink_both(s: Memory, first: int, second: int, middle: int, end: int) -> None:
    _relink(s, first, s.routes[first].kind, 0, middle)
    if second != first:
        _relink(s, second, s.routes[second].kind, middle, end)


@compiled
def _first(s: Memory, node: int) -> int:
    """The first link of the route that `node` is on."""
    return s.links[s.first_head + s.links[node].route].next


@compiled
def _precedes(s: Memory, first: int, second: int) -> bool:
    while first != second and first < s.first_head:
        first = s.links[first].next
    return first == second


@compiled
def _in_time(s: Memory, first: int, second: int) -> bool:
    if not s.traits.windows:
        return True
    drive = s.times[s.links[first].place * s.nodes + s.links[second].place]
    return s.summaries[first].leaves + drive <= s.summaries[second].latest


@compiled
def _swap_tails(s: Memory, u: int, v: int, threshold: float) -> bool:
    """2-opt*: v and all behind it follow u."""
    a, b = s.links[u], s.links[v]
    change = _distance(s, u, v) + _distance(s, b.previous, a.next) - a.leg - s.links[b.previous].leg
    if a.route == b.route or change >= threshold:
        return False
    if not (_in_time(s, u, v) and _in_time(s, b.previous, a.next)):
        return False
    middle = _copy(s, _copy(s, 0, _first(s, u), a.next, True), v, -1, True)
    end = _copy(s, _copy(s, middle, _first(s, v), v, True), a.next, -1, True)
    _relink_both(s, a.route, b.route, middle, end)
    return True


@compiled
def _two_opt(s: Memory, u: int, v: int, threshold: float) -> bool:
    """2-opt: join u to v, and their successors to each other. Either may be a depot's link."""
    a, b = s.links[u], s.links[v]
    if _distance(s, u, v) + _distance(s, a.next, b.next) - a.leg - b.leg >= threshold:
        return False
    if a.route == b.route:
        if v >= s.first_head or (u < s.first_head and _precedes(s, v, u)):
            u, v, a, b = v, u, b, a
        end = _copy(s, _copy(s, 0, _first(s, u), a.next, True), v, u, False)
        middle = end = _copy(s, end, b.next, -1, True)
    elif s.traits.windows or s.traits.paired:
        return False
    else:
        middle = _copy(s, _copy(s, 0, _first(s, u), a.next, True), v, -1, False)
        end = _copy(s, middle, s.links[s.first_head + a.route].previous, u, False)
        end = _copy(s, end, b.next, -1, True)
    _relink_both(s, a.route, b.route, middle, end)
    return True


@compiled
def _or_opt(s: Memory, u: int, v: int, threshold: float) -> bool:
    """Or-opt: the best string that begins at v moves behind u, and keeps its direction."""
    links = s.links
    a, b = links[u], links[v]
    opening = _distance(s, u, v) - a.leg - links[b.previous].leg
    last, node = -1, b.next
    for _ in range(LONGEST_SHIFTED):
        if node == u or node >= s.first_head:
            break
        link = links[node]
        change = (
            opening + _distance(s, node, a.next) + _distance(s, b.previous, link.next) - link.leg
        )
        if change < threshold:
            last, threshold = node, change
        node = link.next
    if last < 0 or (a.route != b.route and not _in_time(s, u, v)):
        return False
    rest = links[last].next
    if a.route != b.route:
        middle = _copy(s, _copy(s, 0, _first(s, u), a.next, True), v, rest, True)
        middle = _copy(s, middle, a.next, -1, True)
        end = _copy(s, _copy(s, middle, _first(s, v), v, True), rest, -1, True)
    elif _precedes(s, u, v):
        end = _copy(s, _copy(s, 0, _first(s, u), a.next, True), v, rest, True)
        middle = end = _copy(s, _copy(s, end, a.next, v, True), rest, -1, True)
    else:
        end = _copy(s, _copy(s, 0, _first(s, u), v, True), rest, a.next, True)
        middle = end = _copy(s, _copy(s, end, v, rest, True), a.next, -1, True)
    _relink_both(s, a.route, b.route, middle, end)
    return True


@compiled
def exchange_segments(s: Memory, threshold: float) -> bool:
    """Or-3opt: two stretches of a route trade places, so that a cheap arc u-v joins it.

    It makes any one of the exchanges that may add less than `threshold`, since a rule may refuse
    the shortest. False if it finds none, or if the route must be rolled back.
    """
    links, v = s.links, s.customers[random_below(s, s.customer_count)]
    u = s.near.predecessors[v * PREDECESSORS + int(PREDECESSORS * uniform(s) * uniform(s))]
    index, behind_u, before_v = links[v].route, links[u].next, links[v].previous
    if index < 0 or links[u].route != index or behind_u == v:
        return False
    threshold += penalty_cost(s, s.routes[index])
    opening = _distance(s, u, v) - links[before_v].leg
    if opening >= threshold:  # an exchange that pays is found from another of its three arcs
        return False
    opening -= links[u].leg
    node, last, count = v, -1, 0
    while node != u:
        link = links[node]
        closing = _distance(s, node, behind_u) + _distance(s, before_v, link.next) - link.leg
        if opening + closing < threshold:
            count += 1
            last = node if random_below(s, count) == 0 else last
        node = link.next
    if last < 0:
        return False
    touch_route(s, index)
    for first, second in ((before_v, links[last].next), (last, behind_u), (u, v)):
        touch_link(s, first)
        touch_link(s, second)
        join(s, first, second)
    return _settle(s)


@compiled
def _move_trips(s: Memory, node: int) -> None:
    """Give the node's trip, or its whole day, to another vehicle, between two of that one's."""
    links, sequence = s.links, s.scratch.sequence
    other, kind = s.customers[random_below(s, s.customer_count)], random_below(s, s.kind_count)
    index = links[other].route
    if index < 0 or index == links[node].route:
        if not has_vehicle(s, kind):
            return
        other = s.first_head + open_route(s, kind)
    forwards = uniform(s) < 0.5
    while other < s.nodes:
        other = links[other].next if forwards else links[other].previous
    after = links[other].previous if forwards else other
    boundary, count = s.nodes if uniform(s) < 0.5 else s.first_head, 0
    while links[node].previous < boundary:
        node = links[node].previous
    while node < boundary:
        sequence[count], count = node, count + 1
        node = links[node].next
        unlink(s, sequence[count - 1])
    for entry in range(-1, count + 1):
        if 0 <= entry < count and sequence[entry] < s.nodes:
            link_in(s, sequence[entry], after)
        else:
            add_reload(s, after)
        after = links[after].next


@compiled
def _change_vehicle(s: Memory, node: int) -> None:
    """Give a route to a random kind of vehicle, perhaps reversed or begun at another customer."""
    index, kind = s.links[node].route, random_below(s, s.kind_count)
    head, former = s.first_head + index, s.routes[index].kind
    first, last = s.links[head].next, s.links[head].previous
    if kind != former and s.kinds[kind].used >= s.kinds[kind].count:
        # None is free, so two routes trade vehicles.
        other, skipped = -1, random_below(s, s.kinds[kind].used)
        for each in range(s.kind_count, s.slots):
            if s.routes[each].size and s.routes[each].kind == kind:
                other = each if skipped == 0 else other
                skipped -= 1
        if other < 0:
            return
        _relink(s, other, former, 0, _copy(s, 0, s.links[s.first_head + other].next, -1, True))
    start = first
    if not (s.traits.windows or s.traits.ordered_loads or s.traits.paired):
        depot, least, here, before = s.kinds[kind].depot, math.inf, first, last
        while here != head:
            cut = s.distances[before * s.nodes + depot] + s.distances[depot * s.nodes + here]
            cut -= _distance(s, before, here)
            if cut < least:
                start, least = here, cut
            before, here = here, s.links[here].next
    if s.traits.reversible and not s.traits.paired and uniform(s) < 0.3:
        end = _copy(s, 0, last, -1, False)
    else:
        end = _copy(s, _copy(s, 0, start, -1, True), first, start, True)
    _relink(s, index, kind, 0, end)


@compiled
def _settle(s: Memory) -> bool:
    """Bring the changed routes up to date. False if one breaks a rule that has no penalty."""
    for entry in range(s.undo.route_count):
        if not recount(s, s.undo.touched_routes[entry]):
            return False
        tidy_trips(s, s.undo.touched_routes[entry])
        summarise_route(s, s.undo.touched_routes[entry])
    return True


@compiled
def try_move(s: Memory, threshold: float) -> int:
    """Look briefly for a move that adds less distance than `threshold`, and make it.

    Returns a customer beside the change, NOTHING, or FORBIDDEN if it must be rolled back.
    """
    changes_vehicle = uniform(s) < (0.15 if s.kind_count > 1 else 0.02)
    moves_trips = s.traits.reloading and uniform(s) < TRIPS_SHARE
    for _ in range(TRIES):
        v = s.customers[random_below(s, s.customer_count)]
        u = s.near.predecessors[v * PREDECESSORS + int(PREDECESSORS * uniform(s) * uniform(s))]
        if s.links[v].route < 0:
            continue
        if moves_trips:
            _move_trips(s, v)
        elif changes_vehicle:
            _change_vehicle(s, v)
        elif u == v or s.links[u].route < 0 or s.links[u].next == v:
            continue
        else:
            choice = random_below(s, 4 if s.traits.reversible else 2)
            if choice == 0:
                _swap_tails(s, u, v, threshold)
            elif choice == 1:
                _or_opt(s, u, v, threshold)
            elif s.links[v].next != u:
                first = u if choice == 2 else s.links[u].previous
                _two_opt(s, first, v if choice == 2 else s.links[v].previous, threshold)
        if s.undo.route_count:
            return v if _settle(s) else FORBIDDEN
    return NOTHING


@compiled
def _change_kind(s: Memory, index: int, kind: int) -> bool:
    """False if that kind may not drive the route, which must then be changed back."""
    route, size = s.routes[index], s.routes[index].size
    touch_route(s, index)
    resize(s, route, 0)
    route.kind, route.capacity = kind, s.kinds[kind].capacity
    resize(s, route, size)
    allowed = recount(s, index)
    tidy_trips(s, index)
    summarise_route(s, index)
    return allowed


@compiled
def _total(s: Memory, index: int) -> float:
    check_route(s, index)
    route = s.routes[index]
    return route.cost + route.user_cost + penalty_cost(s, route)


@compiled
def try_another_kind(s: Memory) -> None:
    """Give a ruined route a kind at random, so that insertion fills a vehicle of another size."""
    index = s.undo.touched_routes[random_below(s, s.undo.route_count)]
    former, kind, other = s.routes[index].kind, random_below(s, s.kind_count), -1
    if s.routes[index].size == 0 or kind == former or s.kinds[kind].depot != s.kinds[former].depot:
        return
    if s.kinds[kind].used >= s.kinds[kind].count:  # then trade with a route that is ruined too
        for entry in range(s.undo.route_count):
            route = s.routes[s.undo.touched_routes[entry]]
            other = s.undo.touched_routes[entry] if route.size and route.kind == kind else other
        if other < 0:
            return
    if not (_change_kind(s, index, kind) and (other < 0 or _change_kind(s, other, former))):
        _change_kind(s, index, former)
        if other >= 0:
            _change_kind(s, other, kind)


@compiled
def choose_cheapest_kinds(s: Memory) -> None:
    """Give each changed route the best of the vehicles that are free."""
    weight = s.weights[LOAD]
    for entry in range(s.undo.route_count):
        index = s.undo.touched_routes[entry]
        route = s.routes[index]
        for each in range(s.kind_count if route.size else 0):
            kind, former = s.kinds[each], route.kind
            if each == former or kind.used >= kind.count or kind.depot != s.kinds[former].depot:
                continue
            least = kind.fixed_cost + kind.distance_cost * route.length
            least += weight.value * excess(weight, route.peak - kind.capacity)
            total = _total(s, index)
            if least >= total:
                continue
            if not (_change_kind(s, index, each) and _total(s, index) < total):
                _change_kind(s, index, former)
