"""A sample is judged here. benchmarks/suite_soundness.py judges every task."""

from types import ModuleType

import pytest
import torch

from masksynth.experiments.suite import OPEN_LEVEL, suite_tasks
from masksynth.masks.judge import Judge
from masksynth.masks.judge.local import LocalMask
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.walks import roll_out, walk
from tests.experiments.suite.references import mask_without_the_rule, plain_mask, reference_mask
from urs_core.policies.simple import RandomPolicy

# Level 4's is judged in tests/benchmarks/test_suite_soundness.py.
SAMPLE = ["stop_limit_1_s0", "route_spread_1_s0", "breaks_1_s0"]


@pytest.mark.parametrize("name", SAMPLE)
def test_the_reference_is_accepted_and_the_rule_binds(name):
    task = next(task for task in suite_tasks() if task.name == name)
    judge = Judge(task.spec, policies={"random": RandomPolicy()})
    verdict = judge.judge(reference_mask(task), examples=1)
    assert verdict.accepted, verdict.counterexample
    assert judge.judge(mask_without_the_rule(task)).verdict == "invalid"


@pytest.mark.parametrize("seed", range(3))
def test_every_family_passes_the_rollouts_of_its_reference(seed):
    for task in (task for task in suite_tasks(seed) if task.number == seed + 1):
        spec, module = task.spec, ModuleType("reference")
        exec(reference_mask(task), vars(module))
        oracle = Oracle(spec, spec.draw(2, 8, seed))
        mask, cpu = LocalMask(spec.problem, module), torch.device("cpu")
        walks = roll_out(RandomPolicy(), spec.problem, mask, oracle.instances, 2, seed, cpu)
        tours = list(zip(walks.owner, walks.tours, strict=True))
        finished = [(index, tour) for index, tour in tours if oracle.shape.finished(tour)]
        assert len(finished) >= (1 if spec.best_effort else len(tours)), task.name
        assert not any(oracle.violations(index, tour) for index, tour in finished), task.name


@pytest.mark.parametrize("task", suite_tasks(0, [OPEN_LEVEL], 5), ids=lambda task: task.family)
def test_an_open_task_has_a_solution_that_both_masks_allow_and_room_between_them(task):
    spec, cpu, rates = task.spec, torch.device("cpu"), []
    oracle, known = Oracle(spec, spec.draw(16, 50, 0)), spec.draws.solved(2, 20, 0)
    for source in (reference_mask(task), plain_mask(task)):
        exec(source, vars(module := ModuleType("mask")))
        mask = LocalMask(spec.problem, module)
        for instance, routes in known:
            tour = tuple(node for route in routes for node in route)
            assert walk(spec.problem, mask, instance, [0], [tour]).first_blocked == [None]
        walks = roll_out(RandomPolicy(), spec.problem, mask, oracle.instances, 1, 0, cpu)
        rates.append(sum(not oracle.shape.finished(tour) for tour in walks.tours) / 16)
    assert 0.2 < rates[0] < rates[1]
