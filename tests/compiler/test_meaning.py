"""Compiled code gives Python's values, types and errors."""

import itertools
import math
import textwrap

import pytest

from masksynth.compiler import NativeChecker
from masksynth.compiler.translation.program import translate
from masksynth.specs.user_code import UserCode

PRELUDE = """
import math
import re
from collections import Counter, defaultdict, deque
from itertools import accumulate, combinations, groupby, islice, permutations, product
"""
# Route [case, i, j] asks whether that case gives the expected value on the operands i and j.
CHECK = """
def check(instance, routes):
    case, i, j = routes[0]
    found = evaluate(case, instance["operands"][i], instance["operands"][j])
    wanted = instance["expected"][case][i][j]
    same_type = all(isinstance(found, t) == isinstance(wanted, t) for t in (bool, float, tuple))
    return [] if found == wanted and same_type else ["differs"]
"""
RAISES = "raises"


def differences(expressions, operands, helpers=""):
    cases = "".join(f"    if case == {n}: return {text}\n" for n, text in enumerate(expressions))
    numpy = "import numpy as np" if "np." in cases + helpers else ""
    source = (
        f"{numpy}{PRELUDE}{textwrap.dedent(helpers)}\ndef evaluate(case, a, b):\n{cases}{CHECK}"
    )
    code = UserCode("cases.py", source, "check")

    def outcome(case, a, b):
        try:
            return code.function.__globals__["evaluate"](case, a, b)
        except Exception:
            return RAISES

    expected = [
        [[outcome(case, a, b) for b in operands] for a in operands]
        for case in range(len(expressions))
    ]
    native = NativeChecker(translate(code, {"operands": operands, "expected": expected}, False))
    places = range(len(operands))
    return [
        (expressions[case], operands[i], operands[j])
        for case, i, j in itertools.product(range(len(expressions)), places, places)
        if native.count([[case, i, j]]) != (-1 if expected[case][i][j] is RAISES else 0)
    ]


def test_numbers_none_and_booleans():
    binary = ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<", ">=", "==", "!=", "and", "or"]
    expressions = [
        *(f"a {operator} b" for operator in binary),
        *("abs(a) ** b", "a << b", "a >> b", "-a", "not a", "a is None", "0 <= a < b"),
        *("round(a)", "round(a, 2)", "int(a)", "math.floor(a)", "max(a, b)", "{a: 1}.get(b)"),
    ]
    operands = [0, 1, -7, 3, 1.0, -2.5, 2.675, 0.1, True, False, None]
    assert differences(expressions, operands) == []


def test_indexes_and_slices():
    expressions = ["R[a]", "R[a:b]", "R[a::b]", "R[a:b:-1]", "popped(a)", "inserted(a)", "alias(a)"]
    helpers = """
        R = [10, 11, 12, 13]
        def popped(index):
            copy = R[:]
            return copy.pop(index), copy
        def inserted(index):
            copy = R[1:]
            copy.insert(index, 0)
            return copy
        def alias(index):
            whole = list(R)
            part, same = whole[1:], whole
            same[index] = 0
            part += [1]
            return whole, part
    """
    assert differences(expressions, [0, 2, -1, -4, -5, 4, 9, None, 1.0], helpers) == []


def test_containers_and_generators():
    expressions = [
        "(a < b, a == b, a + b)",
        "(set(a) ^ set(b), set(a) <= set(b))",
        "sorted(a + b, key=lambda x: x % 3, reverse=True)",
        "Counter(a + b).most_common(3)",
        "[(k, len(list(g))) for k, g in groupby(a)]",
        "list(zip(a, b, strict=True))",
        "list(combinations(a[:5], 3))",
        "(list(permutations(a[:3])), list(permutations(a[:4], 2)), list(permutations(a[:2], 3)))",
        "(list(product(a[:3], b[:2])), list(product(a[:2], repeat=3)))",
        "list(product(a[:1], b[:2], b[:2]))",
        "(min(a), sum(a), list(accumulate(b)))",
        "read_twice(a)",
        "without(a, b)",
        "(Counter(a) - Counter(b), Counter(a) & Counter(b))",
        "spliced(a, b)",
        "dict.fromkeys(a).keys() - set(b)",
    ]
    helpers = """
        def read_twice(values):
            lazy = (2 * x for x in values)
            return next(lazy, None), list(lazy), list(lazy)
        def spliced(a, b):
            recent, whole = deque(a, maxlen=3), a[:]
            recent.appendleft(0)
            recent.extend(b[:2])
            whole[1:3] = b
            del whole[-1:]
            return list(recent), whole
        def without(a, b):
            table = defaultdict(list)
            for place, x in enumerate(a):
                table[x].append(place)
            for x in b:
                try:
                    del table[x]
                except KeyError:
                    continue
            return list(table.items())
    """
    operands = [[], [1], [1.0, 2], [3, 3, 1, 2.5, 3], list(range(40, 0, -1)), list(range(0, 90, 7))]
    assert differences(expressions, operands, helpers) == []


