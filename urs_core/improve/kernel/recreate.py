"""Putting the pooled customers back, one by one, each at the cheapest place."""

import math

from urs_core.improve.kernel.chance import below, uniform
from urs_core.improve.kernel.gauging import job_weight, lack
from urs_core.improve.kernel.judging import (
    judge,
    judges_routes,
    list_route,
    listed_faults,
    listed_surcharge,
)
from urs_core.improve.kernel.layout import PRIZE, RULE, STRAY, Memory, Offer, RouteRecord
from urs_core.improve.kernel.parts import compiled
from urs_core.improve.kernel.places import (
    BLINK,
    gather_far_offers,
    gather_offers,
    is_unplaced,
    stray_fine,
)
from urs_core.improve.kernel.routes import link_in, open_route, tidy_trips
from urs_core.improve.kernel.summaries import excess, summarise_route
from urs_core.improve.kernel.ties import fitting_violations, refit, set_ruined_aside

NEW_ROUTE_SHARE = 0.02
FAR_SHARE = 0.2  # of the customers with only poor places near by, for whom far routes are tried
CHAIN_SHARE = 0.05
HOPEFUL_TRIES = 6  # after a place is found, for one that also mends a violation


@compiled
def _chain(s: Memory) -> None:
    """Order the pool as a walk to the nearest, which suits roads that go one way."""
    here = s.kinds[below(s, s.kind_count)].depot if uniform(s) < 0.5 else s.pool[0]
    for place in range(s.pooled):
        row, nearest = here * s.nodes, place
        for other in range(place + 1, s.pooled):
            if s.distances[row + s.pool[other]] < s.distances[row + s.pool[nearest]]:
                nearest = other
        here = s.pool[nearest]
        s.pool[nearest] = s.pool[place]
        s.pool[place] = here


@compiled
def sort_pool(s: Memory) -> None:
    """At random, by size, far first, near first, or by window or penalty where there are any."""
    choice = below(s, 17 if s.windows or s.optional else 11)
    for count in range(s.pooled):
        node = s.pool[count]
        stop, key = s.stops[node], uniform(s)
        if 4 <= choice < 8:
            key = -(stop.drop + stop.pick) * (1 + 1e-6 * key)
            key *= -1 if s.dropping and choice > 4 else 1  # more fit if the small go first
        elif 8 <= choice < 10:
            key = -stop.remoteness
        elif choice == 10:
            key = stop.remoteness
        elif choice > 10 and s.optional and (choice > 13 or not s.windows):
            key = -math.inf if stop.required else -stop.penalty * (1 + key)
        elif choice > 10:
            key = (stop.closes - stop.opens, stop.opens, -stop.closes)[choice % 3]
        place = count
        while place and s.keys[place - 1] > key:
            s.keys[place], s.pool[place] = s.keys[place - 1], s.pool[place - 1]
            place -= 1
        s.keys[place], s.pool[place] = key, node
    if s.pooled and not s.reversible and uniform(s) < CHAIN_SHARE:
        _chain(s)


@compiled
def _rule_price(s: Memory, route: RouteRecord, broken: bool) -> float:
    """A route that is already refused may well be mended by a later insertion, so it costs less."""
    unfinished = broken or (route.size == 0 and s.least_size > 1)
    return s.prices[RULE].value * (s.lenience if unfinished else s.strictness)


@compiled
def _stray_price(s: Memory, route: RouteRecord) -> float:
    unfinished = s.gauge.present and (route.size == 0 or lack(s, route) > 0)
    return s.prices[STRAY].value * (s.lenience if unfinished else 1.0)


@compiled
def _judged_cost(s: Memory, node: int, offer: Offer, route: RouteRecord, tangle: float) -> float:
    """What an offer costs beyond the built-in rules."""
    cost = 0.0
    if judges_routes(s):
        s.question.count = 0
        list_route(s, s.question, s.links[offer.after].route, node, offer)
        faults, stray = listed_faults(s)
        cost += _rule_price(s, route, route.faults > 0) * (faults - route.faults)
        cost += _stray_price(s, route) * (stray - route.stray)
        cost += listed_surcharge(s) - route.surcharge
    if tangle >= 0:
        added = fitting_violations(s, node, offer) - tangle - route.misfit
        cost += _rule_price(s, route, tangle > 0 or route.misfit) * added
    return cost


@compiled
def _best_judged_offer(s: Memory, node: int, guided: bool, best: int) -> int:
    """Ask about the offers, cheapest first, until none can beat `best`. -1 if none will do."""
    tangle = s.fitting_tangle if guided else -1.0
    least = s.ceiling
    tries = hopeful = 0
    blinked = False
    while not s.abort:
        cheapest, price = -1, math.inf
        for each in range(s.lists):
            if s.heads[each] < s.ends[each] and s.offers[s.heads[each]].cost < price:
                cheapest, price = each, s.offers[s.heads[each]].cost
        if cheapest < 0:
            break
        entry = s.heads[cheapest]
        offer = s.offers[entry]
        index = s.links[offer.after].route
        route = s.routes[index]
        judge(s, index)
        mendable = _rule_price(s, route, True) * (
            route.faults + (tangle + route.misfit if guided else 0.0)
        )
        mendable += _stray_price(s, route) * route.stray
        # Once patience has run out, only new and ruined routes are still worth asking about.
        tired = tries >= s.patience and route.size > 0 and not route.touched
        spent = best >= 0 and tries >= 2 * s.patience and route.size > 0
        if tired or spent or price - mendable >= least:
            s.heads[cheapest] = s.ends[cheapest]
            continue
        if price >= least:
            hopeful += 1
            if hopeful > HOPEFUL_TRIES:
                break
        s.heads[cheapest] += 1
        if route.size and s.temperature > 0 and uniform(s) < BLINK:
            blinked = True
            continue
        tries += 1
        cost = price + _judged_cost(s, node, offer, route, tangle)
        if not blinked and entry > (s.ends[cheapest - 1] if cheapest else 0):
            s.retries += 1
            s.retry_successes += cost < least
        if cost < least:
            best, least = entry, cost
    if best >= 0:
        s.offers[best].cost = least
    return best


