"""Where a sheet's stops are, and the kilometres and minutes between them."""

import math
from itertools import product

import numpy as np

from masksynth.checkers.common import NO_ROAD
from masksynth.errors import InputError
from masksynth.formats import distances
from masksynth.formats.distances import Matrix
from masksynth.formats.spreadsheets import cells, units
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.formats.spreadsheets.matrices import SheetMatrix, read_matrix
from masksynth.formats.spreadsheets.table import Cell, SheetTable
from masksynth.formats.spreadsheets.units import Unit
from masksynth.formats.text import quoted

_DEGREES_TO_LAND = 5  # from 0, 0
# What is believed of a matrix that states no unit: its mean speed in km/h, its distances over
# those along the great circle, and its mean distance in km.
_SPEEDS, _USUAL_SPEED = (2, 200), 40
_DETOURS = (0.9, 30)
_LONGEST_MEAN = 2000


class Places:
    """Reads the columns of places and the matrices. `listed` is `ids` in the order of the file.

    Attributes:
        data: The instance's keys for them.
        positions: Where to draw the nodes.
        lon_lat: Each node's degrees, if the sheet has them.
        travel: The travel times [nodes, nodes], or the distances if none are known.
    """

    def __init__(
        self, table: SheetTable, given: Companions, ids: list[str], listed: list[str]
    ) -> None:
        self.data: dict[str, object] = {}
        self.notes: list[str] = []
        self.positions: list[list[float]] | None = None
        self.lon_lat: list[list[float]] | None = None
        self._table, self._given = table, given
        straight = self._straight_lines()
        roads, times = (
            None if path is None else self._noted(read_matrix(path, ids, listed, unit))
            for path, unit in (
                (given.distance_matrix, units.KILOMETRES),
                (given.duration_matrix, units.MINUTES),
            )
        )
        if (lengths := roads.values if roads else straight) is None:
            raise table.error(
                f"row {table.header.number} has no columns lat and lon, or x and y; add them, "
                "name them with --column lat=HEADER --column lon=HEADER, or pass --distance-matrix"
            )
        if roads and not roads.states_unit:
            self._refuse_unlikely_distances(roads, straight, times)
        if roads or self.lon_lat:
            self.data["distance_matrix"] = lengths
        if self.lon_lat and not roads:
            self.notes.append(
                "distances are along the great circle, not the road; "
                "--distance-matrix and --duration-matrix give real ones"
            )
        self.travel = self._travel_times(lengths, roads, times)

    def _noted(self, matrix: SheetMatrix) -> SheetMatrix:
        if not matrix.has_ids:
            self.notes.append(f"{matrix.source} has no ids, so it is read in the order of the rows")
        return matrix

    def _straight_lines(self) -> Matrix | None:
        table = self._table
        for one, other in (("lat", "lon"), ("lon", "lat"), ("x", "y"), ("y", "x")):
            if table.has(one) and not (one in "xy" and table.has("lat")):
                table.require(other, f"to go with {one}")
        if table.has("lat"):
            points = self._degrees()
            self.lon_lat = points[:, ::-1].tolist()
            self.positions = distances.flat_map(points).tolist()
            return distances.great_circle(points)
        if not table.has("x"):
            return None
        rows = zip(table.column("x"), table.column("y"), strict=True)
        self.data["coordinates"] = self.positions = [list(map(_coordinate, row)) for row in rows]
        as_kilometres = self._given.speed and not self._given.distance_matrix
        if as_kilometres and not self._plane_unit and distances.look_like_degrees(self.positions):
            x, y = (quoted(table.column(name)[0].title) for name in "xy")
            raise table.error(
                f"{x} and {y} look like degrees; pass --column lon={x} --column lat={y}, or the "
                "other way round, or if they are points on a plane, title them x (km) and y (km)"
            )
        return distances.euclidean(self.positions)

    @property
    def _plane_unit(self) -> Unit | None:
        return self._table.column("x")[0].unit

    def _degrees(self) -> Matrix:
        """[nodes, 2]: latitude and longitude."""
        lats, lons = self._table.column("lat"), self._table.column("lon")
        try:
            points = _as_degrees(lats, lons)
        except InputError as fault:
            try:
                _as_degrees(lons, lats)
            except InputError:
                raise fault from None
            raise InputError(
                f"{fault}. The two columns seem to be swapped; swap their titles, or pass "
                f"--column lat={quoted(lons[0].title)} --column lon={quoted(lats[0].title)}"
            ) from None
        away = np.hypot(*points.T)
        if away.min() == 0 < away.max() and away[away > 0].min() > _DEGREES_TO_LAND:
            raise lats[away.argmin()].error(
                "0, 0 is in the sea, and is what a geocoder gives for an address that it cannot "
                "find; give the real place"
            )
        return points

    def _refuse_unlikely_distances(
        self, roads: SheetMatrix, straight: Matrix | None, times: SheetMatrix | None
    ) -> None:
        if self.lon_lat and straight is not None:
            detour = _ratio(roads.values, straight)
            if detour and not _DETOURS[0] <= detour <= _DETOURS[1]:
                fault = f"its distances are {detour:,.4g} times those along the great circle"
                raise _unlikely(fault, {roads.source: units.METRES if detour > 1 else units.MILES})
        elif self._given.speed and not times:
            mean = _ratio(roads.values, 1 - np.eye(len(roads.values)))
            if mean and mean > _LONGEST_MEAN:
                fault = f"its stops are {mean:,.0f} km apart on average"
                raise _unlikely(fault, {roads.source: units.METRES})

    def _travel_times(
        self, lengths: Matrix, roads: SheetMatrix | None, times: SheetMatrix | None
    ) -> Matrix:
        speed = self._given.speed
        if times:
            if roads or self.lon_lat or self._plane_unit:  # else distances have no known unit
                _refuse_unlikely_speed(lengths, None if self.lon_lat else roads, times)
            if speed is not None:
                self.notes.append("--speed is not used, since --duration-matrix gives the times")
            travel = times.values
        elif speed is not None:
            travel = lengths * 60
            travel /= speed  # in place, since a large day's matrix takes 200 MB
            travel[lengths >= NO_ROAD] = NO_ROAD
        else:
            return lengths
        self.data["duration_matrix"] = travel
        return travel


