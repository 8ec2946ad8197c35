import pytest

from masksynth.guides import scoring
from tests.support.guides import tiny_sizes  # noqa: F401
from urs_core.policies.simple import RandomPolicy


@pytest.fixture(autouse=True)
def _tiny(tiny_sizes):  # noqa: F811
    """Every test here scores at tiny sizes."""


@pytest.fixture
def blind_network(monkeypatch):
    """In URS's place, so that any sensible guide helps, whatever the weights are."""
    monkeypatch.setattr(scoring, "load_policy", lambda name, device: RandomPolicy())
