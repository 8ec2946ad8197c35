"""Masks that keep a state or read the matrices."""

import types

import pytest
import torch

from masksynth.masks.judge.local import LocalMask
from masksynth.masks.source import extract_code
from masksynth.sandbox import CandidateError, Sandbox, accepted_stepper
from masksynth.sandbox.compiler import compile_mask
from masksynth.specs import load_spec
from urs_core.decoding import program
from urs_core.decoding.decode import Decoding, decode
from urs_core.policies.simple import RandomPolicy

INITIAL = """
def initial_state(at_depot):
    return {"driven": torch.zeros(len(at_depot), 1, dtype=torch.float64)}
"""
UPDATE = """
def update_state(state, distance_matrix, previous_node, current_node, at_depot):
    rows = torch.arange(len(at_depot))[:, None]
    state["driven"] += distance_matrix[rows, previous_node, current_node]
    return {"driven": state["driven"] * ~at_depot}
"""
MASK = """
def mask_illegal_nodes(state, visited, is_depot, at_depot):
    return torch.where(is_depot, ~at_depot, ~visited & (state["driven"] < 0.9))
"""
KEEPING = INITIAL + UPDATE + MASK
GIVEN = MASK.replace("(state,", "(route_length,").replace('state["driven"]', "route_length")


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as opened:
        yield opened


def tours(name, mask):
    spec = load_spec(name)
    return decode(
        RandomPolicy(), spec.problem, spec.draw(3, 9, 0), mask, starts=4, sample=True
    ).tours


def as_module(code):
    module = types.ModuleType("mask")
    exec(f"import torch\n{code}", vars(module))
    return module


@pytest.mark.parametrize("name", ["cvrp", "acvrp", "mdcvrp", "ocvrp"])
def test_a_state_follows_the_tour_wherever_the_mask_runs(sandbox, name, monkeypatch):
    problem = load_spec(name).problem
    expected = tours(name, accepted_stepper(GIVEN, problem))
    assert torch.equal(tours(name, accepted_stepper(KEEPING, problem)), expected)
    assert torch.equal(tours(name, sandbox.load(KEEPING, problem).stepper()), expected)
    function = as_module(KEEPING).mask_illegal_nodes
    assert torch.equal(tours(name, LocalMask(problem, function).stepper()), expected)
    monkeypatch.setattr(program, "MOST_ARCS", 300)  # the rows now come in parts
    assert torch.equal(tours(name, LocalMask(problem, as_module(KEEPING)).stepper()), expected)


@pytest.mark.parametrize("name", ["cvrp", "mdcvrp"])
def test_a_state_follows_the_prefix_of_a_branch(sandbox, name):
    spec = load_spec(name)

    def branched(mask):
        decoding = Decoding(RandomPolicy(), spec.problem, spec.draw(3, 9, 0), mask, 4, 1, seed=0)
        first = decoding.roll_out(1, force_starts=True, free_starts=0)
        return decoding.branch(first.tours[:, :5], 1).tours

    expected = branched(accepted_stepper(GIVEN, spec.problem))
    assert torch.equal(branched(accepted_stepper(KEEPING, spec.problem)), expected)
    for code in (GIVEN, KEEPING):
        assert torch.equal(branched(sandbox.load(code, spec.problem).stepper()), expected)


