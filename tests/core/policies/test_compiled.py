"""The compiled step against the same arithmetic in torch."""

import platform
from dataclasses import replace
from functools import partial

import pytest
import torch

from tests.support.reference_masks import reference_mask
from urs_core.decoding.decode import decode
from urs_core.decoding.policy import Chooser, Draws
from urs_core.decoding.trace import Trace
from urs_core.policies.registry import build_network
from urs_core.policies.urs import model
from urs_core.policies.urs.compiled import functions, scorer
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant

WHOLE = {"width": 32, "layers": 1, "feed_forward": 16, "refinement": 48, "neighbours": 9, "clip": 5}
PLAIN = {"width": 16, "layers": 1, "feed_forward": 16, "extended_inputs": False, "clip": 5}
WIDEST = WHOLE | {"refinement": 0, "neighbours": 15, "neighbour_width": 48}
CASES = [
    *((WHOLE, name, 20) for name in ("TSP", "ATSP", "OP", "PCTSP", "PDCVRP", "MDCVRPBP")),
    *((WHOLE, "AMDCVRPTW", customers) for customers in (2, 12, 13, 14, 45)),
    (WHOLE, "CVRPTW", 140),
    (PLAIN, "CVRPTW", 20),
    (WIDEST, "CVRPTW", 20),
]


def network(settings):
    torch.manual_seed(0)
    built = build_network("urs", settings)
    for parameter in built.decoder.parameters():
        if not parameter.any():  # parts that start as no change would hide their faults
            torch.nn.init.normal_(parameter, std=0.1)
    return built


def traced(policy, name, customers, change=lambda instances: instances):
    """The scorer, and every move of some sampled rollouts as a row."""
    problem, trace = variant(name), Trace()
    instances = change(generate(problem, 2, customers, seed=0))
    options = {"starts": 3, "augmentations": 2, "sample": True, "trace": trace}
    decode(policy, problem, instances, reference_mask(problem), **options)
    *seen, allowed, nodes, counted, log_p = (n.transpose(0, 1).flatten(0, 1) for n in trace._notes)
    assert isinstance(trace.scorer, Chooser)
    return trace.scorer, tuple(seen), allowed, nodes, counted, log_p


def assert_same_as_torch(policy, *case):
    chooser, seen, allowed, nodes, counted, noted = traced(policy, *case)
    logits = chooser.logits(seen, allowed)
    log_p = logits.log_softmax(1).gather(1, nodes[:, None])[:, 0]
    assert torch.allclose(noted[counted], log_p[counted], atol=2e-4)

    best = chooser.choose(seen, allowed, ~counted, None).nodes
    assert torch.allclose(
        logits.gather(1, best[:, None])[counted, 0], logits.amax(1)[counted], atol=2e-4
    )

    weights, parameters = torch.randn(len(nodes)) * counted, dict(policy.named_parameters())
    wanted, found = (
        torch.autograd.grad(values @ weights, parameters, retain_graph=True, materialize_grads=True)
        for values in (log_p, chooser.slopes(seen, allowed, nodes))
    )
    rounding = 1e-5 * max(gradient.norm() for gradient in wanted.values())
    assert rounding > 0
    for name in parameters:
        assert (found[name] - wanted[name]).norm() <= 2e-3 * wanted[name].norm() + rounding, name


@pytest.mark.parametrize(("settings", "name", "customers"), CASES)
def test_choices_and_gradients_are_those_of_torch(settings, name, customers):
    assert_same_as_torch(network(settings), name, customers)


def test_forbidden_arcs_are_avoided_alike():
    def with_forbidden_arcs(instances):
        matrix = instances["distance_matrix"].clone()
        matrix[:, 1:6, 6:] = 1e8
        return replace(instances, tensors={**instances.tensors, "distance_matrix": matrix})

    assert_same_as_torch(network(WHOLE), "ACVRP", 12, with_forbidden_arcs)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an instruction set")
def test_a_cpu_with_few_registers_gives_the_same(monkeypatch):
    for name in ("compiled_choice", "compiled_gradient"):
        monkeypatch.setattr(scorer, name, partial(getattr(functions, name), features="+sse2"))
    assert_same_as_torch(network(WHOLE), "CVRPTW", 20)


def test_threads_give_the_same(monkeypatch):
    monkeypatch.setattr(scorer, "_ROWS_PER_THREAD", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert_same_as_torch(network(WHOLE), "CVRPTW", 20)


@pytest.mark.parametrize("temperature", [1, 0.25])
def test_nodes_are_drawn_by_their_chances(temperature):
    chooser, seen, allowed, *_ = traced(network(WHOLE), "CVRP", 40)
    groups, copies = 4, 2000
    rows = torch.arange(groups).repeat_interleave(copies) * (len(allowed) // groups) + 1
    seen, allowed = tuple(values[rows] for values in seen), allowed[rows]
    draws = Draws(torch.linspace(0, 1, copies).repeat(groups), temperature)
    nodes = chooser.choose(seen, allowed, torch.zeros(len(rows), dtype=torch.bool), draws).nodes
    assert allowed.gather(1, nodes[:, None]).all()
    shares = torch.nn.functional.one_hot(nodes, 41).view(groups, copies, -1).float().mean(1)
    chances = (chooser.logits(seen, allowed)[::copies] / temperature).softmax(1)
    assert torch.allclose(shares, chances, atol=2 / copies)


def test_weights_that_are_not_numbers_still_give_nodes():
    policy, problem = network(WHOLE), variant("CVRPTW")
    torch.nn.init.constant_(policy.positions.weight, torch.nan)
    torch.nn.init.constant_(policy.decoder.waiting_and_slack, torch.nan)
    for sample in (False, True):
        instances = generate(problem, 1, 20, seed=0)
        rollouts = decode(policy, problem, instances, reference_mask(problem), sample=sample)
        assert rollouts.tours.max() <= 20


def test_a_wrong_shape_or_type_never_reaches_the_compiled_code():
    chooser, seen, allowed, _, counted, _ = traced(network(WHOLE), "CVRP", 6)
    with pytest.raises(ValueError, match="allowed must be"):
        chooser.choose(seen, allowed[:, 1:], ~counted, None)
    with pytest.raises(TypeError, match=r"allowed must be torch\.bool"):
        chooser.choose(seen, allowed.float(), ~counted, None)


@pytest.mark.parametrize(
    "change", [{"width": 24}, {"neighbours": 16}, {"refinement": 8}, {"decoder": "pomo"}]
)
def test_other_networks_decode_in_torch(change):
    policy, problem, trace = network(WHOLE | change), variant("CVRP"), Trace()
    instances = generate(problem, 1, 6, seed=0)
    rollouts = decode(policy, problem, instances, reference_mask(problem), sample=True, trace=trace)
    assert type(trace.scorer) is model.URSScorer
    assert rollouts.complete.all()
