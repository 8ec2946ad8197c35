"""Linear conditions on how many customers of each kind are left, for two reference masks."""

from itertools import product

import numpy as np
from scipy.spatial import ConvexHull


def truck_loads(sizes, room):
    """Every way to load one truck, as a count for each size."""
    counts = product(*(range(room // size + 1) for size in sizes))
    return [list(each) for each in counts if np.dot(each, sizes) <= room]


def truck_limits(sizes, room):
    """Rows of weights, under each of which one truck holds at most 1."""
    faces = _faces(truck_loads(sizes, room))
    return [(face[:-1] / -face[-1]).round(9).tolist() for face in faces if face[-1] < -1e-6]


def stock_limits(changes, room):
    """Rows of weights, and the most weight on any way between two stocks, [from][to][row].

    The rows are the faces of the cone of those counts which bring the stock back to where it was.
    """
    faces = _faces([[0] * (len(changes) - 1), *(each[:-1] for each in _cycles(changes, room))])
    weights = np.array([[*face[:-1], 0] for face in faces if abs(face[-1]) < 1e-6])
    most = np.full((room + 1, room + 1, len(weights)), -1e9)
    for stock in range(room + 1):
        most[stock, stock] = 0
        for kind, change in enumerate(changes):
            if 0 <= stock + change <= room:
                most[stock, stock + change] = weights[:, kind]
    for via in range(room + 1):
        most = np.maximum(most, most[:, via, None] + most[None, via])
    return weights.tolist(), most.round(6).tolist()


def _cycles(changes, room):
    found, paths = set(), [([stock], (0,) * len(changes)) for stock in range(room + 1)]
    while paths:
        stocks, counts = paths.pop()
        for kind, change in enumerate(changes):
            stock, more = (
                stocks[-1] + change,
                (*counts[:kind], counts[kind] + 1, *counts[kind + 1 :]),
            )
            if stock == stocks[0]:
                found.add(more)
            elif stocks[0] < stock <= room and stock not in stocks:
                paths.append(([*stocks, stock], more))
    return sorted(found)


def _faces(points):
    return np.unique(ConvexHull(points).equations.round(10), axis=0)
