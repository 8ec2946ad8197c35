"""Finding the quantity that a checker's verdicts follow, and not being misled by it."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from tests.support.searching import rules_of, searched
from tests.support.tasks import drawn
from urs_core.improve.effort import Effort
from urs_core.improve.modelling import model_of
from urs_core.improve.plans import routes_of
from urs_core.improve.search import Search
from urs_core.problem.variants import variant

INSTANCE = drawn("cvrp", 60) | {"capacity": 80}
DEMAND, MATRIX = np.array(INSTANCE["demand"]), INSTANCE["distance_matrix"]
PALLETS = np.array([0, *(node * 7 % 5 for node in range(1, 61))], float)
MODEL = replace(model_of(variant("cvrp"), INSTANCE), columns=(PALLETS,))


def length(route):
    return sum(MATRIX[a][b] for a, b in pairwise([*route, 0]))


def each(refuses):
    return lambda routes: ["refused" for route in routes if refuses(route)]


def uneven(routes):
    return ["uneven"] * (max(map(len, routes)) - min(map(len, routes)) > 2)


@pytest.mark.parametrize(("column", "limit"), [(DEMAND, 30), (PALLETS, 12)])
def test_a_limit_on_a_total_is_traced_to_its_column(column, limit):
    proxy = rules_of(each(lambda route: column[route].sum() > limit), MODEL).proxy
    unit = column.sum() / proxy.amounts.sum()
    assert proxy.amounts * unit == pytest.approx(column)
    assert proxy.bounds == ((-math.inf, pytest.approx(limit / unit)),)


def test_a_least_size_has_no_upper_bound():
    assert rules_of(each(lambda route: len(route) < 8), MODEL).proxy.bounds == ((7, math.inf),)


def test_a_limit_on_the_length():
    proxy = rules_of(each(lambda route: length(route) > 2), MODEL).proxy
    assert not proxy.amounts.any()
    assert 1.9 < proxy.bounds[0][1] / proxy.per_distance <= 2


def test_balance_is_a_spread():
    rules = rules_of(uneven, MODEL)
    assert (rules.coupled, rules.proxy.max_spread) == (True, 2)


@pytest.mark.parametrize(
    "refuses",
    [lambda route: any(a % 2 == b % 2 for a, b in pairwise(route[1:])), lambda route: False],
)
def test_other_rules_get_no_proxy(refuses):
    assert rules_of(each(refuses), MODEL).proxy is None


@pytest.mark.parametrize(
    "seen", [each(lambda route: DEMAND[route].sum() > 30), uneven], ids=["load", "balance"]
)
def test_the_checker_decides_where_the_proxy_is_wrong(seen):
    unseen = each(lambda route: any(a % 9 == b % 9 for a, b in pairwise(route[1:])))

    def rule(routes):
        return seen(routes) + unseen(routes)

    rules, found = replace(rules_of(rule, MODEL), proxy=rules_of(seen, MODEL).proxy), []
    Search(MODEL, rules, Effort(iterations=1500), lambda _, plans: found.extend(plans)).run([])
    assert found
    assert not any(rule(routes_of(MODEL, each.plan)) for each in found)


def test_balanced_routes_come_near_the_free_ones():
    balanced = searched("cvrp", INSTANCE, 5000, uneven)
    assert balanced.feasible
    assert balanced.objective < 1.1 * searched("cvrp", INSTANCE, 5000).objective
