"""Rules that the search knows only as a function."""

import random
import time
from itertools import pairwise

import pytest

from tests.support.searching import assessor, rules_of, searched
from tests.support.tasks import at_points, drawn
from urs_core.improve.effort import Effort
from urs_core.improve.improvement import improve
from urs_core.improve.modelling import model_of
from urs_core.improve.probing import probe_rules
from urs_core.improve.rules import PythonFunction, Rules
from urs_core.improve.search import Search
from urs_core.problem.variants import variant

INSTANCE = drawn("cvrp", 30)
DEMAND, MATRIX = INSTANCE["demand"], INSTANCE["distance_matrix"]


def falling_demand(routes):
    return ["rises" for r in routes for a, b in pairwise(r[1:]) if DEMAND[b] > DEMAND[a]]


def alternating(routes):
    return ["clash" for r in routes for a, b in pairwise(r[1:]) if a % 2 == b % 2]


def at_least_five_stops(routes):
    return ["short" for route in routes if len(route) < 6]


def first_violation_only(routes):
    return falling_demand(routes)[:1]


def balanced_sizes(routes):
    sizes = [len(route) for route in routes]
    return ["unbalanced"] * (max(sizes) - min(sizes) > 1)


def balanced_lengths(routes):
    lengths = [sum(MATRIX[a][b] for a, b in pairwise([*route, 0])) for route in routes]
    return ["unbalanced"] * (max(lengths) > 1.15 * min(lengths))


def at_least_eight_routes(routes):
    return ["too few routes"] * (len(routes) < 8)


def pairs_together(routes):
    groups = [{(node - 1) % 15 for node in route[1:]} for route in routes]
    return ["split"] * (sum(map(len, groups)) - len(set().union(*groups)))


def needs_everyone(routes):
    route_of = {node: index for index, route in enumerate(routes) for node in route}
    return ["apart"] * (route_of[1] != route_of[30])


SEPARATE = [falling_demand, alternating, at_least_five_stops, first_violation_only]
TIED = [balanced_sizes, balanced_lengths, at_least_eight_routes, pairs_together, needs_everyone]


@pytest.mark.parametrize("rule", SEPARATE + TIED)
def test_trials_tell_whether_routes_are_judged_one_by_one(rule):
    rules = rules_of(rule, model_of(variant("cvrp"), INSTANCE))
    assert rules.coupled == (rule in TIED)
    assert rule is not at_least_five_stops or rules.least_size == 5


@pytest.mark.parametrize("rule", SEPARATE + TIED)
def test_a_rule_is_met_from_no_start_and_no_report_breaks_it(rule):
    reported = []
    best = searched("cvrp", INSTANCE, 4000, rule, on_better=reported.append)
    assert best.feasible
    assert best.objective < 1.6 * searched("cvrp", INSTANCE, 4000).objective
    assert not any(rule(solution.routes) for solution in reported)


def test_a_capacity_as_a_rule_does_as_well_as_the_built_in_one():
    def capacity(routes):
        loads = (sum(DEMAND[node] for node in route) for route in routes)
        return ["full" for load in loads if load > INSTANCE["capacity"]]

    as_rule = searched("cvrp", INSTANCE | {"capacity": 10**6}, 5000, capacity)
    assert as_rule.objective <= 1.005 * searched("cvrp", INSTANCE, 5000).objective


@pytest.mark.parametrize("seed", range(4))
def test_only_a_few_routes_may_carry_more_than_a_van(seed):
    chance = random.Random(seed)
    points = [(chance.random(), chance.random()) for _ in range(81)]
    demand = [0, *(chance.randint(1, 9) for _ in range(74)), *[24] * 6]

    def few_lorries(routes):
        return ["lorries"] * (sum(sum(demand[n] for n in route) > 20 for route in routes) > 3)

    def stop(_):
        raise KeyboardInterrupt

    instance = at_points(points, demand=demand, capacity=50)
    assert searched("cvrp", instance, 20_000, few_lorries, on_better=stop).feasible


def test_a_tie_that_no_trial_shows_is_caught_on_whole_solutions():
    instance = drawn("cvrp", 40)

    def together_when_whole(routes):
        whole = sum(len(route) - 1 for route in routes) == 40
        return ["apart"] * (whole and not any({7, 15} <= set(route) for route in routes))

    model = model_of(variant("cvrp"), instance)
    rules = Rules([PythonFunction(lambda routes: len(together_when_whole(routes)), model)])
    assess = assessor("cvrp", instance, together_when_whole)
    start = assess([[0, 7, 15], *([0, n] for n in range(1, 41) if n not in (7, 15))])
    best = improve(model, [rules], assess, start, Effort(iterations=600)).best
    assert best.feasible
    assert best.objective < 0.7 * start.objective


def test_where_a_compiled_rule_is_wrong_the_next_takes_over():
    model = model_of(variant("cvrp"), INSTANCE)
    rules = [rules_of(lambda routes: [], model), rules_of(falling_demand, model)]
    assess = assessor("cvrp", INSTANCE, falling_demand)
    best = improve(model, rules, assess, None, Effort(iterations=500)).best
    assert (best.feasible, len(best.routes) < 12) == (True, True)


def test_a_rule_on_one_route():
    def evens_first(routes):
        return ["late" for a, b in pairwise(routes[0]) if a % 2 > b % 2]

    assert searched("tsp", drawn("tsp", 30), 1000, evens_first).feasible


def test_a_late_insertion_stops_asking_and_gives_the_rest_a_route_each():
    calls = []

    def slow(routes):
        calls.append(routes)
        time.sleep(0.1)
        return 0

    instance = drawn("cvrp", 200)
    model, assess = model_of(variant("cvrp"), instance), assessor("cvrp", instance)
    rules = [Rules([PythonFunction(slow, model)])]
    best = improve(model, rules, assess, None, Effort(0, completion_seconds=0)).best
    assert best.feasible
    assert len(calls) < 100 < len(best.routes)


@pytest.mark.parametrize("coupled", [False, True])
def test_a_plan_finished_without_asking_is_not_taken_on_trust(coupled):
    def refusing(routes):
        time.sleep(0.1)
        return sum(len(route) == 2 for route in routes)

    model = model_of(variant("cvrp"), drawn("cvrp", 200))
    rules = Rules([PythonFunction(refusing, model)], coupled=coupled)
    search = Search(model, rules, Effort(0, completion_seconds=0))
    search.run([])
    assert search.best is None
    assert sum(len(day.nodes) - 1 for day in search.nearest) == 200


def test_trials_that_are_out_of_time_ask_nothing():
    model, calls = model_of(variant("cvrp"), INSTANCE), []
    rules = Rules([PythonFunction(lambda routes: calls.append(routes) or 0, model)])
    assert (probe_rules(rules, model, seconds=-1), calls) == (rules, [])
