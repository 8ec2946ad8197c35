from typing import Any

TOLERANCE = 1e-6


def check(instance: dict[str, Any], routes: list[list[int]]) -> list[str]:
    travel = instance.get("duration_matrix") or instance["distance_matrix"]
    service, windows = instance["service_time"], instance["time_windows"]
    pickup_of = {delivery: pickup for pickup, delivery in instance["pairs"]}
    violations = []
    for route in routes:
        stops = [*route, route[0]]
        # When each stop would begin if the vehicle never waited.
        driven = [0.0] * len(stops)
        for place in range(1, len(stops)):
            here = stops[place - 1]
            driven[place] = driven[place - 1] + service[here] + travel[here][stops[place]]
        # Each limit ties two places: the later may begin at most so long after the earlier.
        ties = [(0, len(route), float(instance["max_duration"]))]
        for last in range(2, len(route)):
            pickup = pickup_of.get(stops[last], -1)
            for first in range(last - 1, 0, -1):
                if stops[first] == pickup:
                    ties.append((first, last, float(instance["max_ride"] + service[pickup])))
                    break
        broken = False
        for first, last, longest in ties:
            if driven[last] - driven[first] > longest + TOLERANCE:
                broken = True
                violations.append(
                    f"the way from {stops[first]} to {stops[last]} takes "
                    f"{driven[last] - driven[first] - longest:g} too long, even without waiting"
                )
        if not broken and (late := late_stop(stops, driven, ties, windows)) >= 0:
            violations.append(
                f"no timetable keeps max_ride and max_duration, and reaches {late} in its window"
            )
    return violations


def late_stop(
    stops: list[int], driven: list[float], ties: list[tuple[int, int, float]], windows: Any
) -> int:
    """A stop that the ties make late, or -1. No stop is put off further than they demand."""
    begins = [float(windows[stop][0]) for stop in stops]
    for turn in range(len(ties) + 1):
        for place in range(len(stops)):
            if place:
                arrival = begins[place - 1] + driven[place] - driven[place - 1]
                begins[place] = max(begins[place], arrival)
            if begins[place] > windows[stops[place]][1] + TOLERANCE:
                return stops[place] if turn else -1  # at first, it is the base's to report
        settled = True
        for first, last, longest in ties:
            if begins[last] - begins[first] > longest + TOLERANCE:
                begins[first], settled = begins[last] - longest, False
        if settled:
            break
    return -1
