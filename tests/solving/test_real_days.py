"""Vehicles, reloads, penalties, dropping, a user's cost and replanning, through `solve`."""

import json
import random

import pytest

from masksynth import InputError, check, solve
from masksynth.formats.instances import instance_from_data
from masksynth.specs import spec_for
from tests.support.cli import masksynth
from tests.support.instance_files import write
from urs_core.improve.effort import Effort
from urs_core.improve.modelling import model_of
from urs_core.improve.plans import routes_of
from urs_core.improve.rules import Rules
from urs_core.improve.search import Search

QUICK = {"iterations": 3000, "threads": 1, "start": "insertion"}
LINE = {"variant": "cvrp", "coordinates": [[0, 0], [10, 0], [20, 0], [-10, 0]]}
LINE["demand"] = [0, 5, 5, 5]


def day(variant, customers, seed, **keys):
    chance = random.Random(seed)
    points = [
        [50, 50],
        *([chance.uniform(0, 100), chance.uniform(0, 100)] for _ in range(customers)),
    ]
    demand = [chance.randint(1, 9) for _ in range(customers)]
    data = {"variant": variant, "coordinates": points, "demand": [0, *demand]}
    if "pd" in variant:
        half = customers // 2
        data["pairs"] = [[node, node + half] for node in range(1, half + 1)]
        data["demand"] = [0, *(-amount for amount in demand[:half]), *demand[:half]]
    elif "b" in variant:
        data["demand"] = [
            amount * (-1 if node % 3 == 1 else 1) for node, amount in enumerate(data["demand"])
        ]
    if "tw" in variant:
        opens = [chance.uniform(0, 200) for _ in range(customers)]
        data["time_windows"] = [[0, 900], *([each, each + 350] for each in opens)]
    data["service_time"] = [0] + [5] * customers
    return data | keys


@pytest.mark.parametrize("variant", ["cvrp", "ocvrp", "cvrptw", "ocvrpbptw", "cvrpb", "pdcvrptw"])
def test_every_plan_that_the_search_calls_feasible_is_so_at_its_cost(variant):
    vehicles = [
        {"capacity": 12, "count": 2, "max_trips": 3, "loading_time": 15, "shift_limit": 420},
        {"capacity": 25, "fixed_cost": 60, "distance_cost": 1.4, "working_hours": [40, 500]},
        {"capacity": 15, "max_trips": 2, "may_serve": list(range(1, 17, 2)), "distance_limit": 260},
    ]
    keys = {"release_time": [0, *range(0, 160, 10)], "penalty": [None] * 9 + [45] * 8}
    file = instance_from_data(day(variant, 16, 1, vehicles=vehicles, **keys))
    model, seen = model_of(file.problem, file.instance), []
    Search(model, Rules(), Effort(iterations=5000), lambda _, found: seen.extend(found)).run([])
    referee = spec_for(file.problem).referee(file.instance)
    assert len(seen) > 50
    for found in seen:
        routes = routes_of(model, found.plan)
        assert (referee.check(routes), referee.objective(routes)) == ([], pytest.approx(found.cost))
    assert "pd" in variant or any(r.count(0) > 1 for f in seen for r in routes_of(model, f.plan))


def test_the_cheapest_vehicles_are_chosen():
    vehicles = [{"capacity": 5, "count": 3, "fixed_cost": 10}, {"capacity": 10, "fixed_cost": 25}]
    result = solve(LINE | {"vehicles": vehicles}, **QUICK)
    assert (result.objective, sorted(result.vehicles)) == (95, [0, 1])


def test_one_vehicle_reloads_and_waits_for_a_release():
    van = {"capacity": 5, "max_trips": 3, "loading_time": 5, "working_hours": [0, 95]}
    result = solve(LINE | {"vehicles": [van], "release_time": [0, 75, 0, 50]}, **QUICK)
    assert (result.routes, result.objective) == ([[0, 2, 0, 3, 0, 1]], 80)


def test_pairs_reload_where_a_users_rule_calls_for_it(tmp_path):
    write(tmp_path, "rule.py", "def check(i, routes): return [1 for r in routes if len(r) > 5]")
    spec = write(tmp_path, "rule.yaml", "base: pdcvrp\nchecker: rule.py\n")
    instance = day("pdcvrp", 12, 0, vehicles=[{"capacity": 20, "count": 1, "max_trips": 3}])
    result = solve(instance, spec, **QUICK)
    assert [route.count(0) for route in result.routes] == [3]
    assert check(instance, result.routes, spec).feasible


def test_fewest_vehicles_come_before_the_cost():
    data = {"variant": "cvrp", "coordinates": [[0, 0], [9, 0], [9, 1], [-9, 0], [-9, 1]]}
    data |= {"demand": [0, 3, 3, 1, 1], "capacity": 4}
    counts = [len(solve(data | {"minimise_vehicles": f}, **QUICK).routes) for f in (False, True)]
    assert counts == [3, 2]


