"""What judges of one spec and seed have in common, worked out once."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Kept = TypeVar("Kept")
_MOST_KEPT = 16  # the first few serve every judge; later ones serve only long runs


class LabelStore:
    """Keeps labels for several judges of one spec, which may be in different threads.

    It holds nothing that depends on a candidate, so sharing it changes no verdict.
    """

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def get(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """What is kept under `key`, else what `make` gives. Other threads wait for it."""
        with self._lock:
            if key in self._kept:
                return self._kept[key]
            if len(self._kept) < _MOST_KEPT:
                return self._kept.setdefault(key, make())
        return make()
