"""Holds the compiler to Python, on checkers and costs that Hypothesis makes from a grammar.

python benchmarks/random_checkers.py [--seconds S] [--seed N] [--out FOLDER] [--replay FILE]...

Compiled code may give a call up, for Python to answer. Any answer that it does give must be
Python's, to the last digit. Each program that disagrees is saved, and the run goes on.
"""

import argparse
import itertools
import json
import math
import os
import random
import re
import sys
import tempfile
import textwrap
import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from masksynth.compiler import NativeChecker, NativeCost, NotCompilable
from masksynth.compiler.translation.program import translate
from masksynth.errors import InputError
from masksynth.specs.isolation import IsolatedChecker, IsolatedCost
from masksynth.specs.timing import READS_TIMES
from masksynth.specs.user_code import UserCode
from urs_core.instances.plain import Instance, Route

CASES = 5  # in one program. A route's first node chooses one, so that giving up hides no other
NODES, ROUTES = 12, 60
HOLE = re.compile(r"<([a-z]+)>")
BESIDE = "def spread(values):\n    return max(values) - min(values)\n"
PRELUDE = """
import bisect, collections, copy, dataclasses, enum, functools, heapq, itertools, logging, math
import operator, re, statistics, types, typing
import beside

CONSTANTS, MEMBERS, TABLE = [3, -1.5, 2**31], {9, 1, 17, 0.5}, {1: 2.5, 0: -1, 2**31: math.inf}
PATTERN = re.compile("[A-Z]-[0-9]+")
class Late(ValueError): pass
class Size(enum.Enum): SMALL, LARGE, east = 0, 1, 2
class Leg(typing.NamedTuple):
    start: float
    size: float = 2
    @property
    def end(self): return self.start + self.size
@dataclasses.dataclass
class Load:
    weight: float
    parts: list = dataclasses.field(default_factory=list)
    def plus(self, more): return Load(self.weight + more, self.parts)
    @property
    def share(self): return self.weight / len(self.parts)
class Tally:
    def __init__(self, amount): self.amount = amount
    def add(self, more):
        self.amount += more
        return self
def scaled(value, by=3): return value * by
@functools.cache
def remembered(value): return float(value) / 3
def total_of(values): return sum(values)
def twice(values): return max(values, default=0) + len(list(values))
def rises(values):
    last = -math.inf
    for value in values:
        if value > last:
            yield value - max(last, 0)
        last = value
"""
VARIABLES = """
data, r, out = types.SimpleNamespace(**instance), route[1:], []
a, b, x = instance["numbers"][r[0]], instance["numbers"][r[1]], instance["numbers"][r[-1]]
i, j, name = instance["integers"][r[1]], instance["integers"][r[-1]], instance["names"][r[0]]
xs, ys = list(instance["rows"][r[0]]), [instance["reals"][n] for n in r]
s, d, q = set(xs), {a: b, i: x}, collections.deque(r)
"""
# All that statements may have changed, of which the route picks one number.
SUMMARY = "[a, b, x, i, j, len(out), len(s), len(xs), len(ys), *xs, *ys, *q, *d.values()]"
ENDINGS = {
    "check": """
def check(instance, routes):
    found = []
    for route in routes:
        value, messages = evaluate(instance, route)
        found += messages + ["over"] * bool(value > instance["limit"]) + ["one"] * bool(value == 1)
    return found
""",
    "cost": """
def cost(instance, route):
    value = float(evaluate(instance, route)[0])
    return value if abs(value) < 1e299 else 1e299 if value > 0 else -1e299 if value < 0 else 0.25
""",
}
Option = TypeVar("Option")
_EDGES = [sign * (2**p + d) for p in (31, 32, 49, 53, 63) for d in (-1, 0, 1) for sign in (1, -1)]
INTEGERS = st.integers(-4, 12) | st.integers(-1000, 1000)
REALS = st.integers(-999, 9999).map(lambda n: n / 100) | st.floats(-100, 100)
EXTREMES = st.sampled_from([*_EDGES, *map(float, _EDGES)]) | st.floats()
INFINITIES = st.sampled_from([math.inf, -math.inf])


@dataclass
class Sample:
    """A program, its instance, and the seed of its routes."""

    function: str
    source: str
    instance: Instance
    precompute: bool
    seed: int


@cache
def grammar(with_numpy: bool) -> dict[str, list[str]]:
    """The forms of each sort."""
    forms: dict[str, list[str]] = {}
    text = Path(__file__).with_name("checker_grammar.txt").read_text("utf-8")
    for section in text.split("\n=== ")[1:]:
        title, *lines = section.strip().split("\n")
        sort, needs_numpy, _ = title.partition(" with numpy")
        if with_numpy or not needs_numpy:
            forms.setdefault(sort, []).extend(lines * (3 if needs_numpy else 1))
    return forms


