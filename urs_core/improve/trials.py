"""Learning what kind of rule the checkers hold, from their verdicts on routes made for that."""

import math
import random
import time
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from urs_core.improve.gauges import Gauge, Quantity, bounded, evened, quantities
from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.rules import RAISED, Rules

TRIAL_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 30, 50)
TRIAL_ROUTES = 12
FIRST_PAIRS = 24  # for each quantity
CLOSER_TRIALS = 120  # for one that the first trials have not ruled out
LARGEST_PAIRED = 14


def examined(rules: Rules, model: Model, seconds: float = math.inf) -> Rules:
    """The rules with `coupled`, `least_size` and `gauge` measured, as far as `seconds` allow.

    A tie between routes that no trial shows is caught later, when a whole solution is refused.
    """
    if not (rules.checkers and model.jobs) or model.most_routes == 1:
        return rules
    trials = _Trials(rules, model, seconds)
    with suppress(_OutOfTime):
        trials.try_sizes()
        if not model.reloads:  # there checkers judge trips, but the search adds up whole days
            gauge = trials.evening_gauge() if trials.rules.coupled else trials.bounding_gauge()
            return replace(trials.rules, gauge=gauge)
    return trials.rules


class _OutOfTime(Exception):
    pass


class _Trials:
    """`rules` holds what has been learnt so far."""

    def __init__(self, rules: Rules, model: Model, seconds: float) -> None:
        self.rules, self._model, self._chance = rules, model, random.Random(0)
        self._walk, self._deadline = _nearest_first(model), time.monotonic() + seconds
        self._per_job = 2 if model.pairs else 1
        self._verdicts: list[tuple[Day, bool]] = []

    def try_sizes(self) -> None:
        """Find out whether routes are judged one by one, and the least size that passes."""
        sizes = [size for size in TRIAL_SIZES if size <= len(self._walk)]
        even = [self._cut([size] * TRIAL_ROUTES) for size in sizes]
        mixed = [self._cut(self._chance.choices(sizes[:k], k=40)) for k in (3, 8, 13)]
        # Mixed sizes show a tie soonest, which counts if the time runs out.
        outcomes = [self._compare(plan) for plan in [*mixed[::-1], *even] if plan]
        shares = [share for share, _ in outcomes[-len(sizes) :]]
        least = next(n for n, share in zip(sizes, shares, strict=True) if share >= max(shares) / 2)
        unclear = not any(share for share, _ in outcomes) and not all(a for _, a in outcomes)
        coupled = self.rules.coupled or unclear
        self.rules = replace(self.rules, coupled=coupled, least_size=least * self._per_job)

    def bounding_gauge(self) -> Gauge | None:
        """A quantity that is out of the passing range in every route that is refused."""
        model, verdicts = self._model, self._verdicts
        likely = [each for each in quantities(model) if bounded(each, model, verdicts)]
        if not likely:
            return None
        # Size, load and length rise together. Only sizes near a limit tell them apart.
        passed = {len(day.nodes) - 1 for day, passes in verdicts if passes}
        refused = {len(day.nodes) - 1 for day, passes in verdicts if not passes}
        steps = pairwise(sorted(passed | refused))
        edges = [range(a, b + 1) for a, b in steps if {a, b} & passed and {a, b} & refused]
        sizes = [max(size // self._per_job, 1) for edge in edges for size in edge] or [1]
        verdicts += [(day, self._violations([day]) == 0) for day in self._some_routes(sizes)]
        return next(filter(None, (bounded(each, model, verdicts) for each in likely)), None)

    def evening_gauge(self) -> Gauge | None:
        """A quantity in which two routes must be alike to pass together."""
        largest = min(max(len(self._walk) // 2, 1), LARGEST_PAIRED)
        days, model = self._some_routes([*range(1, largest + 1)]), self._model
        candidates, verdicts = quantities(model), list[tuple[Plan, bool]]()
        for count in (FIRST_PAIRS, CLOSER_TRIALS):
            pairs = [pair for each in candidates for pair in self._pairs(days, each, count)]
            verdicts += [(pair, self._violations(pair) == 0) for pair in pairs]
            candidates = [each for each in candidates if evened(each, model, verdicts)]
        return evened(candidates[0], model, verdicts) if candidates else None

    def _violations(self, plan: Plan) -> int:
        if time.monotonic() > self._deadline:
            raise _OutOfTime
        return self.rules.violations(plan)

    def _compare(self, plan: Plan) -> tuple[float, bool]:
        """Ask about routes alone and together: the share that pass, and whether counts add up."""
        alone, together = [self._violations([day]) for day in plan], self._violations(plan)
        self._verdicts += [(day, count == 0) for day, count in zip(plan, alone, strict=True)]
        passing = [day for day, count in zip(plan, alone, strict=True) if count == 0]
        tied = RAISED in alone or (together == 0) != (len(passing) == len(plan))
        if tied or (len(passing) > 1 and self._violations(passing) != 0):
            self.rules = replace(self.rules, coupled=True)
        return len(passing) / len(plan), together == sum(alone)

    def _some_routes(self, sizes: list[int]) -> list[Day]:
        chosen = self._chance.choices(sizes, k=CLOSER_TRIALS)
        return [day for size in chosen for day in self._cut([size])]

    def _pairs(self, days: list[Day], quantity: Quantity, count: int) -> list[Plan]:
        """Of routes that share no customer, from those nearly alike to those far apart."""
        ranked, pairs = sorted(days, key=lambda day: quantity.of(self._model, day)), []
        for first in self._chance.choices(range(len(ranked) - 1), k=count):
            second = min(first + int(len(ranked) ** self._chance.random()), len(ranked) - 1)
            pairs.append([ranked[first], ranked[second]])
        return [[a, b] for a, b in pairs if set(a.nodes[1:]).isdisjoint(b.nodes[1:])]

    def _cut(self, sizes: list[int]) -> Plan:
        """Routes of these sizes from somewhere on the walk, as many as it has customers for."""
        kinds, shift = self._model.kinds, self._chance.randrange(len(self._walk))
        jobs, plan = self._walk[shift:] + self._walk[:shift], []
        for start, end in pairwise(accumulate(sizes, initial=0)):
            if end <= len(jobs):
                kind = self._chance.randrange(len(kinds))
                stops = [node for job in jobs[start:end] for node in job]
                plan.append(Day(kind, [kinds[kind].depot, *stops]))
        return plan


def _nearest_first(model: Model) -> list[list[int]]:
    """The jobs in the order of a walk that always goes to the nearest."""
    jobs, walk, here = model.jobs, [], 0
    firsts, taken = np.array([job[0] for job in jobs]), np.zeros(len(jobs))
    for _ in range(min(len(jobs), TRIAL_SIZES[-1] * TRIAL_ROUTES)):
        nearest = int((model.distances[here, firsts] + taken).argmin())
        taken[nearest] = np.inf
        walk.append(jobs[nearest])
        here = walk[-1][-1]
    return walk
