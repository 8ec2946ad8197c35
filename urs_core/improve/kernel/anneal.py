"""The loops: simulated annealing with priced violations, and packing into too few vehicles."""

import math

from urs_core.improve.kernel.chance import below, uniform
from urs_core.improve.kernel.gauging import place_band, stray, total_stray
from urs_core.improve.kernel.judging import judge, list_solution
from urs_core.improve.kernel.layout import (
    ABSENT,
    ADJUSTMENT_PERIOD,
    ANNEAL,
    COMPLETE,
    ELSEWHERE,
    LENGTH,
    LOAD,
    MISSED,
    PACK,
    PRICES,
    PRIZE,
    RULE,
    STRAY,
    TAKE,
    TIME,
    Memory,
)
from urs_core.improve.kernel.moves import FORBIDDEN, rearrange
from urs_core.improve.kernel.parts import compiled
from urs_core.improve.kernel.recreate import recreate, shortfall, sort_pool
from urs_core.improve.kernel.refitting import choose_cheapest_kinds, try_another_kind
from urs_core.improve.kernel.routes import (
    add_reload,
    assign,
    commit,
    has_vehicle,
    is_changed,
    link_in,
    open_route,
    recount,
    roll_back,
    tidy_trips,
    unlink,
)
from urs_core.improve.kernel.ruin import pool_missing, ruin
from urs_core.improve.kernel.summaries import excess, fines, summarise_route
from urs_core.improve.kernel.ties import find_misfits, judge_whole, tie_fines

LONG_STREAK = 16  # adjustments without a feasible iteration, after which a price rises faster
OTHER_KIND_SHARE = 0.3
MENDING_SHARE = 0.2  # of the ruins, aimed at a route in violation
TIED_MENDING_SHARE = 0.5
TWO_ROUTES_SHARE = 0.1  # of the ruins while a tie is broken
LEAST_DOUBT = 0.02  # the share of iterations that ask the checker although a gauge has never erred
DOUBT_PER_SURPRISE = 5
UNGUIDED_WORK = 2  # for each unit spent on putting insertions to a checker that must see all routes
BUILT_IN_LEAD = 4  # while a tie is broken, the other prices have risen this many times as far
CALLS_PER_ITERATION = 4  # about what an iteration costs without a checker


@compiled
def _tally(s: Memory) -> None:
    """Add the solution up afresh, and note what it violates."""
    totals = s.totals
    cost = overload = lateness = overlength = faults = strayed = 0.0
    for index in range(s.kind_count, s.slots):
        route = s.routes[index]
        cost += route.cost + route.surcharge
        overload += route.overload
        lateness += route.lateness
        overlength += route.overlength
        faults += route.faults
        strayed += route.stray
    totals.cost = cost
    if s.optional:
        totals.forgone = totals.collected = 0.0
        for entry in range(s.customer_count):
            node = s.customers[entry]
            if s.links[node].route == ABSENT:
                totals.forgone += s.stops[node].penalty
            else:
                totals.collected += s.stops[node].prize
    s.prices[LOAD].violated = overload > 0
    s.prices[TIME].violated = lateness > 0
    s.prices[LENGTH].violated = overlength > 0
    s.prices[RULE].violated = faults + totals.tangle > 0
    s.prices[STRAY].violated = strayed + totals.stray > 0
    s.prices[PRIZE].violated = totals.collected < s.min_prize


@compiled
def _is_in_violation(s: Memory) -> bool:
    count = 0
    for each in range(PRICES):
        count += s.prices[each].violated
    return count > 0


@compiled
def _rank(s: Memory) -> float:
    rank = s.totals.forgone if s.prize_first else float(s.used * s.fewest_routes)
    return rank + MISSED * s.totals.missing


@compiled
def _beats_best(s: Memory, cost: float) -> bool:
    rank, cost = _rank(s), cost + s.totals.forgone
    if abs(rank - s.best_rank) > 1e-11 * abs(rank):
        return rank < s.best_rank
    return cost + 1e-11 * abs(cost) < s.best_cost


@compiled
def _keep_if_best(s: Memory) -> None:
    served = s.may_drop or s.totals.missing == 0
    if served and not _is_in_violation(s) and _beats_best(s, s.totals.cost):
        s.best_rank, s.best_cost = _rank(s), s.totals.cost + s.totals.forgone
        list_solution(s, s.best, -1, s.offers[0])


@compiled
def _changes(s: Memory) -> tuple[float, float]:
    """Since the last commit: in the routes' cost, and in all that the search minimises."""
    totals, old = s.totals, s.old_totals
    cost = fined = 0.0
    for entry in range(s.touched_route_count):
        index = s.touched_routes[entry]
        judge(s, index)
        route, before = s.routes[index], s.old_routes[index]
        cost += route.cost + route.surcharge - before.cost - before.surcharge
        fined += fines(s, route) - fines(s, before)
    fined += s.penalty_weight * (totals.forgone - old.forgone)
    fined += s.prices[PRIZE].value * (shortfall(s, totals.collected) - shortfall(s, old.collected))
    return cost, cost + fined + s.absence_price * (totals.missing - old.missing)


