"""A search that finds nothing turns to a mask, or says how to get one."""

import pytest

from masksynth import solve
from masksynth.solving import solver, tasks
from tests.support.instance_files import write
from tests.support.tasks import drawn

CUSTOMERS = 14
DAY = {"variant": "tsp"} | drawn("tsp", CUSTOMERS)
# One tour in billions passes, and the checker gives no hint of which.
IN_ORDER = """\
def check(instance, routes):
    whole = [route for route in routes if len(route) == len(instance["distance_matrix"])]
    return ["out of order" for route in whole if route != sorted(route)]
"""
NEXT_IN_ORDER = """\
def mask_illegal_nodes(visited):
    return ~visited & ((~visited).cumsum(1) == 1)
"""


@pytest.fixture
def spec(tmp_path):
    write(tmp_path, "rule.py", IN_ORDER)
    return write(tmp_path, "rule.yaml", "base: tsp\nchecker: rule.py\n")


@pytest.fixture
def cached(monkeypatch):
    """The mask is cached for the spec as it is stated."""

    def lookup(spec, _):
        return None if spec.problem.asymmetric else NEXT_IN_ORDER

    monkeypatch.setattr(tasks, "cached_mask", lookup)


@pytest.fixture(autouse=True)
def no_search_for_masks(monkeypatch):
    monkeypatch.setattr(tasks, "find_mask", lambda *_: pytest.fail("it would break the time limit"))


def test_without_a_mask_the_failure_names_the_command_that_makes_one(spec):
    result = solve(DAY, spec, iterations=20, threads=1)
    assert (result.feasible, result.mask) == (False, "none")
    assert f"`masksynth run --llm MODEL {spec}`" in result.violations[-1]


@pytest.mark.usefixtures("cached")
def test_a_cached_mask_is_tried_once_after_a_fifth_of_the_effort(spec, monkeypatch):
    shown, tried_at, real = [], [], solver.construct

    def construct(*arguments, **options):
        tried_at.append(len(shown))
        return real(*arguments, **options)

    monkeypatch.setattr(solver, "construct", construct)
    with solver.Solver(solver.Effort(iterations=200), spec, on_progress=shown.append) as made:
        [result] = made.solve_each([DAY])
    assert (result.routes, result.mask) == ([list(range(CUSTOMERS))], "cache")
    [rounds] = tried_at
    assert 80 <= int(shown[rounds - 1].split(", ")[1].partition("%")[0]) <= 90
    assert shown[-1].startswith("cost")  # the search went on from there


@pytest.mark.usefixtures("cached")
def test_the_mask_of_the_stated_spec_serves_a_file_that_adds_a_constraint(spec):
    lengths = [[1 + (3 * a + b * b) % 7 for b in range(CUSTOMERS)] for a in range(CUSTOMERS)]
    result = solve({"distance_matrix": lengths}, spec, iterations=20, threads=1)
    assert result.file.problem.asymmetric
    assert (result.feasible, result.mask) == (True, "cache")


@pytest.mark.usefixtures("cached")
def test_insertion_alone_is_kept_to_unless_a_mask_is_given(spec, tmp_path):
    options = {"iterations": 20, "threads": 1, "start": "insertion"}
    assert not solve(DAY, spec, **options).feasible
    given = solve(DAY, spec, mask=write(tmp_path, "mask.py", NEXT_IN_ORDER), **options)
    assert (given.feasible, given.mask) == (True, "file")


@pytest.mark.usefixtures("cached")
def test_a_limit_too_short_for_the_mask_is_named(spec):
    result = solve(DAY, spec, time_limit=0.02, threads=1)
    assert result.violations[-1] == solver.NO_TIME_FOR_MASK
