"""What the tolls add on variants that URS never trained on, on generated instances.

OMP_NUM_THREADS=1 python benchmarks/tolls.py

Each row is the mean change from decoding without tolls, where below 0 is better, and the number of
instances won and lost.
"""

import argparse
from unittest.mock import patch

import torch
from torch import Tensor

from masksynth.solving.training import task_for
from urs_core.decoding.decode import decode
from urs_core.problem.generate import generate
from urs_core.problem.problem import Problem
from urs_core.weights import load_policy

SEED = 1800  # not that of the instances on which the tolls were chosen
FAMILIES = {
    "Several depots": ("MDCVRP", "MDOCVRP", "AMDCVRP", "AMDOCVRP"),
    "Several depots, with windows": ("MDCVRPTW", "MDOCVRPTW", "AMDCVRPTW", "AMDOCVRPTW"),
    "Backhauls last": ("CVRPBP", "OCVRPBP", "ACVRPBP", "AOCVRPBP"),
    "Pairs with a capacity": ("PDCVRP", "OPDCVRP", "APDCVRP", "AOPDCVRP"),
}


def best_costs(name: str, options: argparse.Namespace) -> Tensor:
    """The best of every start, [instances]."""
    task = task_for(name)
    instances = generate(task.problem, options.instances, options.customers, SEED)
    rollouts = decode(load_policy(options.weights), task.problem, instances, task.mask)
    assert rollouts.complete.all()
    return rollouts.objective.view(len(instances), -1).amin(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--instances", type=int, default=16)
    parser.add_argument("--customers", type=int, default=100)
    parser.add_argument("--weights", default="urs")
    options = parser.parse_args()
    for family in options.families:
        tolled = torch.cat([best_costs(name, options) for name in FAMILIES[family]])
        with patch.object(Problem, "tolls", return_value=[]):
            plain = torch.cat([best_costs(name, options) for name in FAMILIES[family]])
        changes = tolled / plain - 1
        won, lost = (changes < 0).sum(), (changes > 0).sum()
        print(f"| {family} | {changes.mean():+.2%} | {won}:{lost} |", flush=True)


if __name__ == "__main__":
    main()