def _as_degrees(lats: list[Cell], lons: list[Cell]) -> Matrix:
    north = [cells.degrees(cell, latitude=True) for cell in lats]
    return np.column_stack([north, [cells.degrees(cell, latitude=False) for cell in lons]])


def _coordinate(cell: Cell) -> float:
    """In kilometres, if either of the two columns states a unit of length."""
    unit = cell.unit or cell.table.cell(cell.row, "y" if cell.name == "x" else "x").unit
    size = unit.size if unit and unit.kind == units.LENGTH else 1
    return units.scaled(cells.number(cell, signed=True), size)


def _ratio(these: Matrix, those: Matrix) -> float | None:
    """Of their sums over the arcs that have a road in both. None if either is 0."""
    driven = (these < NO_ROAD) & (those < NO_ROAD)
    one, other = these.sum(where=driven), those.sum(where=driven)
    return float(one / other) if one and other else None


def _refuse_unlikely_speed(lengths: Matrix, roads: SheetMatrix | None, times: SheetMatrix) -> None:
    """Of the matrices that state no unit, name those whose other unit gives a usual speed."""
    speed = 60 * (_ratio(lengths, times.values) or 0)
    if not speed or _SPEEDS[0] <= speed <= _SPEEDS[1]:
        return
    far = [units.KILOMETRES] + [units.METRES] * bool(roads and not roads.states_unit)
    long = [units.MINUTES] + [units.SECONDS, units.HOURS] * (not times.states_unit)
    if others := list(product(far, long))[1:]:
        length, time = min(
            others, key=lambda two: abs(math.log(speed * two[0].size / two[1].size / _USUAL_SPEED))
        )
        likely = {roads.source: length} if roads and length != units.KILOMETRES else {}
        likely |= {times.source: time} if time != units.MINUTES else {}
        shown = f"{speed:,.0f}" if speed > 10 else f"{speed:.2g}"
        raise _unlikely(f"the distances and times give {shown} km/h on average", likely)


def _unlikely(fault: str, likely: dict[str, Unit]) -> InputError:
    guess = " and ".join(f"{source} is in {unit.name}" for source, unit in likely.items())
    source, unit = next(iter(likely.items()))
    usual = units.KILOMETRES if unit.kind == units.LENGTH else units.MINUTES
    return InputError(
        f"{source}: {fault}, so it is likely that {guess}; write the unit in the corner cell, "
        f"left of the first row's ids: {unit.name}, or {usual.name} if the numbers are right"
    )
