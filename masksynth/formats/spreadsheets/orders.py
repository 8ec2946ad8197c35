"""A sheet of orders, with its fleet and matrices, as the keys of an instance."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from masksynth.formats.forbidden_arcs import longest_below
from masksynth.formats.lines import Parsed, SheetExtras
from masksynth.formats.spreadsheets import cells, fleet, times, windows
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.formats.spreadsheets.headers import Headers, refuse_unused
from masksynth.formats.spreadsheets.measures import Measures
from masksynth.formats.spreadsheets.pairs import pairs_in
from masksynth.formats.spreadsheets.places import Places
from masksynth.formats.spreadsheets.table import Cell, Sheet, column_key, header_of, parse_table
from masksynth.formats.spreadsheets.unread import refuse_unread_rules
from masksynth.formats.spreadsheets.workbooks.worksheet import Worksheet
from masksynth.formats.text import quoted
from urs_core.problem.problem import Problem
from urs_core.problem.variants import variant

COLUMNS = {
    "id": ("order id",),
    "lat": ("latitude",),
    "lon": ("longitude", "lng", "long"),
    "open": ("opens", "open1"),
    "close": ("closes", "close1"),
    "open2": ("opens2",),
    "close2": ("closes2",),
    "service": ("service time",),
    "release_time": ("release",),
    **dict.fromkeys(("type", "x", "y", "demand", "penalty", "pickup_id"), ()),
}
_TIME_COLUMNS = (*windows.COLUMNS, "release_time")
_MOST_NAMED_COLUMNS = 20
_MARK_DEPOT = 'write "depot" in the column type of the real depot'
# A problem's fields that the columns above and the matrices fill.
_READ_APART = {"coordinates", "distance_matrix", "duration_matrix", "time_windows", "service_time"}
_READ_APART |= {"demand", "pairs"}


def recognises(head: str, companions: Companions) -> bool:
    return header_of(head, Headers(COLUMNS, companions).is_known) is not None


def parse(sheet: Sheet, source: str, companions: Companions, spec: Problem | None) -> Parsed:
    """`spec` is the problem that the user asks for. Without one, it follows from the columns."""
    return _Orders(sheet, source, fleet.with_own_fleet(companions, sheet, source), spec).parsed()


class _Orders:
    """One reading of the sheets. Each step adds keys to `data`, and its choices to `notes`."""

    def __init__(self, sheet: Sheet, source: str, given: Companions, spec: Problem | None) -> None:
        self.companions, self.spec = given, spec
        self.attributes = {a.name: a for a in spec.attributes} if spec else {}
        self.data: dict[str, Any] = {}
        self.notes: list[str] = []
        if not isinstance(sheet, str) and (unread := _unread_sheets(sheet, source, given)):
            self.notes.append(f"sheets of {source} that are not read: {_listed(unread)}")
        self.measures = Measures()
        self.used = set(COLUMNS)
        self.never_closing = set[int]()
        self.further = ["capacity"] * (given.vehicles is None) + [
            name
            for name in (spec.fields if spec else ())
            if name not in _READ_APART or name in self.attributes
        ]
        headers = Headers(COLUMNS | dict.fromkeys(self.further, ()), given)
        expected = "column names such as id, lat, lon and demand, or one that --column names"
        table = self.table = parse_table(sheet, source, headers.is_known, expected)
        headers.find(table)
        sheets, self.fleet = [(table, headers)], None
        if given.vehicles is not None:
            fleet_headers = fleet.headers(given, list(self.attributes.values()))
            self.fleet = fleet.read_fleet(given.vehicles, fleet_headers)
            sheets.append((self.fleet, fleet_headers))
        refuse_unused(given, sheets)
        if len(table.rows) < 2:
            raise table.error(
                f"list a depot and at least one order below row {table.header.number}"
            )
        numbers = [str(node) for node in range(len(table.rows))]
        self.listed = cells.distinct_names(table.column("id")) if table.has("id") else numbers
        id_of = {row.number: name for row, name in zip(table.rows, self.listed, strict=True)}
        self.orders = self._sort_rows()
        self.depots = self.orders.start
        self.ids = [id_of[row.number] for row in table.rows]
        written = [cell for name in _TIME_COLUMNS for cell in self._column(name)]
        if self.fleet:
            written += self.fleet.column("start") + self.fleet.column("end")
        self.times = times.TimesOfDay(written, real=bool(given.speed or given.duration_matrix))

    def parsed(self) -> Parsed:
        places = Places(self.table, self.companions, self.ids, self.listed)
        self.data |= places.data
        if places.lon_lat:
            self.used -= {"x", "y"}
        service = self._per_order("service", cells.minutes)
        kinds = self._kinds()  # first, so that loads are in the unit of the capacities
        self._loads()
        self._refuse_unread_rules()
        timed = self._wants_windows()
        problem = self._problem(timed)
        day: times.Span = None, None
        if problem.has_windows:
            day = self._windows(kinds, longest_below(places.travel), service, problem)
        if problem.has_windows or kinds:
            self.data["service_time"] = service
        if kinds:
            self.data["vehicles"] = [kind for kind in kinds if kind["count"]]
        self._further_fields(problem)
        self._refuse_doubtful_attributes(day)
        if self.orders.stop < len(self.ids):
            self.data["places"] = list(range(self.orders.stop, len(self.ids)))
        self.data |= {"ids": self.ids, "depots": self.depots if problem.depots else None}
        extras = SheetExtras(
            lon_lat=places.lon_lat,
            clock_times=self.times.on_a_clock,
            timed=places.lon_lat is None or "duration_matrix" in self.data,
            service=service,
            never_closing=self.never_closing if problem.has_windows else set(range(len(self.ids))),
            columns=self._carried_columns(),
        )
        notes = [*places.notes, *self.measures.notes, *self.notes]
        return Parsed(
            self.data, positions=places.positions, notes=notes, problem=problem, sheet=extras
        )

    def _fills(self, name: str) -> bool:
        """Whether a column of ours has values. A spec's attribute of that name wins."""
        return name not in self.attributes and self.table.fills(name)

    def _column(self, name: str) -> list[Cell]:
        """The cells of a column of ours, which are blank if the spec has taken its name."""
        if name not in self.attributes:
            return self.table.column(name)
        return [Cell(self.table, row, None, name) for row in self.table.rows]

    def _per_order(self, name: str, read: Callable[[Cell], Any], blank: Any = 0) -> list[Any]:
        values = []
        for node, cell in enumerate(self._column(name)):
            value = read(cell) if cell.text else blank
            if value and node >= self.orders.stop:
                raise cell.error(f"this row is a place, which has no {name}; leave it blank")
            if value and node < self.depots:
                mend = (
                    "give loading_time in the fleet's sheet" if name == "service" else _MARK_DEPOT
                )
                raise cell.error(
                    f"this row is a depot, which has no {name}; leave it blank, or {mend}"
                )
            values.append(value if node in self.orders else blank)
        return values

    def _type(self, cell: Cell) -> str:
        found, own = cells.TYPES.get(column_key(cell.text)), self.attributes.get("type")
        has_own_place = own and "place" in (str(value).casefold() for value in own.values)
        if (own and not found) or (has_own_place and found == "place"):
            return "order"
        if found:
            return found
        raise cell.error(
            f"{quoted(cell.text)} is no type that is read; write depot, delivery, pickup or place, "
            f"or if the column means something else, pass --carry {quoted(cell.title)} and put the "
            "depot in the first row"
        )

    def _sort_rows(self) -> range:
        """Put the depots first and the places last, and return the nodes between them."""
        table, column = self.table, self.table.column("type")
        ranks = [{"depot": 0, "place": 2}.get(self._type(cell), 1) for cell in column]
        orders = range(ranks.count(0) or 1, len(ranks) - ranks.count(2))
        if not orders:
            what = "a depot or a place" if 2 in ranks else "a depot"
            raise column[-1].error(f"every row is {what}; list the orders too")
        if ranks != sorted(ranks):
            rank_of = {row.number: rank for row, rank in zip(table.rows, ranks, strict=True)}
            table.rows.sort(key=lambda row: rank_of[row.number])
            self.notes.append(
                "nodes are renumbered: depots first, then orders, then places"
                if 2 in ranks
                else "the depots are not the first rows, so nodes are renumbered, depots first"
            )
        return orders

    def _loads(self) -> None:
        demand = self._per_order("demand", partial(self.measures.load, signed=True))
        paired = self._fills("pickup_id")
        for node, cell in enumerate(self.table.column("type") if self._fills("type") else ()):
            kind, has_pickup = self._type(cell), self.table.cell(cell.row, "pickup_id").text
            if kind in ("pickup", "delivery") and node < self.depots:
                raise cell.error(f"the first row is the depot, unless you {_MARK_DEPOT}")
            if paired and kind == ("pickup" if has_pickup else "delivery"):
                raise cell.error("only a delivery has a pickup_id, and each delivery needs one")
            if kind == "delivery" and demand[node] < 0 and not paired:
                raise cell.error("its demand is negative, which means a pickup; change one of them")
            if kind == "pickup":
                demand[node] = -abs(demand[node])
        if paired:
            self.data["pairs"] = pairs_in(self.table, self.ids, self.orders, demand)
        if any(demand) and self.fleet:
            self.fleet.require("capacity", "since the orders have a demand")
        self.data["demand"] = demand
        if self._fills("penalty") and not (self.spec and "penalty" in self.spec.fields):
            self.data["penalty"] = self._per_order("penalty", self.measures.money, blank=None)

    def _kinds(self) -> list[dict[str, Any]]:
        if self.fleet is None:
            return []
        attributes = list(self.attributes.values())
        return fleet.kinds_in(
            self.fleet, self.ids, self.orders, attributes, self.times, self.measures
        )

    def _refuse_unread_rules(self) -> None:
        own = self.attributes.values()
        of_orders = [*COLUMNS, *(a.name for a in own if a.per in ("customer", "instance"))]
        of_fleet = [*fleet.COLUMNS, *(a.name for a in own if a.per in ("vehicle", "instance"))]
        words = {*cells.TYPES, *(name.casefold().split()[0] for name in self.ids)}
        words |= {str(value).casefold() for a in own for value in (*a.values, "yes", "no")}
        unloaded = self.spec is not None and "demand" not in self.spec.fields
        has_demand = unloaded or any(self.data["demand"])
        refuse_unread_rules(
            self.table, self.fleet, (of_orders, of_fleet), self.depots, has_demand, words
        )

    def _wants_windows(self) -> bool:
        ours = fleet.time_columns(list(self.attributes.values()))
        by_fleet = self.fleet is not None and any(map(self.fleet.fills, ours))
        by_spec = self.spec is not None and self.spec.has_windows
        timed = by_fleet or by_spec or any(map(self._fills, _TIME_COLUMNS))
        needs_travel = timed and "duration_matrix" not in self.data
        if needs_travel and (self.table.has("lat") or self._has_clock_times()):
            raise self.table.error(
                "there are times to keep, but no travel times; "
                "pass --speed in km/h, or --duration-matrix in minutes"
            )
        return timed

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
                "this is picked up, which needs a spec such as base: cvrpb"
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
        longest_leg: float,
        service: list[float],
        problem: Problem,
    ) -> times.Span:
        """Add the windows, and return the hours in which vehicles can be out.

        A blank end of a window is so early or so late that it holds nobody up.
        """
        read = self.times
        found = windows.Windows(self._column, self.orders, kinds, read)
        day, spans = found.day, found.spans
        releases = self._per_order("release_time", read.read)
        releases = [read.fitted((release, None), day)[0] for release in releases]
        if any(releases):
            self.data["release_time"] = releases
        read.refuse_doubtful()
        if "duration_matrix" in self.data:
            read.refuse_unlikely_minutes()
        if self.fleet and (read.on_a_clock or self.table.has("lat")):
            fleet.refuse_bare_hours(self.fleet, list(self.attributes.values()))
        hours = [kind["working_hours"] for kind in kinds]
        closed = [closing for closings in found.closed_between for closing in closings]
        last = max(time or 0 for span in (*spans, *closed, *hours, releases) for time in span)
        if problem.open_routes or any(closes is None for _, closes in spans[: self.depots]):
            driving = 2 * len(spans) * longest_leg
            besides = (fleet.time_not_driving(kind, driving, len(spans)) for kind in kinds)
            last += int(sum(service) + driving + max(besides, default=0)) + 1
        filled = [[opens or 0, last if closes is None else closes] for opens, closes in spans]
        if self.fleet:
            fleet.refuse_hours_outside(self.fleet, kinds, filled, read.on_a_clock)
        self.data["time_windows"] = filled
        if closed:
            self.data["closed_between"] = found.closed_between
        self.never_closing = {node for node, (_, closes) in enumerate(spans) if closes is None}
        return day

    def _refuse_doubtful_attributes(self, day: times.Span) -> None:
        """An attribute such as 2:00 may be a time of day or a length of time."""
        for cell, minutes in self.measures.clocks:
            if self.times.fitted((minutes, None), day)[0] != minutes:
                raise cell.error(
                    f"{quoted(cell.text)} may be on the next day; write 2 AM of that as 26:00, "
                    "and a length of time in minutes"
                )
        for clock in {cell.name: cell for cell, _ in self.measures.clocks}.values():
            for cell in clock.table.column(clock.name):
                if cell.text.isdecimal() and 0 < int(cell.text) <= 24 and not cell.unit:
                    raise cell.error(
                        f"{quoted(cell.text)} could be hours or minutes; "
                        f"write it like {quoted(clock.text)}"
                    )

    def _further_fields(self, problem: Problem) -> None:
        """The spec's attributes and the base's other keys, from columns of their names."""
        for name in dict.fromkeys(self.further):
            field, attribute = problem.fields.get(name), self.attributes.get(name)
            if field is None or (name == "capacity" and self.fleet):
                continue
            read: Callable[[Cell], Any] = partial(self.measures.amount, group=field.unit)
            if attribute:
                read = partial(self.measures.attribute, attribute=attribute)
            has_default = attribute is not None and attribute.default is not None
            if attribute and attribute.per == "vehicle":
                if self.fleet is None:
                    raise self.table.error(f"the spec has {name} for each vehicle; pass --vehicles")
            elif field.axis == "instance":
                self._shared_value(name, read, has_default)
            elif field.axis == "node" and field.width == 1:
                if not has_default:
                    self.table.require(name, "since the spec has it for each order")
                lead = self.depots if problem.depots else 0
                nothing = None if attribute and attribute.values else 0
                column = self.table.column(name)
                first = [read(c) if c.text else nothing for c in column[lead : self.depots]]
                own = [read(column[node]) for node in self.orders]
                unused = attribute.values[0] if attribute and attribute.values else 0
                places = [read(c) if c.text else unused for c in column[self.orders.stop :]]
                self.data[name] = [nothing] * lead + first + own + places
                self.used.add(name)
            elif not has_default:
                raise self.table.error(f"the spec's {name} fits in no column; give a JSON instance")

    def _shared_value(self, name: str, read: Callable[[Cell], Any], has_default: bool) -> None:
        """One value for the whole day, in any row of either sheet."""
        if name in fleet.COLUMNS and name not in self.attributes and self.fleet:
            return  # each vehicle has its own
        sheets = [self.table, *([self.fleet] if self.fleet else [])]
        given = [cell for sheet in sheets for cell in sheet.column(name) if cell.text]
        if not given and has_default:
            return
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
        if {"pickup", "delivery"} & set(map(self._type, self.table.column("type"))):
            self.used.discard("type")
        if others := self.table.other_columns(*self.used, "type"):
            self.notes.append(f"columns only carried to the stop sheet: {_listed(others)}")
        if self.fleet and (others := self.fleet.other_columns(*self.fleet.places)):
            source = self.fleet.source
            self.notes.append(f"columns of {source} that are not read: {_listed(others)}")
        per_order = {name for name, each in self.attributes.items() if each.per == "customer"}
        return self.table.other_columns(*(self.used - per_order))


def _unread_sheets(sheet: Worksheet, source: str, given: Companions) -> list[str]:
    """None are named if the workbook is given for a matrix too."""
    matrices = map(str, (given.distance_matrix, given.duration_matrix))
    return [] if source in matrices else sheet.others


def _listed(titles: Collection[str]) -> str:
    named = list(map(quoted, titles))[:_MOST_NAMED_COLUMNS]
    return ", ".join(named) + ", ..." * (len(titles) > len(named))