def test_own_classes_and_heaps():
    helpers = """
        import heapq
        from enum import Enum
        from typing import NamedTuple
        class Leg(NamedTuple):
            start: int
            count: int = 2
            @property
            def end(self):
                return self.start + self.count
        class Size(Enum):
            SMALL, LARGE = 1, 2
        class Tally:
            def __init__(self, start):
                self.start, self.seen = start, []
            def add(self, value):
                self.seen.append(value)
                self.start += value
                return self
        def heap(values):
            queue = []
            for value in values:
                heapq.heappush(queue, value)
            return heapq.heappop(queue), queue
    """
    expressions = [
        "(Leg(a).end, Leg(count=b, start=a))",
        "[each.start for each in (Leg(a), Tally(a).add(b))]",
        "heap([5, a, 3, b, 4, 2, 6])",
        "(Size(a) is Size.SMALL, Size(a) == 1, Size(a).name, Leg(*[a, b][:1]).end)",
    ]
    assert differences(expressions, [1, 7.5], helpers) == []


def test_names():
    expressions = ["a.lower().startswith('n')", "a < b", "a[:2]", "a.split('-')[-1][0]", "'t' in a"]
    assert differences(expressions, ["North-1", "east", "", None, "W-"]) == []


def test_numbers_and_patterns_in_names():
    expressions = [
        "int(a.split('-')[1]) if a[0] == 'N' else None",
        "float(re.sub('[^0-9]', '', a))",
        "(bool(re.match('[NS]', a)), DIGITS.findall(a), re.search('x', a) is None)",
        "VEHICLE['name'].upper() == a",
    ]
    helpers = "DIGITS, VEHICLE = re.compile('[0-9]+'), {'name': 'van', 'capacity': 3}"
    assert differences(expressions, ["N-17", "west 3-4", "VAN"], helpers) == []


def test_a_name_in_a_dict_that_ends_in_a_number():
    code = UserCode("rule.py", "def check(i, r): return [1] * i['van']['name'].isdigit()", "check")
    program = translate(code, {"van": {"name": "12", "capacity": 3}}, False)
    assert NativeChecker(program).count([[0]]) == 1


def test_own_exceptions():
    helpers = """
        class Refusal(ValueError):
            pass
        class Late(Refusal):
            pass
        def tried(a, b):
            try:
                try:
                    if a == 1:
                        raise Late("late")
                    if a == 2:
                        raise Refusal
                    if a == 3:
                        raise RuntimeError("neither")
                    return [0][a]
                except Late:
                    if b:
                        raise
                    return 10
            except ValueError:
                return 20
    """
    assert differences(["tried(a, b)"], range(5), helpers) == []


def test_matrices():
    expressions = [
        "(np.array(a)[:, None] - np.array(b)[np.newaxis, :]).tolist()",
        "np.sqrt(((P[:, None, :] - P[None] * a[0]) ** 2).sum(axis=-1)).tolist()",
        "(np.triu(np.outer(a, b), k=1).tolist(), np.tril(np.outer(a, b) > 1).tolist())",
        "np.argwhere(np.outer(a, b) > 1).tolist()",
        "(np.vstack([P, P[0]]).tolist(), np.column_stack([a, a]).tolist())",
        "(np.ones((len(a), 2), int).tolist(), float(np.percentile(a, 25)))",
    ]
    helpers = "P = np.array([[0.0, 1], [2, 5], [3, -1]])"
    assert differences(expressions, [[2], [1, 2, 3], [0.5, 2, -1]], helpers) == []


def test_arrays():
    expressions = [
        "(np.array(a) * np.array(b)).tolist()",
        "float(np.sum(a))",
        "np.array([a, a])[np.ix_([1], [0, 0])].tolist()",
        "np.array(a)[np.array(b) > 1].tolist()",
        "np.array([a, a])[:, -1].tolist()",
    ]
    operands = [[2], [1, 2, 3], [0.5, 2, -1], [math.sqrt(n) / 7 for n in range(21)]]
    assert differences(expressions, operands) == []


@pytest.mark.parametrize("number", [math.inf, -math.inf, 5e-324, -1.7e308, 2**49 - 1, -(2**49)])
def test_extreme_numbers_stay_what_they_are(number):
    assert differences(["a", "a < b", "[a] == [b]"], [number, 0]) == []
