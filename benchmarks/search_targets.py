"""How good the search's routes are: on public sets, beside PyVRP, under users' rules, by start.

python benchmarks/search_targets.py DATA [--part NAME]... [--set NAME]... [--most N] [--scale X]

DATA is a folder of the public files, with a best_known.json. Each part prints a Markdown table.
"""

import argparse
import math
import os
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from masksynth import solve
from masksynth._util.tables import Table
from masksynth.bench import head_to_head
from masksynth.bench.cases import BenchCase, select, variant_instance
from masksynth.bench.measure import measure
from masksynth.bench.measurements import BenchSettings, Measurement
from masksynth.solving.efforts import available_cores, effort_of
from masksynth.solving.solver import Solver
from urs_core.problem.variants import VARIANT_NAMES, variant


@dataclass(frozen=True)
class PublicSet:
    title: str
    pattern: str
    seconds: float
    target: float
    nodes: tuple[float, float] = (0, math.inf)  # by the number in a file's name


SETS = {
    "cvrp100": PublicSet("Uniform CVRP100", "uniform/cvrp100.npz", 5, 0.15),
    "x-small": PublicSet("X up to 200 nodes", "cvrp/X-*.vrp", 5, 0.4, (0, 200)),
    "x-large": PublicSet("X above 500 nodes", "cvrp/X-*.vrp", 30, 1.3, (501, math.inf)),
    "solomon": PublicSet("Solomon", "solomon/*.txt", 5, 0.25),
    "leuven": PublicSet("Leuven1", "cvrp/Leuven1.vrp", 240, 1.5),
    "tsplib": PublicSet("TSPLIB, 51 to 225 nodes", "tsplib/*.tsp", 5, 0.03, (51, 225)),
}
RULE_SECONDS = 5
RULE_TARGETS = {100: 0.7, 400: 2.0}
# What `check` does with `routes` and `demand`. Each is a rule on top of CVRP.
RULES = {
    "at most two heavy stops": '["heavy" for r in routes if sum(demand[n] > 6 for n in r) > 2]',
    "heavy stops first": (
        '["order" for r in routes for a, b in pairwise(r[1:]) if demand[a] <= 5 < demand[b]]'
    ),
    "at least nine stops": '["short" for r in routes if len(r) < 10]',
    "balanced stops": '["uneven"] if max(map(len, routes)) - min(map(len, routes)) > 2 else []',
}
CAPACITY = '["full" for r in routes if sum(demand[n] for n in r) > {}]'
CHECKER = """\
from itertools import pairwise

def check(instance, routes):
    demand = instance["demand"]
    return {}
"""


