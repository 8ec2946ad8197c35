"""Opens, closes and replaces whole routes, which a fixed cost keeps a small ruin from doing."""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import ABSENT, LENGTH, LOAD, TIME, Memory
from urs_core.improve.kernel.recreate import recreate, sort_pool
from urs_core.improve.kernel.rng import random_below, uniform
from urs_core.improve.kernel.routes import has_vehicle, tidy_trips, unlink
from urs_core.improve.kernel.ruin import MOST_ABSENT, add_to_pool, pool_missing
from urs_core.improve.kernel.summaries import summarise_route

REGROUP_SHARE = 0.15  # of the iterations
EMPTY_PLAN_SHARE = 0.5  # and of those on a plan without routes
USUAL_SIZE = 4  # a regrouping of more customers is made less often, in proportion
ANYWHERE_SHARE = 0.3  # of the regroupings take routes that need not be near each other


@compiled
def wants_regrouping(s: Memory) -> bool:
    has_choice = s.kind_count > 1 or s.traits.reloading or s.kinds[0].fixed_cost > 0
    share = REGROUP_SHARE if s.used else EMPTY_PLAN_SHARE
    return (has_choice or s.traits.optional) and uniform(s) < share


@compiled
def _choose_routes(s: Memory, seed: int) -> tuple[int, int]:
    """Put some routes in `scratch.sequence`, most near the seed. Returns their number and size."""
    count = size = 0
    anywhere = uniform(s) < ANYWHERE_SHARE
    for entry in range(-1, s.near.count):
        node = seed if entry < 0 else s.near.customers[seed * s.near.count + entry]
        if anywhere or entry >= s.near.count - 10:  # a long route may have all the neighbours
            node = s.customers[random_below(s, s.customer_count)]
        index = s.links[node].route
        if index < 0 or s.kinds[s.routes[index].kind].past.count:
            continue
        if s.routes[index].scanned != s.stamp:
            s.routes[index].scanned, s.scratch.sequence[count] = s.stamp, index
            count, size = count + 1, size + s.routes[index].size
            if random_below(s, count + 1) == 0:  # so k routes or more go once in k times
                break
    return count, size


@compiled
def _empty_route(s: Memory, index: int) -> None:
    """Pool its customers in their order, so that inserting them rebuilds much the same way."""
    head = s.links[s.first_head + index]
    while s.routes[index].size:
        if head.next < s.nodes:
            add_to_pool(s, head.next)
        unlink(s, head.next)
    tidy_trips(s, index)
    summarise_route(s, index)


@compiled
def _pool_absent(s: Memory, seed: int, everywhere: bool) -> None:
    for entry in range(-1, s.near.count):
        node = seed if entry < 0 else s.near.customers[seed * s.near.count + entry]
        if s.links[node].route == ABSENT:
            add_to_pool(s, node)
    start = random_below(s, s.customer_count)
    for entry in range(s.customer_count if everywhere else 0):
        node = s.customers[(start + entry) % s.customer_count]
        if s.links[node].route == ABSENT:
            add_to_pool(s, node)


@compiled
def _free_kind(s: Memory) -> int:
    """Any kind that has a vehicle left, or kind 0."""
    chosen = count = 0
    for kind in range(s.kind_count):
        if has_vehicle(s, kind):
            count += 1
            chosen = kind if random_below(s, count) == 0 else chosen
    return chosen


@compiled
def regroup(s: Memory, check_each: bool) -> bool:
    """Empty some routes or none, and fill vehicles of one kind with their and absent customers.

    Returns False, with nothing changed, if it was too large to be made this time.
    """
    s.stamp += 1
    s.pool.size = count = size = 0
    seed = s.customers[random_below(s, s.customer_count)]
    if s.links[seed].route != ABSENT or uniform(s) < 0.3:
        count, size = _choose_routes(s, seed)
    with_absent = s.traits.optional and (count == 0 or uniform(s) < 0.5)
    everywhere = with_absent and uniform(s) < 0.5
    size += s.customer_count if everywhere else s.near.count * with_absent
    if uniform(s) * size > USUAL_SIZE:
        return False
    for entry in range(count):
        _empty_route(s, s.scratch.sequence[entry])
    if s.undo.totals.missing:
        pool_missing(s, MOST_ABSENT)
    if uniform(s) < 0.5:
        sort_pool(s)
    # Optional customers stay in at any cost, or only the first does, or they go with their route.
    forced = (s.pool.size, 1, 0)[random_below(s, 3)] if count else 1
    if with_absent:
        _pool_absent(s, seed, everywhere)
    # At the usual weights, overloading a vehicle would look cheaper than opening the next.
    usual = s.weights[LOAD].value, s.weights[TIME].value, s.weights[LENGTH].value
    for each in (LOAD, TIME, LENGTH):
        s.weights[each].value = 4 * s.goal.missing_cost / s.weights[each].step
    recreate(s, math.inf, s.goal.missing_cost, check_each, _free_kind(s), forced)
    s.weights[LOAD].value, s.weights[TIME].value, s.weights[LENGTH].value = usual
    return True
