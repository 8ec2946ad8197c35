"""One route under no constraint: 3-opt from neighbour lists, between double-bridge kicks."""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import PREDECESSORS, Memory
from urs_core.improve.kernel.rng import random_below, uniform

LONGEST_KICKED = 100


@compiled
def _distance(s: Memory, first: int, second: int) -> float:
    return s.distances[first * s.nodes + second]


@compiled
def _wrap(s: Memory, position: int) -> int:
    if position < 0:
        return position + s.nodes
    return position - s.nodes if position >= s.nodes else position


@compiled
def _beside(s: Memory, node: int, direction: int) -> int:
    return s.tour.order[_wrap(s, s.tour.position[node] + direction)]


@compiled
def _steps(s: Memory, first: int, second: int, direction: int) -> int:
    return _wrap(s, (s.tour.position[second] - s.tour.position[first]) * direction)


@compiled
def _mirror(s: Memory, start: int, length: int) -> None:
    order, position = s.tour.order, s.tour.position
    end = _wrap(s, start + length - 1)
    for _ in range(length // 2):
        first, last = order[start], order[end]
        order[start], order[end] = last, first
        position[last], position[first] = start, end
        start, end = _wrap(s, start + 1), _wrap(s, end - 1)


@compiled
def _reverse(s: Memory, start: int, length: int) -> None:
    tour, start = s.tour, _wrap(s, start)
    tour.reversal_log[2 * tour.reversals], tour.reversal_log[2 * tour.reversals + 1] = start, length
    tour.reversals += 1
    _mirror(s, start, length)


@compiled
def _flip(s: Memory, a: int, b: int, c: int) -> None:
    """Join a to c by reversing the path from b, which is beside a, to c; or the rest if shorter."""
    if _beside(s, a, 1) != b:
        b, c = c, b
    start, length = s.tour.position[b], _steps(s, b, c, 1) + 1
    if 2 * length > s.nodes:
        start, length = start + length, s.nodes - length
    _reverse(s, start, length)


@compiled
def _swap_stretches(s: Memory, a: int, b: int, c: int) -> None:
    """Of the three stretches that begin at a, b and c, swap the two shortest."""
    for _ in range(2):
        if _steps(s, c, a, 1) < max(_steps(s, a, b, 1), _steps(s, b, c, 1)):
            a, b, c = b, c, a
    start, first, second = s.tour.position[a], _steps(s, a, b, 1), _steps(s, b, c, 1)
    _reverse(s, start, first + second)
    _reverse(s, start, second)
    _reverse(s, start + second, first)


@compiled
def _enqueue(s: Memory, first: int, second: int) -> None:
    tour = s.tour
    for node in (first, second):
        if not tour.queued[node]:
            tour.queued[node] = True
            tour.queue[tour.waiting] = node
            tour.waiting += 1


@compiled
def _improve_at(s: Memory, t2: int, direction: int) -> float:
    """Make the first move found that drops the arc into t2 and gains. Returns the gain.

    The names are Lin and Kernighan's: t1-t2, t3-t4 and t5-t6 go, and t2-t3, t4-t5 and t6-t1 come.
    """
    t1 = _beside(s, t2, -direction)
    for first in range(PREDECESSORS):
        t3 = s.near.predecessors[t2 * PREDECESSORS + first]
        opened = _distance(s, t1, t2) - _distance(s, t3, t2)
        if opened <= 0:
            break
        for side in range(2 if s.traits.reversible else 1):
            t4 = _beside(s, t3, -direction if side else direction)
            if t4 == t2:
                continue
            gained = opened + _distance(s, t3, t4)
            noise = 1e-12 * (_distance(s, t1, t2) + _distance(s, t3, t4))
            if side and gained - _distance(s, t1, t4) > noise:
                _flip(s, t1, t2, t4)
                _enqueue(s, t1, t2)
                _enqueue(s, t3, t4)
                return gained - _distance(s, t1, t4)
            for second in range(PREDECESSORS):
                t5 = s.near.predecessors[t4 * PREDECESSORS + second]
                left = gained - _distance(s, t5, t4)
                if left <= 0:
                    break
                inside = _steps(s, t2, t5, direction) < _steps(s, t2, t3, direction)
                if t5 in (t1, t3) or not (inside or side):
                    continue
                for turned in range(2 if s.traits.reversible and not side and t5 != t2 else 1):
                    t6 = _beside(s, t5, direction if inside and not turned else -direction)
                    gain = left + _distance(s, t5, t6) - _distance(s, t1, t6)
                    if gain <= noise + 1e-12 * _distance(s, t5, t6) or t6 == t4:
                        continue
                    if side:
                        _flip(s, t1, t2, t4)
                        _flip(s, t1, t4, t6)
                    elif turned:
                        _flip(s, t1, t2, t6)
                        _flip(s, t2, t5, t3)
                    elif direction > 0:
                        _swap_stretches(s, t2, t6, t4)
                    else:
                        _swap_stretches(s, t3, t5, t1)
                    _enqueue(s, t1, t2)
                    _enqueue(s, t3, t4)
                    _enqueue(s, t5, t6)
                    return gain
    return 0.0


@compiled
def _descend(s: Memory, undoable: bool) -> float:
    """Make improving moves until the queue is empty. Returns the gain."""
    tour, total = s.tour, 0.0
    while tour.waiting:
        tour.waiting -= 1
        node = tour.queue[tour.waiting]
        tour.queued[node] = False
        tour.reversals *= undoable
        if tour.reversals + 3 <= tour.log_room:
            gain = _improve_at(s, node, 1)
            total += gain if gain or not s.traits.reversible else _improve_at(s, node, -1)
    return total


@compiled
def _legs(s: Memory, start: int, first: int, second: int, third: int) -> float:
    """Queue the ends of the arcs round three stretches in a row, and add those arcs up."""
    total = 0.0
    for offset in (0, first, first + second, first + second + third):
        node = s.tour.order[_wrap(s, start + offset)]
        before = _beside(s, node, -1)
        total += _distance(s, before, node)
        _enqueue(s, before, node)
    return total


@compiled
def _kick(s: Memory) -> float:
    """Put three stretches in the opposite order, which no 3-opt move undoes. Returns the cost."""
    start = random_below(s, s.nodes)
    longest = int(min(LONGEST_KICKED, (s.nodes - 1) // 3) ** (0.4 + 0.6 * uniform(s)))
    first, second = 1 + random_below(s, longest), 1 + random_below(s, longest)
    third = 1 + random_below(s, longest)
    before = _legs(s, start, first, second, third)
    _reverse(s, start, first + second + third)
    _reverse(s, start, third)
    _reverse(s, start + third, second)
    _reverse(s, start + third + second, first)
    return _legs(s, start, third, second, first) - before


@compiled
def _list_tour(s: Memory, best: bool) -> float:
    route_list = s.best if best else s.current
    length, node = 0.0, 0
    for place in range(s.nodes):
        route_list.nodes[place] = node
        following = _beside(s, node, 1)
        length += _distance(s, node, following)
        node = following
    route_list.count, route_list.starts[1], route_list.kinds[0] = 1, s.nodes, 0
    return length


@compiled
def kick_tour(s: Memory) -> None:
    """Improve `s.current`, which must be one route through all nodes."""
    tour = s.tour
    for place in range(s.nodes):
        node = s.current.nodes[place]
        tour.order[place], tour.position[node] = node, place
        _enqueue(s, node, node)
    _descend(s, False)
    length = _list_tour(s, False)
    s.run.done = 0
    while True:
        if length + 1e-11 * abs(length) < s.run.best_cost:
            length = _list_tour(s, False)
            if length < s.run.best_cost:
                s.run.best_rank, s.run.best_cost = 0.0, _list_tour(s, True)
        if s.run.done >= s.run.iterations or (s.run.pause and s.run.done):
            break
        s.run.done += 1
        tour.reversals = 0
        change = _kick(s)
        change -= _descend(s, True)
        if change <= -s.run.temperature * math.log(1 - uniform(s)):
            length += change
        else:
            for entry in range(tour.reversals - 1, -1, -1):
                _mirror(s, tour.reversal_log[2 * entry], tour.reversal_log[2 * entry + 1])
    s.totals.cost = _list_tour(s, False)
