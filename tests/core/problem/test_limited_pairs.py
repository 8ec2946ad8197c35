from dataclasses import replace

import pytest

from masksynth.specs import load_spec
from urs_core.problem.variants import LIMITED_PAIR_NAMES


@pytest.mark.parametrize("name", LIMITED_PAIR_NAMES)
@pytest.mark.parametrize(("customers", "tiny"), [(4, True), (40, False)])
def test_each_drawn_pair_fits_a_trip_of_its_own(name, customers, tiny):
    spec = load_spec(name)
    drawn = spec.draw(6, customers, seed=0, tiny=tiny)
    assert all(spec.draws.lone_trips_pass(drawn.to_dict(index)) for index in range(6))
    assert spec.best_effort


@pytest.mark.parametrize(
    ("name", "key"), [("pdcvrpl", "distance_limit"), ("pdcvrptw", "time_windows")]
)
def test_a_pair_is_unservable_exactly_when_the_checkers_refuse_its_trip(name, key):
    spec = load_spec(name)
    drawn = spec.draw(60, 2, seed=0)
    tight = replace(drawn, tensors={**drawn.tensors, key: 0.55 * drawn[key]})
    refused = [not spec.draws.lone_trips_pass(tight.to_dict(index)) for index in range(60)]
    assert spec.problem.unservable(tight).any(1).tolist() == refused
    assert 5 < sum(refused) < 55
