"""Reading conditions from replies, and lifting them to tensors."""

import ast
import random

import pytest
import torch

from masksynth.masks.rules.conditions import read_conditions, with_subconditions
from masksynth.masks.rules.lifting import Unreadable, lift, usable
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant
from urs_core.tours.state import State

PROBLEM = variant("pdcvrp")
ARGUMENTS = usable(PROBLEM.arguments)
TOO_MUCH = "demands > current_capacity"


def read(reply):
    return [ast.unparse(condition) for condition in read_conditions(reply, ARGUMENTS)]


def lifted(text):
    return lift(ast.parse(text, mode="eval").body, ARGUMENTS)


@pytest.fixture(scope="module")
def values():
    instances = generate(PROBLEM, 3, 6, seed=0)
    prefixes = torch.tensor([[0, 1, 2], [0, 3, 6], [0, 2, 1]])
    state = State.at_prefixes(PROBLEM, instances, torch.arange(3), prefixes, ARGUMENTS)
    return state.arguments(ARGUMENTS)


def run(text, values):
    return eval(lifted(text), {"torch": torch}, values).expand(3, 7)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f"condition = {TOO_MUCH}", TOO_MUCH),
        ("Forbidden = Demand > current_capacity.", TOO_MUCH),
        (f"Sure! The condition is `{TOO_MUCH}`, which checks the load.", TOO_MUCH),
        (f"```python\ndef f(demands):\n    return {TOO_MUCH}  # too much\n```", TOO_MUCH),
        (f"if {TOO_MUCH}:\n    broken = True", TOO_MUCH),
        ("free = current_capacity\r\nbroken = demands > free\r\n", TOO_MUCH),
        (f"1. {TOO_MUCH} means that it is full", TOO_MUCH),
        (f"broken = ({TOO_MUCH} and", TOO_MUCH),
        ("mask |= is_depot & pairs_aboard > 0", "is_depot and pairs_aboard > 0"),
        ("x = (is_depot\n     && !at_depot)", "is_depot and (not at_depot)"),
        ("x = is_depot\nOR visited == true", "is_depot or visited == True"),
    ],
)
def test_untidy_replies_are_read(reply, expected):
    assert expected in read(reply)


def test_parts_are_conditions_but_not_their_operands():
    (condition,) = read_conditions(f"x = not visited or {TOO_MUCH}", ARGUMENTS)
    parts = [ast.unparse(part) for part in with_subconditions(condition)]
    assert parts[1:] == ["not visited", "visited", TOO_MUCH]


@pytest.mark.parametrize(
    "text",
    [
        "is_delivery and not goods_aboard or visited",
        "is_depot and pairs_aboard",
        "0 < abs(demands) <= current_capacity - 10",
        "max(demands, -demands, 4) + min(3, demands) > 8",
        "(demands if is_pickup else -demands) < -4",
        "visited + is_pickup == 2",
        "visited == False",
    ],
)
def test_lifted_code_agrees_with_python_at_every_node(values, text):
    answers = run(text, values)
    for row in range(3):
        for node in range(7):
            scalars = {name: v.expand(3, 7)[row, node].item() for name, v in values.items()}
            assert answers[row, node] == bool(eval(text, scalars))
    assert 0 < answers.sum() < answers.numel()


def test_the_route_and_other_nodes_can_be_consulted(values):
    aboard = "-sum(demands[on_route]) == capacity - current_capacity"
    assert run(aboard, values).all()
    assert run("-(demands * on_route).sum(dim=1) == capacity - current_capacity", values).all()
    assert run("max(position[on_route]) == position[current_node]", values).all()
    assert run("demands[partner] == -demands", values).all()
    assert run("any(is_delivery[on_route])", values)[:, 0].tolist() == [False, True, False]


@pytest.mark.parametrize(
    "text", ["node.visited", "visited[i]", "visited(node)", "visited[:, None]"]
)
def test_ways_to_say_this_nodes_value(text):
    assert lifted(text) == "visited"


@pytest.mark.parametrize(
    "text",
    ["True", "1 < 2", "wind > 3", "open('x')", "demands ** 9", "visited[on_route]", "visited[0]"],
)
def test_other_expressions_are_unreadable(text):
    with pytest.raises(Unreadable):
        lifted(text)


def test_any_reply_gives_runnable_code_or_none(values):
    rng = random.Random(0)
    words = "visited demands partner on_route at_depot max( sum( any( ( ) ) [ ] , and or not ~ & "
    words += "- + * < == > 0 1.5 1e999 True if else . = \n ` \0 é"
    replies = [" ".join(rng.choices(words.split(" "), k=rng.randint(1, 9))) for _ in range(3000)]
    replies += ["(" * 5000, "-" * 5000 + "demands", "x = demands\n" + "x = x + x\n" * 5000]
    replies += ["0<(" * 20 + "demands" + ")<1" * 20]
    ran = 0
    for reply in replies:
        for condition in read(reply):
            try:
                assert run(condition, values).dtype == torch.bool
            except Unreadable:
                continue
            ran += 1
    assert ran > 200
