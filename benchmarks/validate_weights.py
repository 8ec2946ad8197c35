"""Compare URS weights on fixed generated instances, to choose among checkpoints.

OMP_NUM_THREADS=1 python benchmarks/validate_weights.py urs runs/varied/weights.safetensors

Each cell is the mean change against the first weights, where below 0 is better, and the number of
instances won and lost. No benchmark file is read, so choosing by it leaves those unseen.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from masksynth.solving.training import task_for
from urs_core.decoding.decode import decode
from urs_core.decoding.task import Task
from urs_core.instances.batch import Instances
from urs_core.problem.generate import generate
from urs_core.problem.variants import TRAINING_VARIANTS
from urs_core.training.varied import generate_varied
from urs_core.weights import load_policy

SEED = 18  # training draws its seeds from 2**62
LARGE_PROBLEMS = ("TSP", "CVRP", "CVRPTW")
LARGE_FACTOR = 5
STARTS, LARGE_STARTS = 16, 4
GENERATORS: dict[str, Callable[..., Instances]] = {"uniform": generate, "varied": generate_varied}


class ValidationSet(NamedTuple):
    kind: str
    name: str
    task: Task
    instances: Instances
    starts: int


def validation_sets(names: list[str], count: int, customers: int) -> Iterator[ValidationSet]:
    for name in names:
        task = task_for(name)
        for kind, draw in GENERATORS.items():
            yield ValidationSet(
                kind, name, task, draw(task.problem, count, customers, SEED), STARTS
            )
        if name.upper() in LARGE_PROBLEMS:
            large = generate_varied(
                task.problem, max(count // 4, 1), LARGE_FACTOR * customers, SEED
            )
            yield ValidationSet("large", name, task, large, LARGE_STARTS)


def best_objectives(weights: str, chosen: ValidationSet) -> Tensor:
    """The best rollout of each instance, [instances]."""
    _, _, task, instances, starts = chosen
    rollouts = decode(load_policy(weights), task.problem, instances, task.mask, starts=starts)
    assert rollouts.complete.all()
    values = rollouts.objective.view(len(instances), -1)
    return values.amax(1) if task.problem.maximises else values.amin(1)


def cell(changes: Tensor) -> str:
    return f"{changes.mean():+.2%} ({(changes < 0).sum()}:{(changes > 0).sum()})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline")
    parser.add_argument("weights", nargs="+")
    parser.add_argument("--problems", nargs="+", default=TRAINING_VARIANTS)
    parser.add_argument("--instances", type=int, default=32)
    parser.add_argument("--customers", type=int, default=100)
    options = parser.parse_args()
    print("| Instances | Problem |", " | ".join(options.weights), "|")
    by_kind: dict[str, list[Tensor]] = {}
    for chosen in validation_sets(options.problems, options.instances, options.customers):
        names = [options.baseline, *options.weights]
        values = torch.stack([best_objectives(weights, chosen) for weights in names])
        changes = (values[1:] / values[0] - 1) * (-1 if chosen.task.problem.maximises else 1)
        by_kind.setdefault(chosen.kind, []).append(changes)
        print(f"| {chosen.kind} | {chosen.name} |", " | ".join(map(cell, changes)), "|", flush=True)
    for kind, parts in by_kind.items():
        print(f"| {kind} | all |", " | ".join(map(cell, torch.cat(parts, 1))), "|")


if __name__ == "__main__":
    main()
