import itertools
import random

import pytest
from masksynth.checkers import common, timetable

import masksynth
from masksynth.errors import InputError
from masksynth.formats.instances import instance_from_data
from masksynth.specs import load_spec
from masksynth.specs.checking import builtin_view
from urs_core.instances.plain import NO_ROAD, Route, days_of, trips_of

# Customers 1, 2 and 3 lie 10, 20 and 30 along one road.
ROAD = {"variant": "cvrp", "coordinates": [[0, 0], [10, 0], [20, 0], [30, 0]]}
ROAD |= {"demand": [0, 4, 4, 4]}
WINDOWS = {"variant": "cvrptw", "time_windows": [[0, 200], [0, 30], [60, 70], [0, 200]]}


def day(kind, **keys):
    return ROAD | {"vehicles": [{"name": "van", "capacity": 12} | kind]} | keys


def verdict(instance, routes, **options):
    return " ".join(masksynth.check(instance, routes, **options).violations)


@pytest.mark.parametrize(
    ("key", "tightest", "route", "keys", "words"),
    [
        ("capacity", 12, [0, 1, 2, 3], {}, "carries load 12"),
        ("capacity", 8, [0, 1, 2, 0, 3], {}, "route [0, 1, 2] carries load 8"),
        ("distance_limit", 100, [0, 1, 2, 0, 3], {}, "has length 100"),
        ("distance_limit", 70, [0, 1, 2, 0, 3], {"variant": "ocvrp"}, "has length 70"),
        ("shift_limit", 66, [0, 1, 2, 3], {"service_time": 2}, "takes 66"),
        # It leaves at 20, reaches customer 1 as it closes, waits for 2, and is back at 100.
        ("shift_limit", 80, [0, 1, 2, 3], WINDOWS, "takes 80"),
        ("shift_limit", 90, [0, 1, 0, 2, 3], WINDOWS | {"release_time": [0, 0, 0, 50]}, "takes"),
    ],
)
def test_a_vehicles_limits_are_inclusive(key, tightest, route, keys, words):
    assert verdict(day({key: tightest, "max_trips": 2}, **keys), [route]) == ""
    assert words in verdict(day({key: tightest - 0.01, "max_trips": 2}, **keys), [route])


@pytest.mark.parametrize(
    ("kind", "keys", "routes", "words"),
    [
        ({}, {}, [[0, 1, 0, 2, 3]], "makes 2 trips, but max_trips of vehicle van is 1"),
        ({}, {}, [[0, 1], [0, 2, 3]], "2 routes use vehicles of kind van, but it has only 1"),
        ({"count": 2}, {}, [Route([0, 1], 0, 1), Route([0, 2, 3], 0, 1)], "two routes use unit 1"),
        ({}, {}, [Route([0, 1, 2, 3], 0, 1)], "has no unit 1"),
        ({}, {}, [Route([0, 1, 2, 3], 1, 0)], "vehicle kind 1 does not exist"),
        ({"may_serve": [1, 3]}, {}, [[0, 1, 2, 3]], "customer 2, whom vehicle van may not serve"),
        ({"working_hours": [5, 64]}, {}, [[0, 1, 2, 3]], "is back at 65"),
        ({"working_hours": [0, 29]}, {"variant": "ocvrp"}, [[0, 1, 2, 3]], "ends at 30"),
        ({"loading_time": 21}, WINDOWS, [[0, 1, 2, 3]], "reaches customer 1 at 31"),
        ({"loading_time": 16, "max_trips": 2}, WINDOWS, [[0, 1, 0, 2, 3]], "customer 2 at 72"),
        ({}, WINDOWS | {"release_time": [0, 0, 0, 21]}, [[0, 1, 2, 3]], "customer 1 at 31"),
        ({"max_trips": 3}, {}, [[0, 1, 0, 0, 2, 3]], "serves no customer"),
        (
            {"depot": 1},
            {"variant": "mdcvrp", "depots": 2, "demand": [0, 0, 4, 4]},
            [[0, 2, 3]],
            "leaves depot 0, but vehicle van belongs to depot 1",
        ),
    ],
)
def test_a_broken_rule_is_named(kind, keys, routes, words):
    assert words in verdict(day(kind, **keys), routes)


