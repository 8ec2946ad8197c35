"""Telling real distances from arcs that a file forbids by giving them a huge number."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

_FEWEST_LEGS = 100


def forbidding_length(matrix: ArrayLike) -> float:
    """The length above which an arc of `matrix` [nodes, nodes] stands for "no way".

    That is more than a whole tour would cost if each of its legs crossed the instance, by the
    shortest paths into and out of node 0.
    """
    lengths = np.asarray(matrix, dtype=np.float64)
    graph = csgraph_from_dense(lengths, null_value=np.inf)
    outward, homeward = dijkstra(graph, indices=0).max(), dijkstra(graph.T, indices=0).max()
    # Where routes are open, a file may forbid every way home.
    across = outward + min(homeward, _FEWEST_LEGS * outward)
    return float(across * max(len(lengths), _FEWEST_LEGS)) or math.inf
