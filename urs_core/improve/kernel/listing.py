"""Writes routes out as flat lists of nodes: for Python, the checkers and the timetable."""

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import Insertion, Memory, RouteList


@compiled
def list_route(
    s: Memory, route_list: RouteList, index: int, extra: int, insertion: Insertion
) -> None:
    """Append a route to a list, without its empty trips.

    Unless `extra` is -1, that customer is added at `insertion`.
    """
    nodes, links, head = route_list.nodes, s.links, s.first_head + index
    kind = s.routes[index].kind
    after = insertion.after if extra >= 0 else -1
    partner_after = insertion.partner_after if extra >= 0 else -1
    end = route_list.starts[route_list.count]
    node = head
    while True:
        if node < s.nodes:
            nodes[end] = node
            end += 1
        elif node == after or links[node].next < s.nodes:
            nodes[end] = s.kinds[kind].depot_node
            end += 1
        if node == after:
            nodes[end] = extra
            end += 1
        if node == partner_after:
            nodes[end] = s.stops[extra].partner
            end += 1
        node = links[node].next
        if node == head:
            break
    route_list.kinds[route_list.count] = s.kinds[kind].label if route_list.labelled else kind
    route_list.count += 1
    route_list.starts[route_list.count] = end


@compiled
def list_solution(s: Memory, route_list: RouteList, extra: int, insertion: Insertion) -> None:
    """Fill a list with all routes. `extra` and `insertion` are as for `list_route`."""
    route_list.count = 0
    target = s.links[insertion.after].route if extra >= 0 else -1
    for index in range(s.slots):
        if s.routes[index].size or index == target:
            list_route(s, route_list, index, extra, insertion)
