"""From the days that the search gives to the trips, and their times, that a checker gets."""

from typing import Any

from masksynth.checkers import timetable
from masksynth.compiler.runtime import routes
from masksynth.compiler.stand_ins.registry import attribute

attribute("vehicle")(routes.vehicle_of)


def trips_of(days: Any) -> Any:
    trips = []
    for day in days:
        first = 0
        for end in range(1, len(day) + 1):
            if end == len(day) or day[end] == day[0]:
                trips.append(routes.with_vehicle_of(day[first:end], day))
                first = end
    return trips


def timed_trips_of(days: Any, timing: Any) -> Any:
    times = [each for day in days for each in timetable.trip_times(timing, day)]
    return routes.with_times(trips_of(days), times)  # type: ignore[arg-type]


@attribute("arrival")
def arrival(route: Any) -> Any:
    return routes.time_of(route, 0)


@attribute("start")
def start(route: Any) -> Any:
    return routes.time_of(route, 1)


@attribute("departure")
def departure(route: Any) -> Any:
    return routes.time_of(route, 2)


@attribute("end")
def end(route: Any) -> Any:
    return routes.time_of(route, 3)
