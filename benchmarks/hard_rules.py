"""Does the search find its way under rules that it knows only as a checker?

python benchmarks/hard_rules.py [--part NAME]... [--masks] [--spread NAME]... [--seed N]

Each part prints a Markdown table. The run has a cache of its own, which holds no mask unless
`--masks` has the suite's reference masks judged and cached first. That takes some minutes more.
"""

import argparse
import importlib
import math
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from masksynth import generate, solve
from masksynth._util.tables import Table
from masksynth.experiments.suite import SuiteTask, suite_tasks
from masksynth.solving.efforts import available_cores
from masksynth.specs import Spec
from urs_core.instances.plain import Instance

CHECKER = """\
from itertools import pairwise

def load(instance, route):
    return sum(instance["demand"][stop] for stop in route)

def stops(instance, route):
    return len(route) - 1

def distance(instance, route):
    return sum(instance["distance_matrix"][a][b] for a, b in pairwise([*route, route[0]]))

def homecoming(instance, route):
    ways, windows = instance["distance_matrix"], instance["time_windows"]
    clock = windows[route[0]][0]
    for a, b in pairwise(route):
        clock = max(clock + ways[a][b], windows[b][0]) + instance["service_time"][b]
    return clock + ways[route[-1]][route[0]]

def shift(instance, route):
    ways, windows = instance["distance_matrix"], instance["time_windows"]
    start = max(windows[route[1]][0] - ways[route[0]][route[1]], windows[route[0]][0])
    return homecoming(instance, route) - start

def check(instance, routes):
    {}
"""
SPREAD = """values = [{}(instance, route) for route in routes if len(route) > 1]
    return ["uneven"] if values and max(values) - min(values) > {} else []"""
SPREADS = {"shift": 120, "homecoming": 60, "distance": 30, "load": 10, "stops": 2}
VEHICLES = """used = sum(len(route) > 1 for route in routes)
    return [f"only {{used}} vehicles work"] if used < {} else []"""
LOADS = 'return ["load" for route in routes if not {} <= load(instance, route) <= {}]'


def day_of(orders: int, seed: int) -> Instance:
    """Ten hours, in minutes. Half of the orders have a window of two to four hours."""
    rng = random.Random(seed)

    def window() -> list[int]:
        opens = rng.randrange(0, 421, 30)
        return rng.choice([[0, 540], [opens, min(opens + rng.choice([120, 180, 240]), 540)]])

    points = [[rng.uniform(-30, 30), rng.uniform(-30, 30)] for _ in range(orders)]
    return {
        "coordinates": [[0, 0], *points],
        "demand": [0, *(rng.randint(1, 15) for _ in points)],
        "capacity": 100,
        "time_windows": [[0, 600], *(window() for _ in points)],
        "service_time": [0, *(rng.choice([5, 10, 15]) for _ in points)],
    }


def full_trucks(trucks: int, seed: int) -> Instance:
    """Orders that fill so many trucks of 1,000 exactly, about six to each."""
    rng, demand = random.Random(seed), []
    for _ in range(trucks):
        cuts = [0, *sorted(rng.sample(range(1, 1000), 5)), 1000]
        demand += [cuts[place + 1] - cuts[place] for place in range(6)]
    points = [[rng.uniform(0, 100), rng.uniform(0, 100)] for _ in range(len(demand) + 1)]
    return {"coordinates": points, "demand": [0, *demand], "capacity": 1200}


