"""Putting the pooled customers back, one by one, each at the cheapest place."""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.checking import (
    check_route,
    has_route_rules,
    query_cost,
    query_violations,
)
from urs_core.improve.kernel.coupled import check_included, exclude_ruined, update_exclusion
from urs_core.improve.kernel.insertion import (
    BLINK,
    find_far_insertions,
    find_insertions,
    is_unplaced,
)
from urs_core.improve.kernel.layout import BRANCH, PRIZE, RULE, Insertion, Memory, RouteRecord
from urs_core.improve.kernel.listing import list_route
from urs_core.improve.kernel.rng import random_below, uniform
from urs_core.improve.kernel.routes import link_in, open_route, tidy_trips
from urs_core.improve.kernel.summaries import excess, summarise_route

NEW_ROUTE_SHARE = 0.02
FAR_SHARE = 0.2  # of the customers with only poor places near by, for whom far routes are tried
NEAREST_FIRST_SHARE = 0.05
SERVING_BONUS = 1.5  # in temperatures
LONGEST_REPAIR = 3.0  # the branch distance that one insertion is taken to make up, at most
REPAIR_TRIES = 6  # after a place is found, for one that also repairs a violation


@compiled
def _sort_nearest_first(s: Memory) -> None:
    """Order the pool as a nearest-neighbour walk, which suits one-way roads."""
    jobs = s.pool.jobs
    here = s.kinds[random_below(s, s.kind_count)].depot if uniform(s) < 0.5 else jobs[0]
    for place in range(s.pool.size):
        row, nearest = here * s.nodes, place
        for other in range(place + 1, s.pool.size):
            if s.distances[row + jobs[other]] < s.distances[row + jobs[nearest]]:
                nearest = other
        here = jobs[nearest]
        jobs[nearest] = jobs[place]
        jobs[place] = here


@compiled
def sort_pool(s: Memory) -> None:
    """Sort by a key drawn at random: none, demand, distance to the depot, window or prize."""
    jobs, keys = s.pool.jobs, s.scratch.keys
    choice = random_below(s, 17 if s.traits.windows or s.traits.optional else 11)
    for count in range(s.pool.size):
        node = jobs[count]
        stop, key = s.stops[node], uniform(s)
        if 4 <= choice < 8:
            key = -(stop.delivery + stop.pickup) * (1 + 1e-6 * key)
            key *= -1 if s.goal.dropping and choice > 4 else 1  # more fit if the small go first
        elif 8 <= choice < 10:
            key = -stop.depot_distance
        elif choice == 10:
            key = stop.depot_distance
        elif choice > 10 and s.traits.optional and (choice > 13 or not s.traits.windows):
            key = -math.inf if stop.required else -stop.omission_cost * (1 + key)
        elif choice > 10:
            key = (stop.closes - stop.opens, stop.opens, -stop.closes)[choice % 3]
        place = count
        while place and keys[place - 1] > key:
            keys[place], jobs[place] = (keys[place - 1], jobs[place - 1])
            place -= 1
        keys[place], jobs[place] = key, node
    if s.pool.size and not s.traits.reversible and uniform(s) < NEAREST_FIRST_SHARE:
        _sort_nearest_first(s)


@compiled
def _rule_weight(s: Memory, route: RouteRecord, broken: bool) -> float:
    """The weight of a violation. It is lower on a route that later insertions may repair."""
    unfinished = broken or (route.size == 0 and s.rules.least_size > 1)
    factor = s.scan.unfinished_factor if unfinished else s.scan.finished_factor
    return s.weights[RULE].value * factor


@compiled
def _discounted(s: Memory, route: RouteRecord, added: float) -> float:
    """Later insertions may fill a route just as well, so filling it counts for less."""
    return added * s.scan.filling_factor if added < 0 or route.size == 0 else added