@compiled
def _spent(s: Memory) -> float:
    """What the ruin has added to the cost. Infinitely little if insertion may undo that."""
    spent = 0.0
    for entry in range(s.touched_route_count):
        index = s.touched_routes[entry]
        route, before = s.routes[index], s.old_routes[index]
        if s.gauge.trusted:
            route.faults, route.stray, route.judged = 0.0, 0.0, False
        else:
            judge(s, index)
        added = route.cost + route.surcharge + fines(s, route)
        added -= before.cost + before.surcharge + fines(s, before)
        # Where the matrix is not metric, a gap may cost more than the customers who filled it.
        gaping = route.size < before.size and route.cost > before.cost + s.temperature
        if route.faults or route.stray or gaping:
            return -math.inf
        spent += added
    return spent


@compiled
def _settle(s: Memory, threshold: float) -> bool:
    """Whether the change adds less than `threshold`. A new best is kept either way."""
    cost, change = _changes(s)
    if s.coupled:
        change -= tie_fines(s, s.old_totals)
    if change >= threshold and not _beats_best(s, s.totals.cost + cost):
        return False
    if s.coupled:
        judge_whole(s)
        if s.totals.tangle:
            find_misfits(s, threshold - change)
        change += tie_fines(s, s.totals)
    for entry in range(s.touched_route_count):
        if not recount(s, s.touched_routes[entry]):  # joining two trips can put a pickup first
            return False
        summarise_route(s, s.touched_routes[entry])
    _tally(s)
    _keep_if_best(s)
    if change >= threshold:
        roll_back(s)
        _tally(s)
    return change < threshold


@compiled
def _seed(s: Memory) -> int:
    node = s.customers[below(s, s.customer_count)]
    if not (
        _is_in_violation(s) and uniform(s) < (TIED_MENDING_SHARE if s.coupled else MENDING_SHARE)
    ):
        return node
    start = below(s, s.slots)
    for step in range(s.slots):
        index = (start + step) % s.slots
        route = s.routes[index]
        if route.size and (
            fines(s, route) > 0 or route.misfit or (s.totals.stray and stray(s, route))
        ):
            link = s.first_head + index
            for _ in range(1 + below(s, s.routes[index].size)):
                link = s.links[link].next
                node = link if link < s.nodes else node
            break
    return node


@compiled
def _adjust_prices(s: Memory) -> None:
    s.age += 1
    for each in range(PRICES):
        price = s.prices[each]
        price.violations += price.violated
        if s.age <= price.delay * ADJUSTMENT_PERIOD:
            price.violations = 0
        elif s.age % ADJUSTMENT_PERIOD == 0:
            speed = max(s.price_speed, 0.4 / (1 + s.age / 1000))  # the first guess may be far off
            price.streak = price.streak + 1 if price.violations == ADJUSTMENT_PERIOD else 0
            speed = min(speed * max(price.streak / LONG_STREAK, 1.0) ** 2, price.fastest)
            surplus = price.violations / ADJUSTMENT_PERIOD - price.share
            price.value = max(price.value * math.exp(speed * surplus), price.lowest)
            price.violations = 0
            # A violation that no price mends is a dead end: loosen up, and squeeze again.
            if price.value > price.highest and price.streak >= price.patience:
                price.value, price.streak = price.usual, 0
            price.value = min(price.value, price.highest)
    rule = s.prices[RULE]
    if s.coupled and rule.streak and s.age % ADJUSTMENT_PERIOD == 0:
        # Otherwise the search would meet the rule by breaking the others, and then the reverse.
        for each in (LOAD, TIME, LENGTH):
            price = s.prices[each]
            floor = min(BUILT_IN_LEAD * price.usual * rule.value / rule.usual, price.highest)
            price.value = max(price.value, floor)
    if s.retries > 20_000:
        s.retries /= 2
        s.retry_successes /= 2


@compiled
def _absences(s: Memory, increase: float) -> float:
    total = 0.0
    for entry in range(s.customer_count):
        node = s.customers[entry]
        if s.links[node].route == ABSENT and s.stops[node].required:
            s.stops[node].absences += increase
            total += s.stops[node].absences
    return total


@compiled
def _consult_gauge(s: Memory, action: int) -> None:
    """Decide whether insertion goes by the gauge. It does less often, the more often that errs."""
    gauge = s.gauge
    doubt = LEAST_DOUBT + DOUBT_PER_SURPRISE * gauge.surprises
    gauge.trusted = s.surcharger.function == 0 and action != COMPLETE and uniform(s) > doubt
    if s.coupled:
        place_band(s)
        if s.totals.stray:
            step = s.prices[STRAY].step
            s.totals.stray = s.old_totals.stray = max(excess(s.prices[STRAY], total_stray(s)), step)