class _Writer:
    """Fills in the grammar's holes."""

    def __init__(self, draw: st.DrawFn, with_numpy: bool) -> None:
        self._draw, self._with_numpy, self._names = draw, with_numpy, itertools.count()

    def pick(self, options: Sequence[Option]) -> Option:
        return self._draw(st.sampled_from(options))

    def form(self, sort: str, depth: int) -> str:
        forms = grammar(self._with_numpy)[sort]
        if depth <= 0 or (depth == 1 and self.pick([True, False, False])):
            forms = [each for each in forms if not HOLE.search(each)]
        return self.filled(self.pick(forms), depth - 1)

    def filled(self, form: str, depth: int) -> str:
        lines = []
        for line in form.replace("#", str(next(self._names))).split(" ; "):
            text = line.lstrip(">")
            # Python 3.11 takes no quotes of the same kind inside an f-string.
            inner = "'" if 'f"' in text else '"'
            text = HOLE.sub(lambda hole: self.form(hole[1], depth).replace('"', inner), text)  # noqa: B023
            lines.append(textwrap.indent(text, "  " * (len(line) - len(line.lstrip(">")))))
        return "\n".join(lines)

    def case(self) -> str:
        depth = self.pick([2, 2, 3])
        match self.pick(range(5)):
            case 0:
                return f"return {self.form('number', depth)}, out"
            case 1:
                return f"return {self.form('bool', depth)}, out"
            case 2:
                lines, picked = [f"ys = {self.form('list', depth)}"], "[len(ys), *ys]"
            case _:
                count = self.pick([1, 2, 3])
                lines, picked = [self.form("statement", depth) for _ in range(count)], SUMMARY
        return "\n".join([*lines, f"picked = {picked}", "return picked[sum(r) % len(picked)], out"])

    def program(self, function: str, cases: list[str]) -> str:
        variables = (
            VARIABLES + 'v = np.array([instance["numbers"][n] for n in r])\n' * self._with_numpy
        )
        parts, calls = ["import numpy as np" * self._with_numpy, PRELUDE], []
        for number, case in enumerate(cases):
            body = textwrap.indent(_needed(variables, case) + case, "    ")
            parts.append(f"def case_{number}(instance, route):\n{body}\n")
            calls.append(f"    if route[0] == {number}: return case_{number}(instance, route)")
        return "\n".join([*parts, "def evaluate(instance, route):", *calls, ENDINGS[function]])


def _needed(variables: str, case: str) -> str:
    """The lines that set what a case reads. The others would only take time to compile."""
    kept, used = [], set(re.findall(r"\w+", case)) | {"out"}
    for line in reversed(variables.strip().split("\n")):
        if not used.isdisjoint(line.partition(" = ")[0].split(", ")):
            kept.append(line)
            used |= set(re.findall(r"\w+", line))
    return "".join(f"{line}\n" for line in reversed(kept))


@st.composite
def instances(draw: st.DrawFn) -> Instance:
    """Mostly everyday numbers, so that a route often gets past the few extreme ones."""

    def column(usual: st.SearchStrategy[Any], rare: st.SearchStrategy[Any]) -> list[Any]:
        values = draw(st.lists(usual, min_size=NODES - 2, max_size=NODES - 2))
        return [*values, draw(rare), draw(rare)]

    chance = draw(st.randoms(use_true_random=True))
    numbers = column(INTEGERS | REALS, EXTREMES | INFINITIES)
    integers, reals = column(INTEGERS, st.sampled_from(_EDGES)), column(REALS, INFINITIES | REALS)
    pools = [numbers, integers, reals, [0, 1, 1.0, True, 2]]
    return {
        **{"numbers": numbers, "integers": integers, "reals": reals, "limit": draw(REALS)},
        "rows": [chance.choices(chance.choice(pools), k=chance.randrange(6)) for _ in range(NODES)],
        "matrix": [[chance.uniform(0, 99) for _ in range(NODES)] for _ in range(NODES)],
        "optional": [chance.choice([None, each]) for each in numbers],
        "names": chance.choices(["N-1", "N-17", "east", "", " S-2.5", "12", "SMALL"], k=NODES),
        "vehicles": [{"capacity": 40}, {"capacity": draw(EXTREMES)}],
    }


@st.composite
def samples(draw: st.DrawFn) -> Sample:
    writer = _Writer(draw, with_numpy=draw(st.sampled_from([False, False, True])))
    function, precompute = writer.pick(["cost", "cost", "check"]), writer.pick([True, True, False])
    source = writer.program(function, [writer.case() for _ in range(CASES)])
    return Sample(function, source, draw(instances()), precompute, draw(st.integers(0, 2**32)))


