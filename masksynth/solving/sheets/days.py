"""Each vehicle's day, stop by stop, in the user's own names and times."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from masksynth.checkers.capacity import loads
from masksynth.checkers.common import Kind, kind_of
from masksynth.checkers.timetable import is_over, visits
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.solving.result import Result
from masksynth.specs import Spec
from masksynth.specs.checking import builtin_view
from urs_core.instances.plain import Route, trips_of

_MOST_UNSERVED_SHOWN = 20


@dataclass(frozen=True)
class SheetStop:
    """A stop of a day. At a depot, the time from `start` to `departure` is loading."""

    node: int
    arrival: float
    start: float
    departure: float
    rests: tuple[tuple[float, float], ...]  # on the road to it
    load: float | None  # on leaving
    distance: float  # since the day began
    quantity: float | None  # delivered, or collected if it is negative

    @property
    def wait(self) -> float:
        return self.start - self.arrival

    @property
    def rested(self) -> float:
        return sum(ends - begins for begins, ends in self.rests)


@dataclass(frozen=True)
class DriverDay:
    """All that one vehicle drives, from where its day begins to where it ends."""

    number: int  # of its route, from 1
    kind: Kind
    route: Route
    stops: list[SheetStop]

    @property
    def title(self) -> str:
        return vehicle_title(self.kind, self.route.unit) or f"route {self.number}"

    def rests_at(self, stop: SheetStop) -> bool:
        """Whether the wait there is long enough to be a rest."""
        needed = self.kind.get("break_duration")
        return bool(needed and stop is not self.stops[0] and not is_over(needed, stop.wait))

    @property
    def vehicle_cells(self) -> tuple[str, str]:
        """The kind's name and the vehicle's number within it, as the sheets have them."""
        return self.kind["name"] or "", "" if self.route.unit is None else str(self.route.unit + 1)


class SheetPlan:
    """A result that has an objective, with the words and numbers that all of its files share."""

    def __init__(self, result: Result, spec: Spec) -> None:
        file = result.file
        self.result, self.file, self.spec = result, file, spec
        self.instance = builtin_view(file.problem, file.instance)
        self.ids = node_names(file)
        self.columns = file.sheet.columns if file.sheet else {}
        self.timed = (file.sheet is None or file.sheet.timed) and not spec.own_timetable
        self.clock_times = bool(file.sheet and file.sheet.clock_times)
        self.lon_lat = file.sheet.lon_lat if file.sheet else None
        self.places = set(self.instance.get("places", ()))
        self.now = self.instance["past"]["now"] if self.timed and "past" in self.instance else None
        if file.sheet and self.timed:
            self.instance["service_time"] = file.sheet.service
        self.days = [self._day(n, Route.of(route)) for n, route in enumerate(result.routes, 1)]

    def is_depot(self, node: int) -> bool:
        return node < max(self.instance["depots"], 1)

    def is_order(self, node: int) -> bool:
        return not self.is_depot(node) and node not in self.places

    @property
    def orders(self) -> int:
        return sum(map(self.is_order, range(len(self.ids))))

    @property
    def in_minutes(self) -> bool:
        return self.clock_times or self.lon_lat is not None

    @cached_property
    def violations_by_day(self) -> dict[int, list[str]]:
        """By route number, the plan's violations that the route also has on its own."""
        found = {day.number: list[str]() for day in self.days}
        if violations := set(self.result.violations):
            check = self.spec.check_for(self.file.instance, drop=True)
            with suppress(InputError):  # a checker may need the whole plan
                violations -= set(check([]))
            for day in self.days:
                with suppress(InputError):
                    found[day.number] = [v for v in check([day.route]) if v in violations]
        return found

    @cached_property
    def other_violations(self) -> list[str]:
        """Those of no single route, such as an order that is not served."""
        placed = set[str]().union(*self.violations_by_day.values())
        return [violation for violation in self.result.violations if violation not in placed]

    def time(self, value: float) -> str:
        """A time of the timetable, or nothing if that is unknown."""
        return self._clock(value) if self.timed else ""

    def windows(self, node: int) -> list[str]:
        """When service may start, without the ends that the sheet left blank."""
        if node in self.places:
            return []
        opens, closes = self.instance["time_windows"][node]
        closings = (
            self.instance["closed_between"][node] if "closed_between" in self.instance else []
        )
        begins, ends = [opens, *(span[1] for span in closings)], [span[0] for span in closings]
        words = [
            f"{self._clock(a)}–{self._clock(b)}"
            for a, b in zip(begins, [*ends, closes], strict=True)
        ]
        if self.file.sheet and node in self.file.sheet.never_closing:
            words[-1:] = [f"from {self._clock(begins[-1])}"] if begins[-1] else []
        return words

    def is_late(self, stop: SheetStop) -> bool:
        if not (self.timed and "time_windows" in self.instance and self.is_order(stop.node)):
            return False
        return is_over(stop.start, self.instance["time_windows"][stop.node][1])

    def has_begun(self, stop: SheetStop) -> bool:
        return self.now is not None and stop.start < self.now

    def wait(self, stop: SheetStop) -> str:
        if not self.timed:
            return ""
        return amount(round(stop.start) - round(stop.arrival) if self.clock_times else stop.wait)

    def _clock(self, value: float) -> str:
        """To the minute if the sheets had clock times."""
        if self.clock_times:
            return "{:02}:{:02}".format(*divmod(round(value), 60))
        return amount(value)

    def _day(self, number: int, route: Route) -> DriverDay:
        instance = self.instance
        if not instance["depots"] and 0 in route:  # a tour may be written from any node
            route = route.with_nodes(route[route.index(0) :] + route[: route.index(0)])
        kind, times = kind_of(instance, route), visits(instance, route)
        nodes, matrix = [visit.node for visit in times], instance["distance_matrix"]
        driven = accumulate((matrix[here][there] for here, there in pairwise(nodes)), initial=0)
        aboard: list[float | None] = [None] * len(nodes)
        handed: list[float | None] = [None] * len(nodes)
        if "demand" in instance:  # a vehicle is empty at the two ends of its day
            aboard = [0] * ("start_place" in kind)
            aboard += [load for trip in trips_of([route]) for load in loads(instance, trip)]
            aboard += [0] * (len(nodes) - len(aboard))
            handed = [instance["demand"][node] if self.is_order(node) else None for node in nodes]
        rows = zip(times, aboard, driven, handed, strict=True)
        return DriverDay(number, kind, route, [SheetStop(*visit, *more) for visit, *more in rows])


