"""Drives a day stop by stop, for what no summary can hold: rests, closings and the past.

Summaries that leave those out are a lower bound, so only promising places are driven.
"""

import math

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import Insertion, Kind, Memory, StopRecord
from urs_core.improve.kernel.listing import list_route

NUDGE = 2e-5  # past a start at which the day takes another course


@compiled
def shift_cost(kind: Kind, shift: float) -> float:
    return kind.time_cost * shift + kind.overtime_cost * max(shift - kind.overtime_after, 0.0)


@compiled
def rests_within(kind: Kind, driving: float) -> float:
    """How many rests so much driving needs before its end."""
    if driving <= kind.max_driving + kind.driving_slack:
        return 0.0
    return -((kind.driving_slack - driving) // kind.max_driving) - 1


@compiled
def list_day(s: Memory, index: int, extra: int, insertion: Insertion) -> None:
    """Put a route into `s.timetable.day`. The arguments are as for `list_route`."""
    s.timetable.day.count = 0
    list_route(s, s.timetable.day, index, extra, insertion)


@compiled
def keeps_past(s: Memory, kind: Kind) -> bool:
    """Whether the listed day goes on from what its vehicle has done."""
    nodes, count, past = s.timetable.day.nodes, s.timetable.day.starts[1], kind.past
    if past.count == 0:
        return True
    if count < past.count or (past.is_over and count > past.count):
        return False
    for entry in range(past.count):
        if nodes[entry] != s.timetable.past_nodes[past.first + entry]:
            return False
    on_trip = True
    for entry in range(past.count, count):
        stop = s.stops[nodes[entry]]
        on_trip = on_trip and nodes[entry] >= s.depots
        if stop.is_bound and not on_trip:
            return False
        if on_trip and not stop.is_bound:
            needs_no_goods = stop.partner >= 0 or stop.pickup > 0
            if past.is_leaving_trip or not needs_no_goods or stop.release > past.trip_left:
                return False
    return True


@compiled
def drops_bound_stop(s: Memory) -> bool:
    """Whether this iteration has left out a stop that is past, or whose goods are aboard."""
    for entry in range(s.undo.link_count):
        link = s.undo.touched_links[entry]
        if s.stops[link].is_bound and s.links[link].route < 0:
            return True
    return False


@compiled
def _when_open(s: Memory, stop: StopRecord, start: float) -> tuple[float, float]:
    """When service may begin, and when the next closing does."""
    closings = s.timetable.closings
    for entry in range(stop.first_closing, stop.first_closing + stop.closings):
        if start <= closings[2 * entry]:
            return start, closings[2 * entry]
        start = max(start, closings[2 * entry + 1])
    return start, math.inf


@compiled
def _release(s: Memory, entry: int) -> float:
    """The latest release time on the trip that begins at this entry of the listed day."""
    day, latest = s.timetable.day, -math.inf
    for later in range(entry + 1, day.starts[1]):
        if day.nodes[later] < s.depots:
            break
        latest = max(latest, s.stops[day.nodes[later]].release)
    return latest


@compiled
def _drive(s: Memory, kind: Kind, clock: float) -> tuple[float, float, float, float, float]:
    """The listed day's time warp and end from a given start, and three delays.

    Those are how much later it may begin before its waits are used up, before it misses a window,
    and before it takes another course.
    """
    nodes, count, past = s.timetable.day.nodes, s.timetable.day.starts[1], kind.past
    warp = waited = driven = 0.0
    room = change = math.inf
    if past.count:
        clock, driven = past.clock, past.driven
    for entry in range(past.count, count + 1):
        node = nodes[entry] if entry < count else kind.depot
        column = kind.reload_place if entry < count and node < s.depots else node
        leg = s.times[nodes[entry - 1] * s.nodes + column] if entry else kind.lead_time
        clock, driven = clock + leg, driven + leg
        if driven > kind.max_driving:
            rests = rests_within(kind, driven)
            clock, driven = clock + rests * kind.break_duration, driven - rests * kind.max_driving
        if entry == count:
            break
        stop = s.stops[node]
        opens, closes, service, shuts = stop.opens, stop.closes, stop.service, math.inf
        if node < s.depots:
            opens = max(kind.loading_opens, _release(s, entry) - kind.loading)
            closes, service = kind.loading_closes, kind.loading
        start = max(clock, opens)
        if stop.closings:
            start, shuts = _when_open(s, stop, start)
        waited += start - clock
        room = min(room, waited + max(closes - start, 0.0))
        if shuts < closes:
            change = min(change, waited + shuts - start)
        if start > clock and driven > 0 and start - clock >= kind.least_rest:
            driven, change = 0.0, min(change, waited - kind.least_rest)
        warp += max(start - closes, 0.0)
        clock = min(start, closes) + service
    warp += max(clock - kind.closes, 0.0)
    return (warp, clock, 0.0, 0.0, math.inf) if past.count else (warp, clock, waited, room, change)


@compiled
def warp_and_shift(s: Memory, kind: Kind) -> tuple[float, float]:
    """Those of the listed day, from its best start."""
    if kind.past.is_leaving_trip and s.timetable.day.starts[1] == kind.past.count:
        return 0.0, kind.past.shift
    shift_counts = kind.time_cost + kind.overtime_cost > 0 or kind.shift_limit < math.inf
    begin, least_warp, shortest = kind.begins, math.inf, math.inf
    while True:
        warp, end, waited, room, change = _drive(s, kind, begin)
        shift = end - begin - min(waited, room, change)
        if warp < least_warp or (warp == least_warp and shift < shortest):
            least_warp, shortest = warp, shift
        # A rest that falls elsewhere may make up for a little lateness.
        may_gain = shift_counts and change < waited if warp == 0 else warp <= kind.break_duration
        if change >= room or not may_gain:
            return least_warp, shortest
        begin += change + NUDGE
