"""Learns what kind of rule the checkers hold, from their answers on routes made for that."""

import math
import random
import time
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.rules import RAISED, Rules

PROBE_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 30, 50)
PROBE_ROUTES = 12


def probe_rules(rules: Rules, model: Model, seconds: float = math.inf) -> Rules:
    """The rules with `coupled` and `least_size` measured, as far as `seconds` allow.

    A coupled rule that no probe shows is caught later, when a whole solution is refused.
    """
    if not (rules.checkers and model.jobs) or model.most_routes == 1:
        return rules
    probe = _Probe(rules, model, seconds)
    with suppress(_OutOfTime):
        probe.try_sizes()
    return probe.rules


class _OutOfTime(Exception):
    pass


class _Probe:
    """Asks the checkers about test routes. `rules` holds what has been learnt so far."""

    def __init__(self, rules: Rules, model: Model, seconds: float) -> None:
        self.rules, self._model, self._rng = rules, model, random.Random(0)
        self._walk, self._deadline = _nearest_first(model), time.monotonic() + seconds
        self._per_job = 2 if model.pairs else 1

    def try_sizes(self) -> None:
        """Find out whether routes are judged one by one, and the least size that passes."""
        sizes = [size for size in PROBE_SIZES if size <= len(self._walk)]
        even = [self._cut([size] * PROBE_ROUTES) for size in sizes]
        mixed = [self._cut(self._rng.choices(sizes[:k], k=40)) for k in (3, 8, 13)]
        # Mixed sizes show a coupled rule soonest, which counts if the time runs out.
        outcomes = [self._compare(plan) for plan in [*mixed[::-1], *even] if plan]
        shares = [share for share, _ in outcomes[-len(sizes) :]]
        least = next(n for n, share in zip(sizes, shares, strict=True) if share >= max(shares) / 2)
        unclear = not any(share for share, _ in outcomes) and not all(a for _, a in outcomes)
        coupled = self.rules.coupled or unclear
        self.rules = replace(self.rules, coupled=coupled, least_size=least * self._per_job)

    def _violations(self, plan: Plan) -> int:
        if time.monotonic() > self._deadline:
            raise _OutOfTime
        return self.rules.violations(plan)

    def _compare(self, plan: Plan) -> tuple[float, bool]:
        """Ask about routes alone and together: the share that pass, and whether counts add up."""
        alone, together = [self._violations([day]) for day in plan], self._violations(plan)
        passing = [day for day, count in zip(plan, alone, strict=True) if count == 0]
        coupled = RAISED in alone or (together == 0) != (len(passing) == len(plan))
        if coupled or (len(passing) > 1 and self._violations(passing) != 0):
            self.rules = replace(self.rules, coupled=True)
        return len(passing) / len(plan), together == sum(alone)

    def _cut(self, sizes: list[int]) -> Plan:
        """Routes of these sizes from somewhere on the walk, as many as it has customers for."""
        kinds, shift = self._model.kinds, self._rng.randrange(len(self._walk))
        jobs, plan = self._walk[shift:] + self._walk[:shift], []
        for start, end in pairwise(accumulate(sizes, initial=0)):
            if end <= len(jobs):
                kind = self._rng.randrange(len(kinds))
                stops = [node for job in jobs[start:end] for node in job]
                plan.append(Day(kind, [kinds[kind].depot, *stops]))
        return plan


def _nearest_first(model: Model) -> list[list[int]]:
    """The jobs in the order of a walk that always goes to the nearest."""
    jobs, walk, here = model.jobs, [], 0
    firsts, taken = np.array([job[0] for job in jobs]), np.zeros(len(jobs))
    for _ in range(min(len(jobs), PROBE_SIZES[-1] * PROBE_ROUTES)):
        nearest = int((model.distances[here, firsts] + taken).argmin())
        taken[nearest] = np.inf
        walk.append(jobs[nearest])
        here = walk[-1][-1]
    return walk
