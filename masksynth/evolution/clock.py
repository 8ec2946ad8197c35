"""A run's seconds. In a comparison they leave out the work that is done once for all models."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_STOPPED = threading.local()  # `seconds` for which this thread's clock has stood still


def now() -> float:
    """Seconds on this thread's clock. A run keeps to one thread."""
    return time.monotonic() - getattr(_STOPPED, "seconds", 0.0)


@contextmanager
def stopped() -> Iterator[None]:
    before = now()
    try:
        yield
    finally:
        _STOPPED.seconds = time.monotonic() - before