@compiled
def _checked_cost(
    s: Memory, node: int, insertion: Insertion, route: RouteRecord, known: float
) -> float:
    """What the user's rules and cost add to an insertion.

    `known` is `s.rules.included_violations`, or negative if coupled rules are not to be asked.
    """
    cost, passing, last = 0.0, 0.0, s.scan.last
    if has_route_rules(s):
        s.rules.query.count = 0
        list_route(s, s.rules.query, s.links[insertion.after].route, node, insertion)
        violations, distance = query_violations(s)
        cost += _rule_weight(s, route, route.violations > 0) * (violations - route.violations)
        passing = s.weights[BRANCH].value * _discounted(s, route, distance - route.branch_distance)
        last.violations, last.branch_distance, last.user_cost = violations, distance, query_cost(s)
        cost += last.user_cost - route.user_cost
    if known >= 0:
        added = check_included(s, node, insertion) - known - route.is_excluded * route.exclusion
        passing += s.weights[RULE].value * _discounted(s, route, added)
    last.passing_penalty = passing
    return cost + passing


@compiled
def _best_checked_insertion(s: Memory, node: int, check_each: bool, best: int) -> int:
    """Check the places, cheapest first, until none can beat the insertion `best`.

    Returns the index of the best, or -1 if none will do.
    """
    scan = s.scan
    known = s.rules.included_violations if check_each else -1.0
    least = scan.ceiling
    tries = repair_tries = 0
    blinked = False
    while not s.run.abort:
        cheapest, estimate = -1, math.inf
        for each in range(scan.lists):
            if (
                scan.heads[each] < scan.ends[each]
                and scan.insertions[scan.heads[each]].cost < estimate
            ):
                cheapest, estimate = each, scan.insertions[scan.heads[each]].cost
        if cheapest < 0:
            break
        entry = scan.heads[cheapest]
        insertion = scan.insertions[entry]
        index = s.links[insertion.after].route
        route = s.routes[index]
        check_route(s, index)
        coupled = known + route.is_excluded * route.exclusion if check_each else 0.0
        repairable = s.weights[RULE].value * min(coupled, LONGEST_REPAIR)
        repairable += s.weights[BRANCH].value * min(route.branch_distance, LONGEST_REPAIR)
        repairable = (
            repairable * scan.filling_factor + _rule_weight(s, route, True) * route.violations
        )
        # Past `max_checks`, only new and ruined routes are still worth asking about.
        over_limit = tries >= scan.max_checks and route.size > 0 and not route.touched
        spent = best >= 0 and tries >= 2 * scan.max_checks and route.size > 0
        if over_limit or spent or estimate - repairable >= least:
            scan.heads[cheapest] = scan.ends[cheapest]
            continue
        if estimate >= least:
            repair_tries += 1
            if repair_tries > REPAIR_TRIES:
                break
        scan.heads[cheapest] += 1
        if route.size and s.run.temperature > 0 and uniform(s) < BLINK:
            blinked = True
            continue
        tries += 1
        cost = estimate + _checked_cost(s, node, insertion, route, known)
        if not blinked and entry > (scan.ends[cheapest - 1] if cheapest else 0):
            scan.retries += 1
            scan.retry_successes += cost < least
        if cost < least:
            best, least, scan.best = entry, cost, scan.last
    if best >= 0:
        scan.insertions[best].cost = least
    return best


@compiled
def _best_insertion(s: Memory, node: int, check_each: bool) -> int:
    """The index of the best place, or -1. Far routes are checked only if near ones are refused."""
    scan = s.scan
    if not scan.uses_checker:
        return scan.ends[0] - 1
    best = _best_checked_insertion(s, node, check_each, -1)
    has_no_place = best < 0 or scan.insertions[best].cost >= s.goal.missing_cost
    has_poor_place = is_unplaced(s, node, best) or (
        best >= 0 and scan.insertions[best].cost >= s.weights[RULE].value
    )
    if (has_no_place and s.stops[node].required) or (has_poor_place and uniform(s) < FAR_SHARE):
        for each in range(scan.lists):
            scan.heads[each] = scan.ends[each]
        scan.ceiling = scan.bound = scan.ceiling if best < 0 else scan.insertions[best].cost
        find_far_insertions(s, node, has_no_place)
        best = _best_checked_insertion(s, node, check_each, best)
    return best


@compiled
def _filling_factor(s: Memory, entry: int) -> float:
    """It is 1 once the ruined routes miss the rule by all the stops that are left in the pool."""
    spare = float(s.pool.size - entry)
    for each in range(s.undo.route_count):
        check_route(s, s.undo.touched_routes[each])
        route = s.routes[s.undo.touched_routes[each]]
        spare -= route.branch_distance + route.is_excluded * route.exclusion
    return 1.0 if spare < 0 else s.scan.unfinished_factor


