"""The one definition of time: for the verdict, the cost, the sheets and a user's own code.

A day's *times* are an arrival, a start and a departure for each node of its `way`, in one list. At
a depot, the time from start to departure is loading. When the day begins is the only choice.

A user's checker that reads times is compiled together with this file, so keep to what compiles.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .common import Instance, Kind, Route, kind_of, past_of, tolerance, travel_times, way

NUDGE = 2e-5  # past a start at which something changes, and past the tolerance
_MOST_RESTS_LISTED = 100  # for a leg, which may be one without a road

# Times, the place on the way that is reached too late or -1, and how much later the day may begin
# and still end at the same time.
Attempt = tuple[list[float], int, float]


class Visit(NamedTuple):
    """A stop in time. `rests` are the beginning and end of each rest on the way to it."""

    node: int
    arrival: float
    start: float
    departure: float
    rests: tuple[tuple[float, float], ...] = ()


def visits(instance: Instance, day: Route) -> list[Visit]:
    """Every stop of the day's way, at the times that a sheet shows."""
    nodes, times, kind = way(instance, day), day_times(instance, day), kind_of(instance, day)
    stops, driven = [Visit(nodes[0], times[0], times[1], times[2])], 0.0
    most, rest = kind.get("max_driving", math.inf), kind.get("break_duration", math.inf)
    for place, node in enumerate(nodes[1:], 1):
        leg, due = travel_times(instance)[stops[-1].node][node], stops[-1].departure + most - driven
        count, driven = _rests(driven + leg, most)
        begins = [
            due + n * (most + rest) if n else due for n in range(min(count, _MOST_RESTS_LISTED))
        ]
        arrival, start, departure = times[3 * place : 3 * place + 3]
        stops.append(Visit(node, arrival, start, departure, tuple((t, t + rest) for t in begins)))
        if start - arrival >= rest - tolerance(rest):
            driven = 0.0
    return stops


def trip_times(
    instance: Instance, day: Route
) -> Iterator[tuple[list[float], list[float], list[float], float]]:
    """For each trip: the arrivals, starts and departures beside its nodes, and when it ends."""
    times, first = day_times(instance, day), 0
    if "start_place" in kind_of(instance, day):
        times = times[3:]
    for end in range(1, len(day) + 1):
        if end == len(day) or day[end] == day[0]:
            own = times[3 * first : 3 * end]
            yield own[0::3], own[1::3], own[2::3], times[min(3 * end, len(times) - 1)]
            first = end


