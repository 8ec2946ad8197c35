"""Differences that random plans hardly ever show, at the search's real effort."""

import random
from types import SimpleNamespace

import pytest

from masksynth.drafts import choosing
from masksynth.drafts.panel import Draft, Panel
from masksynth.drafts.setting import Setting
from masksynth.specs.checking import builtin_check
from tests.drafts.scripts import checker

LENGTH = 'sum(instance["distance_matrix"][a][b] for a, b in zip(route, route[1:] + route[:1]))'


@pytest.fixture
def short_search():
    """In place of the one that shortens it."""


@pytest.mark.parametrize(
    ("base", "breach", "one", "other", "customers"),
    [
        ("cvrp", 'sum(instance["weight"][s] for s in route) @ 4321', ">", ">=", 6),
        ("cvrptw", f"{LENGTH} @ 2.5", ">", ">=", 2),
        ("cvrp", "7 in route and 9 in route and route.index(7) @ route.index(9)", "<", "+ 1 ==", 9),
        ("cvrp", "len(route) - 1 > @", "19", "20", 20),
        ("mdcvrp", "sum(len(each) > 3 for each in routes) > @", "2", "3", 9),
    ],
    ids=["a tie", "a tie of reals", "two customers", "a long route", "several routes"],
)
def test_a_rare_difference_is_found_in_a_small_feasible_plan(base, breach, one, other, customers):
    weight = {"weight": {"per": "customer", "integers": [100, 999]}}
    setting = Setting.of({"attributes": weight}, base, None)
    codes = [checker(breach.replace("@", each)) for each in (one, other)]
    drafts = [Draft(SimpleNamespace(code=code), None) for code in codes]
    panel = Panel(setting, drafts, "", random.Random(0))
    panel.search.explore()
    plan = choosing.dividing(panel, drafts).plan
    assert len(plan.instance["demand"]) - plan.instance["depots"] <= customers
    assert not builtin_check(setting.problem)(plan.instance, plan.routes)
