"""Mixed fleets, reloads and optional stops beside PyVRP, on one thread and for equal CPU time.

python benchmarks/fleets_beside_pyvrp.py DATA [--seconds S] [--folder NAME]... [--seed N]

DATA holds the folders hfvrp, sdvrptw, mtvrptwr and pcvrptw, with a .sol beside each .vrp. Each
solver reads the files itself. Both must first pass the published solution, at the same cost.
"""

import argparse
import math
import time
from pathlib import Path
from statistics import fmean

import pyvrp

from masksynth import check
from masksynth._util.tables import Table
from masksynth.solving.efforts import effort_of
from masksynth.solving.solver import Solver

# How PyVRP must round each family's numbers, and by what that multiplies them.
ROUNDINGS = {
    "hfvrp": ("exact", 1000),
    "sdvrptw": ("exact", 1000),
    "mtvrptwr": ("dimacs", 10),
    "pcvrptw": ("dimacs", 10),
}
AGREEMENT = 1e-5  # hfvrp's distances are unrounded, and PyVRP keeps three decimals


def pyvrp_cost(solution: pyvrp.Solution, scale: float) -> float:
    if not solution.is_feasible():
        return math.nan
    costs = solution.distance_cost(), solution.fixed_vehicle_cost(), solution.uncollected_prizes()
    return sum(costs) / scale


def gaps_on(path: Path, seconds: float, seed: int) -> tuple[float, float, float]:
    """The CPU seconds of each, then our gap and PyVRP's to the published cost, in per cent."""
    rounding, scale = ROUNDINGS[path.parent.name]
    data, solution = pyvrp.read(path, round_func=rounding), path.with_suffix(".sol")
    published = check(path, solution)
    theirs = pyvrp_cost(pyvrp.read_solution(solution, data), scale)
    best = published.objective if published.feasible and published.objective else math.nan
    if not math.isclose(theirs, best, rel_tol=AGREEMENT):
        raise SystemExit(f"{solution} costs {best} here, but {theirs} in PyVRP")

    with Solver(effort_of(seconds, threads=1, seed=seed), start="insertion") as solver:
        file = solver.open(path)
        solver.prepare(file)
        began = time.process_time()
        ours = solver.improve(file, *solver.construct([file])).objective or math.nan
        spent = time.process_time() - began
    deadline = time.process_time() + spent
    found = pyvrp.solve(
        data, stop=lambda _: time.process_time() >= deadline, seed=seed, collect_stats=False
    )
    return spent, 100 * (ours / best - 1), 100 * (pyvrp_cost(found.best, scale) / best - 1)


def _row(name: str, spent: float, *gaps: float) -> list[str]:
    return [name, f"{spent:.1f}", *("unsolved" if math.isnan(g) else f"{g:z.2f}%" for g in gaps)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=float, default=30, help="our time limit")
    parser.add_argument("--folder", action="append", choices=ROUNDINGS, help="default: all")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = []
    for folder in options.folder or ROUNDINGS:
        paths = sorted((options.data / folder).glob("*.vrp"))
        found = [gaps_on(path, options.seconds, options.seed) for path in paths]
        rows += [_row(path.stem, *each) for path, each in zip(paths, found, strict=True)]
        if found:
            rows.append(_row(f"{folder}, mean", *map(fmean, zip(*found, strict=True))))
    header = ["File", "CPU seconds each", "Ours", "PyVRP"]
    print(Table("Gaps to the published costs, on one thread", header, rows).markdown())


if __name__ == "__main__":
    main()
