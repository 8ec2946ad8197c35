"""What the search does where a user's code gives up, is miscompiled, or raises."""

import random
import textwrap

import pytest

import masksynth
from masksynth.compiler import compiled
from masksynth.compiler.translation.program import translate
from masksynth.errors import InputError
from masksynth.specs.user_code import UserCode

# Customers 2 and 3 share a place, and the best route has one after the other.
TWINS = {"coordinates": [[0, 0], [10, 0], [20, 0], [20, 0], [0, 10]], "demand": [0, 1, 1, 1, 1]}
LEGS = "[1 / instance['distance_matrix'][a][b] for a, b in zip(route, route[1:])]"
SIGNATURES = {"checker": "check(instance, routes)", "cost": "cost(instance, route)"}
both_ways = pytest.mark.parametrize("first_line", ["pass", "id(0)"], ids=["compiled", "python"])


def source(key, body):
    return f"def {SIGNATURES[key]}:\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n"


@pytest.fixture
def solve(tmp_path):
    def run(instance, base="cvrp", iterations=500, **bodies):
        for key, body in bodies.items():
            (tmp_path / f"{key}.py").write_text(source(key, body))
        keys = "".join(f"{key}: {key}.py\n" for key in bodies)
        (tmp_path / "own.yaml").write_text(f"base: {base}\n{keys}")
        options = {"iterations": iterations, "threads": 2, "start": "insertion"}
        return masksynth.solve(instance, tmp_path / "own.yaml", **options)

    return run


@pytest.fixture
def untested(monkeypatch):
    """As if the branch in question were too rare for the test before the search."""
    monkeypatch.setattr(compiled, "_tested", lambda native, *_: native)


def scattered(customers=20):
    chance = random.Random(0)
    points = [[chance.uniform(0, 100), chance.uniform(0, 100)] for _ in range(customers + 1)]
    return {"coordinates": points, "demand": [0] + [1] * customers, "capacity": 5}


@pytest.mark.parametrize(
    ("key", "body"),
    [
        ("checker", "return ['no' for r in routes if len(r) > 2 and {} < 0]"),
        ("cost", "return len(route) > 2 and {} < 0 or 0.0"),
    ],
)
def test_python_answers_where_compiled_code_gives_up(solve, untested, key, body):
    result = solve(scattered(), **{key: body.format("1 << 60 + len(instance)")})
    plain = solve(scattered(), **{key: body.format("1 << len(instance)")})
    assert (result.compiled, result.routes) == (True, plain.routes)
    assert len(result.routes) == 4


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("checker", "return []", "return ['no' for r in routes if len(r) > 3]"),
        ("cost", "return 0", "return 500 * (len(route) > 3)"),
        ("checker", "return ['no' for r in routes if len(r) > 6 or r[1] == 7]", "return []"),
    ],
)
def test_one_disagreement_ends_the_use_of_compiled_code(
    solve, untested, monkeypatch, key, right, wrong
):
    def mistranslate(code, *others):
        return translate(UserCode("wrong.py", source(key, wrong), code.function_name), *others)

    instance = scattered() | {"capacity": 10}
    with monkeypatch.context() as patch:
        patch.setattr(compiled, "translate", mistranslate)
        result = solve(instance, **{key: right})
    assert (result.feasible, result.compiled) == (True, False)
    assert sum("gave another answer" in note for note in result.notes) == 1
    assert result.objective < 1.03 * solve(instance, **{key: right}).objective


@both_ways
@pytest.mark.parametrize(
    ("key", "body"),
    [("cost", f"return sum({LEGS})"), ("checker", f"return [1 for route in routes if not {LEGS}]")],
)
@pytest.mark.parametrize(
    ("base", "more"),
    [("cvrp", {"capacity": 4}), ("cvrp", {"vehicles": [{"capacity": 2, "count": 2}]}), ("tsp", {})],
)
def test_an_error_on_a_right_route_is_bad_input(solve, first_line, key, body, base, more):
    instance = TWINS | more if more else {"coordinates": TWINS["coordinates"]}
    with pytest.raises(InputError, match=rf"{key}\.py: line 3: raised ZeroDivisionError"):
        solve(instance, base, **{key: f"{first_line}\n{body}"})


def test_an_infinite_cost_is_bad_input(solve):
    with pytest.raises(InputError, match="forbid routes with a checker"):
        solve(TWINS | {"capacity": 4}, cost="return float('inf') if len(route) > 3 else 0")


@both_ways
def test_a_cost_need_not_know_routes_that_break_a_rule(solve, first_line):
    cost = f"{first_line}\nreturn sum({LEGS})"
    heavy = TWINS | {"demand": [0, 1, 3, 3, 1], "capacity": 4}
    assert solve(heavy, cost=cost).feasible
    apart = "return ['together' for route in routes if 2 in route and 3 in route]"
    assert solve(TWINS | {"capacity": 4}, cost=cost, checker=apart).feasible


@both_ways
def test_a_checker_may_need_every_customer(solve, first_line):
    body = """
route_of = {node: number for number, route in enumerate(routes) for node in route}
return ["apart"] * (route_of[1] != route_of[20])
"""
    result = solve(scattered(), checker=first_line + body)
    assert (result.feasible, result.compiled) == (True, first_line == "pass")


def test_errors_on_partial_solutions_hide_no_other(solve):
    body = f"""
route_of = {{node: number for number, route in enumerate(routes) for node in route}}
apart = route_of[1] != route_of[4]
return ["apart" for route in routes if {LEGS} and apart]
"""
    with pytest.raises(InputError, match="line 4: raised ZeroDivisionError"):
        solve(TWINS | {"capacity": 4}, checker=body)


@both_ways
def test_a_least_number_of_vehicles_is_met(solve, first_line):
    line = {"coordinates": [[x, 0] for x in range(5)], "demand": [0, 1, 1, 1, 1]}
    line["vehicles"] = [{"capacity": 4, "count": 3, "fixed_cost": 100}]
    checker = f"{first_line}\nreturn ['few'] if len(routes) < 3 else []"
    assert solve(line, iterations=3000, checker=checker).objective == 314


def test_the_branch_distance_leads_to_exact_loads(solve):
    chance, demand = random.Random(0), [0]
    for _ in range(5):
        cuts = [0, *sorted(chance.sample(range(1, 1000), 9)), 1000]
        demand += [cuts[place + 1] - cuts[place] for place in range(10)]
    instance = scattered(50) | {"demand": demand, "capacity": 1200}
    checker = "return ['no' for r in routes if sum(instance['demand'][n] for n in r) != 1000]"
    assert solve(instance, iterations=15_000, checker=checker).feasible
