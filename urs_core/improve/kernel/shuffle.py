"""Small random moves, for a rule so tight that the cheap places never meet it.

Insertion asks the checkers about many places and favours short detours. A move here takes one call,
and may put a customer anywhere.
"""

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import Memory
from urs_core.improve.kernel.rng import random_below, uniform
from urs_core.improve.kernel.routes import has_vehicle, link_in, open_route, unlink
from urs_core.improve.kernel.summaries import summarise_route

NEW_ROUTE_SHARE = 0.02
SWAP_SHARE = 0.4
STRING_SHARE = 0.5  # of the other moves take more than one customer


@compiled
def _swap(s: Memory, first: int, second: int) -> None:
    if s.links[second].next == first:
        first, second = second, first
    before = s.links[first].previous
    unlink(s, first)
    link_in(s, first, second)
    unlink(s, second)
    link_in(s, second, before)


@compiled
def _move_string(s: Memory, node: int, place: int, length: int, reverse: bool) -> None:
    """Put the customers from `node` on behind the link `place`. The string ends before that."""
    after = place
    for _ in range(length):
        following = s.links[node].next
        if node >= s.nodes or node == place:
            return
        unlink(s, node)
        link_in(s, node, after)
        node, after = following, place if reverse else node


@compiled
def shuffle(s: Memory, node: int) -> None:
    """Swap a customer with any other, or move it anywhere, at times with those behind it."""
    other, kind = s.customers[random_below(s, s.customer_count)], random_below(s, s.kind_count)
    if node == other or s.links[node].route < 0 or s.links[other].route < 0:
        return
    size, choice = s.routes[s.links[node].route].size, uniform(s)
    length = 1 + random_below(s, size) if uniform(s) < STRING_SHARE else 1
    if choice < NEW_ROUTE_SHARE and has_vehicle(s, kind):
        _move_string(s, node, s.first_head + open_route(s, kind), length, False)
    elif choice < SWAP_SHARE:
        _swap(s, node, other)
    elif length > 1 and uniform(s) < 0.3:
        _move_string(s, node, s.links[node].previous, length, True)
    else:
        place = other if uniform(s) < 0.5 else s.links[other].previous
        _move_string(s, node, place, length, uniform(s) < 0.3)
    for entry in range(s.undo.route_count):
        summarise_route(s, s.undo.touched_routes[entry])
