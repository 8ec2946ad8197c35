"""The start and end of one call: routes come in, a number goes out, and memory is released."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline, load, store

LARGEST_COST = 0x7E37E43C8800759C  # 1e300, as a real


@inline
def begin(with_numpy: int) -> None:
    """The context is the head of a block of stack, whose rest serves until it is full."""
    store(m.context(), L.FREE, m.context() + 8 * L.CONTEXT_WORDS)
    store(m.context(), L.END, m.context() + L.STACK_BYTES)
    store(m.context(), L.CHUNKS, 0)
    store(m.context(), L.ALLOCATED, 0)
    store(m.context(), L.TURNS, 0)
    store(m.context(), L.WITH_NUMPY, with_numpy)
    store(m.context(), L.REARRANGED, 0)


@inline
def release() -> None:
    chunk = load(m.context(), L.CHUNKS)
    while chunk:
        earlier = load(chunk, 0)
        m.free(chunk)
        chunk = earlier


@inline
def read_route(nodes: int, starts: int, vehicles: int, number: int) -> int:
    start = m.load_int32(starts, number)
    count = m.load_int32(starts, number + 1) - start
    route = w.new_sequence(L.LIST, count)
    items = w.field(route, L.ITEMS)
    for position in range(count):
        store(items, position, m.load_int32(nodes, start + position))
    w.set_field(route, L.LENGTH, count)
    vehicle = m.load_int32(vehicles, number) if vehicles else 0
    w.set_field(route, L.EXTRA, vehicle if vehicle >= 0 else L.ABSENT)
    return route


@inline
def read_routes(nodes: int, starts: int, vehicles: int, count: int) -> int:
    routes = w.new_sequence(L.LIST, count)
    for number in range(count):
        w.push(routes, read_route(nodes, starts, vehicles, number))
    return routes


@inline
def count_violations(result: int) -> int:
    if w.kind_of(result) not in (L.LIST, L.TUPLE, L.SET, L.ITERATOR) or w.is_no_list(result):
        raise NotImplementedError
    if w.field(result, L.EXTRA) == L.SPOILT:
        raise NotImplementedError
    for position in range(w.size(result)):
        if w.item(result, position) != L.MESSAGE and is_no_violation(w.item(result, position)):
            raise NotImplementedError
    return w.size(result)


def is_no_violation(value: int) -> int:
    """A checker may not list None, a bool or something empty."""
    if w.kind_of(value) in (L.STRING, L.LIST, L.TUPLE, L.SET):
        return w.size(value) == 0
    return value == L.NONE or w.is_bool(value) or value == L.OPAQUE


@inline
def add_cost(total: int, cost: int) -> int:
    if not (w.is_number(cost) and m.flt(m.fabs(w.real(cost)), LARGEST_COST)):
        raise NotImplementedError
    return m.fadd(total, w.real(cost))
