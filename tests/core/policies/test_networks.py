from itertools import permutations

import pytest
import torch

from tests.support.reference_masks import reference_mask
from urs_core.decoding.decode import decode
from urs_core.decoding.trace import Trace
from urs_core.policies.geometry import balance, unit_points
from urs_core.policies.pmsa.longest_route import LongestRoute
from urs_core.policies.registry import build_network
from urs_core.policies.simple import NearestPolicy
from urs_core.policies.urs import URSSettings
from urs_core.policies.urs.encoder import gated_mean, weighted_values
from urs_core.policies.urs.representation import SLOTS, represent
from urs_core.problem.generate import generate
from urs_core.problem.objective import two_objectives
from urs_core.problem.variants import variant
from urs_core.tours.rows import lowest_in_row
from urs_core.tours.state import Move, State
from urs_core.training.recipe import PRESETS
from urs_core.weights import load_policy

SMALL = {"width": 16, "layers": 2, "feed_forward": 16}


def small(name, **settings):
    torch.manual_seed(0)
    network = build_network(name, SMALL | settings)
    if settings.get("neighbours"):  # which would otherwise start as no change
        torch.nn.init.normal_(network.decoder.neighbourhood.output, std=0.1)
    return network


def rollouts_of(policy, name, count=2, customers=8, **options):
    problem = variant(name)
    instances = generate(problem, count, customers, seed=0)
    return decode(policy, problem, instances, reference_mask(problem), **options)


@pytest.mark.parametrize(
    ("name", "slots"),
    [
        ("TSP", "coordinates"),
        ("OP", "coordinates prize depot"),
        ("PCTSP", "coordinates prize penalty depot"),
        ("PDTSP", "coordinates depot pickup delivery"),
        ("MDCVRPL", "coordinates demand depot delivery sub_routes"),
        ("APDCVRP", "identifier demand depot pickup delivery sub_routes"),
        (
            "OCVRPTW",
            "coordinates demand depot delivery sub_routes open_route "
            "window_open window_close service",
        ),
    ],
)
def test_lambda_names_the_slots_in_use(name, slots):
    problem = variant(name)
    inputs = represent(problem, generate(problem, 1, 4, 0), 1, torch.Generator(), URSSettings())
    assert {slot for slot, used in zip(SLOTS, inputs.slots, strict=True) if used} == set(
        slots.split()
    )


def test_aafm_is_a_softmax_over_bias_plus_key_in_each_channel():
    queries, keys, values = torch.randn(3, 1, 5, 4, generator=torch.Generator().manual_seed(0))
    bias = -torch.rand(1, 5, 5, generator=torch.Generator().manual_seed(1))
    weights = (bias[..., None] + keys[:, None]).softmax(2)
    expected = queries.sigmoid() * (weights * values[:, None]).sum(2)
    found = gated_mean(queries, bias.exp() @ weighted_values(keys + 500, values))
    assert torch.allclose(found, expected, atol=1e-3)


def test_balancing_shifts_every_tour_by_the_same_amount():
    distances = generate(variant("ATSP"), 1, 5, seed=0)["distance_matrix"].float()
    balanced = balance(distances, 0, torch.ones(1)).costs
    tours = torch.tensor([(0, *rest) for rest in permutations(range(1, 5))])
    true, seen = (matrix[0, tours, tours.roll(-1, 1)].sum(1) for matrix in (distances, balanced))
    assert torch.corrcoef(torch.stack([true, seen]))[0, 1] > 0.9999


@pytest.mark.parametrize("tour", [[0, 3], [0, 4, 1], [0, 2, 1, 5, 3]])
def test_balancing_accounts_for_a_tour_of_some_nodes(tour):
    distances = generate(variant("APCTSP"), 1, 5, seed=0)["distance_matrix"].float()
    costs, scale, per_visit = balance(distances, 1, torch.ones(1))
    onward = tour[1:] + tour[:1]
    seen = costs[0, tour, onward].sum() + per_visit[0, tour].sum()
    assert seen.item() == pytest.approx((scale * distances[0, tour, onward].sum()).item(), rel=1e-4)


