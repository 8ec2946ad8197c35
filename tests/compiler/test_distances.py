"""The branch distance that a compiled checker gives with its refusals."""

import pytest

from masksynth.compiler import compile_checker
from masksynth.specs.user_code import UserCode
from urs_core.improve.kernel.layout import COUNT_BITS, TICKS_PER_STOP

NODES = range(41)
INSTANCE = {
    "distance_matrix": [[abs(a - b) for b in NODES] for a in NODES],
    "kilos": [0, *[250.0] * 40],
    "litres": [0, *[0.5] * 40],
    "zone": [node % 3 for node in NODES],
    "most": 1000,
}
HEAD = """
from collections import defaultdict

def total(instance, name, route):
    return sum(instance[name][stop] for stop in route)

def fits(instance, route):
    if total(instance, "kilos", route) > 1000:
        return False
    return True

def fault(instance, route):
    if total(instance, "kilos", route) <= 1000:
        return None
    return f"{route} is heavy"

def check(instance, routes):
    r, found = routes[0], []
    kilos, litres = total(instance, "kilos", r), total(instance, "litres", r)
"""


def answers(body, *sizes):
    """For a route of each size, the violations that are only counted, and the distance in stops."""
    source = HEAD + "".join(f"    {line}\n" for line in [*body.split("\n"), "return found"])
    native = compile_checker(UserCode("rule.py", source, "check"), INSTANCE)
    parts = [divmod(native.graded([range(size + 1)]), 2**COUNT_BITS) for size in sizes]
    return [(count, round(ticks / TICKS_PER_STOP)) for ticks, count in parts]


@pytest.mark.parametrize(
    "body",
    [
        'if litres > 2: found.append("full")',
        'return [f"{r}" + "!" for r in routes if len(r) > 1 and len(r) >= 6]',
        'if kilos <= instance["most"]: return []\nreturn ["heavy"]',
        'found += ["heavy"] * (not 0 < kilos <= 1000) if r[1] else []',
        'ok = True\nfor _ in routes:\n    if kilos > 1000: ok = False\nif not ok: return ["heavy"]',
        'if any(total(instance, "kilos", r) > 1000 for r in routes): return ["heavy"]',
        'return [] if all(fits(instance, r) for r in routes) else ["heavy"]',
        "if text := fault(instance, r): found.append(text)",
        'bad = [r for r in routes if kilos > 1000]\nfound.extend("heavy" for _ in sorted(bad))',
        'bad = [r for r in routes if kilos > 1000]\nif len(bad) > 0: found.append("heavy")',
        'if kilos > 1000:\n    if instance["zone"][r[1]] >= 0: found.append("heavy")',
        'if max(kilos - 1000, 0): found.append("heavy")',
    ],
)
def test_a_limit_is_missed_by_so_many_stops_however_it_is_written(body):
    assert answers(body, 4, 5, 7) == [(0, 0), (0, 1), (0, 3)]


def test_an_exact_amount_is_missed_on_either_side():
    assert answers('if kilos != 1000: return ["no"]', 2, 4, 7) == [(0, 2), (0, 0), (0, 3)]


def test_and_takes_the_least_and_or_the_sum():
    assert answers('if kilos > 1000 and litres > 3: return ["no"]', 5, 9) == [(0, 0), (0, 3)]
    assert answers('if kilos > 1000 or litres > 3: return ["no"]', 5, 9) == [(0, 1), (0, 8)]


def test_what_python_skips_can_neither_raise_nor_change_anything():
    assert answers('if kilos > 0 or kilos / (len(r) - 4) > 9: return ["no"]', 3) == [(0, 3)]
    body = 'seen = defaultdict(int)\nif kilos > 0 or seen[1] > 0: return ["no"] * len(seen)'
    assert answers(body, 3) == [(0, 0)]


def test_a_test_of_what_the_instance_says_is_only_counted():
    body = 'if kilos > 1000: return ["heavy"]\nzone = instance["zone"]\n'
    body += 'return ["falls" for a, b in zip(r, r[1:]) if len(r) > 1 and zone[a] > zone[b]]'
    assert answers(body, 2, 4, 6) == [(0, 0), (1, 0), (0, 2)]


def test_a_list_that_is_too_long_is_nearer_when_one_of_its_items_is():
    body = 'late = [n for n in r[1:] if kilos > 250 * (10 - n)]\nif len(late) > 1: return ["no"]'
    source = HEAD + "".join(f"    {line}\n" for line in [*body.split("\n"), "return found"])
    native = compile_checker(UserCode("rule.py", source, "check"), INSTANCE)
    passed, near, far, more = (
        native.graded([[0, *stops]]) for stops in ([1, 30], [9, 30], [20, 30], [9, 20, 30])
    )
    assert 0 == passed < near < far < more
