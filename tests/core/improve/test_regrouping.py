"""Plans that no small change leads to: fixed costs, other vehicles and joined days."""

import numpy as np
import pytest

from masksynth import solve
from urs_core.instances.plain import Route

LARGE, SMALL = range(2)
GRID = [[x / 10, y / 10] for x in range(1, 16) for y in range(10)]
TIE_BETWEEN_KINDS = {
    "variant": "cvrptw",
    "distance_matrix": [
        [0, 3, 11, 25, 7],
        [40, 0, 9, 29, 23],
        [35, 16, 0, 35, 21],
        [15, 9, 27, 0, 26],
        [2, 32, 15, 32, 0],
    ],
    "demand": [0, 6, 4, 6, 4],
    "time_windows": [[0, 400], [2, 32], [16, 76], [0, 400], [29, 89]],
    "vehicles": [{"capacity": 10, "max_trips": 3}, {"capacity": 6, "count": 2}],
}
ONE_VEHICLE_WILL_DO = {
    "variant": "cvrpbptw",
    "distance_matrix": [
        [0, 1, 4, 36, 23],
        [31, 0, 24, 30, 30],
        [13, 10, 0, 5, 31],
        [31, 7, 34, 0, 18],
        [20, 20, 15, 38, 0],
    ],
    "demand": [0, 3, 1, -1, 3],
    "time_windows": [[0, 400], [118, 178], [25, 55], [63, 93], [84, 144]],
    "minimise_vehicles": True,
    "vehicles": [
        {"capacity": 10, "max_trips": 4},
        {"capacity": 7, "fixed_cost": 200, "distance_cost": 0, "shift_limit": 64},
        {"capacity": 7, "max_trips": 2},
    ],
}


def solved(data, seed, iterations=10_000):
    return solve(data, iterations=iterations, threads=1, seed=seed, start="insertion")


def day(points, vehicles, **keys):
    fields = {"coordinates": [[0, 0], *points], "demand": [0] + [1] * len(points)}
    return {"variant": "cvrp", "vehicles": vehicles} | fields | keys


def scattered(count):
    return np.random.default_rng(0).uniform(-50, 50, (count, 2)).tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("fixed_cost", "most"), [(230, 246.7), (275, 291.7), (290, 300)])
def test_a_vehicle_opens_if_many_small_penalties_pay_for_it(fixed_cost, most, seed):
    data = day(GRID, [{"capacity": 150, "fixed_cost": fixed_cost}], penalty=2)
    assert solved(data, seed).objective <= most


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("large", "small", "best"),
    [
        ({"fixed_cost": 3000}, {"fixed_cost": 400}, SMALL),
        ({"distance_cost": 6}, {"fixed_cost": 600}, SMALL),
        ({"fixed_cost": 3000, "distance_cost": 0}, {"distance_cost": 3.6}, LARGE),
    ],
)
def test_one_large_vehicle_is_traded_for_several_small_ones_and_back(large, small, best, seed):
    vehicles = [large | {"capacity": 100, "count": 1}, small | {"capacity": 20, "count": 5}]
    on_small = [Route([0, *range(1 + 20 * k, 21 + 20 * k)], SMALL, k) for k in range(5)]
    worse = on_small if best == LARGE else [Route(range(101), LARGE, 0)]
    data = day(scattered(100), vehicles)
    result = solve(data, iterations=20_000, threads=1, seed=seed, start_from=worse)
    assert {Route.of(route).vehicle for route in result.routes} == {best}


@pytest.mark.parametrize("seed", range(3))
def test_long_routes_are_joined_into_one_day(seed):
    cheap = {"capacity": 50, "count": 3, "fixed_cost": 400}
    reloading = {"capacity": 50, "count": 1, "fixed_cost": 1000, "max_trips": 3}
    [route] = solved(day(scattered(150), [cheap, reloading]), seed, 40_000).routes
    assert route.count(0) == 3


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("data", "cost"), [(TIE_BETWEEN_KINDS, 89), (ONE_VEHICLE_WILL_DO, 114)])
def test_a_day_of_two_trips_is_found_among_other_kinds(data, cost, seed):
    result = solved(data, seed, 2000)
    assert (len(result.routes), result.objective) == (1, cost)