@compiled
def _best_offer(s: Memory, node: int, guided: bool) -> int:
    """Routes that pass far off are put to a checker only if it has refused those near by."""
    if not s.asking:
        return s.ends[0] - 1
    best = _best_judged_offer(s, node, guided, -1)
    cornered = best < 0 or s.offers[best].cost >= s.absence_price
    poorly = is_unplaced(s, node, best) or (
        best >= 0 and s.offers[best].cost >= s.prices[RULE].value
    )
    if (cornered and s.stops[node].required) or (poorly and uniform(s) < FAR_SHARE):
        for each in range(s.lists):
            s.heads[each] = s.ends[each]
        s.ceiling = s.bound = s.ceiling if best < 0 else s.offers[best].cost
        gather_far_offers(s, node, cornered)
        best = _best_judged_offer(s, node, guided, best)
    return best


@compiled
def _pull(s: Memory, entry: int) -> float:
    """Routes that lack something pull in full once the rest of the pool is all needed for them."""
    spare = 0.0
    for later in range(entry + 1, s.pooled):
        spare += job_weight(s, s.pool[later])
    for each in range(s.touched_route_count):
        spare -= lack(s, s.routes[s.touched_routes[each]])
    return 1.0 if spare < -1e-9 and not s.gauge.per_distance else s.lenience


@compiled
def shortfall(s: Memory, collected: float) -> float:
    return excess(s.prices[PRIZE], s.min_prize - collected)


@compiled
def _worth(s: Memory, node: int) -> float:
    """What serving an optional customer, or pair, saves."""
    stop = s.stops[node]
    penalty = stop.penalty + (s.stops[stop.partner].penalty if stop.partner >= 0 else 0.0)
    collected = s.totals.collected
    gained = shortfall(s, collected) - shortfall(s, collected + stop.prize)
    return s.penalty_weight * penalty + s.prices[PRIZE].value * gained


@compiled
def recreate(s: Memory, allowance: float, dearest: float, guided: bool) -> bool:
    """Insert the pool in its order. False if the costs pass `allowance`, and the rest is left.

    A required customer stays out if every place costs `dearest` or more. `guided` puts each
    insertion to a checker that must see all routes.
    """
    s.asking = not s.gauge.trusted and (guided or judges_routes(s))
    guided = guided and s.asking
    if guided:
        set_ruined_aside(s)
    s.list_room = 1
    # Many rules ignore a route's order. Second places on one route are tried as often as they pay.
    if s.asking and uniform(s) < 0.03 + 30 * (s.retry_successes + 1) / (s.retries + 1):
        s.list_room = s.breadth
    alone = uniform(s) < NEW_ROUTE_SHARE
    # Customers who pay only together get in if the first few are let in at any cost.
    forced = 1 + below(s, s.pooled) if s.optional and uniform(s) < 0.15 else 0
    eagerness = math.exp(2 * uniform(s) - 0.7) if s.optional and uniform(s) < 0.4 else 1.0
    for entry in range(s.pooled):
        node = s.pool[entry]
        stop = s.stops[node]
        ceiling = dearest if stop.required or entry < forced else eagerness * _worth(s, node)
        if s.gauge.trusted:
            s.gauge.pull = _pull(s, entry)
        alone = alone or (s.hurried and s.asking)  # few rules refuse a route of one customer
        gather_offers(s, node, ceiling, alone)
        if alone and s.ends[0] == 0:
            alone = False
            gather_offers(s, node, ceiling, False)
        best = (
            _best_judged_offer(s, node, guided, -1)
            if alone and s.asking
            else _best_offer(s, node, guided)
        )
        alone = False
        if best < 0:
            continue
        offer = s.offers[best]
        after, delivery_after = offer.after, offer.delivery_after
        index = s.links[after].route
        allowance -= offer.cost
        if s.gauge.trusted and not s.gauge.per_distance:  # only the checker's fines count
            allowance += stray_fine(s, node, s.routes[index], 0.0)
        if allowance < 0:
            return False
        if index < s.kind_count:
            index = open_route(s, index)
            after = delivery_after = s.first_head + index
        new_trip = after >= s.nodes and s.links[after].next >= s.nodes
        if stop.partner >= 0:
            link_in(s, stop.partner, delivery_after)
        link_in(s, node, after)
        if new_trip:
            tidy_trips(s, index)
        summarise_route(s, index)
        if guided:
            refit(s, index)
    return True