def day_times(instance: Instance, day: Route) -> list[float]:
    """The times at which a day ends earliest or, if its time is paid, is shortest.

    It begins no later than that and its shift limit need, but nobody leaves to wait at the first
    door. A day that breaks a rule gets the times that come nearest.
    """
    kind = kind_of(instance, day)
    is_paid = kind.get("time_cost", 0) > 0 or kind.get("overtime_cost", 0) > 0
    first_door = 2 if "start_place" in kind else 1
    best, least, best_delay = [0.0], (math.inf, 0.0, 0.0, 0.0), 0.0
    for times, late, slack in attempts(instance, day):
        shift, waits = times[-1] - times[0], 0.0
        for place in range(min(first_door + 1, len(times) // 3)):
            waits += times[3 * place + 1] - times[3 * place]
        delay = slack if is_paid else min(max(shift - kind["shift_limit"], waits), slack)
        rank = (
            float(late >= 0 or is_over(times[-1], kind["working_hours"][1])),
            shift - slack if is_over(shift - slack, kind["shift_limit"]) else 0.0,
            shift - slack if is_paid and late < 0 else times[-1],
            max(waits - delay, 0.0),
        )
        if rank < least:
            best, least, best_delay = times, rank, delay
    for place in range(0, len(best), 3):  # each wait takes up some of the delay
        wait = best[place + 1] - best[place]
        best[place] += best_delay
        if best_delay <= wait:
            best[place] = min(best[place], best[place + 1])
            break
        best_delay -= wait
        best[place + 1] = best[place]
        best[place + 2] += best_delay
    return best


def attempts(instance: Instance, day: Route) -> Iterator[Attempt]:
    """The day from its earliest start, and from each later one at which it takes another course.

    A later start may run into a closing, or cut a wait too short to be a rest.
    """
    kind = kind_of(instance, day)
    begin = kind["working_hours"][0]
    if "past" in instance and past_of(instance, day) is None:
        begin = max(begin, instance["past"]["now"])
    while True:
        times, late, waited, room, change = _drive(instance, day, kind, begin)
        yield times, late, min(waited, room, change)
        if change == math.inf or (late < 0 and waited <= min(room, change)):
            return
        # Only a rest that falls elsewhere can make a later start arrive sooner.
        if (late >= 0 or room < change) and "max_driving" not in kind:
            return
        begin += change + NUDGE


def is_over(value: float, limit: float) -> bool:
    return value > limit and value > limit + tolerance(limit)


def _drive(
    instance: Instance, day: Route, kind: Kind, clock: float
) -> tuple[list[float], int, float, float, float]:
    """The times from a given start, the first place that is late or -1, and three delays.

    Those are how much later it may begin before its waits are used up, before it misses a window,
    and before it takes another course.
    """
    travel, depots = travel_times(instance), instance["depots"]
    windows, service = instance.get("time_windows"), instance.get("service_time")
    closings, past = instance.get("closed_between"), past_of(instance, day)
    most, rest = kind.get("max_driving", math.inf), kind.get("break_duration", math.inf)
    nodes, first = way(instance, day), 1 if "start_place" in kind else 0
    known, last = len(past["times"]) if past else 0, first + len(day)
    times: list[float] = []
    late, here, driven, waited, room, change = -1, nodes[0], 0.0, 0.0, math.inf, math.inf
    for place, node in enumerate(nodes):
        if place:
            clock += travel[here][node]
            driven += travel[here][node]
            if driven > most:
                count, driven = _rests(driven, most)
                clock += count * rest
        here = node
        if past and 3 * place < known:
            clock = _as_recorded(clock, past, 3 * place)
        start, work, closes, shuts = clock, 0.0, math.inf, math.inf
        if first <= place < last:
            if windows and start < windows[node][0]:
                start = windows[node][0]
            if node >= depots:
                work = service[node] if service else 0.0
                closes = windows[node][1] if windows else math.inf
            else:
                work = kind["loading_time"]
                if "release_time" in instance:
                    start = max(start, _release(instance, day, place - first) - work)
                if "past" in instance and 3 * place + 1 >= known:
                    start = max(start, instance["past"]["now"])
                if windows and "end_place" in kind and not instance.get("open_routes"):
                    closes = windows[node][1]  # other vehicles' hours see to that
            if closings:
                start, shuts = _when_open(start, closings[node])
        departure = start + work
        if past and 3 * place + 1 < known:
            start = _as_recorded(start, past, 3 * place + 1)
            departure, closes = _as_recorded(start + work, past, 3 * place + 2), math.inf
        times += (clock, start, departure)
        waited += start - clock
        if start > closes:
            room = min(room, waited)
            if late < 0 and start > closes + tolerance(closes):
                late = place
        elif waited + closes - start < room:
            room = waited + closes - start
        if shuts < closes:
            change = min(change, waited + max(shuts - start, 0.0))
        if start > clock and driven > 0 and start - clock >= rest - tolerance(rest):
            driven, change = 0.0, min(change, max(waited - rest, 0.0))
        clock = departure
    return (times, late, 0.0, 0.0, math.inf) if past else (times, late, waited, room, change)


def _rests(driven: float, most: float) -> tuple[int, float]:
    """How many rests so much driving needs before its end, and what it drives after the last."""
    if not is_over(driven, most):
        return 0, driven
    count = math.ceil(min((driven - tolerance(most)) / most, 1e12)) - 1
    return count, min(driven - count * most, most)


def _release(instance: Instance, day: Route, first: int) -> float:
    """The latest release time on the trip that begins at this place of the day."""
    latest = -math.inf
    for node in day[first + 1 :]:
        if node == day[0]:
            break
        latest = max(latest, instance["release_time"][node])
    return latest


def _when_open(start: float, closings: Sequence[Sequence[float]]) -> tuple[float, float]:
    """When service may begin, and when the next closing does. They are in order."""
    for shuts, reopens in closings:
        if not is_over(start, shuts):
            return start, shuts
        start = max(start, reopens)
    return start, math.inf


def _as_recorded(time: float, past: Instance, index: int) -> float:
    """A time of the past. Where the record is rounded, the nearest that rounds to it."""
    recorded = past["times"][index]
    return min(max(time, recorded - past["rounding"]), recorded + past["rounding"])