def test_a_customer_is_left_out_only_for_less_than_the_detour():
    result = solve(LINE | {"capacity": 15, "penalty": [None, None, 19, 21]}, **QUICK)
    assert (result.objective, [each.node for each in result.unserved]) == (59, [2])


def test_too_few_vehicles_name_drop_and_drop_serves_the_most(tmp_path):
    data = LINE | {"demand": [0, 8, 5, 5], "vehicles": [{"capacity": 10}]}
    path = write(tmp_path, "full.json", json.dumps(data))
    options = ("--iterations", 1000, "--start", "insertion", "--json")
    refused, dropped = (masksynth("solve", path, *options, *more) for more in ((), ("--drop",)))
    assert (refused.status, "--drop" in refused.json["violations"][-1]) == (1, True)
    assert (dropped.status, dropped.json["objective"]) == (0, 60)
    assert [each["node"] for each in dropped.json["unserved"]] == [1]


def test_drop_also_lists_those_whom_no_trip_can_serve():
    data = LINE | {"demand": [0, 5, 99, 5], "capacity": 10}
    with pytest.raises(InputError, match=r"no trip can serve customer 2.*--drop"):
        solve(data, **QUICK)
    result = solve(data, drop=True, **QUICK)
    assert (result.objective, result.unserved[0].node) == (40, 2)
    assert solve(data | {"capacity": 1}, drop=True, **QUICK).routes == []


def test_drop_keeps_as_many_small_customers_as_fit():
    data = day("cvrp", 40, 2, vehicles=[{"capacity": 30, "count": 3}])
    most = max(k for k in range(41) if sum(sorted(data["demand"][1:])[:k]) <= 90)
    assert len(solve(data, drop=True, **QUICK | {"iterations": 9000}).unserved) == 40 - most


@pytest.mark.parametrize("length", ["len", "eval('len')"])
def test_a_users_cost_shapes_the_routes(tmp_path, length):
    write(
        tmp_path,
        "cost.py",
        f"def cost(instance, route):\n    return 30.0 * ({length}(route) - 2) ** 2\n",
    )
    spec = write(tmp_path, "spec.yaml", "base: cvrp\ncost: cost.py\n")
    result = solve(LINE | {"capacity": 15}, spec, **QUICK)
    assert (result.objective, len(result.routes), result.compiled) == (80, 3, length == "len")


@pytest.mark.parametrize("length", ["len", "eval('len')"])
def test_a_users_rule_sees_each_trip_and_its_vehicle(tmp_path, length):
    rule = f"[r for r in routes if {length}(r) > 2 or (2 in r) != (r.vehicle == 1)]"
    write(tmp_path, "rule.py", f"def check(instance, routes):\n    return {rule}\n")
    spec = write(tmp_path, "spec.yaml", "base: cvrp\nchecker: rule.py\n")
    vehicles = [{"capacity": 15, "max_trips": 2}, {"capacity": 15}]
    result = solve(LINE | {"vehicles": vehicles}, spec, **QUICK)
    assert (result.objective, sorted(map(len, result.routes))) == (80, [2, 4])


@pytest.mark.parametrize("fleet", [{"capacity": 50}, {"vehicles": [{"capacity": 50, "count": 8}]}])
def test_a_high_move_cost_moves_nobody_for_one_more_order(fleet):
    today = day("cvrp", 41, 3, **fleet)
    del today["service_time"]
    yesterday = today | {key: today[key][:-1] for key in ("coordinates", "demand")}
    before = solve(yesterday, **QUICK | {"iterations": 20}).routes
    kept, free = (solve(today, start_from=before, move_cost=c, **QUICK) for c in (1e4, 0))
    assert [set(route) - {41} for route in kept.routes[: len(before)]] == list(map(set, before))
    assert (kept.units or [])[: len(before)] == [r.unit for r in before if r.unit is not None]
    assert free.objective < kept.objective == check(today, kept.routes).objective


def test_an_earlier_plan_may_break_rules_and_only_those_who_must_are_moved():
    result = solve(LINE | {"capacity": 10}, start_from=[[0, 3, 1, 2, 1]], move_cost=1e6, **QUICK)
    assert ([set(route) for route in result.routes], result.objective) == ([{0, 1, 2}, {0, 3}], 60)


def test_bad_replanning_options_are_refused():
    with pytest.raises(InputError, match="node 9 does not exist"):
        solve(LINE | {"capacity": 10}, start_from=[[0, 9]], **QUICK)
    with pytest.raises(InputError, match="needs --start-from"):
        solve(LINE | {"capacity": 10}, move_cost=1, **QUICK)
