"""The time to decode CVRP from every start under 8 augmentations, with the synthesised mask.

python benchmarks/decode_speed.py
python benchmarks/decode_speed.py --device cuda --instances 1000 --paper-size
"""

import argparse
import statistics
import time

import torch
from torch import Tensor

from masksynth.solving.training import task_for
from urs_core.decoding.decode import decode
from urs_core.decoding.stepper import Stepper, as_stepper
from urs_core.decoding.workload import AUGMENTATIONS, batch_size
from urs_core.policies.urs import URS, URSSettings
from urs_core.problem.generate import generate
from urs_core.tours.state import Move, State
from urs_core.weights import load_policy


class TimedStepper:
    """Adds up the time spent on the mask and its arguments. It means nothing on CUDA."""

    def __init__(self, stepper: Stepper):
        self._stepper, self.capturable, self.seconds = stepper, stepper.capturable, 0.0

    def reset(self, state: State) -> Tensor:
        return self._stepper.reset(state)

    def step(self, move: Move) -> Tensor:
        began = time.perf_counter()
        allowed = self._stepper.step(move)
        self.seconds += time.perf_counter() - began
        return allowed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--instances", type=int, default=1)
    parser.add_argument("--customers", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--weights", default="urs")
    parser.add_argument("--paper-size", action="store_true", help="12 layers, untrained")
    options = parser.parse_args()
    task, device = task_for("CVRP"), options.device
    paper_size = URS(URSSettings(layers=12)).to(device)
    policy = paper_size if options.paper_size else load_policy(options.weights, device)
    instances = generate(task.problem, options.instances, options.customers, seed=0).to(device)
    size = batch_size(instances.nodes, AUGMENTATIONS, options.customers, device)
    times, mask_shares = [], []
    for _ in range(1 + options.repeats):
        mask, began, steps = TimedStepper(as_stepper(task.mask)), time.perf_counter(), 0
        for first in range(0, len(instances), size):
            batch = instances.select(slice(first, first + size))
            rollouts = decode(policy, task.problem, batch, mask, augmentations=AUGMENTATIONS)
            assert rollouts.complete.all()  # which also waits for the device
            steps = max(steps, rollouts.tours.shape[1])
        times.append(time.perf_counter() - began)
        mask_shares.append(mask.seconds / times[-1])
    print(f"median {statistics.median(times[1:]):.3f} s, first {times[0]:.3f} s, {steps} steps")
    if device.type == "cpu":
        print(f"the mask's share: {statistics.median(mask_shares[1:]):.0%}")


if __name__ == "__main__":
    main()
