"""The one compiled function that Python calls, and its cache."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from urs_core.improve.kernel.anneal import work
from urs_core.improve.kernel.layout import KICK, Memory
from urs_core.improve.kernel.records import finder
from urs_core.improve.kernel.tour import kick_tour

Kernel = Callable[[int, int], None]  # the address of a Memory, and an action

_state_at = finder(Memory)


class _Announcer(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self._waiting = [announce]

    def on_start(self, _: Any) -> None:
        if self._waiting:
            self._waiting.pop()()

    def on_end(self, _: Any) -> None:
        pass


@cache
def _dispatcher() -> Any:
    # numba notices edits to this file only, but a closure's values are part of its cache key.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    version = int(hashlib.sha256(sources).hexdigest()[:15], 16)

    def run(address: int, action: int) -> int:
        if action == KICK:
            kick_tour(_state_at(address))
        else:
            work(_state_at(address), action)
        return version

    try:
        return numba.njit(run, nogil=True, cache=True)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return numba.njit(run, nogil=True)


def load_kernel(on_compile: Callable[[], None] = lambda: None) -> Kernel:
    """The kernel, from the cache if it is there. Otherwise `on_compile` is called first."""
    dispatcher = _dispatcher()
    with event.install_listener("numba:compile", _Announcer(on_compile)):
        return dispatcher.compile((numba.int64, numba.int64))