def test_a_customer_who_is_dearer_to_reach_is_worth_less_under_balanced_costs():
    problem, instance = variant("APCTSP"), generate(variant("APCTSP"), 1, 30, seed=0).to_dict(0)
    instance["penalty"] = [0] + [0.2] * 30
    for origin, row in enumerate(instance["distance_matrix"]):
        row[7] += 0.3 * (origin != 7)
    worth = represent(problem, problem.stack([instance]), 1, torch.Generator(), URSSettings()).worth
    penalties = worth[0] - problem.features(problem.stack([instance]))["prize"][0]
    assert penalties[[0, 7]].tolist() == pytest.approx([0, 0], abs=1e-6)
    assert penalties[1:].median() > 0.1


def test_points_are_inferred_from_a_bare_matrix():
    problem = variant("TSP")
    instance = generate(problem, 1, 9, seed=0).to_dict(0)
    del instance["coordinates"]
    instances = problem.stack([instance])
    points = unit_points(instances)
    inferred, given = torch.cdist(points, points), instances["distance_matrix"].float()
    assert torch.allclose(inferred / inferred.max(), given / given.max(), atol=1e-3)


@pytest.mark.parametrize(
    ("network", "problem", "settings"),
    [
        ("urs", "AMDCVRPBLTW", {}),
        ("urs", "APDCVRP", {"extended_inputs": False, "balanced_costs": False}),
        ("urs", "PDTSP", {"priors": ["out", "relation"], "node_types": False}),
        ("urs", "OP", {"decoder": "pomo", "problem_state": False}),
        ("urs", "TSP", {"decoder": "reld"}),
        ("urs", "MDCVRPTW", {"refinement": 8}),
        ("urs", "AMDCVRPTW", {"neighbours": 3}),
        ("urs", "TSP", {"neighbours": 30}),
        ("pmsa", "BITSP", {}),
        ("pmsa", "BITSP", {"refinement": 8}),
        ("pmsa", "BITSP", {"modulation": False, "aggregation": False, "cost_prior": False}),
        ("pmsa", "AMDCVRPTW", {"two_costs": False}),
        ("pmsa", "MDOCVRP", {"two_costs": False, "sees_longest": True, "refinement": 8}),
    ],
)
def test_one_batched_call_scores_what_each_step_scored(network, problem, settings):
    policy, trace, stepwise = small(network, **settings), Trace(), []
    note = trace.note

    def note_and_score(state, observation, allowed, nodes, logits):
        log_p = trace.scorer.logits(observation, allowed).log_softmax(1)
        stepwise.append(log_p.gather(1, nodes[:, None])[:, 0] * ~state.done)
        note(state, observation, allowed, nodes, logits)

    trace.note = note_and_score
    rollouts = rollouts_of(policy, problem, starts=3, augmentations=2, sample=True, trace=trace)
    batched = trace.log_likelihood(rollouts)
    assert rollouts.complete.all()
    assert torch.allclose(batched, sum(stepwise), atol=1e-2)
    *seen, allowed, nodes, counted, _ = (
        notes[: len(stepwise)].transpose(0, 1).flatten(0, 1) for notes in trace._notes
    )
    at_once = trace.scorer.logits(tuple(seen), allowed).log_softmax(1).gather(1, nodes[:, None])
    assert torch.allclose(
        (at_once[:, 0] * counted).view(len(batched), -1).sum(1), batched, atol=1e-2
    )
    batched.sum().backward()
    gradients = [p.grad for p in policy.layers.parameters() if p.grad is not None]
    assert all(g.isfinite().all() for g in gradients)
    assert any(g.any() for g in gradients)


@pytest.mark.parametrize("decoder", ["aafm", "pomo", "reld"])
def test_every_decoder_learns_through_its_refinement(decoder):
    policy, trace = small("urs", decoder=decoder, refinement=8), Trace()
    rollouts = rollouts_of(policy, "CVRP", starts=3, sample=True, trace=trace)
    trace.log_likelihood(rollouts).sum().backward()
    assert policy.decoder.refinement.change.weight.grad.any()


def test_overshoot_is_what_a_visit_would_add_to_the_longest_route():
    problem = variant("CVRP")
    points = torch.tensor([[0.0, 0], [4, 0], [0, 3], [0, 1]])
    distances = torch.cdist(points, points).tolist()
    one = problem.stack(
        [{"depots": 1, "distance_matrix": distances, "demand": [0] * 4, "capacity": 1}]
    )
    state = State(problem, one, torch.tensor([0]), torch.tensor([0]))
    longest = LongestRoute(state)

    def overshoot_after(*nodes):
        for node in nodes:
            state.advance(Move(torch.tensor([node])))
        found = longest.overshoot(state.current, state.home, longest.spare(state))
        return (5 * found).flatten().tolist()  # the longest arc is 5

    # The trip to customer 1 is 8 long in any case, and by way of customer 2 it is 12.
    assert overshoot_after(2) == pytest.approx([0, 4, 0, 0], abs=1e-5)
    assert overshoot_after(1, 0, 3) == pytest.approx([0, 0, 0, 0], abs=1e-5)