def test_the_state_after_a_prefix_is_put_in_words(sandbox):
    problem = load_spec("cvrp").problem
    matrix = [[0, 0.25, 1], [0.25, 0, 0.5], [1, 0.5, 0]]
    one = problem.stack(
        [{"depots": 1, "distance_matrix": matrix, "demand": [0, 1, 1], "capacity": 2}]
    )
    assert sandbox.load(KEEPING, problem).kept_after(one, torch.tensor([[0, 1]])) == "driven 0.25"
    assert sandbox.load(GIVEN, problem).kept_after(one, torch.tensor([[0, 1]])) == ""


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        ('{"length": state["driven"]}', r"keys \['length'\], but the state has the keys \['driven"),
        ("state.update(more=at_depot) or state", "returned the keys"),
        ('{"driven": state["driven"][:, 0]}', "changed the shape of 'driven'"),
        ('{"driven": state["driven"].float()}', "dtype of 'driven' from torch.float64"),
        ('{"driven": 0}', "under 'driven', where a tensor"),
        ("None", "must return a dict"),
        ('{"driven": state["driven"] + state["driven"].mean()}', "mixes rows.*'driven'"),
        ('{"driven": state["driven"][:1].expand_as(at_depot)}', "mixes rows"),
        ('{"driven": state["driven"] * ~at_depot.any()}', "mixes rows"),
        ('{"driven": state["driven"] / 0 + missing}', "line 8.*NameError"),
    ],
)
def test_a_wrong_state_is_an_error_that_names_the_cause(sandbox, returned, words):
    code = KEEPING.replace('{"driven": state["driven"] * ~at_depot}', returned)
    with pytest.raises(CandidateError, match=words) as raised:
        tours("cvrp", sandbox.load(code, load_spec("cvrp").problem).stepper())
    assert raised.value.verdict == "error"


def test_a_state_without_a_batch_axis_is_an_error(sandbox):
    code = KEEPING.replace("len(at_depot), 1,", "1,")
    with pytest.raises(CandidateError, match=r"`initial_state` returned the shape \[1\]"):
        tours("cvrp", sandbox.load(code, load_spec("cvrp").problem).stepper())


def test_the_helpers_count_only_when_the_mask_declares_a_state():
    offered = load_spec("cvrp").problem.arguments
    assert not compile_mask(INITIAL + UPDATE + GIVEN, offered).program.stateful
    assert not compile_mask(
        GIVEN.replace("at_depot):", "at_depot, state=None):"), offered
    ).program.stateful
    assert compile_mask(MASK, [*offered, "state"]).arguments[0] == "state"  # a spec's own attribute
    with pytest.raises(CandidateError, match="does not define `update_state`"):
        compile_mask(INITIAL + MASK, offered)


def test_keywords_bring_the_matrices_only_to_a_mask_that_mentions_them():
    offered = load_spec("tsp").problem.arguments
    code = "def mask_illegal_nodes(**given):\n    return given['visited']"
    assert "distance_matrix" not in compile_mask(code, offered).arguments
    assert (
        "distance_matrix"
        in compile_mask(code.replace("visited", "distance_matrix"), offered).arguments
    )


@pytest.mark.parametrize("order", [(MASK, INITIAL, UPDATE), (INITIAL, MASK, UPDATE)])
@pytest.mark.parametrize("between", ["", "\n```\nThen:\n```python\n"])
def test_helpers_are_taken_from_anywhere_in_a_reply(order, between):
    code = extract_code(f"```python\n{between.join(order)}\nprint(initial_state(None))\n```")
    assert compile_mask(code, load_spec("cvrp").problem.arguments).program.stateful
    assert "print" not in code


def test_a_look_ahead_that_needs_too_much_memory_fails_alone(sandbox):
    greedy = """
def mask_illegal_nodes(distance_matrix):
    d = distance_matrix
    return (d[:, :, :, None, None] + d[:, None, None]).flatten(2).amin(2) >= 0
"""
    spec = load_spec("cvrp")
    asked = spec.draw(1, 200, 0), torch.zeros(1, dtype=torch.long), torch.tensor([[0]])
    with pytest.raises(CandidateError, match="more memory"):
        sandbox.load(greedy, spec.problem).at_prefixes(*asked)
    assert sandbox.load(KEEPING, spec.problem).at_prefixes(*asked)[0, 1:].all()


@pytest.mark.parametrize("edit", ["torch.threshold_(demands, 9, 0)", "relu_(demands.neg())"])
def test_in_place_functions_run_on_copies(edit):
    code = f"from torch import relu_\ndef mask_illegal_nodes(demands):\n    return {edit} > 0"
    demands = torch.ones(1, 2)
    assert not compile_mask(code, ["demands"])(demands=demands).any()
    assert demands.all()
