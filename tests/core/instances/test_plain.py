import copy
import json
import pickle

import pytest

from urs_core.instances.plain import Route
from urs_core.tours.padded import to_routes


def test_a_route_equals_prints_and_serialises_as_a_list():
    route = Route([0, 2, 1], vehicle=1)
    assert route == [0, 2, 1]
    assert repr(route) == str(route) == json.dumps(route) == "[0, 2, 1]"


@pytest.mark.parametrize(
    "duplicate",
    [Route.copy, Route.of, copy.copy, copy.deepcopy, lambda r: pickle.loads(pickle.dumps(r))],
)
def test_a_copy_keeps_the_vehicle_and_shares_no_nodes(duplicate):
    route = Route([0, 2], vehicle=1, unit=2, trip=3)
    other = duplicate(route)
    other.append(5)
    assert (route, other) == ([0, 2], [0, 2, 5])
    assert (other.vehicle, other.unit, other.trip) == (1, 2, 3)


def test_plain_and_decoded_routes_have_no_vehicle():
    routes = [Route.of([0, 1]), *to_routes([0, 1, 0, 2], depots=1, one_route=False)]
    assert [(r.vehicle, r.unit, r.trip) for r in routes] == [(None, None, 0)] * 3
