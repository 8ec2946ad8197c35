"""Construction that also works where an instance's limits are tiny numbers.

A mask may allow 1e-6 for rounding, in any unit. Beside a capacity of 1e-6 that is a whole second
load, and the checker would refuse every rollout. Such an instance is also decoded in smaller units.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np
import torch

from masksynth.specs.checking import objective
from urs_core.decoding.construct import construct
from urs_core.decoding.policy import Policy
from urs_core.decoding.shortlist import Solution
from urs_core.decoding.task import Task
from urs_core.instances.plain import Instance
from urs_core.problem.problem import Problem

_SMALL = 0.1  # below it, the checkers allow less than a mask's 1e-6


def construct_at_any_scale(
    task: Task,
    policy: Policy,
    instances: Sequence[Instance],
    seed: int,
    device: torch.device,
    seconds: float | None = None,
) -> list[list[Solution]]:
    """For each instance, the policy's checked solutions, best first."""
    # The user's own units are always tried, since a mask may hold constants in them.
    found = construct(task, policy, instances, seed=seed, device=device, seconds=seconds)
    for index, instance in enumerate(instances):
        if factors := _unit_factors(task.problem, instance):
            more = _construct_rescaled(task, policy, instance, factors, seed, device, seconds)
            found[index] = _best_first(task.problem, found[index] + more)
    return found


def _unit_factors(problem: Problem, instance: Instance) -> dict[str, float]:
    """For each unit with a small limit, the power of two that brings that limit to 1 or more."""
    limits = [
        (field.unit, instance[name])
        for name, field in problem.fields.items()
        if field.axis == "instance" and name in instance
    ]
    if windows := instance.get("time_windows"):
        closes = median(window[1] for window in windows[instance["depots"] :])
        limits.append((problem.fields["time_windows"].unit, closes))
    return {
        unit: 2.0 ** min(math.ceil(-math.log2(limit)), 100)
        for unit, limit in sorted(limits, reverse=True)  # a unit's smallest limit comes last
        if 0 < limit < _SMALL
    }


def _construct_rescaled(
    task: Task,
    policy: Policy,
    instance: Instance,
    factors: dict[str, float],
    seed: int,
    device: torch.device,
    seconds: float | None,
) -> list[Solution]:
    """Only the mask and the policy see the new units. Verdicts and objectives are in the user's."""
    rescaled = instance | {
        name: (np.array(instance[name]) * factors[field.unit]).tolist()
        for name, field in task.problem.fields.items()
        if field.unit in factors and name in instance
    }
    as_given = replace(task, check=lambda _, routes: task.check(instance, routes))
    [found] = construct(as_given, policy, [rescaled], seed=seed, device=device, seconds=seconds)
    return [replace(s, objective=objective(task.problem, instance, s.routes)) for s in found]


def _best_first(problem: Problem, solutions: list[Solution]) -> list[Solution]:
    kept = [solution for solution in solutions if solution.feasible] or solutions
    sign = -1 if problem.maximises else 1
    return sorted(kept, key=lambda solution: (len(solution.violations), sign * solution.objective))
