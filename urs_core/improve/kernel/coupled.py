"""Coupled rules, such as balance, which a checker can only judge on all routes together.

Such a checker often reports one violation however many routes are at fault, and its branch distance
is that of the worst. So the search finds the routes that must be excluded for the others to pass.
Each adds its own distance, or counts, and they show where to repair the plan.
"""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.checking import run_checkers
from urs_core.improve.kernel.layout import RULE, Insertion, Memory, PlanTotals
from urs_core.improve.kernel.listing import list_route, list_solution
from urs_core.improve.kernel.rng import uniform
from urs_core.improve.kernel.routes import touch_route

AFRESH_SHARE = 0.02


@compiled
def coupled_penalty(s: Memory, totals: PlanTotals) -> float:
    """The outlier score may have nothing to do with the rule, so its weight rises more slowly."""
    weight = s.weights[RULE]
    penalty = weight.value * totals.coupled_violations
    return penalty + math.sqrt(weight.value * weight.usual) * totals.outlier_score


@compiled
def _violations(s: Memory) -> float:
    """The query's. A branch distance of one stop weighs as much as a violation that has none."""
    count, distance = run_checkers(s)
    return count + distance


@compiled
def _set_excluded(s: Memory, index: int, is_excluded: bool) -> None:
    if s.routes[index].is_excluded != is_excluded:
        touch_route(s, index)
        s.routes[index].is_excluded = is_excluded


@compiled
def check_plan(s: Memory) -> None:
    """Ask the checkers about all routes, and put the answer in `s.totals`."""
    totals = s.totals
    list_solution(s, s.rules.query, -1, s.scan.insertions[0])
    totals.coupled_violations, totals.outlier_score = _violations(s), 0.0
    for index in range(0 if totals.coupled_violations else s.slots):
        _set_excluded(s, index, False)


@compiled
def check_included(s: Memory, extra: int, insertion: Insertion) -> float:
    """The violations of the routes that are not excluded. `extra` is as for `list_route`."""
    s.rules.query.count = 0
    target = s.links[insertion.after].route if extra >= 0 else -1
    for index in range(s.slots):
        if index == target or (s.routes[index].size and not s.routes[index].is_excluded):
            list_route(s, s.rules.query, index, extra, insertion)
    return _violations(s) if s.rules.query.count else 0.0


@compiled
def exclude_ruined(s: Memory) -> None:
    """Exclude the routes that a ruin has spoilt, so that an insertion can be seen to repair one."""
    for entry in range(s.undo.route_count):
        s.routes[s.undo.touched_routes[entry]].is_excluded = True
    s.rules.included_violations = check_included(s, -1, s.scan.insertions[0])
    for entry in range(s.undo.route_count):
        update_exclusion(s, s.undo.touched_routes[entry])


@compiled
def update_exclusion(s: Memory, index: int) -> None:
    """Exclude a changed route if the others pass without it, but not with it."""
    route = s.routes[index]
    route.is_excluded = False
    if route.size:
        count = check_included(s, -1, s.scan.insertions[0])
        route.is_excluded = count > 0 and s.rules.included_violations == 0
        route.exclusion = count
        s.rules.included_violations = 0.0 if route.is_excluded else count


@compiled
def _sort_outliers_last(s: Memory, afresh: bool) -> int:
    """Put the routes to be tested in `scratch.sequence` by outlier score, and return how many.

    The others, which passed before and have not changed, go into the query. `afresh` tests all.
    """
    keys, sequence = s.scratch.keys, s.scratch.sequence
    size = length = 0.0
    for index in range(s.slots):
        size += s.routes[index].size / s.used
        length += s.routes[index].length / s.used
    count = s.rules.query.count = 0
    for index in range(s.slots):
        route = s.routes[index]
        if route.size and (afresh or route.touched or route.is_excluded):
            score = abs(route.size / size - 1) + abs(route.length - length) / (length + 1e-300)
            place = count
            while place and keys[place - 1] > score:
                keys[place], sequence[place] = (keys[place - 1], sequence[place - 1])
                place -= 1
            keys[place], sequence[place] = score, index
            count += 1
        elif route.size:
            list_route(s, s.rules.query, index, -1, s.scan.insertions[0])
    return count


@compiled
def find_excluded(s: Memory, most: float) -> None:
    """Add routes to the query one by one, and exclude each that makes the checkers refuse it.

    Each exclusion adds to `s.totals`. It stops once the penalty passes `most`.
    """
    query = s.rules.query
    totals, coupled_violations = s.totals, s.totals.coupled_violations
    if s.used < 2 or coupled_penalty(s, totals) >= most:
        return
    afresh = uniform(s) < AFRESH_SHARE
    count = _sort_outliers_last(s, afresh)
    if query.count and _violations(s):
        count, afresh = _sort_outliers_last(s, True), True
    refusals = 0
    for place in range(count):
        index, listed = s.scratch.sequence[place], query.count
        is_excluded = refusals >= 2 and not (afresh or s.routes[index].touched)
        distance = 0.0
        if not is_excluded:
            list_route(s, query, index, -1, s.scan.insertions[0])
            found, distance = run_checkers(s)
            is_excluded, s.routes[index].exclusion = found + distance > 0, found + distance
            refusals += is_excluded and not (distance or s.routes[index].touched)
        _set_excluded(s, index, is_excluded)
        if is_excluded:
            query.count = listed
            totals.coupled_violations += distance if distance else 0.5
            totals.outlier_score += 0.0 if distance else s.scratch.keys[place]
            if query.count and coupled_penalty(s, totals) > most + 1e-9 * abs(most):
                return
    if query.count == 0:  # no route passes alone, so their number says nothing
        for index in range(s.slots):
            _set_excluded(s, index, False)
        totals.coupled_violations, totals.outlier_score = coupled_violations, 0.0
