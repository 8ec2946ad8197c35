"""TSPTW instances that have a solution: the windows are laid around one hidden tour."""

from typing import Any

import numpy as np

APPOINTMENTS = 3  # at most this many customers have a narrow window; the others take any time


def generate(n: int, rng: np.random.Generator) -> dict[str, Any]:
    tiny = n <= 6
    on_a_line = tiny and rng.random() < 0.5  # whole numbers there tie exactly
    if on_a_line:
        points = np.column_stack([rng.integers(0, 9, n + 1), np.zeros(n + 1)])
        service = rng.integers(0, 3, n + 1).astype(float)
    else:
        points, service = rng.uniform(0, 8, (n + 1, 2)), rng.uniform(0, 2, n + 1)
    service[0] = 0

    tour = np.concatenate([[0], rng.permutation(n) + 1, [0]])
    legs = np.linalg.norm(np.diff(points[tour], axis=0), axis=1)
    arrival = np.empty(n + 1)
    arrival[tour[1:]] = np.cumsum(service[tour[:-1]] + legs)  # the depot's is the way back

    spare = max(rng.uniform(-0.5, 0.5), 0) if tiny else rng.uniform(0, 1.5)  # it must bind there
    horizon = arrival[0] + np.floor(spare * arrival[0])
    windows = np.tile([0, horizon], (n + 1, 1))
    for customer in rng.permutation(n)[: rng.integers(1, APPOINTMENTS + 1)] + 1:
        early, late = rng.integers(0, 8 + 2 * n, 2)
        windows[customer] = max(arrival[customer] - early, 0), arrival[customer] + late
    return {"coordinates": points, "service_time": service, "time_windows": windows}
