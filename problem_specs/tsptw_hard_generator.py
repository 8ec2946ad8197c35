"""Points in a square of side 100, with windows that reach up to 50 either side of a random tour."""

from typing import Any

import numpy as np

SIDE, REACH = 100, 50
TINY = 8  # customers, up to which the judge labels every move


def generate(n: int, rng: np.random.Generator) -> dict[str, Any]:
    points, service = rng.uniform(0, SIDE, (n + 1, 2)), np.zeros(n + 1)
    margins = rng.uniform(0, REACH, (n + 1, 2))
    if n <= TINY:  # so that every rule binds: tighter clusters, service, and whole numbers that tie
        points *= rng.choice([0.25, 0.5, 1])
        service[1:] = rng.integers(0, 10, n) * (rng.random() < 0.5)
        if rng.random() < 0.5:
            points, margins = points // 5 * [5, 0], margins // 5 * 5

    tour = np.concatenate([[0], rng.permutation(n) + 1, [0]])
    legs = np.linalg.norm(np.diff(points[tour], axis=0), axis=1)
    arrival = np.empty(n + 1)
    arrival[tour[1:]] = np.cumsum(service[tour[:-1]] + legs)  # the depot's is the way back
    windows = (arrival[:, None] + margins * [-1, 1]).clip(min=0)
    way_home = np.linalg.norm(points - points[0], axis=1)
    never_binding = np.ceil((windows[1:, 1] + (service + way_home)[1:]).max()) + REACH
    windows[0] = 0, windows[0, 1] if n <= TINY and rng.random() < 0.5 else never_binding
    return {
        "coordinates": points,
        "service_time": service,
        "time_windows": windows,
        "routes": [tour[:-1]],
    }
