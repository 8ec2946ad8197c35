"""All that needs rl4co is in this one file, since importing it takes ten seconds."""

import copy
import pickle
import re
import runpy
import shutil
import sys

import pytest
import torch
from matplotlib.figure import Figure
from rl4co import envs
from rl4co.models import POMO, AttentionModel
from rl4co.utils import RL4COTrainer
from rl4co.utils.decoding import random_policy, rollout
from rl4co.utils.ops import batchify

import masksynth
from masksynth import InputError
from masksynth.rl4co_env import EnvMismatch, check_env, checking, make_env, make_policy
from tests.project.test_docs import ROOT, blocks, commands
from tests.support import cli
from tests.support.kept_masks import COLD, COLD_CHECK, CVRP, keep
from tests.support.look_ahead_masks import BREAKS, NEXT_WINDOW_ONLY
from tests.support.paper_masks import CVRPTW, written
from tests.support.spec_files import write_spec  # noqa: F401

TUTORIAL = ROOT / "docs" / "tutorials" / "variant-to-table"
HAZMAT, HAZMAT_MASK = TUTORIAL / "hazmat.yaml", (TUTORIAL / "mask.py").read_text()
TINY = {"embed_dim": 8, "num_heads": 1, "num_encoder_layers": 1, "feedforward_hidden": 8}
TSP = "def mask_illegal_nodes(visited):\n    return ~visited"
OP = """
def mask_illegal_nodes(visited, route_length, distance_from_current, distance_home, distance_limit):
    way = route_length + distance_from_current + distance_home
    return ~visited & (way <= distance_limit + 1e-6)
"""
PAIRS = """
def mask_illegal_nodes(visited, is_depot, is_delivery, goods_aboard):
    return ~(visited | is_depot | (is_delivery & ~goods_aboard))
"""
MASKS = {
    "tsp": TSP,
    "op": OP,
    "amdcvrp": CVRP,
    "cvrptw_breaks": BREAKS,
    "pdtsp": PAIRS,
    HAZMAT: HAZMAT_MASK,
}


