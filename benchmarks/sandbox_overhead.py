"""What the sandbox costs. Run: python benchmarks/sandbox_overhead.py"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from masksynth.masks.accepted import mask_for
from masksynth.sandbox import Sandbox, accepted_stepper
from masksynth.specs import load_spec
from urs_core.decoding.stepper import LocalStepper, Stepper
from urs_core.tours.state import Move, State

ROWS, CUSTOMERS = 800, 100


def median_of(repeats: int, action: Callable[[], object]) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    median_ms = partial(median_of, parser.parse_args().repeats)
    torch.set_num_threads(1)
    spec = load_spec("cvrp")
    code, problem = mask_for(spec), spec.problem
    instances, depot = spec.draw(1, CUSTOMERS, 0), torch.zeros(ROWS, dtype=torch.long)
    plain: dict[str, Any] = {}
    exec(code, plain)  # search's own accepted mask, as the unguarded baseline
    with Sandbox() as box:
        print(
            f"start and end a worker: {median_ms(lambda: box.load(code, problem).close()):.1f} ms"
        )
        steppers: dict[str, Stepper] = {
            "plain Python": LocalStepper(plain["mask_illegal_nodes"], pure=True),
            "accepted, in process": accepted_stepper(code, problem),
            "in a worker": box.load(code, problem).stepper(),
        }
        for name, stepper in steppers.items():
            stepper.reset(State(problem, instances, depot, depot))
            print(f"one step, {name}: {median_ms(partial(stepper.step, Move(depot))):.3f} ms")


if __name__ == "__main__":
    main()
