"""A number that stands for "never" or "any time" must not set a policy's scale."""

from dataclasses import replace

import pytest
import torch

from tests.support.reference_masks import reference_mask
from urs_core.constraints.time_windows import working_day
from urs_core.constraints.visits import plane_distances
from urs_core.decoding.decode import decode
from urs_core.decoding.trace import Trace
from urs_core.policies.forbidden_arcs import shortened
from urs_core.policies.simple import NearestPolicy
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant
from urs_core.weights import load_policy

UNIX = 1.7e9


def edited(instances, name, edit):
    tensor = instances[name].clone()
    edit(tensor)
    return replace(instances, tensors={**instances.tensors, name: tensor})


def rollouts_of(name, instances, policy=None, **options):
    problem = variant(name)
    return decode(policy or load_policy(), problem, instances, reference_mask(problem), **options)


def best_cost(rollouts):
    return float(rollouts.objective.view(len(rollouts.instances), -1).amin(1).mean())


def with_hours(instances, opens, closes, nodes=0):
    hours = torch.tensor([opens, closes], dtype=torch.float64)
    return edited(instances, "time_windows", lambda windows: windows[:, nodes].copy_(hours))


def day_of(instances):
    return torch.cat(working_day(instances, instances["distance_matrix"]), 1)


@pytest.mark.parametrize("name", ["CVRPTW", "OCVRPTW", "ACVRPTW"])
def test_a_depot_that_never_closes_gives_the_routes_of_one_that_closes_just_late_enough(name):
    instances = generate(variant(name), 4, 30, seed=0)
    tight, wide = (rollouts_of(name, with_hours(instances, 0, closes)) for closes in (5, 1e9))
    assert torch.equal(tight.tours, wide.tours)


def test_a_depot_that_opens_at_0_under_unix_times_costs_nothing():
    instances = generate(variant("CVRPTW"), 8, 30, seed=0)
    unix = edited(instances, "time_windows", lambda windows: windows.add_(UNIX))
    tight, wide = (with_hours(unix, opens, UNIX + 3) for opens in (UNIX - 1.5, 0))
    assert torch.equal(day_of(tight), day_of(wide))
    assert best_cost(rollouts_of("CVRPTW", wide)) <= 1.01 * best_cost(rollouts_of("CVRPTW", tight))


@pytest.mark.parametrize("free", [slice(0, None, 2), slice(None)])
def test_customers_who_take_any_time_do_not_stretch_the_day(free):
    instances = generate(variant("CVRPTW"), 4, 30, seed=0)
    unix = edited(instances, "time_windows", lambda windows: windows.add_(UNIX))
    lengths = day_of(with_hours(unix, 0, 1e12, free))[:, 1]
    assert ((lengths > 2) & (lengths < 10)).all()


def forbidding(instances, value, name="distance_matrix"):
    """Nobody may drive between a customer and the next one by number."""

    def forbid(matrix):
        matrix[:, 1:, 1:].diagonal(1, 1, 2).fill_(value)
        matrix[:, 1:, 1:].diagonal(-1, 1, 2).fill_(value)

    return edited(instances, name, forbid)


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("CVRP", "urs"),
        ("ACVRP", "urs"),
        ("CVRPTW", "urs"),
        ("BICVRP", "pmsa-bicvrp"),
        ("BITSP", "pmsa-bitsp"),
        ("TSP", None),
    ],
)
def test_forbidden_arcs_are_avoided_and_leave_the_rest_alone(name, weights):
    policy = load_policy(weights) if weights else NearestPolicy()
    instances = generate(variant(name), 8, 40, seed=0)
    free, huge, vast = (
        rollouts_of(name, i, policy)
        for i in (instances, forbidding(instances, 1e4), forbidding(instances, 1e8))
    )
    assert torch.equal(huge.tours, vast.tours)
    assert best_cost(vast) < 1.06 * best_cost(free)


def test_training_can_score_rollouts_among_forbidden_arcs():
    instances, trace = forbidding(generate(variant("CVRP"), 2, 10, seed=0), 1e8), Trace()
    rollouts = rollouts_of("CVRP", instances, sample=True, trace=trace)
    assert (trace.log_likelihood(rollouts) > -100).all()


def test_a_remote_depot_and_customers_at_one_address_are_not_forbidden_arcs():
    points = generate(variant("CVRP"), 1, 10, seed=0)["coordinates"].repeat(1, 2, 1)
    points[:, 0] = 1e6
    matrix = plane_distances(points)
    assert torch.equal(shortened(matrix), matrix)


def test_a_matrix_that_forbids_most_arcs_keeps_the_scale_of_the_rest():
    ring = torch.eye(12, dtype=torch.float64).roll(1, 1)[None]
    matrix = torch.where(ring > 0, 1.0, 1e8).double() * (1 - torch.eye(12))
    assert shortened(matrix).unique().tolist() == [0, 1, 6]
