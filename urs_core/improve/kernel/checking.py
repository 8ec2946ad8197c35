"""Calls the user's checkers and cost on the routes in `s.rules.query`, and caches the answers."""

import math

import numpy as np

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import BRANCH, COUNT_BITS, TICKS_PER_STOP, CacheEntry, Memory
from urs_core.improve.kernel.listing import list_route
from urs_core.improve.kernel.records import Long, caller
from urs_core.improve.kernel.rng import MULTIPLIER
from urs_core.improve.kernel.summaries import excess

SIZE_SLOPE = 0.1
_HALF = np.uint64(32)
_CHECK, _COST = 1, 2

_call_checker = caller(Long)
_call_cost = caller(float)


@compiled
def _cache_entry(s: Memory, purpose: int) -> CacheEntry:
    """The query's entry in the cache. Its answer is NaN if the query is new."""
    query = s.rules.query
    key = np.uint64(purpose) * MULTIPLIER  # unmixed, it could cancel out with a kind
    for route in range(query.count):
        key = (key ^ np.uint64(query.kinds[route] + s.nodes)) * MULTIPLIER
        for entry in range(query.starts[route], query.starts[route + 1]):
            key = (key ^ (key >> _HALF) ^ np.uint64(query.nodes[entry])) * MULTIPLIER
    cached = s.rules.cache[(key >> _HALF) & s.rules.cache_mask]
    if cached.key != key:
        cached.key = key
        cached.answer = math.nan
    return cached


@compiled
def run_checkers(s: Memory) -> tuple[float, float]:
    """The query's violations that have no branch distance, and the distance of the others.

    A checker that raises has found one violation.
    """
    query, cached = s.rules.query, _cache_entry(s, _CHECK)
    s.rules.calls += 1
    if math.isnan(cached.answer):
        if s.run.skip_checks:
            return 0.0, 0.0
        answer = 0
        for index in range(s.rules.checker_count):
            checker = s.rules.checkers[index]
            answer += abs(
                _call_checker(
                    checker.function,
                    checker.data,
                    query.nodes,
                    query.starts,
                    query.kinds,
                    query.count,
                )
            )
        cached.answer = answer & ((1 << COUNT_BITS) - 1)
        cached.branch_distance = excess(s.weights[BRANCH], (answer >> COUNT_BITS) / TICKS_PER_STOP)
    return cached.answer, cached.branch_distance


@compiled
def query_violations(s: Memory) -> tuple[float, float]:
    """The violations of the query's one route, weighted by its size, and its branch distance.

    A count alone would let a refused route take any number of customers for free. The weight leads
    it back towards the least size that passes.
    """
    if s.rules.coupled or s.rules.checker_count == 0:
        return 0.0, 0.0
    count, distance = run_checkers(s)
    size = s.rules.query.starts[s.rules.query.count] / s.rules.query.count - 1
    slope = SIZE_SLOPE if s.most_routes > 1 else 0.0
    return count * (1 + slope * abs(size - s.rules.least_size)), distance


@compiled
def query_cost(s: Memory) -> float:
    if s.rules.user_cost.function == 0:
        return 0.0
    query, cached = s.rules.query, _cache_entry(s, _COST)
    if math.isnan(cached.answer):
        function, data = s.rules.user_cost.function, s.rules.user_cost.data
        cached.answer = _call_cost(
            function, data, query.nodes, query.starts, query.kinds, query.count
        )
    return cached.answer


@compiled
def has_route_rules(s: Memory) -> bool:
    """Whether there is a cost, or a checker that can be asked about one route at a time."""
    return s.rules.user_cost.function != 0 or (s.rules.checker_count > 0 and not s.rules.coupled)


@compiled
def check_route(s: Memory, index: int) -> None:
    """Bring a route's violations, branch distance and user cost up to date."""
    route = s.routes[index]
    if route.is_checked:
        return
    route.is_checked = True
    route.violations = route.branch_distance = route.user_cost = 0.0
    if route.size and has_route_rules(s):
        s.rules.query.count = 0
        list_route(s, s.rules.query, index, -1, s.scan.insertions[0])
        route.violations, route.branch_distance = query_violations(s)
        route.user_cost = query_cost(s)