class Run:
    """The options, and one method for each part."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder

    def targets(self) -> Table:
        rows = []
        for known, cases in self._public_sets(SETS):
            found = self._measure(cases, known.seconds, self.options.threads)
            gaps = _gaps(found)
            figures = [_percent(fmean(gaps)), _percent(max(gaps)), _percent(known.target)]
            rows.append([known.title, str(len(cases)), self._limit(known.seconds), *figures])
        header = ["Set", "Instances", "Limit", "Mean gap", "Worst", "Target"]
        return Table(f"Gaps to the best known, on {self.options.threads} threads", header, rows)

    def pyvrp(self) -> Table:
        groups = [(k.title, k.seconds, cases) for k, cases in self._public_sets(list(SETS)[:4])]
        for title, asymmetric in (("symmetric", False), ("asymmetric", True)):
            if not self.options.set or title in self.options.set:
                names = [name for name in VARIANT_NAMES if variant(name).asymmetric == asymmetric]
                cases = select(self._some(names), 1, self.options.customers[0]).cases
                groups.append((f"{title.capitalize()} variants", 5, cases))
        rows = []
        for title, seconds, cases in groups:
            found = self._measure(cases, seconds, threads=1, against_pyvrp=True)
            gaps = [gap for each in found if (gap := each.gap_to_pyvrp) is not None]
            cpu = f"{fmean(each.cpu_seconds for each in found):.1f}"
            mean = _percent(fmean(gaps)) if gaps else "-"
            rows.append([title, str(len(cases)), cpu, *head_to_head.score(found), mean])
        header = ["Set", "Instances", "CPU seconds each", "Wins", "Ties", "Losses", "Mean gap"]
        note = "A gap below 0 means that our routes are shorter than PyVRP's."
        return Table("One thread against PyVRP, at equal CPU time", header, rows, note)

    def rules(self) -> Table:
        rows = []
        for customers in self.options.customers:
            instance = variant_instance("CVRP", 0, customers)
            target = RULE_TARGETS.get(customers)
            for title, rule in self._some(list(RULES.items())):
                short, long = (self._cost(instance, rule, k * RULE_SECONDS) for k in (1, 10))
                gap = _percent(100 * (short / long - 1))
                rows.append([title, str(customers), gap, _percent(target) if target else "-"])
        title = f"A user's rule at {self._limit(RULE_SECONDS)}, against ten times as long"
        return Table(title, ["Rule", "Customers", "Gap", "Target"], rows)

    def capacity(self) -> Table:
        rows = []
        for customers in self.options.customers:
            gaps = []
            for index in self._some(range(4)):
                instance = variant_instance("CVRP", index, customers)
                rule, roomy = CAPACITY.format(instance["capacity"]), {"capacity": 10**6}
                own = self._cost(instance | roomy, rule, RULE_SECONDS)
                gaps.append(100 * (own / self._cost(instance, None, RULE_SECONDS) - 1))
            rows.append([str(customers), str(len(gaps)), *map(_percent, (fmean(gaps), max(gaps)))])
        title = f"A capacity as a user's checker against the built-in, {self._limit(RULE_SECONDS)}"
        return Table(title, ["Customers", "Instances", "Mean gap", "Worst"], rows)

    def starts(self) -> Table:
        rows = []
        for customers in self.options.customers:
            cases = select(self._some(["CVRP", "CVRPTW", "ACVRP", "PDCVRP"]), 1, customers).cases
            cases = [BenchCase(c.suite, c.row, c.name, c.load, 1.0) for c in cases]
            for seconds in (1, 5):
                urs, insertion = (
                    self._measure(cases, seconds, self.options.threads, start=start)
                    for start in ("urs", "insertion")
                )
                pairs = list(zip(urs, insertion, strict=True))
                first = [_gap(a.constructed, b.constructed) for a, b in pairs]
                last = [_gap(a.improved, b.improved) for a, b in pairs]
                times = [fmean(m.construction_seconds for m in each) for each in (urs, insertion)]
                rows.append(
                    [
                        *(str(customers), self._limit(seconds)),
                        *(_percent(fmean(gaps)) for gaps in (first, last)),
                        f"{sum(gap < -1e-4 for gap in last)} / {sum(gap > 1e-4 for gap in last)}",
                        *(f"{each:.2f}" for each in times),
                    ]
                )
        header = ["Customers", "Limit", "Constructed", "Improved", "URS wins / loses"]
        header += ["URS's seconds", "Insertion's"]
        note = "Below 0, the routes from URS are shorter. Construction's seconds come on top."
        return Table("Starting from URS against starting by insertion", header, rows, note, 0)

    def _public_sets(self, names: Sequence[str] | dict) -> Iterator[tuple[PublicSet, list]]:
        for name in (name for name in names if name in (self.options.set or SETS)):
            known = SETS[name]
            low, high = known.nodes
            files = sorted(self.options.data.glob(known.pattern))
            sized = [str(f) for f in files if low <= int(re.findall(r"\d+", f.stem)[0]) <= high]
            if cases := select(sized, self.options.most or 100, 0).cases:
                yield known, self._some(cases)

    def _some(self, items: Sequence) -> list:
        """All, or a seeded sample of `--most`."""
        count = min(self.options.most or len(items), len(items))
        return [items[i] for i in sorted(random.Random(0).sample(range(len(items)), count))]

    def _limit(self, seconds: float) -> str:
        return f"{seconds * self.options.scale:g} s"

    def _measure(
        self,
        cases: list[BenchCase],
        seconds: float,
        threads: int,
        start: str = "insertion",
        against_pyvrp: bool = False,
    ) -> list[Measurement]:
        effort = effort_of(seconds * self.options.scale, threads=threads)
        settings = BenchSettings(
            time_limit=effort.seconds,
            reference_seconds=None,
            against_pyvrp=against_pyvrp,
            weights="urs",
            seed=0,
            device="cpu",
        )
        with Solver(effort, start=start, device="cpu") as solver:
            found = [measure(case, solver, settings, self.folder) for case in cases]
        if self.options.each:
            for each in found:
                print(
                    f"{each.row}: {each.improved}, best known {each.reference}, PyVRP {each.pyvrp}"
                )
        return found

    def _cost(self, instance: dict[str, Any], rule: str | None, seconds: float) -> float:
        spec = None
        if rule:
            (self.folder / "rule.py").write_text(CHECKER.format(rule), "utf-8")
            (spec := self.folder / "rule.yaml").write_text(
                "base: cvrp\nchecker: rule.py\n", "utf-8"
            )
        limit, threads = seconds * self.options.scale, self.options.threads
        result = solve(instance, spec, time_limit=limit, threads=threads, start="insertion")
        return math.nan if result.objective is None else result.objective


def _gap(ours: float | None, other: float | None) -> float:
    return 100 * (ours / other - 1) if ours and other else math.nan


def _gaps(found: list[Measurement]) -> list[float]:
    return [_gap(each.improved, each.reference) for each in found]


def _percent(value: float) -> str:
    return "unsolved" if math.isnan(value) else f"{value:z.2f}%"


def main() -> None:
    parts = ["targets", "pyvrp", "rules", "capacity", "starts"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", action="append", choices=parts, help="default: all")
    sets = [*SETS, "symmetric", "asymmetric"]
    parser.add_argument("--set", action="append", choices=sets, help="for targets and pyvrp")
    parser.add_argument("--most", type=int, help="instances or rules in each row, a seeded sample")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every time limit")
    parser.add_argument("--customers", type=int, nargs="+", default=[100, 400], help="generated")
    parser.add_argument("--threads", type=int, default=available_cores())
    parser.add_argument("--each", action="store_true", help="also print every instance")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.part or parts:
            part: Callable[[], Table] = getattr(Run(options, Path(folder)), name)
            began, before = time.monotonic(), time.process_time()
            table = part()
            cores = (time.process_time() - before) / (time.monotonic() - began)
            print(
                f"{table.markdown()}\nIt used {cores:.1f} of {os.cpu_count()} cores.\n", flush=True
            )


if __name__ == "__main__":
    main()
