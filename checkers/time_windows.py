"""Service starts inside each window, and closed routes are home when the depot closes."""

from .common import Instance, Route, Routes, listed, moment, named, tolerance, travel_times


def check(instance: Instance, routes: Routes) -> list[str]:
    return [late for route in routes if (late := _first_late_arrival(instance, route))]


def _first_late_arrival(instance: Instance, route: Route) -> str | None:
    times, windows = travel_times(instance), instance["time_windows"]
    service = instance["service_time"]
    depot = here = route[0]
    clock = windows[depot][0]
    for node in route[1:]:
        clock += times[here][node]
        opens, closes = windows[node]
        if clock > closes and clock > closes + tolerance(closes):
            return (
                f"route {listed(route, instance)} reaches customer {named(node, instance)} "
                f"at {moment(clock, instance)}, "
                f"after its time window closes at {moment(closes, instance)}"
            )
        clock = (clock if clock > opens else opens) + service[node]
        here = node
    if here == depot or instance.get("open_routes"):
        return None
    clock += times[here][depot]
    closes = windows[depot][1]
    if clock > closes and clock > closes + tolerance(closes):
        return (
            f"route {listed(route, instance)} is back at {moment(clock, instance)}, "
            f"after the depot's time window closes at {moment(closes, instance)}"
        )
    return None
