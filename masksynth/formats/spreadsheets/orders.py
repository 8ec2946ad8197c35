"""A sheet of orders, with its fleet and matrices, as the keys of an instance."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from masksynth.formats import distances
from masksynth.formats.lines import Parsed, SheetExtras
from masksynth.formats.spreadsheets import cells, fleet
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.formats.spreadsheets.matrices import read_matrix
from masksynth.formats.spreadsheets.table import (
    Cell,
    SheetTable,
    column_key,
    header_of,
    parse_table,
    spellings_of,
)
from masksynth.formats.text import quoted, suggestion
from urs_core.problem.problem import Problem
from urs_core.problem.variants import variant

COLUMNS = {
    "id": ("order id",),
    "lat": ("latitude",),
    "lon": ("longitude", "lng", "long"),
    "open": ("opens",),
    "close": ("closes",),
    "service": ("service time",),
    "release_time": ("release",),
    **dict.fromkeys(("type", "x", "y", "demand", "penalty", "pickup_id"), ()),
}
_SPELLINGS = spellings_of(COLUMNS)
_TIME_COLUMNS = ("open", "close", "release_time")
_PLAIN_TYPES = {"", "depot", "customer", "order"}
_MOST_NAMED_COLUMNS = 20
_DEGREES_TO_LAND = 5  # from 0, 0
_MARK_DEPOT = 'write "depot" in the column type of the real depot'
# A problem's fields that the columns above and the matrices fill.
_READ_APART = {"coordinates", "distance_matrix", "duration_matrix", "time_windows", "service_time"}
_READ_APART |= {"demand", "pairs"}


def recognises(head: str) -> bool:
    return header_of(head, _is_known) is not None


def parse(text: str, source: str, companions: Companions, spec: Problem | None) -> Parsed:
    """`spec` is the problem that the user asks for. Without one, it follows from the columns."""
    table = parse_table(text, source, _is_known, "column names such as id, lat, lon and demand")
    return _Orders(table, companions, spec).parsed()


def _is_known(title: str) -> bool:
    return column_key(title) in _SPELLINGS


class _Orders:
    """One reading of the sheets. Each step adds keys to `data`, and its choices to `notes`."""

    def __init__(self, table: SheetTable, companions: Companions, spec: Problem | None) -> None:
        self.table, self.companions, self.spec = table, companions, spec
        self.attributes = {a.name: a for a in spec.attributes} if spec else {}
        self.data: dict[str, Any] = {}
        self.notes: list[str] = []
        self.lon_lat: list[list[float]] | None = None
        self.times = cells.TimesOfDay()
        self.fleet_used = {*fleet.COLUMNS, *self.attributes}
        self.fleet = None
        if companions.vehicles is not None:
            self.fleet = fleet.read_fleet(companions.vehicles, list(self.attributes.values()))
        self.used = set(COLUMNS)
        self.further = ["capacity"] * (self.fleet is None) + [
            name
            for name in (spec.fields if spec else ())
            if name not in _READ_APART or name in self.attributes
        ]
        table.find_columns(spellings_of(COLUMNS | dict.fromkeys(self.further, ())))
        if len(table.rows) < 2:
            raise table.error(
                f"list a depot and at least one order below row {table.header.number}"
            )
        numbers = [str(node) for node in range(len(table.rows))]
        ids = cells.distinct_names(table.column("id")) if table.has("id") else numbers
        id_of = {row.number: name for row, name in zip(table.rows, ids, strict=True)}
        self.depots = self._move_depots_first()
        self.ids = [id_of[row.number] for row in table.rows]

    def parsed(self) -> Parsed:
        positions, lengths = self._places()
        service = self._per_order("service", cells.minutes)
        self._loads()
        kinds = self._kinds()
        timed = self._wants_windows()
        travel = self._travel_times(lengths, timed)
        problem = self._problem(timed)
        if problem.has_windows:
            self.data["time_windows"] = self._windows(kinds, travel, service, problem)
        if problem.has_windows or kinds:
            self.data["service_time"] = service
        if kinds:
            self.data["vehicles"] = [kind for kind in kinds if kind["count"]]
        self._further_fields(problem)
        self.data |= {"ids": self.ids, "depots": self.depots if problem.depots else None}
        extras = SheetExtras(
            lon_lat=self.lon_lat,
            clock_times=self.times.on_a_clock,
            timed=self.lon_lat is None or "duration_matrix" in self.data,
            service=service,
            never_closing={n for n, cell in enumerate(self.table.column("close")) if not cell.text},
            columns=self._carried_columns(),
        )
        return Parsed(
            self.data, positions=positions, notes=self.notes, problem=problem, sheet=extras
        )

    def _fills(self, name: str) -> bool:
        """Whether a column of ours has values. A spec's attribute of that name wins."""
        return name not in self.attributes and self.table.fills(name)

    def _per_order(self, name: str, read: Callable[[Cell], Any], blank: Any = 0) -> list[Any]:
        if not self._fills(name):
            return [blank] * len(self.ids)
        column = self.table.column(name)
        for cell in column[: self.depots]:
            if cell.text and read(cell):
                mend = (
                    "give loading_time in the fleet's sheet" if name == "service" else _MARK_DEPOT
                )
                raise cell.error(
                    f"this row is a depot, which has no {name}; leave it blank, or {mend}"
                )
        orders = (read(cell) if cell.text else blank for cell in column[self.depots :])
        return [blank] * self.depots + list(orders)

    def _move_depots_first(self) -> int:
        table = self.table
        marked = [cell.row for cell in table.column("type") if cell.text.casefold() == "depot"]
        if len(marked) == len(table.rows):
            raise table.column("type")[-1].error("every row is a depot; list the orders too")
        if marked != table.rows[: len(marked)]:
            numbers = {row.number for row in marked}
            table.rows.sort(key=lambda row: row.number not in numbers)
            self.notes.append(
                "the depots are not the first rows, so nodes are renumbered, depots first"
            )
        return len(marked) or 1

    def _places(self) -> tuple[list[list[float]] | None, distances.Matrix]:
        """Where to draw the nodes, and their distances."""
        table, given, positions, lengths = self.table, self.companions, None, None
        for one, other in (("lat", "lon"), ("lon", "lat"), ("x", "y"), ("y", "x")):
            if table.has(one) and not (one in "xy" and table.has("lat")):
                table.require(other, f"to go with {one}")
        if table.has("lat"):
            north = [cells.degrees(cell, latitude=True) for cell in table.column("lat")]
            east = [cells.degrees(cell, latitude=False) for cell in table.column("lon")]
            self._refuse_null_island(north, east)
            self.lon_lat = np.column_stack([east, north]).tolist()
            positions = distances.flat_map(np.column_stack([north, east])).tolist()
            lengths = distances.great_circle(np.column_stack([north, east]))
            self.used -= {"x", "y"}
        elif table.has("x"):
            points = zip(table.column("x"), table.column("y"), strict=True)
            positions = [[cells.number(cell, signed=True) for cell in point] for point in points]
            self.data["coordinates"], lengths = positions, distances.euclidean(positions)
        if given.distance_matrix is not None:
            lengths = read_matrix(given.distance_matrix, self.ids, cells.number)
        elif lengths is None:
            raise table.error(
                f"row {table.header.number} has no columns lat and lon, or x and y; "
                "add them, or pass --distance-matrix"
            )
        elif table.has("lat"):
            self.notes.append(
                "distances are along the great circle, not the road; "
                "--distance-matrix and --duration-matrix give real ones"
            )
        if given.distance_matrix is not None or table.has("lat"):
            self.data["distance_matrix"] = lengths
        return positions, lengths

    def _refuse_null_island(self, north: list[float], east: list[float]) -> None:
        away = np.hypot(north, east)
        if away.min() == 0 < away.max() and away[away > 0].min() > _DEGREES_TO_LAND:
            raise self.table.column("lat")[away.argmin()].error(
                "0, 0 is in the sea, and is what a geocoder gives for an address that it cannot "
                "find; give the real place"
            )

    def _loads(self) -> None:
        demand = self._per_order("demand", partial(cells.number, signed=True))
        if self._fills("pickup_id"):
            self.data["pairs"] = self._pairs(demand)
        if any(demand) and self.fleet:
            self.fleet.require("capacity", "since the orders have a demand")
        self.data["demand"] = demand
        if self._fills("penalty") and not (self.spec and "penalty" in self.spec.fields):
            self.data["penalty"] = self._per_order("penalty", cells.number, blank=None)

    def _pairs(self, demand: list[float]) -> list[list[int]]:
        """Each delivery's row names its pickup. Either row may give the amount."""
        node_of = {name: node for node, name in enumerate(self.ids) if node >= self.depots}
        column, partner = self.table.column("pickup_id"), dict[int, int]()
        for delivery, cell in enumerate(column):
            if not cell.text:
                continue
            pickup = cells.node(cell, node_of, "an order")
            if column[pickup].text or pickup in partner or delivery < self.depots:
                raise cell.error("each shipment needs two rows of its own, a pickup and a delivery")
            amounts = {abs(demand[pickup]), abs(demand[delivery])}
            if len(amounts - {0}) > 1:
                raise self.table.column("demand")[delivery].error(
                    f"it differs from the demand of its pickup, in row {column[pickup].row.number}"
                )
            partner[pickup], demand[pickup], demand[delivery] = (
                delivery,
                -max(amounts),
                max(amounts),
            )
        for node in sorted({*node_of.values()} - {*partner, *partner.values()}):
            raise column[node].error("it is blank, and no delivery names this row as its pickup")
        return [list(pair) for pair in partner.items()]

    def _kinds(self) -> list[dict[str, Any]]:
        if self.fleet is None:
            return []
        attributes = list(self.attributes.values())
        return fleet.kinds_in(self.fleet, self.ids, self.depots, attributes, self.times)

    def _wants_windows(self) -> bool:
        by_fleet = self.fleet is not None and any(map(self.fleet.fills, fleet.TIME_COLUMNS))
        by_spec = self.spec is not None and self.spec.has_windows
        return by_fleet or by_spec or any(map(self._fills, _TIME_COLUMNS))

    def _travel_times(self, lengths: distances.Matrix, timed: bool) -> distances.Matrix:
        given = self.companions
        if given.duration_matrix is not None:
            self.data["duration_matrix"] = read_matrix(
                given.duration_matrix, self.ids, cells.minutes
            )
            if given.speed is not None:
                self.notes.append("--speed is not used, since --duration-matrix gives the times")
        elif given.speed is not None:
            self.data["duration_matrix"] = lengths * 60 / given.speed
        elif timed and (self.table.has("lat") or self._has_clock_times()):
            raise self.table.error(
                "there are times to keep, but no travel times; "
                "pass --speed in km/h, or --duration-matrix in minutes"
            )
        return self.data.get("duration_matrix", lengths)

    def _has_clock_times(self) -> bool:
        for name in filter(self._fills, _TIME_COLUMNS):
            for cell in self.table.column(name):
                self.times.read(cell)
        return self.times.on_a_clock

    def _problem(self, timed: bool) -> Problem:
        """The spec's problem or the simplest one, with each rule that the columns call for."""
        demand, paired = self.data["demand"], "pairs" in self.data
        if (problem := self.spec) is None:
            if self.fleet or self.table.fills("capacity"):
                problem = variant("pdcvrp" if paired else "cvrpb" if min(demand) < 0 else "cvrp")
            elif any(demand) or self.depots > 1 or "penalty" in self.data:
                raise self.table.error("these orders need vehicles; pass --vehicles FLEET.csv")
            else:
                problem = variant("pdtsp" if paired else "tsptw" if timed else "tsp")
        if problem.paired:
            self.table.require("pickup_id", "with the id of its pickup in each delivery's row")
        if paired and not problem.paired:
            raise self.table.error(
                "column 'pickup_id' needs a spec with pairs, such as base: pdcvrp"
            )
        if min(demand) < 0 and not (problem.signed_demand or paired):
            raise self.table.column("demand")[int(np.argmin(demand))].error(
                "a negative demand is picked up, which needs a spec such as base: cvrpb"
            )
        if "demand" not in problem.fields or "demand" in self.attributes:
            self.used.discard("demand")
            del self.data["demand"]
        if timed and not problem.depots:
            raise self.table.error("the sheet has times, which need a spec such as base: tsptw")
        added = ["time_windows"] * timed + ["multi_depot"] * (self.depots > 1)
        return problem.with_constraints(*added)

    def _windows(
        self,
        kinds: list[dict[str, Any]],
        travel: distances.Matrix,
        service: list[float],
        problem: Problem,
    ) -> list[list[float]]:
        """A blank end of a window is so early or so late that it holds nobody up."""
        blank = [Cell(self.table, row, None) for row in self.table.rows]
        ends = (self.table.column(n) if self._fills(n) else blank for n in ("open", "close"))
        spans = [self.times.read_span(*pair) for pair in zip(*ends, strict=True)]
        releases = self._per_order("release_time", self.times.read)
        if any(releases):
            self.data["release_time"] = releases
        self.times.refuse_doubtful()
        if self.times.look_like_hours and "duration_matrix" in self.data:
            self.notes.append("times without a colon are read as minutes; write 8 o'clock as 08:00")
        hours = [kind["working_hours"] for kind in kinds]
        last = max(time or 0 for span in (*spans, *hours, releases) for time in span)
        closings = [closes for _, closes in spans[: self.depots]]
        if None in closings or problem.open_routes:
            loading = max((kind.get("loading_time", 0) for kind in kinds), default=0)
            last += int(sum(service) + len(spans) * (2 * travel.max() + loading)) + 1
        windows = [[opens or 0, last if closes is None else closes] for opens, closes in spans]
        if self.fleet:
            fleet.refuse_hours_outside(self.fleet, kinds, windows, self.times.on_a_clock)
        return windows

    def _further_fields(self, problem: Problem) -> None:
        """The spec's attributes and the base's other keys, from columns of their names."""
        for name in dict.fromkeys(self.further):
            field, attribute = problem.fields.get(name), self.attributes.get(name)
            read = (
                partial(cells.attribute_value, attribute=attribute) if attribute else cells.number
            )
            if field is None or (name == "capacity" and self.fleet):
                continue
            if attribute and attribute.per == "vehicle":
                if self.fleet is None:
                    raise self.table.error(f"the spec has {name} for each vehicle; pass --vehicles")
            elif field.axis == "instance":
                self._shared_value(name, read)
            elif field.axis == "node" and field.width == 1:
                self.table.require(name, "since the spec has it for each order")
                lead = self.depots if problem.depots else 0
                nothing = None if attribute and attribute.values else 0
                column = self.table.column(name)
                first = [read(c) if c.text else nothing for c in column[lead : self.depots]]
                self.data[name] = [nothing] * lead + first + list(map(read, column[self.depots :]))
                self.used.add(name)
            else:
                raise self.table.error(f"the spec's {name} fits in no column; give a JSON instance")

    def _shared_value(self, name: str, read: Callable[[Cell], Any]) -> None:
        """One value for the whole day, in any row of either sheet."""
        if name in fleet.COLUMNS and name not in self.attributes and self.fleet:
            return  # each vehicle has its own
        sheets = [self.table, *([self.fleet] if self.fleet else [])]
        given = [cell for sheet in sheets for cell in sheet.column(name) if cell.text]
        if not given:
            mend = "pass --vehicles FLEET.csv, or " if name == "capacity" else ""
            raise self.table.error(f"{name} is missing; {mend}add a column {name!r} with its value")
        self.data[name] = read(given[0])
        self.used.add(name)
        for cell in given:
            if read(cell) != self.data[name]:
                raise cell.error(
                    f"the spec has one {name} for all, which is {quoted(given[0].text)}"
                )

    def _carried_columns(self) -> dict[str, list[str]]:
        """All that a driver may want to read: the spec's columns, and those that are not ours."""
        if {cell.text.casefold() for cell in self.table.column("type")} - _PLAIN_TYPES:
            self.used.discard("type")
        if others := self.table.other_columns(*self.used):
            known = [name for name in COLUMNS if not self.table.has(name)]
            self.notes.append(f"columns only carried to the stop sheet: {_listed(others, known)}")
        if self.fleet and (others := self.fleet.other_columns(*self.fleet_used)):
            known = [name for name in fleet.COLUMNS if not self.fleet.has(name)]
            self.notes.append(
                f"columns of {self.fleet.source} that are not read: {_listed(others, known)}"
            )
        per_order = {name for name, each in self.attributes.items() if each.per == "customer"}
        return self.table.other_columns(*(self.used - per_order))


def _listed(titles: dict[str, list[str]], known: list[str]) -> str:
    named = [
        quoted(title)
        + (f" ({hint[2:]})" if (hint := suggestion(title.lower(), known, 0.75)) else "")
        for title in list(titles)[:_MOST_NAMED_COLUMNS]
    ]
    return ", ".join(named) + ", ..." * (len(titles) > len(named))