def lines_in_words(result: Result, with_routes: bool) -> Iterator[str]:
    """A feasible result for a terminal: its routes if wanted, and who is unserved, and why."""
    file, names = result.file, node_names(result.file)
    view = builtin_view(file.problem, file.instance)
    for number, route in enumerate(map(Route.of, result.routes if with_routes else []), start=1):
        title = vehicle_title(kind_of(view, route), route.unit)
        driver = f" ({title})" if title else ""
        between = ", " if any(" " in names[node] for node in route) else " "
        yield f"route {number}{driver}: {between.join(names[node] for node in route)}"
    unserved = () if file.problem.optional_customers else result.unserved
    for node, reason in unserved[:_MOST_UNSERVED_SHOWN]:
        yield f"unserved {names[node]}: {reason}"
    if hidden := unserved[_MOST_UNSERVED_SHOWN:]:
        yield f"and {len(hidden)} more unserved, which --json lists"


def node_names(file: InstanceFile) -> list[str]:
    return file.problem.planning(file.instance).get("ids") or list(map(str, range(file.nodes)))


def vehicle_title(kind: Kind, unit: int | None) -> str:
    """A vehicle in words, such as 'van #2'. Nothing where the instance lists no vehicles."""
    if kind["name"] is None:
        return ""
    name = f"kind {kind['name']}" if kind["name"].isdecimal() else kind["name"]
    return f"{name} #{(unit or 0) + 1}" if kind["count"] > 1 else name


def amount(value: float | None) -> str:
    """A number to three decimals, or to three digits if it is small."""
    if value is None:
        return ""
    return f"{value:.3g}" if 1e-9 < abs(value) < 0.1 else f"{round(value, 3) + 0:.15g}"
