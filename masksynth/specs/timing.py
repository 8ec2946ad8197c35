"""The times that a user's checker and cost may read from a route."""

import re

from masksynth.checkers.timetable import trip_times
from urs_core.instances.plain import Instance, Route, TimedRoute

_NAMES = "(" + "|".join(TimedRoute.__slots__) + ")"
READS_TIMES = re.compile(rf"""\.{_NAMES}\b|attr\w*\([^)]*["']{_NAMES}["']""")


def with_times(view: Instance, trips: list[Route]) -> list[Route]:
    """Copies of the trips with their times under a `builtin_view`. They come in their order."""
    timed = [TimedRoute(trip, trip.vehicle, trip.unit, trip.trip) for trip in trips]
    days: list[list[TimedRoute]] = []
    latest: dict[tuple[int | None, int | None], list[TimedRoute]] = {}
    for trip in timed:
        if not (trip.trip and (trip.vehicle, trip.unit) in latest):
            days.append([])
            latest[trip.vehicle, trip.unit] = days[-1]
        latest[trip.vehicle, trip.unit].append(trip)
    for parts in days:
        day = Route((node for trip in parts for node in trip), parts[0].vehicle)
        for trip, times in zip(parts, trip_times(view, day), strict=False):
            trip.set_times(*times)
    return [*timed]
