"""A checker that a model wrote, before and inside its worker."""

import pytest

from masksynth.sandbox import CandidateError
from masksynth.sandbox.checker_client import SandboxedChecker, packed
from masksynth.sandbox.checker_code import compile_checker
from urs_core.instances.plain import Route

PLAN = packed({"ids": ["hub", "Secret Ltd"], "load": [0, 3]}, [Route([0, 1], 2, 0)])


def check_with(*lines):
    return "def check(instance, routes):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    "code",
    [
        "import os",
        "from collections import abc",
        "from operator import attrgetter",
        "import torch",
        "# coding: utf-7\n",
        check_with("if False: open('x')"),
        check_with("return getattr(routes, 'pop')"),
        check_with("return routes.__class__"),
        check_with("return ['{0.trip}'.format(routes[0])]"),
        check_with("return (r for r in routes).gi_frame"),
        check_with("routes[0].vehicle = 1"),
        check_with("global calls"),
        "class Rule: pass",
    ],
)
def test_the_allow_list_refuses(code):
    with pytest.raises(CandidateError) as refusal:
        compile_checker(code)
    assert refusal.value.verdict == "refused"


def test_ordinary_code_answers_and_each_call_gets_a_copy():
    code = "from collections import Counter\nimport math\n" + check_with(
        "open, _ = Counter(routes[0]).most_common(1)[0]",
        'instance["load"][1] += 1',
        'return ["{} is heavy".format(open)] * (instance["load"][1] > 4)',
    )
    code += (
        'def cost(instance, route):\n    return math.sqrt(instance["load"][1] + 1) * route.vehicle'
    )
    with SandboxedChecker(code) as checker:
        assert checker.judge([PLAN, PLAN]) == ([True, True], [4, 4])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (check_with('return {}[instance["ids"][1]]'), r"line 2, .*: KeyError$"),
        (check_with('return instance["crates"]'), "no key or column 'crates'"),
        (check_with("return True"), "must return a list"),
        ("seen = []\n" + check_with("seen.append('x')", "return seen[2:]"), "keeps state"),
        (check_with("while True: pass"), "ran out of time"),
    ],
)
def test_a_failure_is_told_without_the_plans_values(code, message):
    with SandboxedChecker(code) as checker, pytest.raises(CandidateError, match=message):
        checker.judge([PLAN, PLAN])
