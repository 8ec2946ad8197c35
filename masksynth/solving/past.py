"""What an earlier plan has done by the time of replanning, as `checkers/past.py` describes it."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from masksynth.checkers.common import kind_of, moment, named, way
from masksynth.checkers.past import needs_goods, vehicle_name
from masksynth.checkers.timetable import day_times
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.formats.spreadsheets.cells import clock_text
from masksynth.formats.spreadsheets.times import DAY
from masksynth.formats.text import quoted, suggestion
from masksynth.specs.checking import builtin_view
from urs_core.instances.plain import Instance, RecordedRoute, Route, Routes, listed_kinds

Driver = tuple[int | None, int | None]  # a kind and a unit

_NUMBERED = re.compile(r"(.*?)\s*#\s*(\d{1,9})")


def with_past(
    file: InstanceFile, earlier: Routes, now: float | str, out_of_service: Sequence[str]
) -> tuple[InstanceFile, Routes]:
    """The file with its `past`, and the earlier routes without what no vehicle will drive."""
    view = builtin_view(file.problem, file.instance)
    if not view["depots"] or view.get("no_travel_times"):
        raise InputError(f"{file.source}: --now needs a depot and travel times, as from --speed")
    if "past" in file.problem.fields:
        raise InputError(f"{file.source}: rename the spec's attribute past, which --now needs")
    names = [out_of_service] if isinstance(out_of_service, str) else out_of_service
    stopped = [_driver(name, file) for name in names]
    time, records, routes = _moment_of(now, view), {}, Routes()
    for route in earlier:
        driver = Route.of(route).vehicle, Route.of(route).unit
        record = _record(view, route, time, driver in stopped)
        if record:
            records[route[1]] = record
        if record and record["then"] == "stop":
            routes.append(Route.of(route).with_nodes(record["nodes"]))
        elif driver not in stopped:
            routes.append(route)
    past = {"now": time, "out_of_service": stopped, "days": records}
    return replace(file, instance=file.instance | {"past": past}), routes


def with_recorded_times(file: InstanceFile, routes: Routes) -> Routes:
    """Routes that remember their times, if those depend on a past."""
    view = builtin_view(file.problem, file.instance)
    if "past" not in view:
        return routes
    return [RecordedRoute.made(route, day_times(view, route)) for route in routes]


def times_of(view: Instance, route: list[int]) -> tuple[list[float], list[float]]:
    """A route's times as they came with it, and as they were before any rounding.

    Those that did not come with it follow from the others.
    """
    exact = day_times(view, route)
    if not isinstance(route, RecordedRoute):
        return exact, exact
    known = list(takewhile(math.isfinite, route.times))[: len(exact)]
    if any(abs(a - b) > 1.01 * route.rounding for a, b in zip(known, exact, strict=False)):
        exact = _earliest_times(view, route, known)
    return known + exact[len(known) :], exact


def _earliest_times(view: Instance, route: RecordedRoute, known: list[float]) -> list[float]:
    """The earliest that round to the known ones, so that rounding makes no plan late or long."""
    record = {"nodes": route[:], "times": known, "rounding": route.rounding, "then": "trip"}
    view, kind = view | {"past": {"now": 0, "days": {route[1]: record}}}, kind_of(view, route)
    opens, closes = kind["working_hours"]
    begins = max(opens, day_times(view, route)[-1] - kind["shift_limit"])
    later = {"vehicles": [kind | {"working_hours": [begins, closes]}]}
    return day_times(view | later, route)


def _moment_of(now: float | str, view: Instance) -> float:
    on_a_clock = view.get("clock_times") is True
    time = clock_text(now) if isinstance(now, str) else now
    if time is None:
        with suppress(ValueError):
            time = float(now)
        if time and on_a_clock and time <= 24:
            raise InputError(f"--now {now} could be hours or minutes; write it as 11:00")
    if isinstance(time, bool) or not isinstance(time, int | float) or not 0 <= time < math.inf:
        raise InputError(f"--now is {quoted(now)}; give a time such as 11:00, or a number from 0")
    opens = min(kind["working_hours"][0] for kind in view["vehicles"])
    closes = max(kind["working_hours"][1] for kind in view["vehicles"])
    is_after_midnight = on_a_clock and time < opens and time + DAY <= closes < opens + DAY
    return time + DAY * is_after_midnight


def _driver(name: str, file: InstanceFile) -> Driver:
    """A vehicle as the sheets name it, such as "van #2", or by its kind if that has only one."""
    kinds = listed_kinds(file.instance)
    if not kinds:
        raise InputError(f"--out-of-service names a vehicle, but {file.source} lists no vehicles")
    names, text = [kind["name"].casefold() for kind in kinds], str(name).strip().casefold()
    numbered = None if text in names else _NUMBERED.fullmatch(text)
    text = numbered[1] if numbered else text
    text = text if text in names else text.removeprefix("kind ")
    if names.count(text) != 1:
        known = [kind["name"] for kind in kinds]
        hint = suggestion(text, known) or f"; its vehicles are {quoted(known)}"
        fault = "several kinds of that name" if text in names else "no such vehicle"
        raise InputError(f"--out-of-service {quoted(name)}: the fleet has {fault}{hint}")
    kind = kinds[names.index(text)]
    number = int(numbered[2]) if numbered else int(kind["count"] == 1)
    if not 1 <= number <= kind["count"]:
        raise InputError(
            f"--out-of-service {quoted(name)}: say which, from "
            f"{kind['name']}#1 to {kind['name']}#{kind['count']}"
        )
    return names.index(text), number - 1


def _record(view: Instance, route: list[int], now: float, is_stopped: bool) -> Instance | None:
    """None if the vehicle has not begun, or is out of service before its first customer."""
    (times, exact), nodes, day = times_of(view, route), way(view, route), Route.of(route)
    lead, home = int("start_place" in kind_of(view, day)), day[0]
    starts, departures = times[1::3], times[2::3]
    # Its way has no end if an earlier replanning has taken it out of service.
    recorded = len(route.times) // 3 if isinstance(route, RecordedRoute) else 0
    is_stopped = is_stopped or (recorded == lead + len(day) < len(nodes) and starts[-2] < now)
    if is_stopped:
        fixed = sum(1 for _ in takewhile(lambda start: start < now, starts[: lead + len(day)]))
        done, then = day[: max(fixed - lead, 0)], "stop"
        done = done[:-1] if done and done[-1] == home else done
    elif starts[0] >= now:
        return None
    else:
        fixed = 1 + sum(1 for _ in takewhile(lambda left: left <= now, departures))
        done, then = _begun_part(day, nodes, starts, fixed - lead, lead, now)
    if len(done) < 2:
        return None
    known = 3 * (lead + len(done))
    known += 1 if then == "depot" else 3 if then == "end" else 0
    record = {"vehicle": day.vehicle, "unit": day.unit, "nodes": done, "then": then}
    aboard = _aboard(view, day, done, then, now)
    return record | {"times": exact[:known], "rounding": 0.0, "aboard": aboard}


def _begun_part(
    day: Route, nodes: list[int], starts: list[float], fixed: int, lead: int, now: float
) -> tuple[list[int], str]:
    """The nodes that stay, and what the vehicle may do then. It has set out for `fixed` of them."""
    returns = len(nodes) > lead + len(day) and nodes[-1] == day[0]
    if fixed > len(day):
        return day[:], "depot" if returns else "end"
    fixed = max(fixed, 1)
    if day[fixed - 1] != day[0]:
        return day[:fixed], "trip"
    if fixed > 1 and returns and starts[lead + fixed - 1] >= now:
        return day[: fixed - 1], "depot"
    return day[: fixed + 1], "trip"  # it is loading, or has gone out of its way to load


def _aboard(view: Instance, day: Route, done: list[int], then: str, now: float) -> list[int]:
    picked_up = {last for first, last in view.get("pairs", ()) if first in done} - set(done)
    if picked_up and then == "stop":
        raise InputError(
            f"{_who(view, day)} has picked up goods for {named(min(picked_up), view)} by "
            f"{moment(now, view)}, which no other vehicle can fetch; give a later --now"
        )
    trip = takewhile(lambda node: node != day[0], day[len(done) :] if then == "trip" else ())
    return [node for node in trip if node in picked_up or needs_goods(view, node)]


def _who(view: Instance, day: Route) -> str:
    return vehicle_name(view, day.vehicle, day.unit)
