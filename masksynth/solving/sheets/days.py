"""Each vehicle's day, stop by stop, in the user's own names and times."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from masksynth.checkers.capacity import loads
from masksynth.checkers.common import kind_of
from masksynth.checkers.time_windows import Kind, Visit, visits
from masksynth.formats.instances import InstanceFile
from masksynth.solving.result import Result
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
    load: float | None  # on leaving
    distance: float  # since the day began

    @property
    def wait(self) -> float:
        return self.start - self.arrival


@dataclass(frozen=True)
class DriverDay:
    """All that one vehicle drives, with its depot at both ends and wherever it reloads."""

    number: int  # of its route, from 1
    kind: Kind
    unit: int | None
    stops: list[SheetStop]

    @property
    def title(self) -> str:
        return vehicle_title(self.kind, self.unit) or f"route {self.number}"


class SheetPlan:
    """A feasible result, with the words and numbers that all of its files share."""

    def __init__(self, result: Result) -> None:
        file = result.file
        self.result, self.file = result, file
        self.instance = builtin_view(file.problem, file.instance)
        self.ids = node_names(file)
        self.columns = file.sheet.columns if file.sheet else {}
        self.timed = file.sheet is None or file.sheet.timed
        self.clock_times = bool(file.sheet and file.sheet.clock_times)
        self.lon_lat = file.sheet.lon_lat if file.sheet else None
        if file.sheet and self.timed:
            self.instance["service_time"] = file.sheet.service
        self.days = [self._day(n, Route.of(route)) for n, route in enumerate(result.routes, 1)]

    def is_depot(self, node: int) -> bool:
        return node < max(self.instance["depots"], 1)

    def time(self, value: float) -> str:
        """A time of day: to the minute if the sheets had clock times. Nothing if it is unknown."""
        if not self.timed:
            return ""
        if self.clock_times:
            return "{:02}:{:02}".format(*divmod(round(value), 60))
        return amount(value)

    def window(self, node: int) -> str:
        """When service may start, without the ends that the sheet left blank."""
        opens, closes = self.instance["time_windows"][node]
        if self.file.sheet and node in self.file.sheet.never_closing:
            return f"from {self.time(opens)}" if opens else ""
        return f"{self.time(opens)}–{self.time(closes)}"

    def wait(self, stop: SheetStop) -> str:
        if not self.timed:
            return ""
        return amount(round(stop.start) - round(stop.arrival) if self.clock_times else stop.wait)

    def _day(self, number: int, route: Route) -> DriverDay:
        instance = self.instance
        if not instance["depots"] and 0 in route:  # a tour may be written from any node
            route = route.with_nodes(route[route.index(0) :] + route[: route.index(0)])
        times = _without_first_wait(visits(instance, route))
        nodes, matrix = [visit.node for visit in times], instance["distance_matrix"]
        driven = accumulate((matrix[here][there] for here, there in pairwise(nodes)), initial=0)
        aboard: list[float | None] = [None] * len(nodes)
        if "demand" in instance:  # the way home reads as an empty trip
            aboard = [load for trip in trips_of([nodes]) for load in loads(instance, trip)]
        stops = [SheetStop(*v, *rest) for v, *rest in zip(times, aboard, driven, strict=True)]
        return DriverDay(number, kind_of(instance, route), route.unit, stops)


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


def _without_first_wait(times: list[Visit]) -> list[Visit]:
    """Nobody leaves at dawn to wait at the first door. No service begins any later for it."""
    if len(times) < 2:
        return times
    home, first, *rest = times
    delay = first.start - first.arrival
    later = Visit(home.node, home.start + delay, home.start + delay, home.departure + delay)
    return [later, first._replace(arrival=first.start), *rest]
