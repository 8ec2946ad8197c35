"""Distance matrices `[nodes, nodes]` from points `[nodes, 2]`, as TSPLIB defines them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from masksynth.formats.rounding import Rounding

Matrix = NDArray[np.float64]

_TSPLIB_PI = 3.141592  # the published optima rest on these very digits
_EARTH_RADIUS = 6378.388


def euclidean(points: ArrayLike, rounding: Rounding = Rounding.NONE) -> Matrix:
    across, up = _offsets(points)
    exact = np.sqrt(across * across + up * up)
    # The 1e-9 keeps a distance that is whole on paper from falling to the wrong side.
    match rounding:
        case Rounding.NEAREST:
            return np.floor(exact + 0.5)
        case Rounding.UP:
            return np.abs(np.ceil(exact - 1e-9))
        case Rounding.TENTHS:
            return np.floor(exact * 10 + 1e-9) / 10
    return exact


def pseudo_euclidean(points: ArrayLike) -> Matrix:
    across, up = _offsets(points)
    return np.ceil(np.sqrt((across * across + up * up) / 10))


def manhattan(points: ArrayLike) -> Matrix:
    across, up = _offsets(points)
    return np.floor(across + up + 0.5)


def maximum(points: ArrayLike) -> Matrix:
    return np.floor(np.maximum(*_offsets(points)) + 0.5)


def geographical(points: ArrayLike) -> Matrix:
    """Kilometres between points given as (latitude, longitude) in degrees.minutes."""
    minutes, degrees = np.modf(np.asarray(points, dtype=np.float64))
    latitude, longitude = (_TSPLIB_PI * (degrees + 5 * minutes / 3) / 180).T
    q1 = np.cos(longitude[:, None] - longitude)
    q2 = np.cos(latitude[:, None] - latitude)
    q3 = np.cos(latitude[:, None] + latitude)
    angle = np.arccos(np.clip(0.5 * ((1 + q1) * q2 - (1 - q1) * q3), -1, 1))
    matrix = np.floor(_EARTH_RADIUS * angle + 1)
    np.fill_diagonal(matrix, 0)
    return matrix


def _offsets(points: ArrayLike) -> tuple[Matrix, Matrix]:
    x, y = np.asarray(points, dtype=np.float64).T
    return np.abs(x[:, None] - x), np.abs(y[:, None] - y)
