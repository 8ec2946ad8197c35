"""Short trainings that differ in one choice each, scored on the same instances.

OMP_NUM_THREADS=1 python benchmarks/training_trials.py --jobs 2
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from masksynth.solving.training import task_for, train
from urs_core.decoding.decode import decode
from urs_core.problem.generate import generate
from urs_core.weights import load_policy

PROBLEMS = ("ACVRP", "ATSP", "CVRP", "CVRPTW", "PDTSP")
TRAINED_SIZES = (20, 40)
SCORED_SIZE = 50
BASE: dict[str, Any] = {
    "early_customers": TRAINED_SIZES,
    "customers": TRAINED_SIZES,
    "refinement": 0,
    "learning_rate": 1e-3,
}
TRIALS: dict[str, dict[str, Any]] = {
    "The base": {},
    "Refinement": {"refinement": 128},
    "6 layers": {"layers": 6},
    "Width 128, 4 layers": {"width": 128, "layers": 4},
    "Rate 5e-4": {"learning_rate": 5e-4},
    "Rate 3e-3": {"learning_rate": 3e-3},
    "Standardised REINFORCE": {"loss": "standardised"},
    "AdamW alone": {"optimiser": "adamw"},
    "No balanced costs": {"balanced_costs": False},
    "The paper's inputs": {"extended_inputs": False, "balanced_costs": False},
}


def trial(name: str, options: argparse.Namespace) -> tuple[float, list[float]]:
    """The CPU seconds of training, and the mean best cost on each problem after it."""
    problems, count, device = options.problems, options.instances, options.device
    began = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        weights = train(
            folder,
            "urs-cpu",
            BASE | TRIALS[name],
            specs=problems,
            steps=options.steps,
            device=device,
        )
        policy = load_policy(weights, device)
    seconds, costs = time.process_time() - began, []
    for task in map(task_for, problems):
        instances = generate(task.problem, count, SCORED_SIZE, seed=1).to(device)
        rollouts = decode(policy, task.problem, instances, task.mask, augmentations=8)
        costs.append(float(rollouts.objective.view(count, -1).amin(1).mean()))
    return seconds, costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--instances", type=int, default=64)
    parser.add_argument("--problems", nargs="+", default=PROBLEMS)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    options = parser.parse_args()
    print("| Trial | CPU seconds |", " | ".join(options.problems), "|")
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        jobs = {name: pool.submit(trial, name, options) for name in options.trials}
        for name, job in jobs.items():
            seconds, costs = job.result()
            cells = [name, f"{seconds:.0f}", *(f"{cost:.3f}" for cost in costs)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
