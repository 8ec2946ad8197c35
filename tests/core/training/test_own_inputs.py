"""Fine-tuning on a user's spec: its attributes as inputs, its mask, and the fixed set."""

import json
from dataclasses import replace

import pytest
import torch

import masksynth
from masksynth.solving import training
from masksynth.specs import load_spec
from tests.support import paper_masks
from tests.support.cli import masksynth as command
from tests.support.instance_files import write
from tests.support.reference_masks import reference_mask
from tests.support.spec_files import VOLUME, VOLUME_CHECK, VOLUME_MASK, write_spec  # noqa: F401
from urs_core.decoding.decode import decode
from urs_core.decoding.task import Task
from urs_core.policies.urs.own_inputs import input_names
from urs_core.problem.variants import variant
from urs_core.training.recipe import PRESETS
from urs_core.training.trainer import WEIGHTS, Trainer
from urs_core.weights import load_policy, weights_path
from urs_core.weights.files import read_tensors

EVERY_KIND = """
base: cvrp
attributes:
  volume: {per: customer, uniform: [1, 9]}
  zone: {per: customer, integers: [1, 3]}
  goods: {per: customer, values: [dry, frozen]}
  fragile: {per: customer, values: [false, true]}
  reach: {per: instance, uniform: [1, 2], unit: distance}
  height: {per: vehicle, uniform: [2, 4]}
  toll: {per: pair, uniform: [0, 5]}
"""
TINY = {"early_customers": (8, 8), "customers": (8, 8), "batch": 4, "fixed_instances": 4}
RECIPE = replace(PRESETS["urs-fine-tune"], problems=("own",), steps=2, minutes=None, **TINY)
CVRP_MASK = paper_masks.written(paper_masks.CVRP)


@pytest.fixture
def task(write_spec):  # noqa: F811
    spec = load_spec(write_spec(EVERY_KIND, "return []"))
    return Task(spec.problem, reference_mask(variant("CVRP")), spec.check, spec.draw)


def trainer_for(names, folder, source="urs", **changes):
    recipe = replace(RECIPE, settings={"own_inputs": names}, **changes)
    return Trainer(recipe, folder, torch.device("cpu"), weights_path(source))


def sampled(network, task):
    instances = task.draw(4, 15, 0)
    return decode(network, task.problem, instances, task.mask, sample=True, temperature=5).tours


def test_new_inputs_change_nothing_until_each_is_trained(task, tmp_path):
    names = input_names(task.problem)
    assert names[:7] == (
        "volume",
        "zone",
        "zone=1",
        "zone=2",
        "zone=3",
        "goods=dry",
        "goods=frozen",
    )
    trainer, shipped = trainer_for(names, tmp_path), sampled(load_policy(), task)
    assert torch.equal(sampled(trainer.network, task), shipped)
    trainer.train({"own": task})
    own = load_policy(tmp_path / WEIGHTS).own_inputs
    assert own.of_node.any(1).all() and own.of_ends.any(1).all()
    assert own.of_arc.nonzero().flatten().tolist() == [names.index("toll")]


def test_inputs_of_an_earlier_spec_are_kept_when_more_are_added(task, tmp_path):
    trainer_for(["zone", "toll"], tmp_path / "first", learning_rate=0.1).train({"own": task})
    first = tmp_path / "first" / WEIGHTS
    grown = trainer_for(["volume", "zone"], tmp_path / "second", first).network
    assert grown.settings.own_inputs == ("zone", "toll", "volume")
    assert torch.equal(sampled(grown, task), sampled(load_policy(first), task))
    assert grown.own_inputs.of_ends[:3, :2].all()


def test_the_fixed_set_depends_on_neither_the_seed_nor_the_step_and_is_not_learned(task, tmp_path):
    def run(name, scores=None, **changes):
        trainer = trainer_for(["zone"], tmp_path / name, **changes)
        trainer.train({"own": task}, on_score=None if scores is None else scores.append)
        return trainer.network.state_dict()

    scores, frozen = [], []
    torch.testing.assert_close(run("scored", scores), run("silent"), rtol=0, atol=0)
    run("frozen", frozen, seed=9, learning_rate=1e-30, early_customers=(3, 3))
    assert [score.steps for score in frozen] == [0, 2]
    assert scores[0].costs == frozen[0].costs == frozen[1].costs


def test_instances_on_which_every_rollout_dies_are_counted_and_not_priced(task, tmp_path):
    def dies(visited):
        return ~visited & (visited.sum(1, keepdim=True) < 3)

    scores = []
    trainer_for([], tmp_path, steps=1).train(
        {"own": replace(task, mask=dies)}, on_score=scores.append
    )
    assert scores[0].unsolved == {"own": 4} and str(scores[0].costs["own"]) == "nan"


def test_the_command_trains_under_a_mask_and_resumes_without_its_file(
    write_spec,  # noqa: F811
    tmp_path,
    monkeypatch,
    caplog,
):
    monkeypatch.delattr(training, "mask_for")
    spec, mask = write_spec(VOLUME, VOLUME_CHECK), write(tmp_path, "mask.py", CVRP_MASK)
    sizes = [f"--set={name}={json.dumps(value)}" for name, value in TINY.items()]
    out = ("--out", tmp_path / "run", "--json")
    run = ("train", "--from", "urs", "--spec", spec, "--mask", mask, *sizes, "--steps", 1, *out)
    refused = command(*run)
    assert (refused.status, "mask.py is not accepted" in refused.stderr) == (2, True)

    assert masksynth.verify(spec, VOLUME_MASK, keep=True).accepted  # so it is judged only once
    mask.write_text(VOLUME_MASK)
    before, after, done = command(*run).lines
    assert (before["steps"], after["steps"], after["unsolved"]) == (0, 1, {str(spec): 0})
    mask.unlink()
    assert command("train", "--resume", "--steps", 2, *out).lines[0] == after
    card = read_tensors(tmp_path / "run" / WEIGHTS)[1]
    assert card["settings"]["own_inputs"] == ["volume", "max_volume"]
    assert card["recipe"]["learning_rate"] == RECIPE.learning_rate

    [day] = masksynth.generate(spec, 1, 8)
    assert masksynth.solve(day, spec, weights=done["weights"], time_limit=0).feasible
    assert not caplog.text
    plain = {key: value for key, value in day.items() if "volume" not in key}
    mask.write_text(CVRP_MASK)
    other = masksynth.solve(plain, "cvrp", weights=done["weights"], mask=mask, time_limit=0)
    assert other.feasible and "max_volume, volume" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--mask", "mask.py"], "--mask needs --spec"),
        (["--spec", "cvrp", "--mask", "nowhere.py"], "no such file"),
        (["--set", "mask=x"], "with --mask"),
        (["--set", "fixed_instances=0"], "starts at 1"),
    ],
)
def test_bad_options_are_named(tmp_path, arguments, message):
    result = command("train", "--out", tmp_path, *arguments)
    assert (result.status, message in result.stderr) == (2, True)


def test_a_generator_draws_the_instances_of_a_spec_without_a_checker(monkeypatch):
    monkeypatch.setattr(training, "require_accepted", lambda *arguments: None)
    spec = load_spec("tsptw_hard")
    drawn = training.task_under(spec, "def mask_illegal_nodes(visited):\n    return ~visited").draw
    assert torch.equal(drawn(1, 5, 0)["time_windows"], spec.draw(1, 5, 0)["time_windows"])
