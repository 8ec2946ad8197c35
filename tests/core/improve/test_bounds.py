"""The kernel with every index checked. That is a compilation of its own, in another process."""

import math
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from masksynth import solve
from tests.core.improve.test_days import CASES, drawn_day
from tests.support.searching import rules_of, searched
from tests.support.tasks import drawn
from tests.support.timetable_days import large_day, trial
from urs_core.improve.effort import Effort
from urs_core.improve.kernel.layout import COMPLETE
from urs_core.improve.kernel.records import blank_array
from urs_core.improve.modelling import model_of, with_homes
from urs_core.improve.plans import routes_of
from urs_core.improve.rules import Rules
from urs_core.improve.search import Search
from urs_core.improve.team import Team
from urs_core.problem.variants import variant

VARIANTS = ("tsp", "atsp", "op", "pctsp", "pdtsp", "tsptw", "mdcvrpbltw", "aocvrpbp", "pdcvrptw")


def test_no_index_leaves_its_array():
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0"}
    command = [sys.executable, "-m", "tests.core.improve.test_bounds"]
    root = Path(__file__).parents[3]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def short_routes(routes):
    return [route for route in routes if len(route) > 4]


def even_routes(routes):
    return ["uneven"] * (max(map(len, routes), default=0) - min(map(len, routes), default=0) > 1)


def an_array_that_is_one_short_is_noticed():
    model = model_of(variant("cvrp"), drawn("cvrp", 5))
    team = Team(model, Rules(), Effort(iterations=1), 0, print)
    [worker] = team.workers
    worker.state.pool.attach(jobs=blank_array(4, int))
    worker.load_solution(team.whole)
    with pytest.raises(IndexError, match="_pool"):
        worker.run(COMPLETE, 1)


def search_days():
    for number, (name, seed) in enumerate(CASES):
        file = drawn_day(name, seed)
        model = replace(model_of(file.problem, file.instance), may_drop=True)
        search = Search(model, Rules(), Effort(iterations=500))
        search.run([])
        again = with_homes(model, routes_of(model, search.best.plan), move_cost=2)
        rules = rules_of((short_routes, even_routes)[number % 2], again)
        Search(again, rules, Effort(iterations=200)).run(search.best.plan)


def search_variants():
    for name in VARIANTS:
        for customers in (2, 12, 60):
            searched(name, drawn(name, customers), 500)
    searched("mdcvrp", drawn("mdcvrp", 300), 1000, threads=2)  # threads share out its routes
    for rule in (short_routes, even_routes):
        searched("cvrp", drawn("cvrp", 30), 300, rule)


def search_with_a_trip_for_everyone():
    """The most reloads that a plan can have."""
    model = model_of(variant("cvrp"), drawn("cvrp", 20) | {"demand": [0] + [9] * 20, "capacity": 9})
    for count in (1, math.inf):
        kind = replace(model.kinds[0], count=count, max_trips=99)
        Search(replace(model, kinds=(kind,)), Rules(), Effort(iterations=500)).run([])


def search_timetables():
    for seed in range(12):
        trial(seed, replanned=True, iterations=300)
    options = {"iterations": 300, "threads": 1}
    morning = solve(large_day(0, 40), **options).routes
    solve(large_day(0, 40), start_from=morning, now=600, out_of_service=["truck#1"], **options)


if __name__ == "__main__":
    an_array_that_is_one_short_is_noticed()
    search_days()
    search_timetables()
    search_variants()
    search_with_a_trip_for_everyone()
