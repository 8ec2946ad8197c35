"""A clock that ticks when it is read, so that a search does the same work on any machine."""

import pytest

from masksynth.solving.pareto import improvement, neighbours
from urs_core import improve
from urs_core.improve import bundles, partition, reorder, schedule, search

TICK = 0.001


class Clock:
    def __init__(self):
        self.now = 0.0

    def monotonic(self):
        self.now += TICK
        return self.now


@pytest.fixture
def clock(monkeypatch):
    ticking = Clock()
    for module in (improve, search, schedule, bundles, reorder, partition, improvement, neighbours):
        monkeypatch.setattr(module, "time", ticking)
    return ticking