@pytest.mark.parametrize("name", ["CVRPTW", "ACVRP", "ATSP", "PCTSP"])
def test_an_instance_whose_distances_are_all_zero_is_solved(name):
    problem = variant(name)
    instances = generate(problem, 1, 4, seed=0).rescale("distance", 0)
    rollouts = decode(load_policy(), problem, instances, reference_mask(problem), augmentations=8)
    assert rollouts.complete.all()


def test_routes_do_not_depend_on_units():
    problem = variant("CVRPTW")
    instances = generate(problem, 1, 20, seed=0)
    scaled = instances.rescale("distance", 1024).rescale("load", 8)
    tours = [
        decode(load_policy(), problem, i, reference_mask(problem)).tours
        for i in (instances, scaled)
    ]
    assert torch.equal(*tours)


@pytest.mark.parametrize("name", ["TSP", "ATSP", "CVRP", "CVRPTW", "PDTSP", "MDCVRPB"])
def test_decoded_as_solve_does_the_shipped_urs_clearly_beats_nearest_neighbour(name):
    urs, nearest = (
        rollouts_of(policy, name, 4, 50, augmentations=8).objective.view(4, -1).amin(1).mean()
        for policy in (load_policy(), NearestPolicy())
    )
    assert urs < 0.96 * nearest


@pytest.mark.parametrize("name", ["BITSP", "BICVRP"])
def test_the_shipped_pmsa_follows_the_preference(name):
    policy = load_policy(f"pmsa-{name.lower()}").prefer(torch.eye(2))
    rollouts = rollouts_of(policy, name, 4, 20, augmentations=2)
    both = two_objectives(rollouts.problem, rollouts.instances, rollouts.owner, rollouts.tours)
    first, second = both.view(4, 2, -1, 2).mean((0, 2))
    assert first[0] < second[0]
    assert second[1] < first[1]


@pytest.mark.parametrize(("preset", "millions"), [("urs-paper", 4.9), ("pmsa-bitsp-paper", 1.5)])
def test_the_published_presets_have_their_size(preset, millions):
    network = build_network(PRESETS[preset].network, PRESETS[preset].settings)
    assert sum(p.numel() for p in network.parameters()) / 1e6 == pytest.approx(millions, abs=0.15)


@pytest.mark.parametrize("importance", [None, torch.tensor([1.0, 2] * 4)])
def test_a_sample_of_the_moves_gives_the_whole_gradient_on_average(importance):
    policy, trace = small("urs", clip=5), Trace()
    rollouts = rollouts_of(policy, "CVRP", starts=4, sample=True, trace=trace)
    generator, signs = torch.Generator().manual_seed(0), torch.tensor([1.0, -1] * 4)

    def gradient(log_p):
        return torch.autograd.grad(log_p @ signs, policy.positions.weight, retain_graph=True)[0]

    whole = trace.log_likelihood(rollouts)
    samples = [
        trace.sampled_log_likelihood(rollouts, 0.3, generator, importance) for _ in range(200)
    ]
    assert torch.allclose(samples[0], whole, atol=1e-3)
    errors = torch.stack([gradient(sample) for sample in samples]) - gradient(whole)
    assert errors.mean(0).norm() < 0.15 * gradient(whole).norm() < errors.norm(dim=(1, 2)).mean()


@pytest.mark.parametrize("nodes", [1, 2, 7, 128, 129, 3000])
def test_the_lowest_keys_of_a_row_are_found_in_order(nodes):
    generator, count = torch.Generator().manual_seed(0), min(nodes, 10)
    keys = torch.stack([torch.randperm(nodes, generator=generator) - 3.0 for _ in range(5)])
    torch.set_flush_denormal(True)  # as in training
    try:
        found = lowest_in_row(keys.clone(), count)
    finally:
        torch.set_flush_denormal(False)
    assert torch.equal(found, keys.topk(count, largest=False).indices)
