"""Draft limits that one hidden order of the ports keeps. Node 0 is the home port."""

from typing import Any

import numpy as np


def generate(n: int, rng: np.random.Generator) -> dict[str, Any]:
    demand = np.concatenate([[0], rng.integers(1, 10, n - 1)])
    order, total = rng.permutation(n - 1) + 1, demand.sum()
    aboard = total - np.cumsum(demand[order]) + demand[order]
    spare = (rng.random(n - 1) ** 2 * (total - aboard + 1)).astype(int)
    draft = np.full(n, total)
    draft[order] = np.where(rng.random(n - 1) < 0.75, aboard + spare, total)
    return {"demand": demand, "draft": draft, "routes": [[0, *order]]}
