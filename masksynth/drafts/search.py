"""Finding plans at the edges of some checkers' rules, which is where they differ.

Random plans find the common differences. Then plans of each pattern of verdicts are changed a
little, rare patterns as often as common ones. Where a changed number turns a verdict, bisection
goes to the very edge, so exact ties are reached. Effort is counted in plans, so a seed repeats.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from masksynth.drafts.plans import Plan, Planner, Sketch
from masksynth.drafts.sampler import Cell, Sampler, value_at, with_value, without
from masksynth.specs.subsets import units_of

_FRESH, _ROUNDS, _CHANGES, _BISECTIONS = 700, 20, 100, 40
_MOST_SHRUNK = 60  # smaller plans that are tried in one step


class Verdict(NamedTuple):
    """One checker's, of one plan."""

    allowed: bool
    cost: float


Verdicts = tuple[Verdict, ...]  # one for each checker
Judge = Callable[[Sequence[Plan]], list[Verdicts]]


@dataclass(frozen=True, eq=False)
class Trial:
    sketch: Sketch
    plan: Plan
    verdicts: Verdicts

    @cached_property
    def pattern(self) -> tuple[tuple[bool, bool, int], ...]:
        """Who allows it, who charges for it, and whose charges are equal."""
        costs = [verdict.cost for verdict in self.verdicts]
        return tuple((allowed, cost != 0, costs.index(cost)) for allowed, cost in self.verdicts)


class Edge(NamedTuple):
    """Two plans that are one small change apart, and that some checker tells apart."""

    one: Trial
    other: Trial
    what: str  # has changed
    cell: Cell | None


class Search:
    def __init__(self, sampler: Sampler, judge: Judge, rng: random.Random) -> None:
        self._sampler, self._judge, self._rng = sampler, judge, rng
        self._planner = Planner(sampler.problem)
        self.by_pattern: dict[object, list[Trial]] = defaultdict(list)
        self.edges: list[Edge] = []
        self._wide: list[Edge] = []  # still to be bisected

    def sample(self, count: int) -> None:
        self._tried([self._sampler.fresh() for _ in range(count)])

    def explore(self) -> None:
        self.sample(_FRESH)
        for number in range(_ROUNDS if self.by_pattern else 0):
            if number < _ROUNDS - 4:  # the last rounds finish what is begun
                self._change()
            self._bisect()

    def explore_further(self) -> None:
        self._sampler.go_further()
        self.explore()

    def smallest(self, trial: Trial, is_wanted: Callable[[Trial], bool]) -> Trial:
        """As few stops and trips as leave it wanted."""
        while True:
            sketches = list(self._sampler.smaller(trial.sketch))[:_MOST_SHRUNK]
            if not (kept := [each for each in self._tried(sketches) if each and is_wanted(each)]):
                return trial
            trial = min(kept, key=lambda each: each.plan.size)

    def edges_of(self, checker: int) -> list[tuple[Trial, Trial]]:
        """For each thing that turns its verdict, the smallest plans just inside and just outside.

        Those that differ by a step in one number come first, since they show a limit.
        """
        best: dict[str, Edge] = {}
        for edge in sorted(self.edges, key=lambda e: max(e.one.plan.size, e.other.plan.size)):
            if edge.one.verdicts[checker].allowed != edge.other.verdicts[checker].allowed:
                best.setdefault(edge.what, edge)
        ordered = sorted(best.values(), key=lambda e: (not e.cell, not (e.cell and e.cell.place)))
        return [self._smallest_pair(edge.one, edge.other, checker) for edge in ordered]

    def _smallest_pair(self, one: Trial, other: Trial, checker: int) -> tuple[Trial, Trial]:
        inside, outside = (one, other) if one.verdicts[checker].allowed else (other, one)
        for unit in units_of(inside.sketch.instance):
            served = [each.sketch.stops for each in (inside, outside)]
            if all(unit[0] in stops and len(stops) > len(unit) for stops in served):
                a, b = self._tried([without(each.sketch, unit) for each in (inside, outside)])
                if a and b and a.verdicts[checker].allowed and not b.verdicts[checker].allowed:
                    inside, outside = a, b
        return inside, outside

    def _change(self) -> None:
        groups = list(self.by_pattern.values())
        parents = [self._parent(groups) for _ in range(_CHANGES)]
        changes = [self._sampler.changed(parent.sketch) for parent in parents]
        children = self._tried([change.sketch for change in changes])
        self._note(
            Edge(parent, child, change.what, change.cell)
            for parent, change, child in zip(parents, changes, children, strict=True)
            if child
        )

    def _parent(self, groups: list[list[Trial]]) -> Trial:
        """A small plan, a large one, or one at an edge. Patterns that all share count double."""
        rng = self._rng
        if self.edges and rng.random() < 0.25:
            return rng.choice(rng.choice(self.edges)[:2])
        group = max(rng.choices(groups, k=2), key=len) if rng.random() < 0.5 else rng.choice(groups)
        pick = rng.choice((min, min, max))
        return pick(rng.choices(group, k=4), key=lambda trial: trial.plan.size)

    def _bisect(self) -> None:
        self._rng.shuffle(self._wide)
        taken, self._wide = self._wide[:_BISECTIONS], self._wide[_BISECTIONS : 2 * _BISECTIONS]
        halfway = [with_value(e.one.sketch, e.cell, self._middle(e)) for e in taken if e.cell]
        for edge, middle in zip(taken, self._tried(halfway), strict=True):
            if middle:
                self._note([edge._replace(one=middle), edge._replace(other=middle)])

    def _note(self, edges: Iterable[Edge]) -> None:
        for edge in edges:
            if edge.one.pattern != edge.other.pattern:
                (self.edges if self._middle(edge) is None else self._wide).append(edge)

    def _middle(self, edge: Edge) -> float | None:
        if edge.cell is None:
            return None
        one, other = (value_at(each.sketch, edge.cell) for each in edge[:2])
        return None if None in (one, other) else self._sampler.scales[edge.what].between(one, other)

    def _tried(self, sketches: Sequence[Sketch]) -> list[Trial | None]:
        plans = list(map(self._planner.plan, sketches))
        verdicts = iter(self._judge([plan for plan in plans if plan]))
        trials = [
            Trial(sketch, plan, next(verdicts)) if plan else None
            for sketch, plan in zip(sketches, plans, strict=True)
        ]
        for trial in filter(None, trials):
            self.by_pattern[trial.pattern].append(trial)
        return trials
