import pytest
import torch

from masksynth.sandbox.guides import AcceptedGuide
from masksynth.sandbox.metered_guide import GuideCode
from masksynth.solving.training import task_for, train
from urs_core.decoding.decode import decode
from urs_core.decoding.loop import _NOT_CAPTURED
from urs_core.decoding.stepper import LocalStepper
from urs_core.policies.simple import NearestPolicy, RandomPolicy
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant
from urs_core.weights import load_policy

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

VARIANTS = ["TSP", "OP", "CVRP", "CVRPTW", "APDCVRP", "AMDCVRPBPLTW"]


@pytest.mark.parametrize("name", VARIANTS)
def test_a_graph_builds_the_tours_that_eager_steps_build(name):
    task = task_for(name)
    assert task.mask.capturable
    instances = generate(task.problem, 4, 30, seed=0).to("cuda")
    captured = decode(NearestPolicy(), task.problem, instances, task.mask)
    assert task.mask not in _NOT_CAPTURED
    task.mask.capturable = False
    eager = decode(NearestPolicy(), task.problem, instances, task.mask)
    assert captured.complete.all()
    assert torch.equal(captured.tours, eager.tours)


@pytest.mark.parametrize("name", VARIANTS)
def test_mixed_precision_gives_checked_routes_as_good_as_the_cpu(name):
    task, best = task_for(name), {}
    instances = generate(task.problem, 8, 50, seed=0)
    for device in ("cpu", "cuda"):
        policy = load_policy("urs", device)
        rollouts = decode(policy, task.problem, instances.to(device), task.mask, augmentations=8)
        values = rollouts.objective.view(8, -1)
        best[device] = float((values.amax(1) if task.problem.maximises else values.amin(1)).mean())
    for row in range(0, len(rollouts.owner), 97):
        assert task.check(instances.to_dict(int(rollouts.owner[row])), rollouts.routes(row)) == []
    assert best["cuda"] == pytest.approx(best["cpu"], rel=0.02)


@pytest.mark.parametrize("name", ["CVRP", "MDCVRPTW"])
def test_a_graph_holds_a_guide_with_a_state_and_a_matrix(name):
    code = (
        "def initial_state(distance_matrix):\n    return {'far': distance_matrix.mean(2)}\n"
        "def update_state(state):\n    return {'far': state['far'] * 0.9}\n"
        "def guide_nodes(state):\n    return 100 * state['far']\n"
    )
    task = task_for(name)
    instances = generate(task.problem, 4, 30, seed=0).to("cuda")
    guide = AcceptedGuide(GuideCode(code, 500, {}), task.problem)
    captured = decode(NearestPolicy(), task.problem, instances, task.mask, guide=guide)
    assert guide not in _NOT_CAPTURED
    guide.capturable = False
    eager = decode(NearestPolicy(), task.problem, instances, task.mask, guide=guide)
    assert torch.equal(captured.tours, eager.tours)


def test_each_replay_draws_fresh_random_numbers():
    task = task_for("TSP")
    instances = generate(task.problem, 1, 40, seed=0).to("cuda")
    tours = [
        decode(RandomPolicy(), task.problem, instances, task.mask, sample=True, seed=seed).tours
        for seed in (1, 1, 2)
    ]
    assert torch.equal(tours[0], tours[1])
    assert not torch.equal(tours[0], tours[2])


def test_a_mask_that_names_no_device_and_cannot_be_captured_runs_eagerly():
    def mask(visited_nodes, num_nodes):
        return torch.ones(len(visited_nodes), num_nodes, dtype=torch.bool).scatter(
            1, visited_nodes, False
        )

    instances = generate(variant("TSP"), 2, 20, seed=0).to("cuda")
    assert decode(NearestPolicy(), variant("TSP"), instances, LocalStepper(mask)).complete.all()


@pytest.mark.parametrize("preset", ["urs", "pmsa-bitsp", "pmsa-bicvrp"])
def test_training_resumes_and_its_weights_load_on_a_cpu(preset, tmp_path):
    changes = {"steps": 2, "batch": 4}
    first = load_policy(train(tmp_path, preset, changes, device="cuda")).state_dict()
    later = load_policy(
        train(tmp_path, None, {"steps": 4}, resume=True, device="cuda")
    ).state_dict()
    assert all(tensor.isfinite().all() for tensor in later.values())
    assert any(not torch.equal(first[name], later[name]) for name in first)