@compiled
def _iterate(s: Memory, action: int) -> None:
    """Change the solution once, and keep the change or take it back.

    PACK breaks no rule and leaves customers out instead. It accepts a change if fewer are left out,
    or ones who have been left out less often.
    """
    threshold = -s.temperature * math.log(1 - uniform(s))
    calls, guided = s.calls, s.coupled and (action != ANNEAL or s.guided_work <= 0)
    if s.gauge.present:
        _consult_gauge(s, action)
        guided = guided and action != COMPLETE
    s.lenience = s.strictness = 1.0
    if s.checker_count and action == ANNEAL:
        s.lenience = 1.0 if uniform(s) < 0.4 else math.exp(-7 * uniform(s))
        s.strictness = s.lenience if uniform(s) < 0.05 else 1.0
    absences = _absences(s, 1.0) if action == PACK else 0.0
    seed = rearrange(s, threshold) if action == ANNEAL and uniform(s) < s.move_share else -1
    finished = seed != FORBIDDEN
    if finished and (seed < 0 or _changes(s)[1] >= threshold):
        allowance = math.inf
        tangled = s.coupled and (s.old_totals.tangle > 0 or s.old_totals.missing > 0)
        two_routes = tangled and uniform(s) < TWO_ROUTES_SHARE
        if action == COMPLETE:
            s.stamp += 1
            s.pooled = 0
            pool_missing(s, s.nodes)
        else:
            ruin(s, seed if seed >= 0 else _seed(s), two_routes)
            if s.mixed and s.touched_route_count and uniform(s) < OTHER_KIND_SHARE:
                try_another_kind(s)
        # Insertions seldom save anything, so an iteration that has spent too much can end early.
        gains = s.optional or s.mixed or s.old_totals.missing > 0 or s.old_totals.tangle > 0
        gains = gains or (s.gauge.per_distance > 0 if s.gauge.trusted else guided)
        if action == ANNEAL and not gains and uniform(s) < 0.95:
            allowance = threshold - _spent(s) + s.prices[STRAY].value * s.old_totals.stray
        sort_pool(s)
        dearest = s.absence_price if action == PACK or s.dropping else math.inf
        finished = recreate(s, allowance, dearest, guided or two_routes)
        if s.mixed:
            choose_cheapest_kinds(s)
    if action == COMPLETE:
        threshold = math.inf
    elif action == PACK:
        better = s.totals.missing < s.old_totals.missing or _absences(s, 0.0) <= absences
        threshold = s.absence_price * (s.totals.missing - s.old_totals.missing + 1)
        finished = better
    if finished and not s.abort and is_changed(s) and _settle(s, threshold):
        commit(s)
    else:
        roll_back(s)
    if s.coupled:
        work = s.calls - calls + CALLS_PER_ITERATION
        s.guided_work += 0 if action != ANNEAL else UNGUIDED_WORK * work if guided else -work


@compiled
def _take(s: Memory) -> None:
    """Stand on the listed routes, less any that lacks a vehicle or breaks an unpriced rule."""
    for node in range(s.nodes):
        s.links[node].route, s.links[node].place = ELSEWHERE, node
    for link in range(s.nodes, s.first_head):
        s.links[link].route = ABSENT
    s.totals.missing = 0
    s.totals.tangle = s.totals.oddness = s.totals.stray = 0.0
    for entry in range(s.customer_count):
        s.links[s.customers[entry]].route = ABSENT
        s.totals.missing += s.stops[s.customers[entry]].required
    for index in range(max(s.slots, s.kind_count)):
        assign(s, index, index if index < s.kind_count else 0)
        summarise_route(s, index)
        judge(s, index)
    s.slots = s.kind_count
    listing = s.current
    for route in range(listing.count):
        if has_vehicle(s, listing.kinds[route]):
            index = open_route(s, listing.kinds[route])
            head = s.links[s.first_head + index]
            for entry in range(listing.starts[route] + 1, listing.starts[route + 1]):
                if listing.nodes[entry] >= s.depots:
                    link_in(s, listing.nodes[entry], head.previous)
                elif s.reloading:
                    add_reload(s, head.previous)
            if not recount(s, index):
                while s.routes[index].size:
                    unlink(s, head.next)
            tidy_trips(s, index)
            summarise_route(s, index)
            judge(s, index)
    if s.coupled:
        if s.gauge.present:
            place_band(s)
        judge_whole(s)
        if s.totals.tangle:
            find_misfits(s, math.inf)
    _tally(s)
    commit(s)


@compiled
def work(s: Memory, action: int) -> None:
    """Do what `worker.py` asks, and list the routes at which that ends."""
    s.done = 0
    if action == TAKE:
        _take(s)
    _keep_if_best(s)
    while action != TAKE and s.customer_count and s.done < s.iterations:
        if (s.pause and s.done) or (action != ANNEAL and s.totals.missing == 0):
            break
        _iterate(s, action)
        if action == ANNEAL:
            _adjust_prices(s)
        s.done += 1
        s.temperature *= s.cooling
    list_solution(s, s.current, -1, s.offers[0])
