"""A user's rule is judged on the user's day, whatever its spec draws or a short trip shows."""

import random

import pytest

from masksynth import InputError, pareto_front, solve
from masksynth.masks import accepted
from tests.support.instance_files import write

MINIMUM_LOAD = '["under 95" for r in routes if sum(instance["demand"][s] for s in r) < 95]'
SEVEN_TO_NINE = '["not 7 to 9" for r in routes if not 7 <= len(r) - 1 <= 9]'
FULL_LOADS = '["not full" for r in routes if sum(instance["weight"][s] for s in r) != 1000]'
HEAVY = '["too heavy" for r in routes if sum(instance["weight"][s] for s in r) > 1000]'
WEIGHT = "attributes:\n  weight: {per: customer, integers: [1, 1000]}\n"
SIX = {
    "coordinates": [[8, 16], [15, 12], [9, 15], [11, 18], [6, 16], [4, 9], [4, 3]],
    "demand": [0, 32, 44, 24, 33, 21, 46],
    "capacity": 100,
}
STARTS = [{"iterations": 2000}, {"iterations": 2000, "start": "urs"}, {"time_limit": 0}]


def day_of(customers, **keys):
    chance = random.Random(0)
    points = [[chance.randrange(100), chance.randrange(100)] for _ in range(customers + 1)]
    return {"coordinates": points, "demand": [0] + [1] * customers, "capacity": 100, **keys}


@pytest.fixture
def spec(tmp_path):
    def written(violations, more="", base="cvrp"):
        write(tmp_path, "rule.py", f"def check(instance, routes):\n    return {violations}\n")
        return write(tmp_path, "rule.yaml", f"base: {base}\nchecker: rule.py\n{more}")

    return written


@pytest.fixture
def searched(monkeypatch):
    """The specs of a user's for which a mask was searched."""
    specs, search = [], accepted.search_mask

    def noting(spec, *more):
        specs.extend([spec] * (spec.file is not None))
        return search(spec, *more)

    monkeypatch.setattr(accepted, "search_mask", noting)
    return specs


@pytest.mark.parametrize("options", STARTS)
def test_a_minimum_load_that_no_draw_reaches(spec, searched, options):
    result = solve(SIX, spec(MINIMUM_LOAD), **options)
    assert (result.objective, result.mask) == (pytest.approx(47.82, abs=0.005), "none")
    assert searched == []


@pytest.mark.parametrize("options", STARTS[:2])
def test_seven_to_nine_stops_on_every_route(spec, searched, options):
    result = solve(day_of(24), spec(SEVEN_TO_NINE), **options)
    assert (len(result.routes), result.feasible, searched) == (3, True, [])


def test_a_front_needs_no_draws_either(spec, searched):
    front = pareto_front(SIX, spec(MINIMUM_LOAD), iterations=2000, weights=3)
    assert (front.members[0].objectives[0], searched) == (pytest.approx(47.82, abs=0.005), [])


@pytest.mark.parametrize("options", STARTS)
def test_an_attribute_without_a_range(spec, options):
    rangeless = spec(HEAVY, "attributes:\n  weight: {per: customer}\n")
    result = solve(day_of(6, weight=[0] + [400] * 6), rangeless, **options)
    assert (len(result.routes) >= 3, result.feasible) == (True, True)


def test_draws_that_the_judge_refuses_are_tried_once(spec, searched):
    never_binds = spec('["long" for r in routes if len(r) > 1000]')
    assert all(solve(SIX, never_binds, time_limit=0).feasible for _ in range(2))
    assert len(searched) == 1


@pytest.mark.parametrize("checker", ["", "checker: rule.py\n"])
def test_a_users_generator_is_never_called(tmp_path, spec, checker):
    spec("[]")
    called = tmp_path / "called"
    code = f"def generate(customers, rng):\n    open({str(called)!r}, 'w').close()\n    return 1\n"
    write(tmp_path, "draw.py", code)
    drawing = write(tmp_path, "drawing.yaml", f"base: cvrp\ngenerator: draw.py\n{checker}")
    for options in STARTS:
        assert solve(SIX, drawing, **options).feasible
    assert not called.exists()


@pytest.mark.parametrize("customers", [4, 7])
def test_customers_who_need_two_others_are_no_bad_input(spec, customers):
    weights = [0, 1000, 333, 333, 334, 1000, 1000, 1000][: customers + 1]
    day, rule = day_of(customers, weight=weights), spec(FULL_LOADS, WEIGHT)
    solve(day, rule, time_limit=0, start="insertion")
    assert solve(day, rule, iterations=3000, start="insertion").feasible


def test_a_customer_is_bad_input_only_where_every_solution_was_tried(spec):
    rule, weights = spec(HEAVY, WEIGHT), [0, 1, 1, 1001, 1, 1, 1, 1]
    with pytest.raises(InputError, match="no trip can serve customer 3: too heavy"):
        solve(day_of(4, weight=weights[:5]), rule, iterations=50, start="insertion")
    result = solve(day_of(7, weight=weights), rule, iterations=50, start="insertion")
    assert "refuses customer 3 alone and with any one other" in result.violations[-1]


@pytest.mark.parametrize("customers", [2, 3, 4, 5])
def test_a_checkers_answer_for_one_kind_is_never_taken_for_anothers_cost(tmp_path, customers):
    code = "def check(instance, routes):\n    return []\n"
    code += "def cost(instance, route):\n    return 100.0 + 50 * (route.vehicle != 2)\n"
    (tmp_path / "both.py").write_text(code)
    (tmp_path / "both.yaml").write_text(
        "base: cvrp\ndescription: x\nchecker: both.py\ncost: both.py"
    )
    day = {"coordinates": [[0, 0]] * (customers + 1), "demand": [0] + [1] * customers}
    day["vehicles"] = [{"capacity": 9, "count": 9}] * 4
    assert solve(day, tmp_path / "both.yaml", iterations=300, threads=1).objective == 100
