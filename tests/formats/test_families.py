"""The public families with fleets, pairs, rides and precedences, in small files of our own."""

import itertools
import random

import numpy as np
import pytest
import vrplib
from masksynth.problem_specs import darp
from scipy.optimize import linprog

from masksynth import check
from masksynth.errors import InputError
from masksynth.formats.solutions import read_solution, write_solution
from masksynth.solving.inputs import open_instance
from tests.support.family_files import (
    DARP,
    FAMILIES,
    HFVRP,
    LI_LIM,
    MTVRPTWR,
    PCVRPTW,
    SDVRPTW,
    SOP,
    TSPTW,
)
from tests.support.instance_files import SAVED_FORMS, write

CORDEAU_SHIFTS = """\
6 1 2 2
12 10
0 5
1 0 3 2 5 1 1 1 20 30
2 0 4 2 5 1 1 1 50 60
3 0 0 0 0 0 0 0 100
4 0 5 0 0 0 0 0 100
"""
MDVRPTW = (
    SDVRPTW.replace("SDVRPTW", "MDVRPTW")
    .replace("1 0\n2 4", "1 0\n2 0")
    .replace("1 0\n2 2", "1 0\n2 0")
    .replace("ALLOWED_CLIENTS_SECTION\n1 2\n2 2 3", "DEPOT_SECTION\n1 1\n2 2\nDEPOT_SECTION\n1\n2")
    .replace("2 20 30", "2 0 100")
)


@pytest.fixture
def checked(tmp_path):
    return lambda text, solution: check(write(tmp_path, "f", text), write(tmp_path, "s", solution))


