"""What needs a whole route or a whole solution: checkers, a user's cost, and shifts."""

import math

import numpy as np

from urs_core.improve.kernel.chance import MULTIPLIER
from urs_core.improve.kernel.layout import TIME, Listing, Memo, Offer, State
from urs_core.improve.kernel.parts import compiled
from urs_core.improve.kernel.records import Long, caller
from urs_core.improve.kernel.routes import excess

SIZE_SLOPE = 0.1
_HALF = np.uint64(32)
_CHECKED, _SURCHARGED = 1, 2

_call_checker = caller(Long)
_call_surcharger = caller(float)


@compiled
def list_route(s: State, listing: Listing, index: int, extra: int, offer: Offer) -> None:
    """Add a route to a listing. Unless `extra` is -1, as if that customer had taken the offer."""
    nodes, links, head = listing.nodes, s.links, s.nodes + index
    after = offer.after if extra >= 0 else -1
    delivery_after = offer.delivery_after if extra >= 0 else -1
    end = listing.starts[listing.count]
    node = head
    while True:
        nodes[end] = links[node].place
        end += 1
        if node == after:
            nodes[end] = extra
            end += 1
        if node == delivery_after:
            nodes[end] = s.stops[extra].partner
            end += 1
        node = links[node].next
        if node == head:
            break
    listing.kinds[listing.count] = s.routes[index].kind
    listing.count += 1
    listing.starts[listing.count] = end


@compiled
def list_solution(s: State, listing: Listing, extra: int, offer: Offer) -> None:
    listing.count = 0
    target = s.links[offer.after].route if extra >= 0 else -1
    for index in range(s.slots):
        if s.routes[index].size or index == target:
            list_route(s, listing, index, extra, offer)


@compiled
def _memo(s: State, purpose: int) -> Memo:
    """The slot for the listed routes. Its answer is NaN unless they were asked about before."""
    question = s.question
    key = np.uint64(purpose)
    for route in range(question.count):
        key = (key ^ np.uint64(question.kinds[route] + s.nodes)) * MULTIPLIER
        for entry in range(question.starts[route], question.starts[route + 1]):
            key = (key ^ (key >> _HALF) ^ np.uint64(question.nodes[entry])) * MULTIPLIER
    memo = s.memos[(key >> _HALF) & s.memo_mask]
    if memo.key != key:
        memo.key = key
        memo.answer = math.nan
    return memo


@compiled
def violations(s: State) -> float:
    """How many violations the checkers find in the listed routes. One that raises has found one."""
    question, memo = s.question, _memo(s, _CHECKED)
    s.calls += 1
    if math.isnan(memo.answer):
        count = 0
        for index in range(s.checker_count):
            checker = s.checkers[index]
            count += abs(
                _call_checker(
                    checker.function,
                    checker.data,
                    question.nodes,
                    question.starts,
                    question.kinds,
                    question.count,
                )
            )
        memo.answer = count
    return memo.answer


@compiled
def listed_faults(s: State) -> float:
    """The violations of one listed route, weighted by its size.

    A count alone would let a refused route take any number of customers for free. The weight leads
    it back towards the least size that passes.
    """
    if s.coupled or s.checker_count == 0:
        return 0.0
    size = s.question.starts[1] - 1
    slope = SIZE_SLOPE if s.most_routes > 1 else 0.0
    return violations(s) * (1 + slope * abs(size - s.least_size))


@compiled
def listed_surcharge(s: State) -> float:
    if s.surcharger.function == 0:
        return 0.0
    question, memo = s.question, _memo(s, _SURCHARGED)
    if math.isnan(memo.answer):
        function, data = s.surcharger.function, s.surcharger.data
        memo.answer = _call_surcharger(
            function, data, question.nodes, question.starts, question.kinds, 1
        )
    return memo.answer


@compiled
def listed_overtime(s: State) -> float:
    """By how much one listed route outlasts its shift, if the vehicle leaves as late as it can."""
    if not s.shifts:
        return 0.0
    nodes, kind = s.question.nodes, s.kinds[s.question.kinds[0]]
    clock, busy, latest_start = kind.opens, 0.0, math.inf
    here = nodes[0]
    for entry in range(1, s.question.starts[1]):
        stop, drive = s.stops[nodes[entry]], s.times[here * s.nodes + nodes[entry]]
        latest_start = min(latest_start, stop.closes - busy - drive)
        clock = max(clock + drive, stop.opens) + stop.service
        busy += drive + stop.service
        here = nodes[entry]
    shift = max(busy, clock - max(latest_start, kind.opens)) + s.times[here * s.nodes + nodes[0]]
    return excess(s.prices[TIME], shift - kind.shift_limit)


@compiled
def judges_routes(s: State) -> bool:
    return s.shifts or s.surcharger.function != 0 or (s.checker_count > 0 and not s.coupled)


@compiled
def judge(s: State, index: int) -> None:
    route = s.routes[index]
    if route.judged:
        return
    route.judged = True
    route.faults = route.surcharge = route.overtime = 0.0
    if route.size and judges_routes(s):
        s.question.count = 0
        list_route(s, s.question, index, -1, s.offers[0])
        route.faults = listed_faults(s)
        route.surcharge = listed_surcharge(s)
        route.overtime = listed_overtime(s)


@compiled
def whole_violations(s: State) -> float:
    list_solution(s, s.question, -1, s.offers[0])
    return violations(s)


@compiled
def misfits(s: State) -> float:
    """How many routes must be set aside for the others to pass, the unusual counting for more.

    A rule about all routes often reports one violation however far off they are. This tells a near
    miss from a distant one.
    """
    if s.used < 2:
        return 0.0
    size = length = 0.0
    for index in range(s.slots):
        size += s.routes[index].size / s.used
        length += s.routes[index].length / s.used
    count = 0
    for index in range(s.slots):
        route = s.routes[index]
        if route.size:
            oddness = abs(route.size / size - 1) + abs(route.length - length) / (length + 1e-300)
            place = count
            while place and s.keys[place - 1] > oddness:
                s.keys[place], s.sequence[place] = s.keys[place - 1], s.sequence[place - 1]
                place -= 1
            s.keys[place], s.sequence[place] = oddness, index
            count += 1
    s.question.count = 0
    total = 0.0
    for place in range(count):
        list_route(s, s.question, s.sequence[place], -1, s.offers[0])
        if violations(s):
            s.question.count -= 1
            total += 0.5 + s.keys[place]
    # If no route passes alone, their number says nothing.
    return total if s.question.count else 0.0
