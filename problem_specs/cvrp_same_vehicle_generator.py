from typing import Any

import numpy as np


def generate(n: int, rng: np.random.Generator) -> dict[str, Any]:
    """Groups of one to three customers, and a vehicle that holds the heaviest group."""
    sizes = rng.integers(1, 4, size=n)
    group = rng.permutation(np.repeat(np.arange(1, n + 1), sizes)[:n])
    demand = rng.integers(1, 10, size=n)
    heaviest = int(np.bincount(group, weights=demand).max())
    return {
        "group": [0, *group.tolist()],
        "demand": [0, *demand.tolist()],
        "capacity": heaviest + int(rng.integers(0, 2 + 2 * min(n, 15))),
    }
