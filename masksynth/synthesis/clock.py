"""A run's seconds. In a comparison they leave out the work that is done once for all models."""

import functools
import importlib
import threading
import time
from collections.abc import Callable, Hashable

from masksynth._util.devices import chosen_device
from masksynth.judge import LabelStore
from masksynth.judge.label_store import Kept
from masksynth.llm.names import SEARCH
from masksynth.sandbox import Sandbox
from masksynth.synthesis.strategies import ENGINE_STRATEGIES, proposer
from urs_core.weights import load_policy

_STOPPED = threading.local()  # `seconds` for which this thread's clock has stood still
_WARMING = threading.Lock()


def now() -> float:
    """Seconds on this thread's clock. A run keeps to one thread."""
    return time.monotonic() - getattr(_STOPPED, "seconds", 0.0)


class SharedLabels(LabelStore):
    """A comparison's labels. The clock of a run that makes them or waits for them stands still."""

    def get(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        before = now()
        try:
            return super().get(key, make)
        finally:
            _STOPPED.seconds = time.monotonic() - before


def warm_up(sandbox: Sandbox, device: str, strategy: str) -> None:
    """Do what only a process's first run would have to: imports, weights, the sandbox's server."""
    with _WARMING:
        _start_hypothesis()
        if strategy in (SEARCH, *ENGINE_STRATEGIES):
            proposer(strategy)
        load_policy("urs", chosen_device(device))
        _ = sandbox.missing  # asks a worker, and so waits until the server is up


@functools.cache
def _start_hypothesis() -> None:
    """Its first test in a process collects all garbage, which is slow with torch loaded."""
    from hypothesis import HealthCheck, given, settings, strategies

    importlib.import_module("masksynth.judge.properties")
    once = settings(
        max_examples=1, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    once(given(strategies.none())(lambda value: None))()
