"""No plan drives a leg that has no road, whatever else that would gain."""

import pytest

from masksynth import InputError, pareto_front, solve

ISLAND = [[0, 5, 9, None], [5, 0, 4, None], [9, 4, 0, None], [None, None, None, 0]]
STAR = [[0, 1, 2, 3], [1, 0, None, None], [2, None, 0, None], [3, None, None, 0]]
RING = [[None if b != (a + 1) % 5 else 1 for b in range(5)] for a in range(5)]
STARTS = [{"iterations": 2000}, {"iterations": 2000, "start": "urs"}, {"time_limit": 0}]


def day_on(matrix, **keys):
    demand = [0] + [1] * (len(matrix) - 1)
    fleet = {} if "vehicles" in keys else {"capacity": 9}
    return {"variant": "cvrp", "distance_matrix": matrix, "demand": demand, **fleet, **keys}


@pytest.mark.parametrize("options", STARTS)
@pytest.mark.parametrize("no_road", [None, 2147483647])
def test_an_island_is_refused_or_dropped(no_road, options):
    day = day_on([[no_road if leg is None else leg for leg in row] for row in ISLAND])
    with pytest.raises(InputError, match=r"customer 3: .*no road"):
        solve(day, **options)
    result = solve(day, drop=True, **options)
    assert (result.objective, [each.node for each in result.unserved]) == (18, [3])


def test_serving_everyone_is_no_reason_to_leave_the_roads():
    day = day_on(STAR, max_vehicles=2)
    assert not solve(day, iterations=2000).feasible
    assert solve(day, iterations=2000, drop=True).routes in ([[0, 1], [0, 2]], [[0, 2], [0, 1]])


@pytest.mark.parametrize(
    "keys",
    [
        {"minimise_vehicles": True},
        {"vehicles": [{"capacity": 9, "count": 3, "fixed_cost": 50, "distance_cost": 0}]},
    ],
)
def test_nor_is_saving_a_vehicle(keys):
    assert len(solve(day_on(STAR, **keys), iterations=2000).routes) == 3


@pytest.mark.parametrize("drop", [False, True])
def test_a_one_way_ring_is_driven_whole(drop):
    assert solve(day_on(RING), iterations=2000, drop=drop).routes == [[0, 1, 2, 3, 4]]
    assert (
        solve({"variant": "atsp", "distance_matrix": RING}, iterations=99, drop=drop).objective == 5
    )


def test_a_tour_drops_an_island():
    result = solve({"variant": "atsp", "distance_matrix": ISLAND}, iterations=2000, drop=True)
    assert (result.objective, [each.node for each in result.unserved]) == (18, [3])


def test_a_front_keeps_to_the_roads():
    [only] = pareto_front(day_on(STAR), iterations=500, weights=3).members
    assert only.objectives == (12, 6)
