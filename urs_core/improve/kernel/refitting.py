"""Giving the routes of an iteration other vehicles from the same depot."""

from urs_core.improve.kernel.chance import below
from urs_core.improve.kernel.judging import judge
from urs_core.improve.kernel.layout import LOAD, Memory
from urs_core.improve.kernel.parts import compiled
from urs_core.improve.kernel.routes import recount, resize, tidy_trips, touch_route
from urs_core.improve.kernel.summaries import excess, fines, summarise_route


@compiled
def _change_kind(s: Memory, index: int, kind: int) -> bool:
    """False if that kind may not drive the route, which must then be changed back."""
    route, size = s.routes[index], s.routes[index].size
    touch_route(s, index)
    resize(s, route, 0)
    route.kind, route.capacity = kind, s.kinds[kind].capacity
    resize(s, route, size)
    allowed = recount(s, index)
    tidy_trips(s, index)
    summarise_route(s, index)
    return allowed


@compiled
def _total(s: Memory, index: int) -> float:
    judge(s, index)
    route = s.routes[index]
    return route.cost + route.surcharge + fines(s, route)


@compiled
def try_another_kind(s: Memory) -> None:
    """Give a ruined route a kind at random, so that insertion fills a vehicle of another size."""
    index = s.touched_routes[below(s, s.touched_route_count)]
    former, kind, other = s.routes[index].kind, below(s, s.kind_count), -1
    if s.routes[index].size == 0 or kind == former or s.kinds[kind].depot != s.kinds[former].depot:
        return
    if s.kinds[kind].used >= s.kinds[kind].count:  # then trade with a route that is ruined too
        for entry in range(s.touched_route_count):
            route = s.routes[s.touched_routes[entry]]
            other = s.touched_routes[entry] if route.size and route.kind == kind else other
        if other < 0:
            return
    if not (_change_kind(s, index, kind) and (other < 0 or _change_kind(s, other, former))):
        _change_kind(s, index, former)
        if other >= 0:
            _change_kind(s, other, kind)


@compiled
def choose_cheapest_kinds(s: Memory) -> None:
    """Give each changed route the best of the vehicles that are free."""
    price = s.prices[LOAD]
    for entry in range(s.touched_route_count):
        index = s.touched_routes[entry]
        route = s.routes[index]
        for each in range(s.kind_count if route.size else 0):
            kind, former = s.kinds[each], route.kind
            if each == former or kind.used >= kind.count or kind.depot != s.kinds[former].depot:
                continue
            least = kind.fixed_cost + kind.distance_cost * route.length
            least += price.value * excess(price, route.peak - kind.capacity)
            total = _total(s, index)
            if least >= total:
                continue
            if not (_change_kind(s, index, each) and _total(s, index) < total):
                _change_kind(s, index, former)
