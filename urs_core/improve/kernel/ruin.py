"""Taking strings of customers off neighbouring routes, after Christiaens and Vanden Berghe."""

from urs_core.improve.kernel.chance import below, uniform
from urs_core.improve.kernel.layout import ABSENT, Memory
from urs_core.improve.kernel.parts import compiled
from urs_core.improve.kernel.routes import tidy_trips, unlink
from urs_core.improve.kernel.summaries import summarise_route

SPLIT_SHARE = 0.5
SPLIT_END = 0.1  # the chance, at each customer, that the part which a split string keeps ends
LONG_ROUTE = 40  # may lose several strings
WHOLE_ROUTE_SHARE = 0.02
MERGING_SHARE = 0.15  # of the strings lose their reloads too
MOST_RECALLED = 16


@compiled
def _pool(s: Memory, node: int) -> None:
    """Mark an absent customer for insertion, once."""
    stop = s.stops[node]
    job = stop.partner if stop.is_delivery else node
    if s.stops[job].mark != s.stamp:
        s.stops[job].mark = s.stamp
        s.pool[s.pooled] = job
        s.pooled += 1


@compiled
def _remove_string(s: Memory, node: int, length: int, kept: int) -> None:
    """Remove `length` customers round `node`, but for `kept` more in their midst."""
    links, span = s.links, length + kept
    first = last = node
    covered = 1
    for _ in range(below(s, span)):
        if links[last].next < s.first_head:
            last = links[last].next
            covered += 1
    while covered < span and links[first].previous < s.first_head:
        first = links[first].previous
        covered += 1
    gap = 1 + below(s, length - 1)
    count = 0
    for place in range(span):
        if place < gap or place >= gap + kept:
            s.sequence[count] = first
            count += 1
        first = links[first].next
    merging = s.reloading and uniform(s) < MERGING_SHARE
    for place in range(count):
        node = s.sequence[place]
        if node >= s.nodes:
            if merging:
                unlink(s, node)
        elif links[node].route >= 0:
            unlink(s, node)
            if s.stops[node].partner >= 0:
                unlink(s, s.stops[node].partner)
            _pool(s, node)


@compiled
def pool_missing(s: Memory, most: int) -> None:
    """Add up to `most` of the required customers who are absent."""
    start, limit = below(s, s.customer_count), s.pooled + most
    for entry in range(s.customer_count):
        node = s.customers[(start + entry) % s.customer_count]
        if s.links[node].route == ABSENT and s.stops[node].required and s.pooled < limit:
            _pool(s, node)


@compiled
def _pool_optional(s: Memory, seed: int) -> None:
    """Add absent customers near the seed and a few from anywhere. Some removed ones stay out."""
    if uniform(s) < 0.3:
        share, count = 2 * uniform(s), 0
        for entry in range(s.pooled):
            if s.stops[s.pool[entry]].required or uniform(s) > share:
                s.pool[count] = s.pool[entry]
                count += 1
        s.pooled = count
    limit = s.pooled + (s.near_count if uniform(s) < 0.01 else 1 + below(s, MOST_RECALLED))
    for entry in range(-1, s.near_count):
        node = seed if entry < 0 else s.near[seed * s.near_count + entry]
        if s.links[node].route == ABSENT and s.pooled < limit:
            _pool(s, node)
    for _ in range(3):
        node = s.customers[below(s, s.customer_count)]
        if s.links[node].route == ABSENT:
            _pool(s, node)


@compiled
def _remove_two_routes(s: Memory, seed: int) -> None:
    """The seed's and any other. A tie may be met only if customers far apart share a route."""
    for node in (seed, s.customers[below(s, s.customer_count)]):
        index = s.links[node].route
        if index >= 0:
            _remove_string(s, node, min(s.routes[index].size, LONG_ROUTE), 0)


@compiled
def _remove_strings_near(s: Memory, seed: int) -> None:
    longest = min(s.string_length, s.customer_count / max(s.used, 1))
    strings = int(1 + uniform(s) * max(4 * s.removals / (1 + longest) - 1, 1.0))
    # A rule about sizes, or about all routes, may allow a route to go only as a whole.
    wholly = (s.coupled or s.least_size > 1) and uniform(s) < 5 * WHOLE_ROUTE_SHARE
    wholly = wholly or uniform(s) < WHOLE_ROUTE_SHARE
    if s.coupled and uniform(s) < 0.5:
        strings, longest = 1 + below(s, 2), min(longest, 3.0)
    for entry in range(-1, s.near_count):
        node = seed if entry < 0 else s.near[seed * s.near_count + entry]
        index = s.links[node].route
        if index < 0:
            continue
        route = s.routes[index]
        if route.scanned == s.stamp and s.used > 2 and (route.size < LONG_ROUTE or entry % 4):
            continue
        route.scanned = s.stamp
        length, kept = min(int(1 + uniform(s) * min(route.size, longest)), route.size), 0
        if wholly and route.size <= LONG_ROUTE:
            length, wholly = route.size, s.coupled and uniform(s) < 0.5
        if 1 < length < route.size and uniform(s) < SPLIT_SHARE:
            kept = 1
            while length + kept < route.size and uniform(s) > SPLIT_END:
                kept += 1
        _remove_string(s, node, length, kept)
        strings -= 1
        if strings == 0:
            break


@compiled
def ruin(s: Memory, seed: int, two_routes: bool) -> None:
    """Fill the pool from the routes near `seed`, or with two whole routes."""
    s.stamp += 1
    s.pooled = 0
    if two_routes:
        _remove_two_routes(s, seed)
    else:
        _remove_strings_near(s, seed)
    if s.optional:
        _pool_optional(s, seed)
    if s.old_totals.missing:
        pool_missing(s, MOST_RECALLED)
    for entry in range(s.touched_route_count):
        tidy_trips(s, s.touched_routes[entry])
        summarise_route(s, s.touched_routes[entry])