def _timing(instance: Instance) -> Instance:
    kind = {"working_hours": [0, 900], "shift_limit": 400, "loading_time": 5}
    resting = kind | {"max_driving": 60, "break_duration": 15, "time_cost": 1}
    return {
        **{"depots": CASES, "vehicles": [kind, resting], "lists_vehicles": True},
        "distance_matrix": instance["matrix"],
        "time_windows": [[40 * node, 900] for node in range(NODES)],
        "closed_between": [[[500, 560]]] * NODES,
    }


def compare(sample: Sample, counts: Counter[str]) -> list[str]:
    """The disagreements, in words. What was compared is added to `counts`."""
    code = UserCode("random.py", sample.source, sample.function, (("beside", BESIDE),))
    is_cost, chance, wrong = sample.function == "cost", random.Random(sample.seed), []
    counts["programs"] += 1
    timing = _timing(sample.instance) if READS_TIMES.search(sample.source) else None
    with warnings.catch_warnings(action="ignore"):
        try:
            program = translate(code, sample.instance, sample.precompute, is_cost, timing)
            native = (NativeCost if is_cost else NativeChecker)(program)
        except NotCompilable as refusal:
            counts[f"refused: {refusal.reason}"] += 1
            return []
        counts["compiled"] += 1
        check = IsolatedChecker(code, sample.instance, timing=timing)
        cost = IsolatedCost(code, sample.instance, timing=timing)
        code.calls.made, code.printed._lines = 1000, 0  # no repeated calls, and no printing
        for case, _ in itertools.product(range(CASES), range(ROUTES)):
            route = Route([case, *chance.choices(range(NODES), k=chance.randint(2, 10))], 0)
            if timing:  # the first node again would be a reload
                route[1:] = [node + (node == case) for node in route[1:]]
            route.vehicle = int(chance.random() < 0.2)
            counts["calls"] += 1
            if math.isnan(found := native.answer([route])):
                continue
            counts["answers compared"] += 1
            try:
                expected: Any = cost(route) if is_cost else len(check([route]))
            except InputError as error:
                expected = str(error)
            if found != expected:
                wrong.append(
                    f"route {route[:]}: compiled code gives {found!r}, Python {expected!r}"
                )
    counts["disagreements"] += len(wrong)
    counts["programs that disagree"] += bool(wrong)
    return wrong


def generate(number: int, examine: Callable[[Sample], None], attempts: int = 100) -> None:
    """Examine a program for every few attempts, the same ones for the same number.

    Nothing is shrunk, since a case is a few lines already and each compilation takes a second.
    """
    seen: set[str] = set()

    @seed(number)
    @settings(
        max_examples=attempts,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(samples())
    def unless_seen(sample: Sample) -> None:  # Hypothesis often varies one program only a little
        cases = set(re.split(r"def case_\d", sample.source.partition("def evaluate")[0])[1:])
        if len(cases - seen) > CASES // 2:
            seen.update(cases)
            examine(sample)

    unless_seen()


def run(seconds: float, first_seed: int, out: Path, counts: Counter[str]) -> None:
    deadline = time.monotonic() + seconds

    def examine(sample: Sample) -> None:
        if time.monotonic() < deadline or not counts:
            saved = out / f"{counts['programs']}.json"  # first, in case machine code crashes
            saved.write_text(json.dumps(asdict(sample)), "utf-8")
            if wrong := compare(sample, counts):
                print(f"{saved}: {wrong[0]}", flush=True)
            else:
                saved.unlink()

    for number in itertools.count(first_seed):
        generate(number, examine)
        if time.monotonic() >= deadline:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("disagreements"))
    parser.add_argument("--replay", type=Path, nargs="+", help="saved programs, in place of new")
    options, counts, began = parser.parse_args(), Counter[str](), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MASKSYNTH_CACHE"] = folder
        for path in options.replay or []:
            for line in compare(Sample(**json.loads(path.read_text("utf-8"))), counts)[:1]:
                print(f"{path}: {line}", flush=True)
        if not options.replay:
            options.out.mkdir(parents=True, exist_ok=True)
            run(options.seconds, options.seed, options.out, counts)
    for title in sorted({*counts, "disagreements"}):
        print(f"{title}: {counts[title]}")
    print(f"wall time: {time.monotonic() - began:.0f} s; CPU time: {time.process_time():.0f} s")
    sys.exit(counts["disagreements"] > 0)


if __name__ == "__main__":
    main()
