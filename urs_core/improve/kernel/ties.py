"""Rules that tie routes together, and the routes that must be set aside for the others to pass.

Such a rule often reports one violation however far off a plan is. The misfits tell a near miss from
a distant one, and show where to mend it.
"""

import math

from urs_core.improve.kernel.chance import uniform
from urs_core.improve.kernel.gauging import learn_width, note_surprise, total_stray
from urs_core.improve.kernel.judging import list_route, list_solution, violations
from urs_core.improve.kernel.layout import RULE, STRAY, Memory, Offer, PlanTotals
from urs_core.improve.kernel.parts import compiled
from urs_core.improve.kernel.routes import touch_route
from urs_core.improve.kernel.summaries import excess

AFRESH_SHARE = 0.02


@compiled
def tie_fines(s: Memory, totals: PlanTotals) -> float:
    """Oddness may have nothing to do with the rule, so its price rises more slowly."""
    price = s.prices[RULE]
    fines = price.value * totals.tangle + s.prices[STRAY].value * totals.stray
    return fines + math.sqrt(price.value * price.usual) * totals.oddness


@compiled
def _set_aside(s: Memory, index: int, misfit: bool) -> None:
    if s.routes[index].misfit != misfit:
        touch_route(s, index)
        s.routes[index].misfit = misfit


@compiled
def judge_whole(s: Memory) -> None:
    totals = s.totals
    list_solution(s, s.question, -1, s.offers[0])
    totals.tangle, totals.oddness, totals.stray = violations(s), 0.0, 0.0
    if s.gauge.present and not s.hurried:
        if totals.tangle:
            totals.stray = excess(s.prices[STRAY], total_stray(s))
        note_surprise(s, totals.tangle > 0 and totals.stray == 0)
        learn_width(s, totals.tangle == 0)
        totals.tangle = 0.0 if totals.stray else totals.tangle
    for index in range(0 if totals.tangle else s.slots):
        _set_aside(s, index, False)


@compiled
def fitting_violations(s: Memory, extra: int, offer: Offer) -> float:
    """Of the plan without its misfits. Unless `extra` is -1, as if it had taken the offer."""
    s.question.count = 0
    target = s.links[offer.after].route if extra >= 0 else -1
    for index in range(s.slots):
        if index == target or (s.routes[index].size and not s.routes[index].misfit):
            list_route(s, s.question, index, extra, offer)
    return violations(s) if s.question.count else 0.0


@compiled
def set_ruined_aside(s: Memory) -> None:
    """Mark the routes that a ruin has left unfit, so that an insertion can be seen to mend one."""
    for entry in range(s.touched_route_count):
        s.routes[s.touched_routes[entry]].misfit = True
    s.fitting_tangle = fitting_violations(s, -1, s.offers[0])
    for entry in range(s.touched_route_count):
        refit(s, s.touched_routes[entry])


@compiled
def refit(s: Memory, index: int) -> None:
    """Find out whether a changed route fits. None is to blame while the others do not pass."""
    route = s.routes[index]
    route.misfit = False
    if route.size:
        count = fitting_violations(s, -1, s.offers[0])
        route.misfit = count > 0 and s.fitting_tangle == 0
        s.fitting_tangle = 0.0 if route.misfit else count


@compiled
def _sort_by_oddness(s: Memory, afresh: bool) -> int:
    """Queue the routes whose fit is in doubt, the most usual first, and list the others."""
    size = length = 0.0
    for index in range(s.slots):
        size += s.routes[index].size / s.used
        length += s.routes[index].length / s.used
    count = s.question.count = 0
    for index in range(s.slots):
        route = s.routes[index]
        if route.size and (afresh or route.touched or route.misfit):
            oddness = abs(route.size / size - 1) + abs(route.length - length) / (length + 1e-300)
            place = count
            while place and s.keys[place - 1] > oddness:
                s.keys[place], s.sequence[place] = s.keys[place - 1], s.sequence[place - 1]
                place -= 1
            s.keys[place], s.sequence[place] = oddness, index
            count += 1
        elif route.size:
            list_route(s, s.question, index, -1, s.offers[0])
    return count


@compiled
def find_misfits(s: Memory, most: float) -> None:
    """Mark them and add them to the tangle, until its fines reach `most`.

    Routes that fitted and have not changed are mostly taken to fit still.
    """
    totals, tangle = s.totals, s.totals.tangle
    if s.used < 2 or tie_fines(s, totals) >= most:
        return
    afresh = uniform(s) < AFRESH_SHARE
    count = _sort_by_oddness(s, afresh)
    if s.question.count and violations(s):
        count, afresh = _sort_by_oddness(s, True), True
    refusals = 0
    for place in range(count):
        index, listed = s.sequence[place], s.question.count
        misfit = refusals >= 2 and not (afresh or s.routes[index].touched)
        if not misfit:
            list_route(s, s.question, index, -1, s.offers[0])
            misfit = violations(s) > 0
            refusals += misfit and not s.routes[index].touched
        _set_aside(s, index, misfit)
        if misfit:
            s.question.count = listed
            totals.tangle += 0.5
            totals.oddness += s.keys[place]
            if s.question.count and tie_fines(s, totals) > most + 1e-9 * abs(most):
                return
    if s.question.count == 0:  # no route passes alone, so their number says nothing
        for index in range(s.slots):
            _set_aside(s, index, False)
        totals.tangle, totals.oddness = tangle, 0.0
