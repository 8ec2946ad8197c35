"""Loading the heavy libraries quickly."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def heavy_imports() -> Iterator[None]:
    """Keep the garbage collector off what torch and numba load, which lives until the end."""
    if "torch" in sys.modules:  # a longer program calls us, whose own garbage must stay collectable
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
