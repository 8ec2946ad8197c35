"""From a user's limits to the effort of a search."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import torch

from masksynth.errors import InputError
from masksynth.solving import DEFAULT_TIME_LIMIT, MOST_THREADS
from urs_core.improve.effort import Effort

CONSTRUCTION_SHARE = 0.2  # of the time limit, on top of it
RESCUE_SHARE = 0.5  # of the time limit, that URS may take from a search that has failed
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def effort_of(
    time_limit: float | None,
    iterations: int | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Effort:
    """The effort that a user's options ask for. Raises InputError for a value out of range."""
    if time_limit is not None and not (math.isfinite(time_limit) and time_limit >= 0):
        raise InputError(f"the time limit is {time_limit}; give seconds, 0 or more")
    if iterations is not None and not (_is_whole(iterations) and iterations >= 0):
        raise InputError(f"iterations is {iterations!r}; give a whole number, 0 or more")
    if threads is not None and not (_is_whole(threads) and 1 <= threads <= MOST_THREADS):
        raise InputError(f"threads is {threads!r}; give a whole number from 1 to {MOST_THREADS}")
    if time_limit is None:
        time_limit = DEFAULT_TIME_LIMIT if iterations is None else math.inf
    count = math.inf if iterations is None else int(iterations)
    return Effort(time_limit, count, int(threads or available_cores()), seed)


def rescue_seconds(effort: Effort) -> Iterator[float]:
    """The sizes of URS's attempts, from a single rollout up, for as long as the next should fit."""
    limit = effort.seconds if effort.seconds < math.inf else DEFAULT_TIME_LIMIT
    deadline = time.monotonic() + RESCUE_SHARE * effort.seconds
    for share in (0, CONSTRUCTION_SHARE / 6, CONSTRUCTION_SHARE / 2, CONSTRUCTION_SHARE):
        began = time.monotonic()
        yield share * limit
        if (now := time.monotonic()) + 2 * (now - began) > deadline:
            return


def available_cores() -> int:
    """The cores that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1, MOST_THREADS]
    with suppress(OSError, ValueError):  # there is no such file, or it says "max"
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        limits.append(math.ceil(quota / period))
    return min(limits)


@contextmanager
def torch_within(threads: int) -> Iterator[None]:
    """Keep construction to the threads that the search has."""
    usual = torch.get_num_threads()
    torch.set_num_threads(min(threads, usual))
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def _is_whole(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 2**62 and value == int(value)
