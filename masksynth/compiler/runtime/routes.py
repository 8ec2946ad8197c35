"""A route is a list whose EXTRA holds its vehicle and, above that, the number of its times."""

from masksynth.compiler import layout as L
from masksynth.compiler.runtime import machine as m
from masksynth.compiler.runtime import words as w
from masksynth.compiler.runtime.machine import inline, load, store

VEHICLE_BITS = 20


@inline
def _marks(route: int) -> int:
    if w.kind_of(route) != L.LIST or w.field(route, L.EXTRA) < 0:
        raise NotImplementedError
    return w.field(route, L.EXTRA)


def vehicle_of(route: int) -> int:
    return _marks(route) & ((1 << VEHICLE_BITS) - 1)


def with_vehicle_of(trip: int, day: int) -> int:
    w.set_field(trip, L.EXTRA, w.field(day, L.EXTRA))
    return trip


def with_times(trips: int, times: int) -> int:
    """`times` has what `timetable.trip_times` gives for each of the trips."""
    store(m.context(), L.TIMES, times)
    for number in range(w.size(trips)):
        trip = w.item(trips, number)
        w.set_field(trip, L.EXTRA, _marks(trip) + ((number + 1) << VEHICLE_BITS))
    return trips


def time_of(route: int, which: int) -> int:
    number = _marks(route) >> VEHICLE_BITS
    if not number:
        raise NotImplementedError
    return w.item(w.item(load(m.context(), L.TIMES), number - 1), which)
