"""The main loop: one ruin and recreate for each iteration, accepted by simulated annealing."""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.checking import check_route
from urs_core.improve.kernel.coupled import check_plan, coupled_penalty, find_excluded
from urs_core.improve.kernel.layout import (
    ABSENT,
    ADJUSTMENT_PERIOD,
    ANNEAL,
    BRANCH,
    COMPLETE,
    ELSEWHERE,
    LENGTH,
    LOAD,
    LOAD_SOLUTION,
    MISSED,
    PACK,
    PENALTIES,
    PRIZE,
    RULE,
    SHUFFLE,
    TIME,
    Memory,
)
from urs_core.improve.kernel.listing import list_solution
from urs_core.improve.kernel.moves import (
    FORBIDDEN,
    NOTHING,
    choose_cheapest_kinds,
    exchange_segments,
    try_another_kind,
    try_move,
)
from urs_core.improve.kernel.recreate import recreate, serving_bonus, shortfall, sort_pool
from urs_core.improve.kernel.regroup import regroup, wants_regrouping
from urs_core.improve.kernel.rng import random_below, uniform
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
from urs_core.improve.kernel.shuffle import shuffle
from urs_core.improve.kernel.summaries import penalty_cost, summarise_route
from urs_core.improve.kernel.timetable import drops_bound_stop

MOVE_SHARE = 0.15  # of the iterations begin with a move from `moves.py`
WALK_SHARE = 0.5  # of the iterations on a directed tour under a user's rule
WALK_STEPS = 200
LONG_STREAK = 16  # adjustments without a feasible iteration, after which a weight rises faster
OTHER_KIND_SHARE = 0.3
REPAIR_SHARE = 0.2  # of the ruins, aimed at a route in violation
COUPLED_REPAIR_SHARE = 0.5
TWO_ROUTES_SHARE = 0.1  # of the ruins while a coupled rule is broken
PLAIN_WORK = 5  # under a coupled rule, for each unit spent on iterations that check each insertion
SHUFFLES = 20  # moves that count as one iteration
CALLS_PER_ITERATION = 4  # about what an iteration costs without a checker


@compiled
def _update_totals(s: Memory) -> None:
    """Add up the solution's costs afresh, and note which kinds of violation it has."""
    totals = s.totals
    cost = excess_load = lateness = excess_distance = violations = distance = 0.0
    for index in range(s.kind_count, s.slots):
        route = s.routes[index]
        cost += route.cost + route.user_cost
        excess_load += route.excess_load
        lateness += route.lateness
        excess_distance += route.excess_distance
        violations += route.violations
        distance += route.branch_distance
    totals.cost = cost
    if s.traits.optional:
        totals.omission_cost = totals.collected = 0.0
        for entry in range(s.customer_count):
            node = s.customers[entry]
            if s.links[node].route == ABSENT:
                totals.omission_cost += s.stops[node].omission_cost
            else:
                totals.collected += s.stops[node].prize
    s.weights[LOAD].violated = excess_load > 0
    s.weights[TIME].violated = lateness > 0
    s.weights[LENGTH].violated = excess_distance > 0
    s.weights[RULE].violated = violations + totals.coupled_violations > 0
    s.weights[BRANCH].violated = distance > 0
    s.weights[PRIZE].violated = totals.collected < s.goal.min_prize


@compiled
def _is_in_violation(s: Memory) -> bool:
    count = 0
    for each in range(PENALTIES):
        count += s.weights[each].violated
    return count > 0


@compiled
def _rank(s: Memory) -> float:
    rank = s.totals.omission_cost if s.goal.prize_first else float(s.used * s.goal.fewest_routes)
    return rank + MISSED * s.totals.missing


@compiled
def _beats_best(s: Memory, cost: float) -> bool:
    rank, cost = _rank(s), cost + s.totals.omission_cost
    if abs(rank - s.run.best_rank) > 1e-11 * abs(rank):
        return rank < s.run.best_rank
    return cost + 1e-11 * abs(cost) < s.run.best_cost


@compiled
def _keep_if_best(s: Memory) -> None:
    served = s.goal.may_drop or s.totals.missing == 0
    if served and not _is_in_violation(s) and _beats_best(s, s.totals.cost):
        s.run.best_rank, s.run.best_cost = _rank(s), s.totals.cost + s.totals.omission_cost
        list_solution(s, s.best, -1, s.scan.insertions[0])


