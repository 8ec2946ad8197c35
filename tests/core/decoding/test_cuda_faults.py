"""What happens when CUDA fails. Mocks stand in for it, so these say nothing of a real GPU."""

from contextlib import nullcontext
from unittest.mock import MagicMock

import pytest
import torch

from masksynth import InputError, train
from masksynth._util.devices import chosen_device
from tests.support.tasks import drawn, task_of
from urs_core import devices
from urs_core.decoding import capture
from urs_core.decoding import decode as decoding
from urs_core.decoding.construct import construct
from urs_core.decoding.loop import Loop
from urs_core.policies.simple import NearestPolicy, RandomPolicy
from urs_core.problem.generate import generate
from urs_core.training import lessons
from urs_core.weights.files import read_tensors


@pytest.fixture
def old_gpu(monkeypatch):
    fault = RuntimeError("CUDA error: no kernel image is available\nCompile with more flags")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", MagicMock(side_effect=fault))
    devices._note_once.cache_clear()


def test_auto_passes_over_a_gpu_that_is_too_old_and_says_so_once(old_gpu, caplog):
    assert [chosen_device("auto").type for _ in range(2)] == ["cpu", "cpu"]
    [note] = caplog.messages
    assert note.startswith("Using the CPU")
    assert note.endswith("no kernel image is available)")


def test_asking_for_a_gpu_that_is_too_old_is_bad_input(old_gpu):
    with pytest.raises(InputError, match=r"no kernel image.*--device cpu"):
        chosen_device("cuda")


def test_auto_takes_a_gpu_that_works(monkeypatch):
    probe = torch.ones(2, 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *size, **options: probe)
    assert chosen_device("auto").type == "cuda"


@pytest.fixture
def graph(monkeypatch):
    """A graph that has no `register_generator_state`, on a CPU that passes for CUDA."""
    graph = MagicMock(spec=["capture_begin", "capture_end", "replay"])
    for name in ("Stream", "graph_pool_handle", "current_stream"):
        monkeypatch.setattr(torch.cuda, name, MagicMock())
    monkeypatch.setattr(torch.cuda, "stream", nullcontext)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: graph)
    monkeypatch.setattr(capture, "_recorder", capture._GraphRecorder)
    monkeypatch.setattr("urs_core.decoding.loop._on_cuda", lambda state: True)
    return graph


def sampled(task):
    instances = generate(task.problem, 2, 12, seed=0)
    options = {"sample": True, "depot_choice": "random"}
    return decoding.decode(RandomPolicy(), task.problem, instances, task.mask, **options).tours


def test_a_step_that_cannot_be_captured_runs_eagerly_from_then_on(graph, monkeypatch):
    task, eager = task_of("mdcvrp"), task_of("mdcvrp")
    eager.mask.capturable = False
    expected, step = sampled(eager), Loop._step

    def step_unless_capturing(loop):
        if graph.capture_begin.call_count > graph.capture_end.call_count:
            raise RuntimeError("operation not permitted when stream is capturing")
        step(loop)

    graph.capture_end.side_effect = RuntimeError("operation failed due to a previous error")
    monkeypatch.setattr(Loop, "_step", step_unless_capturing)
    assert torch.equal(sampled(task), expected)
    assert torch.equal(sampled(task), expected)
    assert (graph.capture_begin.call_count, graph.replay.call_count) == (1, 0)


def test_each_replay_gets_fresh_noise_from_outside_the_graph(graph, monkeypatch):
    task, eager = task_of("mdcvrp"), task_of("mdcvrp")
    eager.mask.capturable = False
    expected, step = sampled(eager), Loop._step

    def step_or_record(loop):
        if graph.capture_begin.call_count > graph.capture_end.call_count:
            graph.replay.side_effect = lambda: step(loop)
        else:
            before = loop._generator.get_state()
            step(loop)
            assert torch.equal(loop._generator.get_state(), before)

    monkeypatch.setattr(Loop, "_step", step_or_record)
    assert torch.equal(sampled(task), expected)
    assert graph.replay.called


class Cramped(NearestPolicy):
    def __init__(self, most_rows):
        self.most_rows = most_rows

    def begin(self, state, views, generator):
        if state.rows > self.most_rows:
            raise torch.OutOfMemoryError
        return self


@pytest.mark.parametrize("most_rows", [100, 20, 1])
def test_construction_shrinks_its_batches_until_they_fit(most_rows):
    task, instances = task_of("cvrp"), [drawn("cvrp", 6, seed) for seed in range(5)]
    roomy = construct(task, NearestPolicy(), instances)
    cramped = construct(task, Cramped(most_rows), instances)
    for instance, [best, *_], [found, *_] in zip(instances, roomy, cramped, strict=True):
        assert task.check(instance, found.routes) == []
        assert most_rows == 1 or found.objective == pytest.approx(best.objective)


def test_construction_gives_up_when_one_rollout_does_not_fit():
    with pytest.raises(torch.OutOfMemoryError):
        construct(task_of("cvrp"), Cramped(0), [drawn("cvrp", 6)])


def train_with_room_for(most, folder, monkeypatch):
    sizes = []

    def cramped(policy, problem, instances, *arguments, **options):
        sizes.append(len(instances))
        if len(instances) > most:
            raise torch.OutOfMemoryError
        return decoding.decode(policy, problem, instances, *arguments, **options)

    monkeypatch.setattr(lessons, "decode", cramped)
    monkeypatch.setattr("masksynth.solving.training.task_for", task_of)
    changes = {"batch": 5, "early_customers": [5, 5], "customers": [5, 5]}
    return sizes, train(folder, changes=changes, specs="tsp", steps=2, device="cpu")


def test_training_takes_a_batch_in_parts_that_fit(tmp_path, monkeypatch):
    sizes, weights = train_with_room_for(2, tmp_path, monkeypatch)
    assert sizes == [5, 2, 2, 1, 2, 2, 1]
    assert read_tensors(weights)[1]["progress"]["instances"] == {"tsp": 10}


def test_training_says_when_one_instance_does_not_fit(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="too little memory"):
        train_with_room_for(0, tmp_path, monkeypatch)
