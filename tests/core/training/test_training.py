import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from tests.support.cli import masksynth
from tests.support.reference_masks import reference_mask
from urs_core.decoding.decode import decode
from urs_core.decoding.task import Task
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant
from urs_core.training.losses import LOSSES
from urs_core.training.recipe import Recipe
from urs_core.training.trainer import CHECKPOINT, WEIGHTS, Trainer
from urs_core.weights import load_policy
from urs_core.weights.files import read_tensors

CPU = torch.device("cpu")
SMALL = {"width": 32, "layers": 1, "feed_forward": 32, "hyper_width": 8}
RECIPE = Recipe(
    settings=SMALL,
    problems=("CVRP", "PDTSP"),
    steps=6,
    minutes=None,
    early_customers=(10, 10),
    customers=(10, 10),
    batch=8,
    starts=8,
)
TASKS = {name: Task(variant(name), reference_mask(variant(name)), None) for name in RECIPE.problems}
QUICK = [
    "--spec",
    "tsp",
    "--device",
    "cpu",
    "--set",
    "batch=2",
    "--set",
    "early_customers=[5,5]",
    "--set",
    "customers=[5,5]",
]
FROZEN = Path(__file__).with_name("checkpoint-v1.safetensors")


@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss_favours_the_cheaper_rollout(loss):
    log_likelihood = torch.zeros(1, 3, requires_grad=True)
    LOSSES[loss](log_likelihood, torch.tensor([[1.0, 2, 3]])).backward()
    assert log_likelihood.grad[0, 0] < 0 < log_likelihood.grad[0, 2]


def test_training_shortens_routes(tmp_path):
    recipe = replace(RECIPE, problems=("CVRP",), steps=80, batch=16, learning_rate=5e-3)
    trainer, task = Trainer(recipe, tmp_path, CPU), TASKS["CVRP"]
    instances = generate(task.problem, 64, 10, seed=1)
    before = decode(trainer.network, task.problem, instances, task.mask).objective.mean()
    trainer.train(TASKS)
    after = decode(load_policy(tmp_path / WEIGHTS), task.problem, instances, task.mask)
    assert after.objective.mean() < 0.97 * before


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    def interrupt(step):
        if step.steps == 3:
            raise KeyboardInterrupt

    whole = Trainer(RECIPE, tmp_path / "whole", CPU)
    whole.train(TASKS)
    with pytest.raises(KeyboardInterrupt):
        Trainer(RECIPE, tmp_path / "parts", CPU).train(TASKS, interrupt)
    resumed = Trainer(RECIPE, tmp_path / "parts", CPU)
    assert resumed.progress.steps == 3
    resumed.train(TASKS)
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict())
    assert resumed.progress.instances == {"CVRP": 24, "PDTSP": 24}


def test_the_command_fine_tunes_resumes_and_never_overwrites(tmp_path):
    first = masksynth("train", *QUICK, "--from", FROZEN, "--steps", 2, "--out", tmp_path, "--json")
    assert first.status == 0
    again = masksynth("train", *QUICK, "--steps", 2, "--out", tmp_path)
    assert (again.status, "--resume" in again.stderr) == (2, True)
    assert masksynth("train", "--resume", "--steps", 3, "--out", tmp_path).status == 0
    _, card = read_tensors(tmp_path / WEIGHTS)
    assert card["progress"]["instances"] == {"tsp": 6}
    added = {"refinement": 0, "neighbours": 0, "neighbour_width": 32, "own_inputs": []}
    assert card["settings"] == card["started_from"]["settings"] | added


def test_a_later_stage_adds_the_neighbourhood_to_earlier_weights(tmp_path):
    stage = "--preset", "urs-cpu-varied", "--set", "large_share=0"
    trained = masksynth("train", *QUICK, *stage, "--from", FROZEN, "--steps", 1, "--out", tmp_path)
    assert trained.status == 0
    earlier, grown = load_policy(FROZEN).settings, load_policy(tmp_path / WEIGHTS).settings
    assert grown == replace(earlier, neighbours=9) != earlier


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "layer=3"], "did you mean 'layers'"),
        (["--set", "layers=many"], "--set layers"),
        (["--set", "loss=hinge"], "loss must be one of"),
        (["--set", "layers"], "NAME=VALUE"),
        (["--set", "varied_share=2"], "from 0 to 1"),
        (["--preset", "huge"], "urs-cpu"),
        (["--minutes", "0"], "positive"),
        (["--resume"], "no checkpoint"),
        (["--from", "urs", "--set", "width=8"], "cannot be changed"),
        (["--from", "nowhere.safetensors"], "no such file"),
        (["--preset", "pmsa-bitsp", "--spec", "tsp"], "two objectives"),
    ],
)
def test_bad_options_are_named(tmp_path, arguments, message):
    result = masksynth("train", "--out", tmp_path, *arguments)
    assert result.status == 2
    assert message in result.stderr


def test_a_version_1_checkpoint_resumes(tmp_path):
    (tmp_path / CHECKPOINT).write_bytes(FROZEN.read_bytes())
    assert masksynth("train", "--resume", "--steps", 3, "--out", tmp_path).status == 0
    assert read_tensors(tmp_path / WEIGHTS)[1]["progress"]["steps"] == 3


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:-1] + b"?", lambda b: b""])
def test_a_damaged_checkpoint_is_reported(tmp_path, damage):
    (tmp_path / CHECKPOINT).write_bytes(damage(FROZEN.read_bytes()))
    result = masksynth("train", "--resume", "--out", tmp_path)
    assert (result.status, "damaged" in result.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_train_together(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = ["-m", "masksynth", "train", *QUICK, "--from", FROZEN, "--steps=2", "--out", tmp_path]
    printed = subprocess.check_output(
        [sys.executable, *torchrun, f"--master-port={port}", *command],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        text=True,
        timeout=300,
    )
    assert printed.count("The weights are in") == 1
    _, card = read_tensors(tmp_path / WEIGHTS)
    assert (card["processes"], card["progress"]["instances"]) == (2, {"tsp": 8})


def test_the_leaders_loss_cares_most_for_the_best_rollout():
    def slopes(loss):
        log_likelihood = torch.zeros(1, 20, requires_grad=True)
        LOSSES[loss](log_likelihood, torch.arange(20.0)[None]).backward()
        return log_likelihood.grad[0]

    assert slopes("preference")[0] == pytest.approx(-slopes("preference")[-1])
    assert slopes("leaders")[0] < -5 * slopes("leaders")[-1] < 0