@compiled
def _changes(s: Memory) -> tuple[float, float]:
    """The change since the last commit: in the routes' cost, and in the penalised cost."""
    totals, old = s.totals, s.undo.totals
    cost = penalties = 0.0
    for entry in range(s.undo.route_count):
        index = s.undo.touched_routes[entry]
        check_route(s, index)
        route, before = s.routes[index], s.undo.routes[index]
        cost += route.cost + route.user_cost - before.cost - before.user_cost
        penalties += penalty_cost(s, route) - penalty_cost(s, before)
    penalties += s.goal.omission_weight * (totals.omission_cost - old.omission_cost)
    for entry in range(s.undo.link_count if s.traits.optional else 0):
        node = s.undo.touched_links[entry]
        if node < s.nodes and not s.stops[node].required:
            dropped = int(s.links[node].route == ABSENT) - int(s.undo.links[node].route == ABSENT)
            penalties += serving_bonus(s) * dropped
    lost_prize = shortfall(s, totals.collected) - shortfall(s, old.collected)
    penalties += s.weights[PRIZE].value * lost_prize
    return cost, cost + penalties + s.goal.missing_cost * (totals.missing - old.missing)


@compiled
def _spent(s: Memory) -> float:
    """What the ruin has added to the penalised cost, or -inf if insertions may lower it."""
    spent = 0.0
    for entry in range(s.undo.route_count):
        index = s.undo.touched_routes[entry]
        route, before = s.routes[index], s.undo.routes[index]
        check_route(s, index)
        added = route.cost + route.user_cost + penalty_cost(s, route)
        added -= before.cost + before.user_cost + penalty_cost(s, before)
        added -= s.weights[BRANCH].value * route.branch_distance  # insertions may take it back
        # Where the matrix is not metric, a gap may cost more than the customers who filled it.
        has_costly_gap = route.size < before.size and route.cost > before.cost + s.run.temperature
        if route.violations or has_costly_gap:
            return -math.inf
        spent += added
    return spent


@compiled
def _accept(s: Memory, threshold: float) -> bool:
    """Whether the change adds less than `threshold`. A new best is recorded either way."""
    if s.traits.replanned and drops_bound_stop(s):
        return False
    cost, change = _changes(s)
    if s.rules.coupled:
        change -= coupled_penalty(s, s.undo.totals)
    if change >= threshold and not _beats_best(s, s.totals.cost + cost):
        return False
    if s.rules.coupled:
        check_plan(s)
        if s.totals.coupled_violations and s.run.action != SHUFFLE:  # whose moves must be quick
            find_excluded(s, threshold - change)
        change += coupled_penalty(s, s.totals)
    for entry in range(s.undo.route_count):
        if not recount(s, s.undo.touched_routes[entry]):  # joining two trips can put a pickup first
            return False
        summarise_route(s, s.undo.touched_routes[entry])
    _update_totals(s)
    _keep_if_best(s)
    if change >= threshold:
        roll_back(s)
        _update_totals(s)
    return change < threshold


@compiled
def _seed(s: Memory) -> int:
    """The customer round whom to ruin: any, or at times one on a route with a violation."""
    node = s.customers[random_below(s, s.customer_count)]
    share = COUPLED_REPAIR_SHARE if s.rules.coupled else REPAIR_SHARE
    if not (_is_in_violation(s) and uniform(s) < share):
        return node
    start = random_below(s, s.slots)
    for step in range(s.slots):
        index = (start + step) % s.slots
        route = s.routes[index]
        if route.size and (penalty_cost(s, route) > 0 or route.is_excluded):
            link = s.first_head + index
            for _ in range(1 + random_below(s, s.routes[index].size)):
                link = s.links[link].next
                node = link if link < s.nodes else node
            break
    return node


