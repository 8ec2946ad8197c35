"""Time and memory of `solve` and `check` on large days with windows and a mixed fleet.

python benchmarks/large_days.py [--orders N...] [--days NAME...] [--time-limit S]

Each day goes through the command, with --out. "Room" counts the dropped orders that a free vehicle
could serve, or that fit anywhere in a route, by arithmetic that shares nothing with the solver.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from masksynth._util.tables import Table

CENTRE, SPEED = (52.0, 5.0), 30  # km/h, so a kilometre is two minutes
EARTH_RADIUS = 6371.0088
OPENS, CLOSES, SERVICE = 360, 1200, 4
# Name, capacity, fixed cost, cost per km, and how many orders there are for each such vehicle.
FLEET = (("van", 60, 50, 1.0, 20), ("box", 120, 80, 1.3, 40), ("truck", 240, 130, 1.7, 100))


class Recipe(NamedTuple):
    sheets: bool
    fleet_share: float = 1  # below 1, orders are dropped
    depots: int = 1
    road_share: float = 1  # of the legs


RECIPES = {
    "sheets": Recipe(True),
    "json": Recipe(False),
    "sheets-3-depots": Recipe(True, depots=3),
    "sheets-drop-some": Recipe(True, 0.5),
    "sheets-drop-most": Recipe(True, 0.1),
    "json-drop-most": Recipe(False, 0.1),
    "sparse-drop": Recipe(False, 0.4, road_share=0.3),
}
MOST_SPARSE_ORDERS = 3000  # the matrix must fit in a file of 100 MB


@dataclass
class Day:
    recipe: Recipe
    points: np.ndarray  # [nodes, 2]: degrees in sheets, else minutes of driving
    demand: np.ndarray
    windows: np.ndarray  # [nodes, 2]
    kinds: list[dict[str, Any]]
    roads: np.ndarray | None  # bool [nodes, nodes]

    def minutes(self, here: Any, there: Any) -> np.ndarray:
        a, b = self.points[here], self.points[there]
        if self.recipe.sheets:
            a, b = np.radians(a), np.radians(b)
            north, east = np.moveaxis(np.sin((a - b) / 2) ** 2, -1, 0)
            angle = 2 * np.arcsin(np.sqrt(north + np.cos(a[..., 0]) * np.cos(b[..., 0]) * east))
            return angle * EARTH_RADIUS * 60 / SPEED
        lengths = np.linalg.norm(a - b, axis=-1)
        if self.roads is None:
            return lengths
        return np.where(self.roads[here, there], lengths.round(), np.inf)


def drawn(recipe: Recipe, orders: int, seed: int) -> Day:
    rng, depots = np.random.default_rng(seed), recipe.depots
    nodes = depots + orders
    points = rng.uniform(-1, 1, (nodes, 2)) * np.where(np.arange(nodes) < depots, 0.3, 1)[:, None]
    points = (CENTRE + points * (0.18, 0.3) if recipe.sheets else 40 * points).round(5)
    demand = rng.integers(1, 10, nodes)
    opens = 30 * rng.integers(15, 31, nodes)
    windows = np.column_stack([opens, opens + 60 * rng.integers(1, 4, nodes)])
    demand[:depots], windows[:depots] = 0, (OPENS, CLOSES)
    if recipe.fleet_share < 1:
        windows[-1] = OPENS - 60, OPENS - 30  # nobody can serve this one
    kinds = [
        {"name": f"{name}-{depot}", "depot": depot, "capacity": capacity}
        | {"count": math.ceil(recipe.fleet_share * orders / each / depots)}
        | {"fixed_cost": fixed, "distance_cost": rate}
        for depot in range(depots)
        for name, capacity, fixed, rate, each in FLEET
    ]
    roads = None if recipe.road_share == 1 else rng.random((nodes, nodes)) < recipe.road_share
    return Day(recipe, points, demand, windows, kinds, roads)


def written(day: Day, folder: Path) -> list[str]:
    """The day's file, and the options that go with it."""
    depots, nodes = day.recipe.depots, np.arange(len(day.points))
    if not day.recipe.sheets:
        data = {"variant": "cvrptw", "service_time": SERVICE, "vehicles": day.kinds}
        data |= {"demand": day.demand.tolist(), "time_windows": day.windows.tolist()}
        data["coordinates"] = day.points.tolist()
        if day.roads is not None:
            rows = (day.minutes(node, nodes).tolist() for node in nodes)
            data["distance_matrix"] = [[int(x) if x < math.inf else None for x in r] for r in rows]
        (folder / "day.json").write_text(json.dumps(data), encoding="utf-8")
        return [str(folder / "day.json")]
    orders = (
        {"id": f"n{node}", "type": "depot" if node < depots else "order", "lat": lat, "lon": lon}
        | {"demand": day.demand[node], "service": SERVICE * (node >= depots)}
        | {"open": _clock(day.windows[node, 0]), "close": _clock(day.windows[node, 1])}
        for node, (lat, lon) in enumerate(day.points)
    )
    _write_sheet(folder / "day.csv", orders)
    _write_sheet(folder / "fleet.csv", (k | {"depot": f"n{k['depot']}"} for k in day.kinds))
    return [str(folder / "day.csv"), f"--vehicles={folder / 'fleet.csv'}", f"--speed={SPEED}"]


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _write_sheet(path: Path, records: Iterable[dict[str, Any]]) -> None:
    rows = list(records)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def with_room(day: Day, routes: list[list[int]], vehicles: list[int]) -> int:
    """How many orders on no route fit between two stops, or in a vehicle that is not used."""
    free = [k for k, kind in enumerate(day.kinds) if vehicles.count(k) < kind["count"]]
    tours = [*zip(routes, vehicles, strict=True), *(([day.kinds[k]["depot"]], k) for k in free)]
    left = np.setdiff1d(
        np.arange(day.recipe.depots, len(day.points)), np.concatenate([[], *routes])
    )
    fits = np.zeros(len(left), bool)
    for route, kind in tours:
        stops = np.array([*route, route[0]])
        legs = day.minutes(stops[:-1], stops[1:]) if len(route) > 1 else [0]
        leaves, latest = [OPENS], [CLOSES]  # when it leaves each stop, and must reach the next
        for place in range(1, len(route)):
            leaves.append(max(leaves[-1] + legs[place - 1], day.windows[route[place], 0]) + SERVICE)
            latest.append(min(latest[-1] - legs[-place] - SERVICE, day.windows[route[-place], 1]))
        column = left[:, None]
        start = np.maximum(leaves + day.minutes(stops[:-1], column), day.windows[column, 0])
        onward = start + SERVICE + day.minutes(column, stops[1:])
        in_time = ((start <= day.windows[column, 1]) & (onward <= latest[::-1])).any(1)
        fits |= in_time & (
            day.demand[left] + day.demand[route].sum() <= day.kinds[kind]["capacity"]
        )
    return int(fits.sum())


