"""Rests, closings, places and the cost of time, and the times that a user's code reads."""

import math

import pytest
from masksynth.checkers.timetable import visits

import masksynth
from masksynth.errors import InputError
from masksynth.specs import load_spec
from masksynth.specs.checking import builtin_view
from tests.support import timetable_days
from urs_core.instances.plain import Route

QUICK = {"iterations": 2000, "threads": 1}


def line(van, **more):
    """The depot at 0, customers at 50 and 100, and a home at -20."""
    return {
        "variant": "cvrptw",
        "ids": ["depot", "a", "b", "home"],
        "coordinates": [[0, 0], [50, 0], [100, 0], [-20, 0]],
        "demand": [0, 1, 1, 0],
        "service_time": [0, 10, 10, 0],
        "time_windows": [[0, 1000]] * 4,
        "places": [3],
        "vehicles": [{"name": "van", "capacity": 5} | van],
    } | more


def timetable(day, nodes=(0, 1, 2)):
    file = masksynth.check(day, [list(nodes)]).file
    return visits(builtin_view(file.problem, file.instance), Route(nodes, 0, 0))


def windows(**given):
    return {"time_windows": [given.get(name, [0, 1000]) for name in ("depot", "a", "b", "home")]}


def test_a_vehicle_rests_between_stops_and_only_if_it_has_further_to_go():
    stops = timetable(line({"max_driving": 40, "break_duration": 15}))
    assert [stop.rests for stop in stops] == [
        (),
        ((40, 55),),
        ((105, 120),),
        ((170, 185), (225, 240)),
    ]
    assert stops[-1].arrival == 280  # after exactly 40 more


@pytest.mark.parametrize(("opens", "end"), [(124, 249), (125, 235)])
def test_a_wait_as_long_as_a_break_is_a_rest(opens, end):
    day = line({"max_driving": 100, "break_duration": 15}, **windows(b=[opens, 1000]))
    assert timetable(day)[-1].arrival == end


@pytest.mark.parametrize(("closing", "start"), [([110, 150], 110), ([109, 150], 150)])
def test_no_service_starts_strictly_inside_a_closing(closing, start):
    assert timetable(line({}, closed_between=[[], [], [closing], []]))[2].start == start


def test_a_day_runs_from_its_start_place_over_the_depot_to_its_end_place():
    day = line({"start_place": "home", "end_place": 3, "loading_time": 5})
    assert [stop[:4] for stop in timetable(day)] == [
        (3, 0, 0, 0),
        (0, 20, 20, 25),
        (1, 75, 75, 85),
        (2, 135, 135, 145),
        (3, 265, 265, 265),
    ]
    result = masksynth.solve(day, **QUICK)
    assert (result.objective, result.unserved) == (240, ())
    assert "place where a day begins" in masksynth.check(day, [[0, 1, 2, 3]]).violations[0]


def test_paid_time_starts_the_day_late_and_counts_all_its_trips():
    van = {"time_cost": 2, "overtime_after": 300, "overtime_cost": 1, "max_trips": 2}
    day = line(van, **windows(a=[0, 100], b=[400, 1000]))
    assert timetable(day, [0, 1, 0, 2])[0].departure == 50
    assert masksynth.check(day, [[0, 1, 0, 2]]).objective == 300 + 2 * 460 + 160


@pytest.mark.parametrize("replanned", [False, True])
def test_verdicts_and_optima_are_those_of_brute_force(replanned):
    trials = [timetable_days.trial(seed, replanned, 2000) for seed in range(16)]
    assert [trial.wrong for trial in trials if trial.wrong] == []
    solvable = [trial for trial in trials if trial.best is not None]
    assert len(solvable) > 5
    assert all(trial.is_optimal for trial in solvable)


