"""The worker's mirror and the in-process path give the answers of a plain call."""

import pytest
import torch

from masksynth.sandbox import accepted_stepper
from masksynth.sandbox.compiler import compile_mask
from urs_core.decoding.decode import decode
from urs_core.decoding.stepper import LocalStepper
from urs_core.policies.simple import RandomPolicy
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant

EDITS = [
    "demands.zero_()",
    "demands *= 0",
    "current_capacity[:] = 0",
    "view = demands[:, 1:]\nview -= 1",
    "both = [demands] + [visited]\nboth[0][:] = 0",
    "mine = demands > 0\nmine = visited\nmine |= True",
    "torch.neg(demands, out=demands)",
    "torch.Tensor.zero_(demands)",
    "for each in (demands, current_capacity):\n    each[:] = 0",
]


def plain(visited, is_depot, at_depot, demands, current_capacity):
    return ~visited & ~(is_depot & at_depot) & (demands <= current_capacity)


def tours(problem, mask, device="cpu"):
    instances = generate(problem, 3, 20, seed=1).to(device)
    return decode(RandomPolicy(), problem, instances, mask, starts=4, sample=True).tours


@pytest.mark.parametrize("name", ["cvrp", "mdcvrp"])
def test_both_paths_decode_like_the_plain_function(box, bench, name):
    problem = variant(name)
    expected = tours(problem, plain)
    stepper = box.load(bench.code(), problem).stepper()
    assert torch.equal(tours(problem, stepper), expected)
    assert torch.equal(tours(problem, stepper), expected), "a stepper can be reset"
    assert torch.equal(tours(problem, accepted_stepper(bench.code(), problem)), expected)


@pytest.mark.parametrize("edit", EDITS)
def test_editing_arguments_has_no_effect_outside_the_call(box, bench, edit):
    answer = "answer = ~visited & ~(is_depot & at_depot) & (demands <= current_capacity)"
    code = bench.code(f"{answer}\n{edit}\nreturn answer")
    expected = tours(bench.problem, plain)
    assert torch.equal(tours(bench.problem, box.load(code, bench.problem).stepper()), expected)
    assert torch.equal(tours(bench.problem, accepted_stepper(code, bench.problem)), expected)


def test_editing_its_own_tensors_costs_no_copies(bench):
    code = bench.code("ok = ~visited\nok &= demands > 0\nok[:, 0] = True\nreturn ok")
    assert not compile_mask(code, bench.problem.arguments).edits_arguments


@pytest.mark.parametrize(
    ("body", "top", "in_process"),
    [
        ("", "", True),
        ("twice(demands)", "def twice(x): return x + x", True),
        ("for _ in (1, 2): pass", "", False),
        ("[x for x in demands]", "", False),
        ("sum(range(3))", "", False),
        ("f(2)", "def f(n): return n and g(n)\ndef g(n): return f(n - 1)", False),
        ("f(f, 2)", "def f(g, n): return n and g(g, n - 1)", False),
        ("demands.sum(**{'dim': 1})", "", False),
    ],
)
def test_only_loop_free_masks_run_in_process(bench, body, top, in_process):
    stepper = accepted_stepper(bench.code(body, top), bench.problem)
    assert isinstance(stepper, LocalStepper) == in_process
    assert torch.equal(tours(bench.problem, stepper), tours(bench.problem, plain))


@pytest.mark.parametrize(
    ("body", "capturable"),
    [
        ("demands.masked_fill(~visited, -torch.inf).amax(1, keepdim=True)[:, 0]", True),
        ("torch.where(visited, demands, float('inf')) + torch.arange(visited.shape[1])", True),
        ("if visited.any(): pass", False),
        ("demands[visited]", False),
        ("demands[:, [0]]", False),
        ("demands.max().item()", False),
        ("float(demands.max())", False),
        ("torch.where(visited)", False),
        ("torch.tensor([1.0])", False),
        ("demands.masked_fill(visited, demands.max())", False),
    ],
)
def test_masks_that_read_values_back_are_not_captured(bench, body, capturable):
    assert accepted_stepper(bench.code(body), bench.problem).capturable == capturable


def test_new_tensors_follow_the_arguments_device():
    code = "ONE = torch.ones(1)\ndef mask_illegal_nodes(demands): return torch.arange(3) + ONE"
    mask = compile_mask(code, ["demands"])
    assert mask(demands=torch.empty(1, 3)).device.type == "cpu"
    assert mask.module(torch.device("meta"))["ONE"].device.type == "meta"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize(
    "body",
    [
        "",
        "is_depot = torch.arange(visited.shape[1]) == 0",
        "is_depot = is_depot.cpu() & torch.BoolTensor([True]) & at_depot.cpu() & at_depot",
        "for _ in range(1): pass",
    ],
)
def test_accepted_masks_run_on_cuda(bench, body):
    stepper = accepted_stepper(bench.code(body), bench.problem)
    assert torch.equal(tours(bench.problem, stepper, "cuda"), tours(bench.problem, plain, "cuda"))