@compiled
def _adjust_weights(s: Memory) -> None:
    """Raise each penalty weight if too many iterations end in its violation, and else lower it."""
    run = s.run
    run.weight_age += 1
    for each in range(PENALTIES):
        weight = s.weights[each]
        weight.violated_count += weight.violated
        if run.weight_age <= weight.delay * ADJUSTMENT_PERIOD:
            weight.violated_count = 0
        elif run.weight_age % ADJUSTMENT_PERIOD == 0:
            speed = max(run.weight_speed, 0.4 / (1 + run.weight_age / 1000))  # faster at first
            weight.streak = weight.streak + 1 if weight.violated_count == ADJUSTMENT_PERIOD else 0
            speed = min(speed * max(weight.streak / LONG_STREAK, 1.0) ** 2, weight.fastest)
            surplus = weight.violated_count / ADJUSTMENT_PERIOD - weight.share
            weight.value = max(weight.value * math.exp(speed * surplus), weight.lowest)
            weight.violated_count = 0
            # If even the highest weight repairs nothing, start again from a low one.
            if weight.value > weight.highest and weight.streak >= weight.patience:
                weight.value, weight.streak = weight.usual, 0
            weight.value = min(weight.value, weight.highest)
    rule = s.weights[RULE]
    if s.rules.coupled and rule.streak and run.weight_age % ADJUSTMENT_PERIOD == 0:
        # Otherwise the search would meet the rule by breaking the others, and then the reverse.
        for each in (LOAD, TIME, LENGTH):
            weight = s.weights[each]
            floor = min(
                s.rules.built_in_lead * weight.usual * rule.value / rule.usual, weight.highest
            )
            weight.value = max(weight.value, floor)
    if s.scan.retries > 20_000:
        s.scan.retries /= 2
        s.scan.retry_successes /= 2


@compiled
def _absences(s: Memory, increase: float) -> float:
    """Add `increase` to the count of each missing customer, and sum those counts."""
    total = 0.0
    for entry in range(s.customer_count):
        node = s.customers[entry]
        if s.links[node].route == ABSENT and s.stops[node].required:
            s.stops[node].absences += increase
            total += s.stops[node].absences
    return total


@compiled
def _iterate(s: Memory, action: int) -> None:
    """Change the solution once, and keep the change or take it back.

    PACK breaks no rule and leaves customers out instead. It accepts a change if fewer are left out,
    or ones who have been left out less often.
    """
    old = s.undo.totals
    threshold = -s.run.temperature * math.log(1 - uniform(s))
    calls = s.rules.calls
    check_each = s.rules.coupled and (action != ANNEAL or s.rules.check_each_work <= 0)
    s.scan.unfinished_factor = s.scan.finished_factor = 1.0
    if s.rules.checker_count and action == ANNEAL:
        s.scan.unfinished_factor = 1.0 if uniform(s) < 0.4 else math.exp(-7 * uniform(s))
        s.scan.finished_factor = s.scan.unfinished_factor if uniform(s) < 0.05 else 1.0
    absences = _absences(s, 1.0) if action == PACK else 0.0
    seed = try_move(s, threshold) if action == ANNEAL and uniform(s) < MOVE_SHARE else NOTHING
    finished = seed != FORBIDDEN
    if action != COMPLETE and seed == NOTHING and wants_regrouping(s) and regroup(s, check_each):
        if s.traits.mixed_fleet:
            choose_cheapest_kinds(s)
    elif finished and (seed < 0 or _changes(s)[1] >= threshold):
        budget = math.inf
        violated = s.rules.coupled and (old.coupled_violations > 0 or old.missing > 0)
        two_routes = violated and uniform(s) < TWO_ROUTES_SHARE
        if action == COMPLETE:
            s.stamp += 1
            s.pool.size = 0
            pool_missing(s, s.nodes)
        else:
            ruin(s, seed if seed >= 0 else _seed(s), two_routes)
            if s.traits.mixed_fleet and s.undo.route_count and uniform(s) < OTHER_KIND_SHARE:
                try_another_kind(s)
        # Insertions seldom save anything, so an iteration that has spent too much can end early.
        gains = s.traits.optional or s.traits.mixed_fleet
        gains = gains or old.missing > 0
        if action == ANNEAL and not gains and uniform(s) < 0.95:
            budget = threshold - _spent(s) + coupled_penalty(s, old)
        sort_pool(s)
        max_cost = s.goal.missing_cost if action == PACK or s.goal.dropping else math.inf
        finished = recreate(s, budget, max_cost, check_each or two_routes, -1, 0)
        if s.traits.mixed_fleet:
            choose_cheapest_kinds(s)
    if action == COMPLETE:
        threshold = math.inf
    elif action == PACK:
        better = s.totals.missing < old.missing or _absences(s, 0.0) <= absences
        threshold = s.goal.missing_cost * (s.totals.missing - old.missing + 1)
        finished = better
    if finished and not s.run.abort and is_changed(s) and _accept(s, threshold):
        commit(s)
    else:
        roll_back(s)
    if s.rules.coupled and action == ANNEAL:
        work = s.rules.calls - calls + CALLS_PER_ITERATION
        s.rules.check_each_work += PLAIN_WORK * work if check_each else -work


