"""Distance matrices `[nodes, nodes]` from points `[nodes, 2 or 3]`, most as in TSPLIB."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from masksynth.formats.rounding import Rounding

Matrix = NDArray[np.float64]

_TSPLIB_PI = 3.141592  # the published optima rest on these very digits
_TSPLIB_EARTH_RADIUS = 6378.388
_MEAN_EARTH_RADIUS = 6371.0088


def euclidean(points: ArrayLike, rounding: Rounding = Rounding.NONE) -> Matrix:
    return rounded(np.sqrt(_squared_distances(points)), rounding)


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
    return np.ceil(np.sqrt(_squared_distances(points) / 10))


def manhattan(points: ArrayLike) -> Matrix:
    return rounded(reduce(np.add, _offsets(points)), Rounding.NEAREST)


def maximum(points: ArrayLike) -> Matrix:
    return rounded(reduce(np.maximum, _offsets(points)), Rounding.NEAREST)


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
    radians = np.radians(np.asarray(points, dtype=np.float64))
    north, east = (np.sin(offset / 2) ** 2 for offset in _offsets(radians))
    haversine = north + np.outer(np.cos(radians[:, 0]), np.cos(radians[:, 0])) * east
    return 2 * _MEAN_EARTH_RADIUS * np.arcsin(np.sqrt(haversine.clip(0, 1)))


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


def _squared_distances(points: ArrayLike) -> Matrix:
    return reduce(np.add, (offset * offset for offset in _offsets(points)))


def _offsets(points: ArrayLike) -> Iterator[Matrix]:
    """For each axis, how far apart every two points are along it."""
    return (np.abs(axis[:, None] - axis) for axis in np.asarray(points, dtype=np.float64).T)
