from dataclasses import replace

import pytest
import torch

from tests.support.tasks import task_of
from urs_core.decoding.decode import decode
from urs_core.policies.simple import NearestPolicy
from urs_core.problem.generate import generate
from urs_core.problem.variants import TRAINING_VARIANTS, variant
from urs_core.training.batches import draw_batch
from urs_core.training.recipe import PRESETS, Recipe
from urs_core.training.varied import generate_varied

CPU = torch.device("cpu")


@pytest.mark.parametrize("name", [*TRAINING_VARIANTS, "AMDCVRPBPLTW", "PDCVRP"])
@pytest.mark.parametrize("customers", [2, 21])
def test_every_instance_has_a_solution_that_the_checkers_pass(name, customers):
    task = task_of(name)
    instances = generate_varied(task.problem, 12, customers, seed=0)
    rollouts = decode(NearestPolicy(), task.problem, instances, task.mask, starts=1)
    for row in range(len(instances)):
        assert task.check(instances.to_dict(row), rollouts.routes(row)) == []


@pytest.mark.parametrize("name", TRAINING_VARIANTS)
def test_a_seed_decides_a_draw_that_is_not_the_usual_one(name):
    first, same, usual = (
        draw(variant(name), 32, 20, 1)["distance_matrix"]
        for draw in (generate_varied, generate_varied, generate)
    )
    assert torch.equal(first, same)
    assert not torch.equal(first, usual)


def test_one_batch_spans_the_shapes_of_real_instances():
    batch = generate_varied(variant("CVRPTW"), 128, 50, seed=0)
    demand, windows, distances = (
        batch["demand"][:, 1:],
        batch["time_windows"],
        batch["distance_matrix"],
    )
    nearest = distances.topk(2, largest=False).values[:, :, 1].mean(1)
    widths = (windows[:, 1:, 1] - windows[:, 1:, 0]).mean(1) / windows[:, 0, 1]
    for values, low, high in [
        (nearest, 0.02, 0.07),
        (distances[:, 0].mean(1), 0.4, 0.9),
        (batch["capacity"] / demand.mean(1), 8, 40),
        (demand.amax(1) / demand.mean(1), 1.01, 4),
        (widths, 0.05, 0.6),
        (windows[:, 0, 1], 3, 25),
    ]:
        assert values.min() < low < high < values.max()


def test_the_shares_choose_large_and_varied_batches():
    recipe = Recipe(problems=("CVRP",), batch=8, customers=(10, 10), large_customers=(20, 20))

    def drawn(**shares):
        return draw_batch(replace(recipe, **shares), {"CVRP": task_of("CVRP")}, 0, 1, 0, CPU)

    usual, varied, large = (
        b.instances for b in (drawn(), drawn(varied_share=1), drawn(large_share=1))
    )
    assert [(len(b), b.customers) for b in (usual, varied, large)] == [(8, 10), (8, 10), (2, 20)]
    assert len(usual["capacity"].unique()) == 1 < len(varied["capacity"].unique())


def test_the_varied_preset_keeps_the_other_variants_unseen():
    for stage in ("urs-cpu-taught", "urs-cpu-varied", "urs-cpu-long"):
        assert set(PRESETS[stage].problems) == set(TRAINING_VARIANTS)
