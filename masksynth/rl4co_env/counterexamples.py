"""A failure of an environment as a program that needs only rl4co, and its own check's word."""

from typing import Any

import torch
from torch import Tensor

from masksynth.masks.judge.cases import Case
from masksynth.masks.judge.tree import Shape
from masksynth.rl4co_env.env_mask import EnvMask
from urs_core.problem.problem import Problem

_GENERATOR_SETTINGS = ("vehicle_capacity", "prize_required", "variant_preset")
_OPENING = """\
import torch
from tensordict import TensorDict
from torch import inf

from {module} import {name}

env = {name}({settings})
data = {{
{data}}}
td = env.reset(TensorDict({{key: torch.tensor(rows) for key, rows in data.items()}}, [1]))
for action in {taken}:
    assert td["action_mask"][0, action]
    td["action"] = torch.tensor([action])
    td = env.step(td)["next"]
"""
_BLOCKS = """\
assert not td["action_mask"][0, {node}]
print("it blocks node {node}")
"""
_STUCK = """\
assert not td["action_mask"].any() and not td["done"].any()
print("it allows nothing, and is not done")
"""
_CHECKS = """\
try:
    env.check_solution_validity(td, torch.tensor([{solution}]))
    print("its own check passes {solution}")
except AssertionError as error:
    print("its own check rejects {solution}:", error)
"""


def strands(mask: EnvMask, case: Case) -> bool:
    """Whether the case's tour leaves a row that is not done and is allowed nothing."""
    return case.kind != "too_strict" and mask.is_stuck_after(case.instance, case.tour)


def own_check_passes(problem: Problem, mask: EnvMask, case: Case) -> bool | None:
    """The word of `check_solution_validity` on the case's tour. None if it gives none."""
    actions = torch.tensor([_solution(problem, mask, case)])
    try:
        mask.env.check_solution_validity(mask.started(case.instance), actions)
    except AssertionError:
        return False
    except NotImplementedError:
        return None
    return True


def script(problem: Problem, mask: EnvMask, case: Case) -> str:
    """It runs to its end for as long as the environment behaves so."""
    env, skipped = type(mask.env), 0 if mask.conversion.names_start else 1
    data = mask.conversion.convert(case.instance.tensors)
    taken = case.tour[: case.step] if case.kind == "too_strict" else case.tour
    opening = _OPENING.format(
        module="rl4co.envs" if env.__module__.startswith("rl4co.envs.") else env.__module__,
        name=env.__name__,
        settings=", ".join(f"{k}={v!r}" for k, v in _settings(mask, case).items()),
        data="".join(f'    "{key}": {_literal(tensor)},\n' for key, tensor in data.items()),
        taken=list(taken[skipped:]),
    )
    if strands(mask, case):
        return opening + _STUCK
    blocks = _BLOCKS.format(node=case.tour[case.step or 0]) * (case.kind == "too_strict")
    checks = own_check_passes(problem, mask, case) is not None
    return opening + blocks + _CHECKS.format(solution=_solution(problem, mask, case)) * checks


def _solution(problem: Problem, mask: EnvMask, case: Case) -> list[int]:
    """The tour as rl4co's actions, which end at the depot where going there is a choice."""
    shape, tour = Shape.of(problem, case.instance), list(case.tour)
    goes_home = shape.optional_customers or not shape.one_route
    return tour[not mask.conversion.names_start :] + [0] * (goes_home and tour[-1] != 0)


def _settings(mask: EnvMask, case: Case) -> dict[str, Any]:
    env, settings = mask.env, dict[str, Any]()
    if generator := getattr(env, "generator", None):
        own = {n: getattr(generator, n) for n in _GENERATOR_SETTINGS if hasattr(generator, n)}
        settings["generator_params"] = {"num_loc": case.instance.customers} | own
    if getattr(env, "force_start_at_depot", False):
        settings["force_start_at_depot"] = True
    return settings


def _literal(tensor: Tensor) -> str:
    """With the fewest digits that give the same float32."""
    if tensor.dim():
        return f"[{', '.join(map(_literal, tensor))}]"
    return str(tensor.numpy())
