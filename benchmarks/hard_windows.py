"""Feasibility and gap on Bi et al.'s hard TSPTW files: URS under look-ahead masks, and the search.

    OMP_NUM_THREADS=1 python benchmarks/hard_windows.py DATA --files 'hard200-*'

DATA holds the folder tsptw_hard, and best_known.json with the cost of each file's LKH tour.
Every tour that counts has passed the checker. The model's mask takes minutes at 500 nodes.
"""

import argparse
import importlib
import json
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

import psutil

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.bench.cases import select
from masksynth.evolution.replies import code_blocks
from masksynth.formats.instances import InstanceFile
from masksynth.sandbox import Sandbox
from masksynth.sandbox.limits import ACCEPTED
from masksynth.solving.efforts import effort_of
from masksynth.solving.inputs import open_instance, spec_of
from masksynth.solving.solver import Solver
from urs_core.decoding.decode import decode
from urs_core.decoding.stepper import Stepper
from urs_core.policies.urs import URS
from urs_core.weights import load_policy

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))  # the package holds no mask
controls = importlib.import_module("tests.support.look_ahead_masks")

REPLAY = ROOT / "docs" / "replays" / "tsptw_hard" / "events.jsonl"
VIEWS = 8

Attempts = list[float | None]  # each one's cost, or None if it is no solution


def masks() -> dict[str, str]:
    events = map(json.loads, REPLAY.read_text(encoding="utf-8").splitlines())
    mutation = next(event["reply"] for event in events if event.get("operator") == "m1")
    return {
        "next window": controls.NEXT_WINDOW_ONLY,
        "all reachable": controls.ONE_STEP,
        "four most urgent": controls.MOST_URGENT,
        "the model's": code_blocks(mutation)[-1],
    }


def by_urs(file: InstanceFile, mask: Stepper, starts: int) -> Attempts:
    referee = spec_of(file, None).referee(file.instance)
    rollouts = decode(
        load_policy(),
        file.problem,
        file.problem.stack([file.instance]),
        mask,
        starts=starts,
        augmentations=VIEWS,
        sample=True,
        temperature=URS.temperature,
        force_starts=False,
    )
    tours = map(rollouts.routes, range(VIEWS * starts))
    return [None if referee.check(routes) else referee.objective(routes) for routes in tours]


def by_search(file: InstanceFile, solver: Solver) -> Attempts:
    return [solver.improve(file, solver.construct([file])[0]).objective]


def cpu_seconds() -> float:
    """Of this process and of the sandbox's workers, also those that have ended."""
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in [own, *own.children(recursive=True)])


def figures(
    files: list[tuple[InstanceFile, float]], method: Callable[[InstanceFile], Attempts]
) -> list[str]:
    began = cpu_seconds()
    attempts = [method(file) for file, _ in files]
    seconds = (cpu_seconds() - began) / len(files)
    feasible = [[cost for cost in each if cost is not None] for each in attempts]
    gaps = [
        min(costs) / best - 1 for costs, (_, best) in zip(feasible, files, strict=True) if costs
    ]
    return [
        f"{len(gaps)} of {len(files)}",
        f"{sum(map(len, feasible))} of {sum(map(len, attempts))}",
        f"{fmean(gaps):z.2%}" if gaps else NO_FIGURE,
        f"{seconds:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--files", default="*.json", help="a pattern, such as 'hard200-*'")
    parser.add_argument("--masks", nargs="*", choices=masks(), default=list(masks()))
    parser.add_argument("--starts", type=int, default=2, help=f"for each of {VIEWS} mirror images")
    parser.add_argument("--seconds", type=float, default=5, help="of the search, on one thread")
    options = parser.parse_args()
    by_size = defaultdict(list)
    paths = sorted((options.data / "tsptw_hard").glob(options.files))
    for case in select(list(map(str, paths)), 1, None).cases:
        if case.best_known:
            file = open_instance(case.load(), None)
            by_size[file.nodes].append((file, case.best_known))
    if not by_size:
        parser.error(f"{options.data}: no such file in tsptw_hard has a cost in best_known.json")
    rows, effort = [], effort_of(options.seconds, threads=1)
    with Sandbox(ACCEPTED) as sandbox, Solver(effort, start="insertion") as solver:
        for nodes, files in sorted(by_size.items()):
            for name in options.masks:
                mask = sandbox.load(masks()[name], files[0][0].problem).stepper()
                method = partial(by_urs, mask=mask, starts=options.starts)
                rows.append([f"URS, {name}", str(nodes), *figures(files, method)])
                print(*rows[-1], file=sys.stderr)
            solver.prepare(files[0][0])
            searched = figures(files, partial(by_search, solver=solver))
            rows.append([f"The search, {options.seconds:g} s", str(nodes), *searched])
    header = ["Method", "Nodes", "Files solved", "Feasible tours", "Gap", "CPU seconds a file"]
    print(Table("Hard time windows", header, rows).markdown())


if __name__ == "__main__":
    main()
