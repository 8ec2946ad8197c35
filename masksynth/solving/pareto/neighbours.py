"""Pareto local search for one tour with two costs. It finds what no weighted sum prefers."""

import time
from collections import deque

import numpy as np

from masksynth.solving.pareto.archive import Archive, Member

# Beyond this a front is no more use to a planner, and only grows the output.
MOST_MEMBERS = 5_000


def add_two_opt_neighbours(archive: Archive, deadline: float) -> None:
    """Offer every reversal of a piece of a member, and of those that join, until the deadline."""
    keys = ("distance_matrix", "distance_matrix_2")
    costs = np.array([archive.instance[key] for key in keys], dtype=float)
    before, last = np.triu_indices(costs.shape[1], 2)
    waiting = deque(archive.members)
    while waiting and len(archive.members) < MOST_MEMBERS:
        # A front that is a sweep old still rules out nearly every neighbour.
        front = np.array([member.objectives for member in archive.members])
        for member in [waiting.popleft() for _ in range(len(waiting))]:
            if time.monotonic() > deadline:
                return
            if not archive.holds(member):
                continue
            points, [tour] = _reversal_points(costs, member, before, last), member.routes
            bound = np.append(np.inf, front[:, 1])[front[:, 0].searchsorted(points[0], "right")]
            for move in np.flatnonzero(points[1] < bound):
                if archive.wants(points[:, move].tolist()):
                    a, b = before[move], last[move]
                    if joined := archive.offer([tour[: a + 1] + tour[b:a:-1] + tour[b + 1 :]]):
                        waiting.append(joined)


def _reversal_points(
    costs: np.ndarray, member: Member, before: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """The objectives [2, moves] after reversing the stops from `before` + 1 to `last`."""
    tour = np.array(member.routes[0] + member.routes[0][:1])
    ordered = costs.take(tour, 1).take(tour, 2)
    forth, back = ordered.diagonal(1, 1, 2), ordered.diagonal(-1, 1, 2)
    turned = np.cumsum(back - forth, 1)  # what driving the other way adds, up to each leg
    as_last = np.pad(turned, ((0, 0), (1, 0)))[:, :-1] - forth
    as_before = np.array(member.objectives)[:, None] - turned - forth
    points = ordered[:, :-1, :-1] + ordered[:, 1:, 1:] + as_before[:, :, None] + as_last[:, None]
    return points.reshape(2, -1).take(before * forth.shape[1] + last, 1)
