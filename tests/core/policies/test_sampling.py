"""How URS's logits become moves."""

import pytest
import torch

from tests.support.reference_masks import reference_mask
from urs_core.decoding.decode import decode
from urs_core.decoding.trace import Trace
from urs_core.policies.registry import build_network
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant

WHOLE = {"width": 32, "layers": 1, "feed_forward": 16, "refinement": 48, "neighbours": 9, "clip": 5}


def network(settings):
    torch.manual_seed(0)
    built = build_network("urs", settings)
    for parameter in built.decoder.parameters():
        if not parameter.any():  # parts that start as no change would hide their faults
            torch.nn.init.normal_(parameter, std=0.1)
    return built


def rollouts_of(policy, name, customers, **options):
    problem = variant(name)
    instances = generate(problem, 1, customers, seed=0)
    return decode(policy, problem, instances, reference_mask(problem), **options)


@pytest.mark.parametrize("temperature", [1, 0.25])
def test_nodes_are_drawn_by_their_chances(temperature):
    trace = Trace()
    options = {"sample": True, "temperature": temperature, "force_starts": False, "trace": trace}
    rollouts_of(network(WHOLE), "CVRP", 6, starts=4000, **options)
    *seen, allowed, nodes, _, _ = (notes[0] for notes in trace._notes)
    assert allowed.gather(1, nodes[:, None]).all()
    chances = (trace.scorer.logits(tuple(seen), allowed)[0] / temperature).softmax(0)
    assert torch.allclose(nodes.bincount(minlength=7) / len(nodes), chances, atol=0.025)


def test_weights_that_are_not_numbers_still_give_nodes():
    policy = network(WHOLE)
    torch.nn.init.constant_(policy.positions.weight, torch.nan)
    torch.nn.init.constant_(policy.decoder.waiting_and_slack, torch.nan)
    for sample in (False, True):
        assert rollouts_of(policy, "CVRPTW", 20, sample=sample).tours.max() <= 20


@pytest.mark.parametrize(
    "change", [{"width": 24}, {"neighbours": 16}, {"refinement": 8}, {"decoder": "pomo"}]
)
def test_networks_of_other_sizes_decode(change):
    assert rollouts_of(network(WHOLE | change), "CVRP", 6, sample=True).complete.all()