@pytest.mark.parametrize(
    ("van", "more", "message"),
    [
        ({"max_driving": 40}, {}, "has max_driving but no break_duration"),
        ({"break_duration": 40}, {}, "has break_duration but no max_driving"),
        ({"max_driving": 0, "break_duration": 1}, {}, "max_driving is 0"),
        ({"overtime_cost": 1}, {}, "no overtime_after"),
        ({"time_cost": -1}, {}, "time_cost"),
        ({"start_place": 9}, {}, "the nodes are 0 to 3"),
        ({"end_place": "hut"}, {}, "no node's number or id"),
        ({"end_place": 1}, {}, "node 1 is a place where a day begins or ends"),
        ({}, {"closed_between": [[], [5, 9], [], []]}, r"must be a list of \[from, to]"),
        ({}, {"closed_between": [[], [[9, 5]], [], []]}, "inside its window"),
        ({}, {"closed_between": [[], [[9, 5000]], [], []]}, "inside its window"),
        ({}, {"closed_between": [[]]}, "closed_between"),
    ],
)
def test_bad_keys_are_named(van, more, message):
    with pytest.raises(InputError, match=message):
        masksynth.check(line(van, **more), [[0, 1, 2]])


def spec_with(folder, code, keys="checker: rule.py"):
    (folder / "rule.py").write_text(code)
    (folder / "rule.yaml").write_text(f"base: cvrptw\ndescription: A rule.\n{keys}\n")
    return folder / "rule.yaml"


def test_a_specs_attribute_keeps_a_name_that_vehicles_have(tmp_path):
    code = "def check(instance, routes):\n    return []\n"
    keys = "checker: rule.py\nattributes:\n  time_cost: {per: vehicle, uniform: [1, 2]}"
    spec = spec_with(tmp_path, code, keys)
    assert masksynth.solve(line({"time_cost": 7}), spec, **QUICK).objective == 200


def test_a_checker_reads_the_times_of_each_trip(tmp_path):
    code = """
def check(instance, routes):
    return [f"{r.arrival} {r.start} {r.departure} {r.end}" for r in routes]
"""
    van = {"start_place": 3, "max_trips": 2, "loading_time": 5}
    day = line(van | {"max_driving": 150, "break_duration": 30})
    said = masksynth.check(day, [[0, 1, 0, 2]], spec_with(tmp_path, code)).violations
    assert [text.replace(".0", "") for text in said] == [
        "[20, 75] [20, 75] [25, 85] 135",
        "[135, 270] [135, 270] [140, 280] 410",
    ]


TIMED_RULE = """
def check(instance, routes):
    return [
        f"{stop} is too long aboard"
        for route in routes
        for stop, start in zip(route[1:], route.start[1:])
        if start - route.departure[0] > 45
    ]

def cost(instance, route):
    return 0.25 * (route.end - route.arrival[-1]) + 0.125 * sum(route.start)
"""


@pytest.mark.parametrize("seed", range(4))
def test_code_that_reads_times_is_compiled_and_reaches_the_optimum(tmp_path, seed):
    day = timetable_days.tiny_day(seed) | {"variant": "cvrptw"}
    day |= {"demand": list(map(abs, day["demand"])), "penalty": 300}
    spec = load_spec(spec_with(tmp_path, TIMED_RULE, "checker: rule.py\ncost: rule.py"))
    result = masksynth.solve(day, spec, **QUICK)
    assert (result.compiled, result.notes) == (True, ())
    brute = timetable_days.BruteForce(day | {"penalty": [300] * len(day["demand"])})
    referee = spec.referee(result.file.instance)
    plans = [timetable_days.routes_of(p) for p in brute.plans() if brute.cost(p) < math.inf]
    best = min(referee.objective(routes) for routes in plans if not referee.check(routes))
    assert result.objective == pytest.approx(best)


def test_times_without_a_speed_ask_for_one(tmp_path):
    orders = tmp_path / "orders.csv"
    orders.write_text("id,lat,lon,demand,capacity\nD,52,-1,,9\nA,52.1,-1,1,\n")
    spec = spec_with(tmp_path, TIMED_RULE)
    spec.write_text(spec.read_text().replace("cvrptw", "cvrp"))
    with pytest.raises(InputError, match="times need --speed"):
        masksynth.check(orders, [[0, 1]], spec)
    assert masksynth.check(orders, [[0, 1]], spec, speed=30).feasible
    assert not masksynth.check(orders, [[0, 1]], spec, speed=10).feasible


def test_insertion_takes_the_place_of_urs_where_there_are_places():
    result = masksynth.solve(line({"start_place": 3}), time_limit=0)
    assert (result.objective, result.mask) == (220, "none")
    assert "insertion made the first routes" in result.notes[0]
