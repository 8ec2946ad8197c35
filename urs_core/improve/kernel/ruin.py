"""Removes strings of customers from neighbouring routes: Christiaens and Vanden Berghe's SISR."""

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import ABSENT, Memory
from urs_core.improve.kernel.rng import random_below, uniform
from urs_core.improve.kernel.routes import tidy_trips, unlink
from urs_core.improve.kernel.summaries import summarise_route

REMOVALS = 10.0  # customers in one ruin, on average
STRING_LENGTH = 10.0  # at most
SPLIT_SHARE = 0.5
SPLIT_END = 0.1  # the chance, at each customer, that the part which a split string keeps ends
LONG_ROUTE = 40  # may lose several strings
WHOLE_ROUTE_SHARE = 0.02
SMALL_RUIN_SHARE = 0.25  # under a coupled rule
MERGING_SHARE = 0.15  # of the strings lose their reloads too
MOST_ABSENT = 16  # customers who join the pool in one ruin


@compiled
def add_to_pool(s: Memory, node: int) -> None:
    """Mark an absent customer for insertion, once."""
    stop = s.stops[node]
    job = stop.partner if stop.is_delivery else node
    if s.stops[job].mark != s.stamp:
        s.stops[job].mark = s.stamp
        s.pool.jobs[s.pool.size] = job
        s.pool.size += 1


@compiled
def _is_past(s: Memory, node: int) -> bool:
    stop = s.stops[node]
    return stop.is_past or (stop.partner >= 0 and s.stops[stop.partner].is_past)


@compiled
def _remove_string(s: Memory, node: int, length: int, kept: int) -> None:
    """Remove `length` customers round `node`, but for `kept` more in their midst."""
    links, span = s.links, length + kept
    first = last = node
    covered = 1
    for _ in range(random_below(s, span)):
        if links[last].next < s.first_head:
            last = links[last].next
            covered += 1
    while covered < span and links[first].previous < s.first_head:
        first = links[first].previous
        covered += 1
    gap = 1 + random_below(s, length - 1)
    count = 0
    for place in range(span):
        if place < gap or place >= gap + kept:
            s.scratch.sequence[count] = first
            count += 1
        first = links[first].next
    merging = s.traits.reloading and uniform(s) < MERGING_SHARE
    for place in range(count):
        node = s.scratch.sequence[place]
        if node >= s.nodes:
            if merging:
                unlink(s, node)
        elif links[node].route >= 0 and not (s.traits.replanned and _is_past(s, node)):
            unlink(s, node)
            if s.stops[node].partner >= 0:
                unlink(s, s.stops[node].partner)
            add_to_pool(s, node)


@compiled
def pool_missing(s: Memory, most: int) -> None:
    """Add up to `most` of the required customers who are absent."""
    start, limit = random_below(s, s.customer_count), s.pool.size + most
    for entry in range(s.customer_count):
        node = s.customers[(start + entry) % s.customer_count]
        if s.links[node].route == ABSENT and s.stops[node].required and s.pool.size < limit:
            add_to_pool(s, node)


@compiled
def _pool_optional(s: Memory, seed: int) -> None:
    """Add absent customers near the seed and a few from anywhere. Some removed ones stay out."""
    if uniform(s) < 0.3:
        share, count = 2 * uniform(s), 0
        for entry in range(s.pool.size):
            if s.stops[s.pool.jobs[entry]].required or uniform(s) > share:
                s.pool.jobs[count] = s.pool.jobs[entry]
                count += 1
        s.pool.size = count
    limit = s.pool.size + (s.near.count if uniform(s) < 0.01 else 1 + random_below(s, MOST_ABSENT))
    for entry in range(-1, s.near.count):
        node = seed if entry < 0 else s.near.customers[seed * s.near.count + entry]
        if s.links[node].route == ABSENT and s.pool.size < limit:
            add_to_pool(s, node)
    for _ in range(3):
        node = s.customers[random_below(s, s.customer_count)]
        if s.links[node].route == ABSENT:
            add_to_pool(s, node)


@compiled
def _remove_two_routes(s: Memory, seed: int) -> None:
    """The seed's and any other. A coupled rule may need customers far apart to share a route."""
    for node in (seed, s.customers[random_below(s, s.customer_count)]):
        index = s.links[node].route
        if index >= 0:
            _remove_string(s, node, min(s.routes[index].size, LONG_ROUTE), 0)


@compiled
def _remove_strings_near(s: Memory, seed: int) -> None:
    longest = min(STRING_LENGTH, s.customer_count / max(s.used, 1))
    strings = int(1 + uniform(s) * max(4 * REMOVALS / (1 + longest) - 1, 1.0))
    # A rule about sizes, or about all routes, may allow a route to go only as a whole.
    wholly = (s.rules.coupled or s.rules.least_size > 1) and uniform(s) < 5 * WHOLE_ROUTE_SHARE
    wholly = wholly or uniform(s) < WHOLE_ROUTE_SHARE
    if s.rules.coupled and uniform(s) < SMALL_RUIN_SHARE:
        strings, longest = 1 + random_below(s, 2), min(longest, 3.0)
    for entry in range(-1, s.near.count):
        node = seed if entry < 0 else s.near.customers[seed * s.near.count + entry]
        index = s.links[node].route
        if index < 0:
            continue
        route = s.routes[index]
        if route.scanned == s.stamp and s.used > 2 and (route.size < LONG_ROUTE or entry % 4):
            continue
        route.scanned = s.stamp
        length, kept = min(int(1 + uniform(s) * min(route.size, longest)), route.size), 0
        if wholly and route.size <= LONG_ROUTE:
            length, wholly = route.size, s.rules.coupled and uniform(s) < 0.5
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
    s.pool.size = 0
    if two_routes:
        _remove_two_routes(s, seed)
    else:
        _remove_strings_near(s, seed)
    if s.traits.optional:
        _pool_optional(s, seed)
    if s.undo.totals.missing:
        pool_missing(s, MOST_ABSENT)
    for entry in range(s.undo.route_count):
        tidy_trips(s, s.undo.touched_routes[entry])
        summarise_route(s, s.undo.touched_routes[entry])