class Run(NamedTuple):
    result: dict[str, Any]
    wall: float
    cpu: float
    gigabytes: float


def run(*arguments: str) -> Run:
    command = [sys.executable, "-m", "masksynth", *arguments, "--json"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile("w+") as notes:
        began = time.monotonic()
        process = subprocess.Popen(command, stdout=output, stderr=notes)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.monotonic() - began, status
        output.seek(0), notes.seek(0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed: {notes.read()}{output.read(2000)!r}")
        unit = 1 if sys.platform == "darwin" else 1024
        cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e9
        return Run(json.load(output), wall, cpu, peak)


def row_for(name: str, orders: int, options: argparse.Namespace) -> list[str]:
    day = drawn(RECIPES[name], orders, options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        file, *given = written(day, folder)
        given += ["--drop"] * (day.recipe.fleet_share < 1)
        limits = [f"--time-limit={options.time_limit}", f"--threads={options.threads}"]
        solved = run("solve", file, *given, *limits, f"--out={folder / 'plan'}")
        checked = run("check", file, str(folder / "plan" / "day.sol"), *given)
    result = solved.result
    if not math.isclose(result["objective"], checked.result["objective"]):
        raise SystemExit(f"{name}: check gives another cost than solve")
    return [
        name,
        f"{orders:,}",
        *(f"{value:.1f}" for value in (solved.wall, solved.wall - options.time_limit, solved.cpu)),
        f"{solved.gigabytes:.2f}",
        f"{len(result['unserved']):,}",
        str(with_room(day, result["routes"], result["vehicles"])),
        f"{checked.wall:.1f}",
        f"{checked.gigabytes:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, nargs="+", default=[500, 2000, 5000])
    parser.add_argument("--days", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--time-limit", type=float, default=5)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options, rows = parser.parse_args(), []
    for name in options.days:
        for orders in options.orders:
            if RECIPES[name].road_share == 1 or orders <= MOST_SPARSE_ORDERS:
                rows.append(row_for(name, orders, options))
                print(*rows[-1], file=sys.stderr)
    header = ["Day", "Orders", "Seconds", "Beyond the limit", "CPU seconds", "GB", "Dropped"]
    header += ["Room", "Check, seconds", "Check, GB"]
    print(Table(f"Large days at {options.time_limit:g} s", header, rows).markdown())


if __name__ == "__main__":
    main()
