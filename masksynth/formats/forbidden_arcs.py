"""Arcs that have no road: those that a file leaves empty, and those that it gives a huge number.

In an instance each has the length NO_ROAD, so that masks and searches see only finite numbers.
"""

import re

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from masksynth.checkers.common import NO_ROAD
from masksynth.formats.distances import Matrix
from urs_core.policies.forbidden_arcs import shortened

TRAVEL_MATRICES = ("distance_matrix", "duration_matrix")
_LEAST_STAND_IN = 9999
_MOST_STAND_INS = 3  # different ones in a matrix
_LARGEST_INTEGERS = {2**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)}


def without_road(matrix: Matrix) -> NDArray[np.bool_]:
    """The arcs [nodes, nodes] whose length is NO_ROAD, or a number that stands for infinity."""
    least, top = NO_ROAD, longest_below(matrix, NO_ROAD)
    for _ in range(_MOST_STAND_INS):
        if top < _LEAST_STAND_IN:
            break
        below = longest_below(matrix, top)
        least = top if _stands_for_infinity(top, below) else least
        top = below
    return matrix >= least


def longest_below(matrix: Matrix, bound: float = NO_ROAD) -> float:
    """The longest arc under `bound`. By default, the longest that has a road."""
    longest = matrix.max(initial=0)  # which is ten times as quick
    return float(longest if longest < bound else matrix.max(where=matrix < bound, initial=0))


def _stands_for_infinity(length: float, next_longest: float) -> bool:
    """A stop may be remote, so the less a number looks made up, the more it must stand out."""
    digits = str(int(length))
    if re.fullmatch("9+", digits) or length in _LARGEST_INTEGERS:
        return length > 10 * next_longest
    if re.fullmatch("10{6,}", digits):
        return length > 1e3 * next_longest > 0
    return length >= 1e8 and length > 1e5 * next_longest > 0


def longest_useful(matrix: ArrayLike) -> float:
    """The arc of `matrix` [nodes, nodes] to scale the others by, as a policy does.

    It is the longest that has a road and no far shorter detour.
    """
    lengths = np.asarray(matrix, dtype=np.float64)
    roads = lengths.clip(max=longest_below(lengths))
    return float(shortened(torch.from_numpy(roads)[None]).max())
