import pytest

from tests.support.replies import RIGHT_CODE
from urs_core.policies.simple import RandomPolicy


@pytest.fixture
def tiny_guides(monkeypatch):
    """Guides are scored on a few small instances, under a policy that is easy to better.

    Search finds the mask of `cvrp` at once, and no other.
    """
    from masksynth.experiments import guide_rewards
    from masksynth.guides import samples, scoring, task

    sizes = samples.Sizes(10, instances=3, iterations=50, starts=3, views=1, tuning_trials=3)
    monkeypatch.setattr(samples, "SIZES", sizes)
    monkeypatch.setattr(scoring, "load_policy", lambda *_: RandomPolicy())
    for module in (task, guide_rewards):
        monkeypatch.setattr(
            module, "search_once", lambda s: RIGHT_CODE if s.name == "cvrp" else None
        )
    yield
    guide_rewards._store.cache_clear()