@compiled
def shortfall(s: Memory, collected: float) -> float:
    """How far a prize is below the minimum."""
    return excess(s.weights[PRIZE], s.goal.min_prize - collected)


@compiled
def serving_bonus(s: Memory) -> float:
    """What each optional customer earns on top, while it is hot.

    Heat lengthens routes. Without this, those that will pay once cool would be closed for good.
    """
    return SERVING_BONUS * s.run.temperature


@compiled
def _worth(s: Memory, node: int) -> float:
    """What serving an optional customer, or pair, saves."""
    stop = s.stops[node]
    saved = stop.omission_cost
    saved += s.stops[stop.partner].omission_cost if stop.partner >= 0 else 0.0
    collected = s.totals.collected
    gained = shortfall(s, collected) - shortfall(s, collected + stop.prize)
    return s.goal.omission_weight * saved + s.weights[PRIZE].value * gained + serving_bonus(s)


@compiled
def recreate(
    s: Memory, budget: float, max_cost: float, check_each: bool, new_kind: int, forced: int
) -> bool:
    """Insert the pool in its order. Gives up, and returns False, once the costs pass `budget`.

    A required customer stays out if every place costs `max_cost` or more. With `check_each`,
    coupled rules are asked about each insertion. Unless `new_kind` is -1, new routes are of that
    kind where they can be. The first `forced` customers count as required.
    """
    scan = s.scan
    scan.uses_checker = check_each or has_route_rules(s)
    if check_each:
        exclude_ruined(s)
    scan.list_room = 1
    # Many rules ignore a route's order. A route's further places are tried as often as they pay.
    retry_share = 0.03 + 30 * (scan.retry_successes + 1) / (scan.retries + 1)
    if scan.uses_checker and uniform(s) < retry_share:
        scan.list_room = scan.checks_per_route
    alone = uniform(s) < NEW_ROUTE_SHARE if new_kind < 0 else forced > 0
    # Customers who pay only together get in if the first few are let in at any cost.
    if s.traits.optional and new_kind < 0 and uniform(s) < 0.15:
        forced = 1 + random_below(s, s.pool.size)
    worth_factor = math.exp(2 * uniform(s) - 0.7) if s.traits.optional and uniform(s) < 0.4 else 1.0
    for entry in range(s.pool.size):
        node = s.pool.jobs[entry]
        stop = s.stops[node]
        is_required = stop.required or entry < forced
        ceiling = max_cost if is_required else worth_factor * _worth(s, node)
        if scan.uses_checker:
            scan.filling_factor = _filling_factor(s, entry)
        # Few rules refuse a route of one customer.
        alone = alone or (s.run.skip_checks and scan.uses_checker)
        find_insertions(s, node, ceiling, alone, new_kind)
        if scan.ends[0] == 0 and (alone or (is_required and new_kind >= 0)):
            alone = False
            find_insertions(s, node, ceiling, False, -1)
        best = (
            _best_checked_insertion(s, node, check_each, -1)
            if alone and scan.uses_checker
            else _best_insertion(s, node, check_each)
        )
        alone = False
        if best < 0:
            continue
        insertion = scan.insertions[best]
        after, partner_after = insertion.after, insertion.partner_after
        index = s.links[after].route
        budget -= insertion.cost - (scan.best.passing_penalty if scan.uses_checker else 0.0)
        if budget < 0:
            return False
        if index < s.kind_count:
            index = open_route(s, index)
            after = partner_after = s.first_head + index
        new_trip = after >= s.nodes and s.links[after].next >= s.nodes
        if stop.partner >= 0:
            link_in(s, stop.partner, partner_after)
        link_in(s, node, after)
        if new_trip:
            tidy_trips(s, index)
        summarise_route(s, index)
        if has_route_rules(s):
            route, best_answers = s.routes[index], scan.best
            route.violations, route.user_cost = best_answers.violations, best_answers.user_cost
            route.branch_distance, route.is_checked = best_answers.branch_distance, True
        if check_each:
            update_exclusion(s, index)
    return True
