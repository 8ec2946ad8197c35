"""How many everyday checkers compile, how long that takes, and what a call then costs.

python benchmarks/compiled_checkers.py [--customers N] [--only NAME]... [--also FILE]...
python benchmarks/compiled_checkers.py --routes SECONDS [--customers N] [--only NAME]...

The second compares the routes' cost under the shipped specs, with the checker compiled and in
Python, after so many CPU seconds on one thread.
"""

import argparse
import ctypes
import itertools
import math
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

import numba
import numpy as np

from masksynth import generate, solve
from masksynth._util.tables import Table
from masksynth.compiler import NativeChecker, NotCompilable, compile_checker
from masksynth.compiler.refusal import Place
from masksynth.compiler.trial import trial_routes
from masksynth.errors import InputError
from masksynth.specs.isolation import IsolatedChecker
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import Instance, Route

ROOT = Path(__file__).parents[1]
COLLECTIONS = ROOT / "tests" / "compiler"
STOPS = 10
ROUTED = (
    *("cvrp_chilled", "cvrp_min_stops", "cvrp_pallets", "cvrp_same_vehicle", "cvrpl_zones"),
    *("cvrptw_breaks", "cvrptw_waiting", "darp", "ocvrp_products", "pdcvrp_lifo"),
    *("pdcvrp_ride_time", "sop", "tspdl"),
)
_CHECK = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 5)


def read_collection(name: str) -> list[UserCode]:
    """The checkers of a file in which a line `=== NAME` starts each."""
    path = COLLECTIONS / f"{name}_checkers.txt"
    sections = [part.partition("\n") for part in path.read_text("utf-8").split("\n=== ")[1:]]
    return [UserCode(f"{title}.py", source, "check") for title, _, source in sections]


