"""Distance matrices `[nodes, nodes]` from points `[nodes, 2 or 3]`, most as in TSPLIB."""

from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from masksynth.formats.rounding import Rounding

Matrix = NDArray[np.float64]

_TSPLIB_PI = 3.141592  # the published optima rest on these very digits
_TSPLIB_EARTH_RADIUS = 6378.388
_MEAN_EARTH_RADIUS = 6371.0088
_ROWS_AT_ONCE = 32


def euclidean(points: ArrayLike, rounding: Rounding = Rounding.NONE) -> Matrix:
    return _pairwise(points, lambda a, b: rounded(np.sqrt(_squared_distances(a, b)), rounding))


def rounded(exact: Matrix, rounding: Rounding) -> Matrix:
    # The 1e-9 keeps a distance that is whole on paper from falling to the wrong side.
    match rounding:
        case Rounding.NEAREST:
            return np.floor(exact + 0.5)
        case Rounding.UP:
            return np.abs(np.ceil(exact - 1e-9))
        case Rounding.DOWN:
            return np.floor(exact + 1e-9)
        case Rounding.TENTHS:
            return np.floor(exact * 10 + 1e-9) / 10
        case Rounding.THOUSANDTHS:
            return np.floor(exact * 1000 + 0.5) / 1000
    return exact


def pseudo_euclidean(points: ArrayLike) -> Matrix:
    return _pairwise(points, lambda a, b: np.ceil(np.sqrt(_squared_distances(a, b) / 10)))


def manhattan(points: ArrayLike) -> Matrix:
    return _pairwise(points, lambda a, b: rounded(reduce(np.add, _offsets(a, b)), Rounding.NEAREST))


def maximum(points: ArrayLike) -> Matrix:
    return _pairwise(
        points, lambda a, b: rounded(reduce(np.maximum, _offsets(a, b)), Rounding.NEAREST)
    )


def geographical(points: ArrayLike) -> Matrix:
    """Kilometres between points given as (latitude, longitude) in degrees.minutes."""
    minutes, degrees = np.modf(np.asarray(points, dtype=np.float64))
    latitude, longitude = (_TSPLIB_PI * (degrees + 5 * minutes / 3) / 180).T
    q1 = np.cos(longitude[:, None] - longitude)
    q2 = np.cos(latitude[:, None] - latitude)
    q3 = np.cos(latitude[:, None] + latitude)
    angle = np.arccos(np.clip(0.5 * ((1 + q1) * q2 - (1 - q1) * q3), -1, 1))
    matrix = np.floor(_TSPLIB_EARTH_RADIUS * angle + 1)
    np.fill_diagonal(matrix, 0)
    return matrix


def great_circle(points: ArrayLike) -> Matrix:
    """Kilometres between points given as (latitude, longitude) in decimal degrees."""

    def between(these: Matrix, those: Matrix) -> Matrix:
        north, east = (np.sin(offset / 2) ** 2 for offset in _offsets(these, those))
        haversine = north + np.outer(np.cos(these[:, 0]), np.cos(those[:, 0])) * east
        return 2 * _MEAN_EARTH_RADIUS * np.arcsin(np.sqrt(haversine.clip(0, 1)))

    return _pairwise(np.radians(np.asarray(points, dtype=np.float64)), between)


def flat_map(points: ArrayLike) -> Matrix:
    """Points given as (latitude, longitude), as kilometres east and north of the first."""
    north, east = np.radians(np.asarray(points, dtype=np.float64)).T
    east = (east - east[0] + np.pi) % (2 * np.pi) - np.pi
    return _MEAN_EARTH_RADIUS * np.column_stack([east * np.cos(north.mean()), north - north[0]])


def look_like_degrees(points: ArrayLike) -> bool:
    """Whether points `[nodes, 2]` seem to be latitudes and longitudes, in either order.

    Places on a map have decimals, and lie further from (0, 0) than from each other. Points that
    were made for a plane start near its origin.
    """
    array = np.asarray(points, dtype=np.float64)
    smaller, larger = sorted(np.abs(array).max(axis=0))
    on_the_globe = smaller <= 90 and larger <= 180
    far_out = np.hypot(*array.T).min() > max(np.ptp(array, axis=0).max(), 2)
    return bool(on_the_globe and far_out and (array % 1 != 0).mean() >= 0.5)


def _pairwise(points: ArrayLike, between: Callable[[Matrix, Matrix], Matrix]) -> Matrix:
    """A symmetric matrix, a few rows of one half at a time, so that no second matrix is made."""
    places = np.asarray(points, dtype=np.float64)
    matrix = np.empty((len(places), len(places)))
    for first in range(0, len(places), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        matrix[rows, first:] = block = between(places[rows], places[first:])
        matrix[first:, rows] = block.T
    return matrix


def _squared_distances(these: Matrix, those: Matrix) -> Matrix:
    return reduce(np.add, (offset * offset for offset in _offsets(these, those)))


def _offsets(these: Matrix, those: Matrix) -> Iterator[Matrix]:
    """For each axis, how far each of these points is from each of those along it."""
    return (np.abs(a[:, None] - b) for a, b in zip(these.T, those.T, strict=True))
