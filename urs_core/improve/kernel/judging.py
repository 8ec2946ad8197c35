"""What needs a whole route or a whole solution: checkers, and a user's cost."""

import math

import numpy as np

from urs_core.improve.kernel.chance import MULTIPLIER
from urs_core.improve.kernel.gauging import above, below_band, note_surprise
from urs_core.improve.kernel.layout import STRAY, Listing, Memo, Memory, Offer
from urs_core.improve.kernel.parts import compiled
from urs_core.improve.kernel.records import Long, caller
from urs_core.improve.kernel.summaries import excess

SIZE_SLOPE = 0.1
_HALF = np.uint64(32)
_CHECKED, _SURCHARGED = 1, 2

_call_checker = caller(Long)
_call_surcharger = caller(float)


@compiled
def _close_route(s: Memory, listing: Listing, kind: int, end: int) -> None:
    listing.kinds[listing.count] = s.kinds[kind].label if listing.labelled else kind
    listing.count += 1
    listing.starts[listing.count] = end


@compiled
def _drop_empty_trips(s: Memory, listing: Listing, kind: int, written: int) -> None:
    """Close the route that has just been written with its reloads, as one route or several."""
    nodes, start = listing.nodes, listing.starts[listing.count]
    end, leaving = start, True
    for entry in range(start + 1, written):
        node = nodes[entry]
        if node < s.depots or node == s.kinds[kind].reload_place:
            leaving = True
            continue
        if leaving:
            if listing.by_trips and end > start:
                _close_route(s, listing, kind, end)
            nodes[end] = s.kinds[kind].depot
            end, leaving = end + 1, False
        nodes[end] = node
        end += 1
    _close_route(s, listing, kind, end)


@compiled
def list_route(s: Memory, listing: Listing, index: int, extra: int, offer: Offer) -> None:
    """Add a route to a listing. Unless `extra` is -1, as if that customer had taken the offer."""
    nodes, links, head = listing.nodes, s.links, s.first_head + index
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
    if s.reloading:
        _drop_empty_trips(s, listing, s.routes[index].kind, end)
    else:
        _close_route(s, listing, s.routes[index].kind, end)


@compiled
def list_solution(s: Memory, listing: Listing, extra: int, offer: Offer) -> None:
    listing.count = 0
    target = s.links[offer.after].route if extra >= 0 else -1
    for index in range(s.slots):
        if s.routes[index].size or index == target:
            list_route(s, listing, index, extra, offer)


@compiled
def _memo(s: Memory, purpose: int) -> Memo:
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
def violations(s: Memory) -> float:
    """How many violations the checkers find in the listed routes. One that raises has found one."""
    question, memo = s.question, _memo(s, _CHECKED)
    s.calls += 1
    if math.isnan(memo.answer):
        if s.hurried:
            return 0.0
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
def _listed_stray(s: Memory, refused: bool) -> float:
    """How far the listed route is outside its band. One that passes widens the band instead."""
    question, gauge = s.question, s.gauge
    band, value, last = gauge.bands[question.kinds[0]], 0.0, question.nodes[0]
    for entry in range(question.starts[1] - 1, -1, -1):
        node = question.nodes[entry]
        value += s.stops[node].weight
        if gauge.per_distance:
            value += gauge.per_distance * s.distances[node * s.nodes + last]
        last = node
    if not refused:
        band.low, band.high = min(band.low, value), max(band.high, value)
    return excess(s.prices[STRAY], above(band, value) + below_band(band, value))


@compiled
def listed_faults(s: Memory) -> tuple[float, float]:
    """The violations of one listed route, weighted by its size, and how far it strays.

    A count alone would let a refused route take any number of customers for free. The weight leads
    it back towards the least size that passes.
    """
    if s.coupled or s.checker_count == 0:
        return 0.0, 0.0
    count, strayed = violations(s), 0.0
    if s.gauge.present and not s.hurried:
        strayed = _listed_stray(s, count > 0)
        count -= strayed > 0
        note_surprise(s, count > 0)
    size = s.question.starts[s.question.count] / s.question.count - 1
    slope = SIZE_SLOPE if s.most_routes > 1 else 0.0
    return count * (1 + slope * abs(size - s.least_size)), strayed


@compiled
def listed_surcharge(s: Memory) -> float:
    if s.surcharger.function == 0:
        return 0.0
    question, memo = s.question, _memo(s, _SURCHARGED)
    if math.isnan(memo.answer):
        function, data = s.surcharger.function, s.surcharger.data
        memo.answer = _call_surcharger(
            function, data, question.nodes, question.starts, question.kinds, question.count
        )
    return memo.answer


@compiled
def judges_routes(s: Memory) -> bool:
    return s.surcharger.function != 0 or (s.checker_count > 0 and not s.coupled)


@compiled
def judge(s: Memory, index: int) -> None:
    route = s.routes[index]
    if route.judged:
        return
    route.judged = True
    route.faults = route.stray = route.surcharge = 0.0
    if route.size and judges_routes(s):
        s.question.count = 0
        list_route(s, s.question, index, -1, s.offers[0])
        route.faults, route.stray = listed_faults(s)
        route.surcharge = listed_surcharge(s)