@pytest.fixture(autouse=True)
def contained(tmp_path, monkeypatch):
    """Masks are cached unjudged here, and rl4co's trainer changes torch's precision for good."""
    monkeypatch.setenv("MASKSYNTH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch, "set_num_threads", lambda threads: None)
    monkeypatch.setattr(checking, "_TINY_BY_SIZE", {1: 64, 2: 192, 3: 48, 4: 4, 5: 1, 6: 1})
    monkeypatch.setattr(checking, "_LARGER_BY_SIZE", {20: 4})
    torch.manual_seed(0)
    yield
    torch.set_float32_matmul_precision("highest")


def env_of(spec, code=None, customers=6, **options):
    return make_env(keep(spec, code or MASKS[spec]), customers, **options)


def run_benchmark(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(ROOT / "benchmarks" / name), run_name="__main__")


@pytest.mark.parametrize("spec", MASKS, ids=lambda spec: getattr(spec, "stem", spec))
def test_every_way_of_decoding_gives_solutions_at_their_cost(spec):
    env = env_of(spec)
    policy, instances = make_policy(env, **TINY), masksynth.generate(spec, 2, 6)
    for way in [
        {"decode_type": "multistart_sampling"},
        {"decode_type": "beam_search", "beam_width": 2},  # it reorders rows at every step
        {"decode_type": "sampling", "num_samples": 3, "select_best": True},
    ]:
        td = env.reset(env.from_instances(instances))
        out = policy(td.clone(), env, **way)
        td = batchify(td, len(out["reward"]) // 2)
        env.check_solution_validity(td, out["actions"])
        assert torch.equal(env.get_reward(td, out["actions"]), out["reward"])
        for row, routes in enumerate(env.routes(td, out["actions"])):
            result = masksynth.check(instances[row % 2], routes, env.mask.spec)
            assert result.feasible
            signed = result.objective if spec == "op" else -result.objective
            assert out["reward"][row].item() == pytest.approx(signed, rel=1e-5)


@pytest.mark.parametrize("model_class", [AttentionModel, POMO])
def test_rl4cos_models_train_with_its_trainer_and_its_checkpoints_load(model_class):
    env = env_of(HAZMAT, check_solution=True)
    sizes = dict.fromkeys(["batch_size", "train_data_size", "val_data_size", "test_data_size"], 4)
    model = model_class(env, make_policy(env, **TINY), **sizes)
    before = model.policy.encoder.init_embedding.project.weight.clone()
    trainer = RL4COTrainer(max_epochs=2, accelerator="cpu", logger=False, enable_progress_bar=False)
    trainer.fit(model)
    trained = model.policy.encoder.init_embedding.project.weight
    assert (trained != before).any()
    path = trainer.checkpoint_callback.best_model_path
    loaded = model_class.load_from_checkpoint(path, load_baseline=False, weights_only=False)
    assert torch.equal(loaded.policy.encoder.init_embedding.project.weight, trained)
    assert loaded(loaded.env.reset(batch_size=[2]))["reward"].isfinite().all()


def test_the_policy_sees_each_kind_of_attribute(write_spec):  # noqa: F811
    attributes = {
        "mask": "{per: customer, integers: [1, 9]}",  # a name that rl4co gives a meaning
        "limit": "{per: instance, integers: [1, 9]}",
        "toll": "{per: pair, integers: [1, 9]}",
    }
    yaml = "base: cvrp\ndescription: None.\nattributes:\n"
    spec = write_spec(yaml + "".join(f"  {n}: {a}\n" for n, a in attributes.items()), "return []")
    env = env_of(spec, CVRP)
    policy, drawn = make_policy(env, **TINY).eval(), env.generator(2)
    first = policy(env.reset(drawn.clone()), env)
    for key in ("spec_mask", "limit", "toll"):
        changed = drawn.clone().set(key, drawn[key] * 3)
        again = policy(env.reset(changed), env, actions=first["actions"])
        assert not torch.allclose(again["log_likelihood"], first["log_likelihood"]), key


def test_rollouts_may_be_interleaved_and_the_environment_copied_between_steps():
    env = env_of("cvrptw_breaks")
    tds = [env.reset(batch_size=[3]) for _ in range(2)]
    while not all(td["done"].all() for td in tds):
        tds = [env.step(random_policy(td))["next"] for td in tds]
        env = pickle.loads(pickle.dumps(env)) if tds[0]["actions"].shape[1] == 2 else env
    for td in tds:
        copy.deepcopy(env).check_solution_validity(td, td["actions"])


def test_a_dead_end_ends_its_row_below_every_solution():
    env = env_of("tsptw", NEXT_WINDOW_ONLY, customers=5, check_solution=True)
    td = batchify(env.reset(batch_size=[8]), 20)
    reward, td, actions = rollout(env, td, random_policy, max_steps=5)
    assert td["done"].all()
    dead, reward = td["dead"].view(20, 8), reward.view(20, 8)
    assert (dead.any(0) & ~dead.all(0)).any()
    assert (reward.masked_fill(~dead, -1e30).amax(0) < reward.masked_fill(dead, 0).amin(0)).all()
    with pytest.raises(AssertionError, match="row"):
        env.check_solution_validity(td, actions)


def test_moves_and_solutions_that_break_the_rule_are_named():
    env = env_of(HAZMAT)
    line = {"coordinates": [[0, 0], [1, 0], [2, 0]], "demand": [0, 1, 1], "capacity": 9}
    td = env.reset(env.from_instances([line | {"hazardous": [None, True, False]}] * 2))
    with pytest.raises(AssertionError, match="mixes hazardous"):
        env.get_reward(td, torch.tensor([[1, 2], [2, 1]]))
    axes = env.render(td[0], torch.tensor([1, 0, 2]), Figure().subplots())
    assert [line.get_xdata().tolist() for line in axes.lines[:3:2]] == [[0, 1], [0, 2]]
    td = env.step(batchify(td, 2).set("action", torch.tensor([1, 1, 1, 1])))["next"]
    with pytest.raises(InputError, match="row 1: the mask forbids node 2"):
        env.step(td.set("action", torch.tensor([0, 2, 0, 0])))


def test_a_specs_own_cost_is_in_the_reward(write_spec, tmp_path):  # noqa: F811
    (tmp_path / "fee.py").write_text("def cost(instance, route):\n    return 100\n")
    env = env_of(write_spec("base: cvrp\ncost: fee.py"), CVRP)
    reward, td, actions = rollout(env, env.reset(batch_size=[3]), random_policy)
    assert (-reward // 100).tolist() == list(map(len, env.routes(td, actions)))


def test_what_has_no_environment_is_refused_by_name(write_spec):  # noqa: F811
    with pytest.raises(InputError, match="fridge is an attribute per vehicle"):
        make_env(write_spec(COLD, COLD_CHECK))
    with pytest.raises(InputError, match="bitsp: has two objectives"):
        make_env("bitsp")


def test_without_the_extra_the_import_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "rl4co.envs", None)
    with pytest.raises(ImportError, match=r"masksynth\[rl4co\]: pip install"):
        runpy.run_path(str(ROOT / "masksynth" / "rl4co_env" / "__init__.py"))


def findings_of(env, spec):
    with pytest.raises(EnvMismatch) as raised:
        check_env(env, spec)
    for finding in raised.value.findings:
        assert "masksynth" not in finding.script
        exec(finding.script, {})
    return {(f.verdict, f.where, f.fault) for f in raised.value.findings}


def test_check_env_finds_the_known_faults_with_scripts_that_show_them():
    assert findings_of(envs.CVRPTWEnv(), "cvrptw") == {("dead_end", "in general", True)}
    multi_task = envs.MTVRPEnv(generator_params={"variant_preset": "all"})
    assert findings_of(multi_task, "cvrptw") >= {
        ("too_strict", "for a customer without demand", True),
        ("too_strict", "on arriving exactly at a window's close", True),
    }
    assert ("too_strict", "in general", False) in findings_of(multi_task, "cvrpb")
    assert findings_of(envs.CVRPEnv(), "cvrpl") == {("invalid", "in general", False)}


def test_check_env_accepts_right_environments_and_leaves_them_as_they_were():
    for env, spec in [(envs.PDPEnv(), "pdtsp"), (envs.ATSPEnv(), "atsp"), (env_of("op"), "op")]:
        size = env.generator.num_loc
        assert check_env(env, spec).accepted
        assert env.generator.num_loc == size


def test_check_env_finds_a_fault_that_only_long_routes_show():
    class Tired(envs.CVRPEnv):
        def _step(self, td):
            td = super()._step(td)
            late = td["visited"].sum(1, keepdim=True) > 7
            td["action_mask"][:, 1:] |= late & (td["visited"] == 0)[:, 1:]
            return td

    with pytest.raises(EnvMismatch, match=r"invalid, on larger instances\. A fault"):
        check_env(Tired(), "cvrp")


def test_check_env_says_what_it_cannot_take():
    with pytest.raises(InputError, match="CVRPTWEnv needs time_windows"):
        check_env(envs.CVRPTWEnv(), "cvrp")
    with pytest.raises(InputError, match="give convert="):
        check_env(envs.SHPPEnv(), "tsp")
    assert check_env(envs.TSPEnv(), "tsp", convert=lambda f: {"locs": f["coordinates"]}).accepted


def test_the_benchmarks_run_at_a_tiny_size(monkeypatch, capsys, tmp_path):
    keep(HAZMAT, HAZMAT_MASK)
    sizes = "--customers=4", "--instances=2", "--batch-size=2", "--width=8"
    run_benchmark(monkeypatch, "rl4co_training.py", "--seconds=0", "--reports=1", *sizes)
    assert " | 8 | " in capsys.readouterr().out.splitlines()[-1]
    run_benchmark(monkeypatch, "rl4co_envs.py", "op", "--scripts=found")
    assert "| OPEnv | op | different rule: too_strict" in capsys.readouterr().out
    assert (tmp_path / "found" / "OPEnv-op-1.py").exists()


def test_the_tutorial_runs_at_a_tiny_size(tmp_path, capsys):
    page = TUTORIAL.with_suffix(".md")
    shutil.copytree(TUTORIAL, tmp_path, dirs_exist_ok=True)
    assert all(file.read_text() in page.read_text() for file in TUTORIAL.glob("*.*"))
    keep("hazmat.yaml", HAZMAT_MASK)
    _, generate, *_ = commands("".join(blocks(page, "sh")))
    assert cli.masksynth(*({"100": 2, "20": 4}.get(word, word) for word in generate)).status == 0
    code = "".join(blocks(page, "python")[2:])
    exec(re.sub(r"\b(1600|32,|32}|30|20)", lambda n: re.sub(r"\d+", "2", n[0]), code), {})
    assert "mean cost" in capsys.readouterr().out


def test_the_pages_examples_run():
    keep("cvrptw", written(CVRPTW))
    for example in blocks(ROOT / "docs" / "how-to" / "other-solvers.md", "python"):
        exec(example, {})