@compiled
def _try_shuffle(s: Memory) -> None:
    shuffle(s, _seed(s))
    threshold = -s.run.temperature * math.log(1 - uniform(s))
    if s.undo.route_count and not s.run.abort and _accept(s, threshold):
        commit(s)
    else:
        roll_back(s)


@compiled
def _walk(s: Memory) -> None:
    """Try many segment exchanges, each kept or taken back by itself.

    With directed costs that follow no map, a tour's cheap arcs come in long chains. Insertion
    breaks those, and an exchange keeps them.
    """
    for _ in range(WALK_STEPS):
        threshold = -s.run.temperature * math.log(1 - uniform(s))
        if not s.run.abort and exchange_segments(s, threshold) and _accept(s, threshold):
            commit(s)
        else:
            roll_back(s)


@compiled
def _load_solution(s: Memory) -> None:
    """Make `s.current` the solution, less any route that lacks a vehicle or fails `recount`."""
    for node in range(s.nodes):
        s.links[node].route, s.links[node].place = ELSEWHERE, node
    for link in range(s.nodes, s.first_head):
        s.links[link].route = ABSENT
    s.totals.missing = 0
    s.totals.coupled_violations = s.totals.outlier_score = 0.0
    for entry in range(s.customer_count):
        s.links[s.customers[entry]].route = ABSENT
        s.totals.missing += s.stops[s.customers[entry]].required
    for index in range(max(s.slots, s.kind_count)):
        assign(s, index, index if index < s.kind_count else 0)
        summarise_route(s, index)
        check_route(s, index)
    s.slots = s.kind_count
    current = s.current
    for route in range(current.count):
        if has_vehicle(s, current.kinds[route]):
            index = open_route(s, current.kinds[route])
            head = s.links[s.first_head + index]
            for entry in range(current.starts[route] + 1, current.starts[route + 1]):
                if current.nodes[entry] >= s.depots:
                    link_in(s, current.nodes[entry], head.previous)
                elif s.traits.reloading:
                    add_reload(s, head.previous)
            if not recount(s, index):
                for entry in range(current.starts[route] + 1, current.starts[route + 1]):
                    node = current.nodes[entry]
                    if node >= s.depots and not s.stops[node].is_bound:
                        unlink(s, node)
            tidy_trips(s, index)
            summarise_route(s, index)
            check_route(s, index)
    if s.rules.coupled:
        check_plan(s)
        if s.totals.coupled_violations:
            find_excluded(s, math.inf)
    _update_totals(s)
    commit(s)


@compiled
def run_action(s: Memory, action: int) -> None:
    """Run an action other than KICK, and write the solution at its end to `s.current`."""
    s.run.action, s.run.done = action, 0
    if action == LOAD_SOLUTION:
        _load_solution(s)
    _keep_if_best(s)
    walks = s.most_routes == 1 and not (s.traits.reversible or s.traits.windows)
    walks = walks and s.rules.checker_count > 0
    while action != LOAD_SOLUTION and s.customer_count and s.run.done < s.run.iterations:
        if (s.run.pause and s.run.done) or (action in (COMPLETE, PACK) and s.totals.missing == 0):
            break
        if action == SHUFFLE:
            for _ in range(SHUFFLES):
                _try_shuffle(s)
        elif action == ANNEAL and walks and uniform(s) < WALK_SHARE:
            _walk(s)
        else:
            _iterate(s, action)
        if action == ANNEAL:
            _adjust_weights(s)
        s.run.done += 1
        s.run.temperature *= s.run.cooling
    list_solution(s, s.current, -1, s.scan.insertions[0])
