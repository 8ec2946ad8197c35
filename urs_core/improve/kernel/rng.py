"""Random numbers from a state of the search's own, so that threads repeat exactly."""

import numpy as np

from urs_core.improve.kernel import compiled
from urs_core.improve.kernel.layout import Memory

MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_WEAK_BITS = np.uint64(11)


@compiled
def uniform(s: Memory) -> float:
    """In [0, 1)."""
    s.random = s.random * MULTIPLIER + _INCREMENT
    return np.int64(s.random >> _WEAK_BITS) * 2.0**-53


@compiled
def random_below(s: Memory, count: int) -> int:
    """In range(count)."""
    return int(uniform(s) * count)
