"""Precedences that one hidden order of the nodes keeps. Node 0 is in none of them."""

from typing import Any

import numpy as np


def generate(n: int, rng: np.random.Generator) -> dict[str, Any]:
    order = rng.permutation(n - 1) + 1
    precedes = np.zeros((n, n), dtype=int)
    precedes[np.ix_(order, order)] = np.triu(rng.random((n - 1, n - 1)) < min(0.4, 3 / n), 1)
    return {"precedes": precedes, "routes": [[0, *order]]}