class Run:
    """The options, and one method for each part."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder

    def counts(self) -> Table:
        seed, orders = self.options.seed, self.options.orders
        line = {"coordinates": [[x, 0] for x in range(5)], "demand": [0, 1, 1, 1, 1]}
        line["vehicles"] = [{"capacity": 4, "count": 3, "fixed_cost": 100}]
        day, trucks, vans = (
            day_of(orders, seed),
            full_trucks(max(orders // 15, 2), seed),
            orders // 6,
        )
        cases = [
            ("4 stops on at least 3 vehicles, at best 314", line, "cvrp", VEHICLES.format(3)),
            (f"{orders} orders on at least {vans} vehicles", day, "cvrptw", VEHICLES.format(vans)),
            ("Loads of 990 to 1,010", trucks, "cvrp", LOADS.format(990, 1010)),
            ("Loads of exactly 1,000", trucks, "cvrp", LOADS.format(1000, 1000)),
        ]
        rows = [
            [title, _cost(self._solved(instance, self._spec(base, rule), self.options.seconds))]
            for title, instance, base, rule in cases
        ]
        return Table(
            f"Least numbers and loads, at {self.options.seconds:g} s", ["Rule", "Cost"], rows
        )

    def level4(self) -> Table:
        options, tried, solved = self.options, Counter[str](), Counter[str]()
        for task in suite_tasks(options.seed, [4]):
            if task.family in (options.family or [task.family]):
                if options.masks:
                    _cache_reference_mask(task)
                (instance,) = generate(task.spec, 1, options.customers, options.seed)
                tried[task.family] += 1
                solved[task.family] += self._solved(instance, task.spec, options.seconds) < math.inf
        rows = [[name, f"{solved[name]} of {count}"] for name, count in tried.items()]
        rows.append(["All", f"{solved.total()} of {tried.total()}"])
        title = f"Level 4 of seed {options.seed}, {options.customers} customers, "
        title += (
            f"{options.seconds:g} s, {'reference masks cached' if options.masks else 'no mask'}"
        )
        return Table(title, ["Family", "Solved"], rows)

    def spreads(self) -> Table:
        options, rows = self.options, []
        day, limits = day_of(options.orders, options.seed), (options.seconds, options.long)
        for name in options.spread or ["shift", "distance"]:
            spec = self._spec("cvrptw", SPREAD.format(name, SPREADS[name]))
            short, long = (self._solved(day, spec, seconds) for seconds in limits)
            gap = f"{short / long - 1:z.1%}" if max(short, long) < math.inf else "-"
            rows.append([f"{name}, within {SPREADS[name]}", _cost(short), _cost(long), gap])
        header = ["Spread of", *(f"{seconds:g} s" for seconds in limits), "Gap"]
        return Table(f"Routes alike, on a day of {options.orders} orders", header, rows)

    def _spec(self, base: str, rule: str) -> Path:
        (self.folder / "rule.py").write_text(CHECKER.format(rule), "utf-8")
        (spec := self.folder / "rule.yaml").write_text(f"base: {base}\nchecker: rule.py\n", "utf-8")
        return spec

    def _solved(self, instance: dict[str, Any], spec: Path | Spec, seconds: float) -> float:
        """The routes' cost, or infinity if there are none."""
        result = solve(instance, spec, time_limit=seconds, threads=self.options.threads)
        return math.inf if result.objective is None or not result.feasible else result.objective


def _cache_reference_mask(task: SuiteTask) -> None:
    from masksynth.masks import cache
    from masksynth.masks.judge import verify

    sys.path.insert(0, str(Path(__file__).parents[1]))  # the package holds no reference mask
    code = importlib.import_module("tests.experiments.suite.references").reference_mask(task)
    if (verdict := verify(task.spec, code)).accepted:
        cache.store(task.spec, code, verdict, "reference")
    else:
        print(f"{task.name} has no mask: its reference was judged {verdict.verdict}", flush=True)


def _cost(value: float) -> str:
    return f"{value:.1f}" if value < math.inf else "unsolved"


def main() -> None:
    parts = ["counts", "level4", "spreads"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--part", action="append", choices=parts, help="default: all")
    add("--seed", type=int, default=0, help="of the suite and of the instances")
    add("--masks", action="store_true", help="cache level 4's reference masks first")
    add("--family", action="append", help="of level 4; default: all")
    add("--spread", action="append", choices=SPREADS, help="default: shift and distance")
    add("--customers", type=int, default=50, help="at level 4")
    add("--orders", type=int, default=120, help="in the other parts")
    add("--seconds", type=float, default=3)
    add("--long", type=float, default=60, help="the seconds that spreads are compared with")
    add("--threads", type=int, default=available_cores())
    add("--cpu-time", action="store_true", help="one thread, whose limits count CPU seconds")
    options = parser.parse_args()
    if options.cpu_time:
        options.threads, time.monotonic = 1, time.process_time
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MASKSYNTH_CACHE"] = folder
        for name in options.part or parts:
            part: Callable[[], Table] = getattr(Run(options, Path(folder)), name)
            print(f"{part().markdown()}\n", flush=True)


if __name__ == "__main__":
    main()