def rich_instance(customers: int, seed: int = 0) -> Instance:
    """An instance with every attribute that some checker of the collections reads."""
    rng = random.Random(seed)
    nodes = range(customers + 1)

    def column(draw: Callable[[], Any], at_depot: Any = 0) -> list[Any]:
        return [at_depot, *(draw() for _ in range(customers))]

    points = [[rng.random(), rng.random()] for _ in nodes]
    opening = column(lambda: rng.uniform(0, 6), 0.0)
    ranges = {"demand": 9, "zone": 6, "priority": 3, "pallets": 4, "product": 5, "urgency": 3}
    return {
        **{name: column(lambda top=top: rng.randint(1, top)) for name, top in ranges.items()},  # type: ignore[misc]
        **{name: column(lambda: rng.uniform(1, 10), 0.0) for name in ("weight", "volume")},
        **{"capacity": 40, "max_weight": 45.5, "max_volume": 50, "max_leg": 0.8, "max_length": 4},
        **{"min_stops": 3, "max_ride": 1.5, "max_wait": 1, "chilled_capacity": 15, "places": 18},
        **{"tanks": 3, "break_after": 4.0, "break_time": 0.5, "max_duration": 12},
        "depots": 1,
        "coordinates": points,
        "distance_matrix": [[math.dist(a, b) for b in points] for a in points],
        "time_windows": [[start, start + 4 if start else 20.0] for start in opening],
        "service_time": column(lambda: rng.uniform(0.1, 0.3), 0.0),
        "chilled": column(lambda: rng.randint(0, 1)),
        "group": column(lambda: float(rng.randint(1, customers // 2 + 1)), 0.0),
        "goods": column(lambda: rng.choice(["chilled", "frozen", "dry"]), None),
        "hazardous": column(lambda: rng.random() < 0.2, None),
        "conflict": [[rng.random() < 0.05 for _ in nodes] for _ in nodes],
        "pairs": [[node, node + customers // 2] for node in range(1, customers // 2 + 1)],
        "precedes": [[0 < a == b - 7 for b in nodes] for a in nodes],
        "draft": [5 * customers + 5 * node for node in nodes],
        "ids": column(lambda: f"{rng.choice('NESW')}-{rng.randrange(1000)}", "depot"),
        "vehicles": [
            {"name": "van", "capacity": 40, "fridge": True},
            {"name": "bike", "capacity": 12, "fridge": False},
        ],
    }


@numba.njit
def _call_often(check: Any, data: int, nodes: Any, starts: Any, rounds: int) -> None:
    for _ in range(rounds):
        for route in range(len(starts) - 1):
            check(data, np.int64(nodes.ctypes.data), np.int64(starts.ctypes.data) + 4 * route, 0, 1)


def microseconds(code: UserCode, native: NativeChecker, instance: Instance) -> tuple[float, float]:
    """The CPU time of a call on one route, compiled and in Python."""
    rng, customers = random.Random(0), range(1, len(instance["demand"]))
    routes = [Route([0, *rng.sample(customers, STOPS)], 0) for _ in range(200)]
    nodes = np.array(routes, np.int32).ravel()
    starts = np.arange(0, len(nodes) + 1, STOPS + 1, dtype=np.int32)
    arguments = _CHECK(native.function_address), native.data_address, nodes, starts
    _call_often(*arguments, 1)
    start = time.process_time()
    _call_often(*arguments, 50)
    middle = time.process_time()
    for route in routes:
        list(code.function(instance, [route]))
    calls = len(routes) / 1e6
    return (middle - start) / calls / 50, (time.process_time() - middle) / calls


def disagreements(code: UserCode, native: NativeChecker, instance: Instance) -> int:
    """On routes that the compiler's own test did not see."""
    wrong, original = 0, IsolatedChecker(code, instance)
    for routes in itertools.islice(trial_routes(instance, seed=1), 300):
        try:
            expected = len(original(routes))
        except InputError:
            expected = -1
        wrong += native.count(routes) != expected
    return wrong


def report(title: str, checkers: list[UserCode], instance: Instance) -> None:
    rows = []
    for code in checkers:
        try:
            IsolatedChecker(code, instance)([Route(range(STOPS + 1), 0)])
        except InputError as error:
            sys.exit(f"{error}. Give rich_instance what it reads.")
        start = time.process_time()
        try:
            native = compile_checker(code, instance)
        except NotCompilable as refusal:
            print(f"  {refusal}", flush=True)
            continue
        seconds, wrong = time.process_time() - start, disagreements(code, native, instance)
        fast, slow = microseconds(code, native, instance)
        rows.append((seconds, fast, slow / fast, wrong))
        print(
            f"  {code.file_name:32} {seconds:5.2f} s {fast:8.3f} us, Python {slow:8.2f} us"
            + (f"; {wrong} WRONG" if wrong else ""),
            flush=True,
        )
    print(f"{title}: {len(rows)} of {len(checkers)} compile")
    if rows:
        times, calls, gains, wrongs = zip(*rows, strict=True)
        print(
            f"  compiling: median {median(times):.2f} s, most {max(times):.2f} s; "
            f"a call: median {median(calls):.2f} us; times Python's speed: median "
            f"{median(gains):.0f}, least {min(gains):.1f}; wrong answers: {sum(wrongs)}"
        )


def compared_routes(names: list[str], customers: int, seconds: float) -> Table:
    def cost(instance: Instance, spec: Path) -> float:
        with mock.patch("time.monotonic", time.process_time):
            result = solve(instance, spec, time_limit=seconds, threads=1, start="insertion")
        return math.inf if result.objective is None or not result.feasible else result.objective

    rows, refusal = [], NotCompilable(Place("the checker", 1), "kept in Python to compare")
    for name in names:
        spec = ROOT / "problem_specs" / f"{name}.yaml"
        (instance,) = generate(spec, 1, customers)
        compiled = cost(instance, spec)
        with mock.patch("masksynth.compiler.compile_checker", side_effect=refusal):
            python = cost(instance, spec)
        costs = [f"{each:.3f}" if each < math.inf else "unsolved" for each in (compiled, python)]
        gap = f"{python / compiled - 1:z.1%}" if max(compiled, python) < math.inf else "-"
        rows.append([name, *costs, gap])
    title = f"The routes' cost at {customers} customers, after {seconds:g} CPU s"
    return Table(title, ["Spec", "Compiled", "In Python", "Dearer in Python"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=100)
    parser.add_argument("--only", action="append", help="a checker's or a collection's name")
    parser.add_argument("--also", action="append", type=Path, default=[], help="a checker's file")
    parser.add_argument("--routes", type=float, metavar="SECONDS", help="compare routes instead")
    options = parser.parse_args()
    if options.routes:
        names = options.only or list(ROUTED)
        print(compared_routes(names, options.customers, options.routes).markdown())
        return
    shipped = [p for p in sorted(ROOT.glob("problem_specs/*.py")) if "def check(" in p.read_text()]
    groups = {
        "everyday": read_collection("everyday"),
        "shipped": [UserCode.read(path, "check") for path in shipped],
        "held_out": read_collection("held_out"),
        "given": [UserCode.read(path, "check") for path in options.also],
    }
    instance = rich_instance(options.customers)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MASKSYNTH_CACHE"] = cache
        start = time.process_time()
        compile_checker(UserCode("none.py", "def check(i, r): return []", "check"), instance)
        print(f"the runtime, compiled once: {time.process_time() - start:.1f} s")
        for title, checkers in groups.items():
            names = set(options.only or [title])
            if chosen := [c for c in checkers if names & {title, Path(c.file_name).stem}]:
                report(title, chosen, instance)


if __name__ == "__main__":
    main()