def test_release_times_need_no_list_of_vehicles():
    instance = ROAD | WINDOWS | {"capacity": 12, "release_time": [0, 0, 0, 21]}
    assert verdict(instance, [[0, 1, 2], [0, 3]]) == ""
    assert "customer 1 at 31" in verdict(instance, [[0, 1, 2, 3]])
    assert "has a depot after its first node" in verdict(instance, [[0, 1, 2, 0, 3]])


def test_the_shift_is_the_shortest_that_any_start_gives():
    chance, route, judged = random.Random(0), [0, 2, 0, 1, 3], 0
    for _ in range(60):
        opens = [chance.randrange(0, 120) for _ in range(3)]
        windows = [[0, 400], *([start, start + chance.randrange(40, 160)] for start in opens)]
        releases = [0, *(chance.randrange(0, 90) for _ in range(3))]
        shifts = []
        for start in range(300):
            clock, late = start, False
            for trip in ([0, 2], [0, 1, 3]):
                clock = max(clock + 3, *(releases[node] for node in trip))
                for here, node in itertools.pairwise([*trip, 0]):
                    clock = max(clock + 10 * abs(here - node), windows[node][0])
                    late |= clock > windows[node][1]
            shifts += [] if late else [clock - start]
        keys = {"variant": "cvrptw", "time_windows": windows, "release_time": releases}
        for limit in [min(shifts), min(shifts) - 1] if shifts else [400]:
            instance = day({"max_trips": 2, "loading_time": 3, "shift_limit": limit}, **keys)
            assert (verdict(instance, [route]) == "") == (limit in shifts)
        judged += bool(shifts)
    assert 20 < judged < 60


def test_an_instance_without_a_list_has_a_nameless_kind_for_each_depot():
    keys = {"variant": "mdcvrptw", "depots": 2, "demand": [0, 0, 4, 4], "capacity": 8}
    keys |= {"time_windows": [[0, 200], [5, 44], [0, 200], [0, 200]], "max_vehicles_per_depot": 3}
    file = instance_from_data(ROAD | keys)
    kinds = file.problem.vehicles(file.instance)
    assert [(k["name"], k["count"], k["capacity"]) for k in kinds] == [(None, 3, 8)] * 2
    assert [(k["depot"], k["working_hours"]) for k in kinds] == [(0, [0, 200]), (1, [5, 44])]
    assert "vehicles" not in file.instance
    assert verdict(ROAD | keys, [[0, 2, 3]]) == ""
    late = "route [1, 2, 3] is back at 45, after the depot's time window closes at 44"
    assert verdict(ROAD | keys, [Route([1, 2, 3], vehicle=0)]) == late


def test_the_checkers_and_the_search_mean_the_same_by_no_road():
    assert common.NO_ROAD == NO_ROAD


def test_a_day_starts_as_early_as_its_shift_allows():
    file = instance_from_data(day({"shift_limit": 85, "loading_time": 1}, **WINDOWS))
    stops = timetable.visits(builtin_view(file.problem, file.instance), Route([0, 1, 2, 3], 0, 0))
    assert [stop[1:4] for stop in stops[:3]] == [(15, 15, 16), (26, 26, 26), (36, 60, 60)]
    assert stops[-1] == (0, 100, 100, 100, ())


def test_trips_and_days_are_two_forms_of_one_plan():
    trips = trips_of([Route([0, 1, 0, 2], 1, 0), Route([0, 3], 1, 1)])
    assert [(t, t.unit, t.trip) for t in trips] == [([0, 1], 0, 0), ([0, 2], 0, 1), ([0, 3], 1, 0)]
    assert days_of(trips) == [[0, 1, 0, 2], [0, 3]]


def test_routes_get_the_cheapest_vehicles_that_fit():
    truck = {"capacity": 12, "fixed_cost": 100, "distance_cost": 2, "count": 2}
    instance = ROAD | {"vehicles": [truck, {"capacity": 4, "fixed_cost": 10}]}
    result = masksynth.check(instance, [[0, 1], [0, 3], [0, 2]])
    assert (result.vehicles, result.units) == ([0, 1, 0], [0, 0, 1])
    assert (result.feasible, result.objective) == (True, 140 + 70 + 180)
    assert masksynth.check(instance, [[0, 2, 3], [0, 1]]).to_data()["vehicles"] == [0, 1]
    assert masksynth.check(ROAD | {"capacity": 12}, [[0, 1, 2, 3]]).vehicles is None