@pytest.mark.parametrize(
    ("text", "solution", "cost"),
    [
        (HFVRP, "Route #1:\nRoute #2: 1\nRoute #3: 2 3\nCost: 66.83", 6400 + 200 * 2**0.5),
        (SDVRPTW, "Route #1: 1\nRoute #2: 2\nCost: 8828", 8.828),
        (MDVRPTW, "Route #1:\nRoute #2: 2\nCost: 4472", 4.472),
        (MTVRPTWR, "Route #1: 1 0 2\nCost: 104\nOptimal: True", 10.4),
        (PCVRPTW, "Route #1: 1\nCost: 64", 6.4),
        (LI_LIM, "Instance name : x\nDate : 11-mar-03\nSolution\nRoute  1 : 2 1", 12),
        (TSPTW, "Route #1: 1 2", 9.5),
        (DARP, "Route #1: 1 3 2 4", 10),
        (SOP, "Route #1: 2 1 3", 15),
        (SOP, "[[1, 3, 0, 2]]", 15),
        (CORDEAU_SHIFTS, "Route #1: 2\nRoute #2: 3", 8),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_solution_passes_at_the_cost_of_its_family(checked, text, solution, cost):
    result = checked(text, solution)
    assert result.violations == ()
    assert result.objective == pytest.approx(cost)
    assert not any("states the cost" in note for note in result.notes)


@pytest.mark.parametrize(
    ("text", "solution", "violation"),
    [
        (HFVRP, "Route #1: 2 3\nRoute #3: 1", "capacity 5"),
        (HFVRP, "Route #1: 1\nRoute #3: 2\nRoute #4: 3", "has only 1"),
        (SDVRPTW, "Route #1: 2\nRoute #2: 1", "may not serve"),
        (SDVRPTW, "Route #2: 1 2", "shift limit 12"),
        (CORDEAU_SHIFTS, "Route #1: 2 3", "shift limit 12"),
        (CORDEAU_SHIFTS, "Route #2: 2 3", "capacity 5"),
        (MTVRPTWR, "Route #1: 1 2", "capacity 5"),
        (MTVRPTWR, "Route #1: 2 0 1", "time window closes at 20"),
        (
            MTVRPTWR.replace("CAPACITY", "VEHICLES_MAX_RELOADS: 0\nCAPACITY"),
            "Route: 1 0 2",
            "trips",
        ),
        (LI_LIM, "Route 1 : 1 2", "before its pickup"),
        (LI_LIM.replace("2 10 1", "2 10 0.1"), "Route 1 : 2 1", "time window closes"),
        (TSPTW, "Route #1: 2 1", "time window closes at 10"),
        (DARP.replace("3 10\n", "3 2\n"), "Route #1: 1 2 3 4", "even without waiting"),
        (DARP.replace("1 1 0 1 1 0 100", "1 1 0 1 1 0 30"), "Route #1: 1 3 2 4", "no timetable"),
        (DARP.replace("2 2 0 1 1 0 100", "2 2 0 1 1 0 9"), "Route #1: 2 4 1 3", "no timetable"),
        (DARP.replace("0 90", "0 55"), "Route #1: 1 3 2 4", "closes at 55"),
        (SOP, "Route #1: 1 2 3", "2 must come before node 1"),
        (SOP, "Route #1: 2 3 1", "1 must come before node 3"),
    ],
    ids=lambda value: value[-22:],
)
def test_each_rule_of_a_family_is_checked(checked, text, solution, violation):
    assert violation in " ".join(checked(text, solution).violations)


def test_a_wrong_stated_cost_is_still_noted(checked):
    assert "states the cost 105" in checked(MTVRPTWR, "Route #1: 1 0 2\nCost: 105").notes[-1]


def test_equal_vehicles_are_one_kind_and_li_lim_wants_few(tmp_path):
    kinds = open_instance(write(tmp_path, "f", HFVRP), None).instance["vehicles"]
    assert [(kind["count"], kind["capacity"]) for kind in kinds] == [(2, 5), (1, 12)]
    assert open_instance(write(tmp_path, "f", LI_LIM), None).instance["minimise_vehicles"]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_is_known_by_its_content_however_it_is_saved(tmp_path, family):
    def read(text):
        return open_instance(write(tmp_path, "file.dat", text), None).instance

    clean = read(FAMILIES[family])
    for form in [*SAVED_FORMS.values(), lambda text: "My copy\n" + text]:
        assert read(form(FAMILIES[family])) == clean


@pytest.mark.parametrize(
    ("text", "routes"),
    [(HFVRP, [[0, 1], [0, 2, 3]]), (MTVRPTWR, [[0, 1, 0, 2]])],
    ids=["kinds", "trips"],
)
def test_vehicles_and_reloads_are_read_back(tmp_path, text, routes):
    result, path = check(write(tmp_path, "f", text), routes), tmp_path / "out.sol"
    write_solution(path, result.file.instance, result.routes, result.objective)
    again = read_solution(path, result.file.instance).routes
    assert [(r, r.vehicle, r.unit) for r in again] == [
        (r, r.vehicle, r.unit) for r in result.routes
    ]
    fleet = sum(kind["count"] for kind in result.file.instance["vehicles"])
    assert len(vrplib.read_solution(path)["routes"]) == fleet
    assert check(tmp_path / "f", result.to_data() | {"units": None}).vehicles == result.vehicles


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (HFVRP, "3 12\n", "", "CAPACITY_SECTION needs a row for each vehicle from 1 to 3"),
        (HFVRP, "3 12\n", "2 12\n", "vehicle number 2 twice"),
        (HFVRP, "VEHICLES: 3", "CAPACITY: 9", "both given"),
        (SDVRPTW, "2 2 3", "2 2 4", "vehicle 2: there is no node 4"),
        (MDVRPTW, "2 2\nDEPOT", "2 3\nDEPOT", "node 3 is no depot"),
        (MTVRPTWR, "1 1\nDEPOT", "1 2\nDEPOT", "reloads away from its depot"),
        (PCVRPTW, "PRIZE_SECTION", "RELEASE_TIME_SECTION", "PRIZE_SECTION is missing"),
        (SOP, "-1 3 0 1", "-1 -1 0 1", "2 and 3 must each come before the other"),
        (LI_LIM, "2 4 3 4 0 50 1 0 1\n", "", "paired with 2, which is not listed"),
        (LI_LIM, "1 0 1\n", "1 1 0\n", "must name it in turn"),
        (DARP, "1 4 40", "1 6 40", "announces 6 stops"),
        (DARP, "5 0 0", "5 1 0", "end away from the depot"),
        (TSPTW, "20 30\n", "", "15 values, but 13 follow"),
        (TSPTW, "3\n0 2", "9000\n0 2", "limit of 5,000"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_faults_name_their_cause(tmp_path, text, old, new, message):
    assert old in text
    with pytest.raises(InputError, match=message):
        open_instance(write(tmp_path, "f", text.replace(old, new)), None)


def test_the_dial_a_ride_checker_agrees_with_a_linear_program():
    rng, verdicts = random.Random(0), []
    for _ in range(150):
        places = [rng.uniform(0, 4) for _ in range(7)]
        order = rng.sample(range(1, 7), 6)
        pairs = [sorted(pair, key=order.index) for pair in ([1, 2], [3, 4], [5, 6])]
        windows = {0: [0, 200]}
        for place, node in enumerate(order):  # which the earliest timetable keeps
            windows[node] = [rng.uniform(0, 6 * place), 6 * place + rng.uniform(5, 12)]
        instance = {
            "distance_matrix": [[abs(a - b) for b in places] for a in places],
            "service_time": [0] + [1] * 6,
            "time_windows": windows,
            "pairs": pairs,
            "max_ride": rng.uniform(8, 16),
            "max_duration": rng.uniform(18, 30),
        }
        verdicts.append(has_timetable(instance, [0, *order, 0]))
        assert (not darp.check(instance, [[0, *order]])) == verdicts[-1]
    assert 30 < sum(verdicts) < 120


def has_timetable(instance, stops):
    at, service = np.eye(len(stops)), instance["service_time"]
    limits = [(at[-1] - at[0], instance["max_duration"])]
    for place, (here, there) in enumerate(itertools.pairwise(stops)):
        leg = service[here] + instance["distance_matrix"][here][there]
        limits.append((at[place] - at[place + 1], -leg))
    for pickup, delivery in instance["pairs"]:
        ride = at[stops.index(delivery)] - at[stops.index(pickup)]
        limits.append((ride, instance["max_ride"] + service[pickup]))
    bounds = [instance["time_windows"][stop] for stop in stops]
    return linprog(np.zeros(len(stops)), *zip(*limits, strict=True), bounds=bounds).success
