"""Short trainings that differ in one choice each, scored on the same instances.

python benchmarks/training_trials.py --steps 600 --device cuda
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from masksynth.training import task_for, train
from urs_core.decode import decode
from urs_core.generate import generate
from urs_core.weights import load_policy

PROBLEMS = ("ACVRP", "ATSP", "CVRP", "CVRPTW", "PDTSP")
CUSTOMERS = 50
INSTANCES = 256
TRIALS: dict[str, dict[str, Any]] = {
    "preset": {},
    "standardised REINFORCE": {"loss": "standardised"},
    "AdamW alone": {"optimiser": "adamw"},
    "rate 3e-3": {"learning_rate": 3e-3},
    "width 64, 3 layers": {"width": 64, "layers": 3, "feed_forward": 256},
    "the paper's inputs": {"extended_inputs": False, "balanced_costs": False},
}


def trial(name: str, steps: int, device: str) -> list[float]:
    """The mean best cost on each problem after training."""
    sizes = (CUSTOMERS, CUSTOMERS)
    shared = {"problems": PROBLEMS, "customers": sizes, "early_customers": sizes, "steps": steps}
    with tempfile.TemporaryDirectory() as folder:
        changes = shared | {"batch": 64, "starts": 32} | TRIALS[name]
        policy = load_policy(train(folder, "urs", changes, device=device), device)
    costs = []
    for task in map(task_for, PROBLEMS):
        instances = generate(task.problem, INSTANCES, CUSTOMERS, seed=1).to(device)
        rollouts = decode(policy, task.problem, instances, task.mask, augmentations=8)
        costs.append(float(rollouts.objective.view(INSTANCES, -1).amin(1).mean()))
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=len(TRIALS))
    options = parser.parse_args()
    print("| Trial |", " | ".join(PROBLEMS), "|")
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        jobs = {name: pool.submit(trial, name, options.steps, options.device) for name in TRIALS}
        for name, job in jobs.items():
            print(
                f"| {name} |", " | ".join(f"{cost:.3f}" for cost in job.result()), "|", flush=True
            )


if __name__ == "__main__":
    main()
