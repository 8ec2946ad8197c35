"""What a step of `load_mask`'s tours costs, beside the mask's own time. CPU time, on one thread.

python benchmarks/runtime_overhead.py
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import torch

import masksynth
from masksynth.sandbox.compiler import compile_mask
from masksynth.solving.runtime import LoadedMask
from urs_core.decoding.program import MaskProgram
from urs_core.decoding.stepper import LocalStepper
from urs_core.tours.state import Move, State


class Stopwatch:
    seconds = 0.0

    def timed(self, function: Callable[..., Any], *arguments: Any) -> Any:
        began = time.process_time()
        result = function(*arguments)
        self.seconds += time.process_time() - began
        return result


def measure(mask: LoadedMask, rows: int, customers: int) -> list[float]:
    """Microseconds a step: the function, that with its arguments kept up, and a public step."""
    problem, function, bare, public = mask.spec.problem, Stopwatch(), Stopwatch(), Stopwatch()
    batch, owner = mask.spec.draw(rows, customers, 0), torch.arange(rows)
    state, twin = (State(problem, batch, owner, torch.zeros_like(owner)) for _ in range(2))
    program = compile_mask(mask.code, problem.arguments).program
    timed = MaskProgram(program.declared, lambda *call: function.timed(program.invoke, *call))
    stepper, tours = LocalStepper(timed, pure=True), mask.tours(twin)
    stepper.reset(state)
    function.seconds, steps = 0.0, 0
    while not public.timed(lambda: tours.done.all()):
        allowed = public.timed(lambda: tours.allowed)
        move = Move((torch.rand(allowed.shape) + allowed).argmax(1))
        if steps % 2:  # neither always finds the caches warm
            public.timed(tours.step, move.nodes)
        bare.timed(_bare_step, state, stepper, move)
        if not steps % 2:
            public.timed(tours.step, move.nodes)
        steps += 1
    return [1e6 * watch.seconds / steps for watch in (function, bare, public)]


def _bare_step(state: State, stepper: LocalStepper, move: Move) -> None:
    state.advance(move)
    stepper.step(move)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", default=["cvrp", "cvrptw", "cvrp_pallets", "pdcvrp"])
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--customers", type=int, default=100)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("| Spec | The function, µs | With its arguments, µs | A step, µs | Added |")
    for spec in options.specs:
        function, bare, public = measure(masksynth.load_mask(spec), options.rows, options.customers)
        print(f"| {spec} | {function:.0f} | {bare:.0f} | {public:.0f} | {public / bare - 1:.0%} |")


if __name__ == "__main__":
    main()
