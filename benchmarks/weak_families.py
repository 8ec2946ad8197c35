"""The search's gap on two families that ruin and recreate alone does badly on.

    python benchmarks/weak_families.py [--part prizes] [--part ordering] [--seconds 30]

Prizes: optional customers on long routes with wide windows, against a longer run. The instances
follow Gehring and Homberger's C2, R2 and RC2, with prizes drawn as for PyVRP's PCVRPTW.
Ordering: sequential ordering with few precedences and random arcs, against a longer run and a
lower bound from integer programming, which is seldom tight at 50 nodes.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from masksynth import solve
from masksynth._util.tables import Table
from masksynth.solving.efforts import available_cores

# The share of clustered customers, the capacity, the service time, the day and a window's width.
LAYOUTS = {
    "random": (0.0, 1000, 10, 7700, 480),
    "mixed": (0.5, 1000, 10, 7300, 240),
    "clustered": (1.0, 700, 90, 3900, 640),
}
SIDE = 500
DEAREST_ARC = 1000
WHOLE = 10_000  # an arc's flow of 1, since maximum_flow takes integers

Pairs = list[tuple[int, int]]


def prize_day(layout: str, customers: int, seed: int) -> dict[str, Any]:
    clustered, capacity, service, day, width = LAYOUTS[layout]
    chance = np.random.default_rng(seed)
    points = chance.uniform(0, SIDE, (customers, 2))
    centres = chance.uniform(0, SIDE, (customers // 15 + 1, 2))
    count = int(clustered * customers)
    points[:count] = chance.choice(centres, count) + chance.normal(0, 9, (count, 2))
    away = np.linalg.norm(points - SIDE / 2, axis=1)
    middles = chance.uniform(away, day - away - service)
    windows = (middles[:, None] + [-width / 2, width / 2]).clip(0, day)
    demand = chance.normal(18, 9, customers).clip(1, 50).round()
    return {
        "variant": "cvrptw",
        "coordinates": [[SIDE / 2, SIDE / 2], *points.tolist()],
        "capacity": capacity,
        "demand": [0, *demand.tolist()],
        "time_windows": [[0, day], *windows.tolist()],
        "service_time": [0] + [service] * customers,
        "penalty": [0, *(demand * chance.uniform(0.75, 2.25, customers)).tolist()],
    }


def ordering(nodes: int, seed: int) -> tuple[np.ndarray, Pairs]:
    """Arc costs [nodes, nodes] and precedences. As in TSPLIB's ESC files, both ends are free."""
    chance = np.random.default_rng(seed)
    costs = chance.integers(0, DEAREST_ARC + 1, (nodes, nodes))
    costs[0] = costs[:, -1] = costs[:, 0] = 0
    order = chance.permutation(range(1, nodes - 1)).tolist()
    drawn = (sorted(chance.choice(len(order), 2, replace=False)) for _ in range(nodes // 4))
    return costs, [(order[first], order[second]) for first, second in drawn]


def sop_text(costs: np.ndarray, pairs: Pairs) -> str:
    matrix = costs.copy()
    matrix[1:, 0] = matrix[-1, :-1] = -1
    matrix[0, -1] = 1000 * DEAREST_ARC
    for first, second in pairs:
        matrix[second, first] = -1
    np.fill_diagonal(matrix, 0)
    header = f"TYPE: SOP\nDIMENSION: {len(costs)}\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
    header += "EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n"
    return header + "".join(" ".join(map(str, row)) + "\n" for row in matrix) + "EOF\n"


def _cuts(flow: np.ndarray, pairs: Pairs) -> Iterator[np.ndarray]:
    """Sets of arcs [nodes, nodes] of which every solution takes one, and `flow` takes less.

    A solution leads from the start to every node. It leads to a pair's first node without its
    second, from there to the second without either end, and on to the end without the first.
    """
    last = len(flow) - 1
    ways: list[tuple[int, int, list[int]]] = [(0, node, []) for node in range(1, last)]
    for first, second in pairs:
        ways += (0, first, [second, last]), (first, second, [0, last]), (second, last, [0, first])
    for start, end, avoided in ways:
        usable = ~np.isin(range(last + 1), avoided)
        room = (WHOLE * flow * np.outer(usable, usable)).round().astype(np.int32)
        most = maximum_flow(csr_array(room), start, end)
        if most.flow_value < 0.99 * WHOLE:
            reached = breadth_first_order(csr_array(room > most.flow.toarray()), start)[0]
            side = np.isin(range(last + 1), reached)
            yield np.outer(side, ~side & usable)


def ordering_bound(costs: np.ndarray, pairs: Pairs, seconds: float) -> tuple[int, bool]:
    """A lower bound, and whether it is the optimum.

    Cuts are added to an assignment problem: first to its relaxation, and then until its solution
    is a valid path or the time is up.
    """
    nodes, deadline = len(costs), time.monotonic() + seconds
    allowed = ~np.eye(nodes, dtype=bool)
    allowed[:-1, 0] = allowed[-1, 1:] = False
    for first, second in pairs:
        allowed[second, first] = allowed[0, second] = allowed[first, -1] = False
    eye, ones = np.eye(nodes), np.ones(nodes)
    degrees = LinearConstraint(csr_array(np.vstack([np.kron(eye, ones), np.kron(ones, eye)])), 1, 1)
    constraints, bounds, is_whole = [degrees], Bounds(0, allowed.ravel()), False
    while True:
        found = milp(
            costs.ravel(),
            integrality=is_whole,
            bounds=bounds,
            constraints=constraints,
            options={"mip_rel_gap": 0},
        )
        cuts = [cut.ravel() for cut in _cuts(found.x.reshape(nodes, nodes), pairs)]
        if is_whole and (not cuts or time.monotonic() > deadline):
            return round(found.fun), not cuts
        if cuts:
            constraints.append(LinearConstraint(csr_array(np.unique(cuts, axis=0), dtype=float), 1))
        is_whole = is_whole or not cuts


def _solved(instance: Any, options: argparse.Namespace, times: float = 1) -> Any:
    seconds = times * options.seconds
    seed = int(times > 1)  # so that the long run does not begin as the short one did
    return solve(
        instance, time_limit=seconds, threads=options.threads, seed=seed, start="insertion"
    )


def prizes(options: argparse.Namespace) -> Table:
    rows = []
    for layout in LAYOUTS:
        day = prize_day(layout, options.customers, options.seed)
        short, long = _solved(day, options), _solved(day, options, options.longer)
        costs = [f"{short.objective:.0f}", f"{long.objective:.0f}"]
        gap = f"{short.objective / long.objective - 1:z.2%}"
        rows.append([layout, str(len(short.routes)), *costs, gap])
    header = ["Layout", "Routes", "Cost", f"{options.longer:g} times as long", "Gap"]
    return Table(f"{options.customers} optional customers, {options.seconds:g} s", header, rows)


def orderings(options: argparse.Namespace) -> Table:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.seed, options.seed + 3):
            costs, pairs = ordering(options.nodes, seed)
            (path := Path(folder) / f"{seed}.sop").write_text(sop_text(costs, pairs), "utf-8")
            short, long = (_solved(path, options, k).objective for k in (1, options.longer))
            bound, is_optimum = ordering_bound(costs, pairs, options.seconds)
            proven = f"{bound}, the optimum" if is_optimum else str(bound)
            gap = f"{short / long - 1:z.2%}"
            rows.append([str(seed), f"{short:.0f}", f"{long:.0f}", gap, proven])
    title = f"Sequential ordering of {options.nodes} nodes, {options.seconds:g} s"
    header = ["Seed", "Cost", f"{options.longer:g} times as long", "Gap", "Lower bound"]
    return Table(title, header, rows)


def main() -> None:
    parts = {"prizes": prizes, "ordering": orderings}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--part", action="append", choices=parts, help="default: both")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--longer", type=float, default=3, help="the long run, in short ones")
    parser.add_argument("--customers", type=int, default=1000, help="with prizes")
    parser.add_argument("--nodes", type=int, default=50, help="to be ordered")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=available_cores())
    options = parser.parse_args()
    for name in options.part or parts:
        print(f"{parts[name](options).markdown()}\n", flush=True)


if __name__ == "__main__":
    main()