def test_optional_customers_cost_their_penalty_and_each_gets_a_reason():
    instance = day({}, penalty=[None, None, None, 7], ids=["hub", "a", "b", "007"])
    result = masksynth.check(instance, [[0, 1, 2]])
    assert (result.feasible, result.objective) == (True, 47)
    reason = "it is optional: its penalty is 7, and adding it to this plan would cost 20"
    assert result.to_data()["unserved"] == [{"node": 3, "reason": reason}]
    assert verdict(instance, [[0, 1, 3]]) == "customer b is not served"


def test_drop_excuses_required_customers_and_nothing_else():
    instance = day({"capacity": 4, "may_serve": [1, 2]})
    result = masksynth.check(instance, [[0, 1]], drop=True)
    assert (result.feasible, result.objective) == (True, 20)
    assert "every vehicle that could serve it is in use" in result.unserved[0].reason
    assert "may not serve" in result.unserved[1].reason
    assert "carries load 8" in verdict(instance, [[0, 1, 2]], drop=True)


def test_pairs_combine_with_windows_and_stay_on_one_trip():
    keys = {"variant": "pdcvrpltw", "coordinates": ROAD["coordinates"][:3], "pairs": [[1, 2]]}
    keys |= {"demand": [0, -4, 4], "time_windows": [[0, 99]] * 3}
    instance = day({"max_trips": 2, "distance_limit": 70}, **keys)
    assert verdict(instance, [[0, 1, 2]]) == ""
    assert "not on the same route" in verdict(instance, [[0, 1, 0, 2]])


def test_times_are_shown_as_the_user_gave_them():
    file = instance_from_data(day({"loading_time": 20.5}, **WINDOWS))
    (late,) = load_spec("cvrptw").check(file.instance | {"clock_times": True}, [[0, 1, 2, 3]])
    assert late.endswith("at 00:30:30, after its time window closes at 00:30")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"capacity": 3}, "vehicles takes the place of capacity"),
        ({"max_vehicles": 3}, "vehicles takes the place of max_vehicles"),
        ({"vehicles": []}, "at least one kind"),
        ({"vehicles": [5]}, r"vehicles\[0\] must be an object"),
        ({"vehicles": [{"count": 2}]}, "capacity is missing"),
        ({"vehicles": [{"capacity": 0}]}, "above 0"),
        ({"vehicles": [{"capacity": "9"}]}, "without quotes"),
        ({"vehicles": [{"capacity": float("nan")}]}, "finite"),
        ({"vehicles": [{"capacity": 9, "fixedcost": 1}]}, "did you mean 'fixed_cost'"),
        ({"vehicles": [{"capacity": 9, "count": 1.5}]}, "count must be one whole number"),
        ({"vehicles": [{"capacity": 9, "depot": 1}]}, "the only depot is 0"),
        ({"vehicles": [{"capacity": 9, "may_serve": [4]}]}, "the nodes are 0 to 3"),
        ({"vehicles": [{"capacity": 9, "working_hours": [9, 1]}]}, "ends before it starts"),
        ({"vehicles": [{"capacity": 9, "working_hours": [300, 400]}]} | WINDOWS, "only open"),
        ({"penalty": [0, 1, -1, 1]}, r"penalty\[2\] is -1"),
        ({"penalty": [5, 1, 1, 1]}, "at a depot"),
        ({"release_time": [0, 1]}, "needs 4"),
        ({"ids": ["a", "b", "c", "b"]}, "nodes 1 and 3 are both 'b'"),
        ({"minimise_vehicles": "yes"}, "true or false"),
        ({"variant": "tsp", "demand": None}, "which has one route"),
    ],
)
def test_bad_keys_are_refused_by_name(keys, words):
    with pytest.raises(InputError, match=words):
        instance_from_data(day({}) | keys)
