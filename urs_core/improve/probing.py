"""Learns what kind of rule the checkers hold, from their answers on routes made for that."""

import math
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.plans import label_of
from urs_core.improve.rules import RAISED, Proxy, Quantity, Rules
from urs_core.improve.scales import typical

PROBE_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 30, 50)
PROBE_ROUTES = 12
FIRST_PAIRS = 24  # for each quantity
CLOSER_PROBES = 120  # for one that the first probes have not ruled out
LARGEST_PAIRED = 14
ROUNDING = 1e-9
FEWEST_VERDICTS = 4  # passes, and as many refusals


def probe_rules(rules: Rules, model: Model, seconds: float = math.inf) -> Rules:
    """The rules with `coupled`, `least_size` and `proxy` measured, as far as `seconds` allow.

    A coupled rule that no probe shows is caught later, when a whole solution is refused.
    """
    if not (rules.checkers and model.jobs) or model.most_routes == 1:
        return rules
    probe = _Probe(rules, model, seconds)
    with suppress(_OutOfTime):
        probe.try_sizes()
        if not model.reloads:  # there checkers judge trips, but the search adds up whole days
            proxy = probe.balance_proxy() if probe.rules.coupled else probe.route_proxy()
            return replace(probe.rules, proxy=proxy)
    return probe.rules


class _OutOfTime(Exception):
    pass


class _Probe:
    """Asks the checkers about test routes. `rules` holds what has been learnt so far."""

    def __init__(self, rules: Rules, model: Model, seconds: float) -> None:
        self.rules, self._model, self._rng = rules, model, random.Random(0)
        self._walk, self._deadline = _nearest_first(model), time.monotonic() + seconds
        self._per_job = 2 if model.pairs else 1
        self._verdicts: list[tuple[Day, bool]] = []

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

    def route_proxy(self) -> Proxy | None:
        """A quantity that is out of the passing range in every route that is refused."""
        model, verdicts = self._model, self._verdicts
        likely = [each for each in quantities(model) if fit_bounds(each, model, verdicts)]
        if not likely:
            return None
        # Size, load and length rise together. Only sizes near a limit tell them apart.
        passed = {len(day.nodes) - 1 for day, passes in verdicts if passes}
        refused = {len(day.nodes) - 1 for day, passes in verdicts if not passes}
        steps = pairwise(sorted(passed | refused))
        edges = [range(a, b + 1) for a, b in steps if {a, b} & passed and {a, b} & refused]
        sizes = [max(size // self._per_job, 1) for edge in edges for size in edge] or [1]
        verdicts += [(day, self._violations([day]) == 0) for day in self._some_routes(sizes)]
        return next(filter(None, (fit_bounds(each, model, verdicts) for each in likely)), None)

    def balance_proxy(self) -> Proxy | None:
        """A quantity in which two routes must be alike to pass together."""
        largest = min(max(len(self._walk) // 2, 1), LARGEST_PAIRED)
        days, model = self._some_routes([*range(1, largest + 1)]), self._model
        candidates, verdicts = quantities(model), list[tuple[Plan, bool]]()
        for count in (FIRST_PAIRS, CLOSER_PROBES):
            pairs = [pair for each in candidates for pair in self._pairs(days, each, count)]
            verdicts += [(pair, self._violations(pair) == 0) for pair in pairs]
            candidates = [each for each in candidates if fit_spread(each, model, verdicts)]
        return fit_spread(candidates[0], model, verdicts) if candidates else None

    def _violations(self, plan: Plan) -> int:
        if time.monotonic() > self._deadline:
            raise _OutOfTime
        return self.rules.violations(plan)

    def _compare(self, plan: Plan) -> tuple[float, bool]:
        """Ask about routes alone and together: the share that pass, and whether counts add up."""
        alone, together = [self._violations([day]) for day in plan], self._violations(plan)
        self._verdicts += [(day, count == 0) for day, count in zip(plan, alone, strict=True)]
        passing = [day for day, count in zip(plan, alone, strict=True) if count == 0]
        coupled = RAISED in alone or (together == 0) != (len(passing) == len(plan))
        if coupled or (len(passing) > 1 and self._violations(passing) != 0):
            self.rules = replace(self.rules, coupled=True)
        return len(passing) / len(plan), together == sum(alone)

    def _some_routes(self, sizes: list[int]) -> list[Day]:
        chosen = self._rng.choices(sizes, k=CLOSER_PROBES)
        return [day for size in chosen for day in self._cut([size])]

    def _pairs(self, days: list[Day], quantity: Quantity, count: int) -> list[Plan]:
        """Pairs of routes that share no customer, from nearly equal in `quantity` to far apart."""
        ranked, pairs = sorted(days, key=lambda day: quantity.of(self._model, day)), []
        for first in self._rng.choices(range(len(ranked) - 1), k=count):
            second = min(first + int(len(ranked) ** self._rng.random()), len(ranked) - 1)
            pairs.append([ranked[first], ranked[second]])
        return [[a, b] for a, b in pairs if set(a.nodes[1:]).isdisjoint(b.nodes[1:])]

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


def quantities(model: Model) -> list[Quantity]:
    """The number of stops, the total of each column, the length, and that with the service."""
    customers = np.arange(model.nodes) >= model.depots
    columns = [customers, model.deliveries, model.pickups, model.service, *model.columns]
    totals = [np.where(customers, each, 0.0).clip(min=0) for each in columns if each is not None]
    found = [Quantity(each / typical(each), 0.0) for each in totals if each.any()]
    nearest = model.near[model.depots :, :1]
    arc = 2 * typical(model.distances[np.array(model.customers)[:, None], nearest])
    found.append(Quantity(np.zeros(model.nodes), 1 / arc))
    if model.service is not None and model.service.any():
        unit = arc + typical(model.service)
        found.append(Quantity(customers * model.service / unit, 1 / unit))
    return found


def fit_bounds(
    quantity: Quantity, model: Model, verdicts: Sequence[tuple[Day, bool]]
) -> Proxy | None:
    """A proxy, if every refused route lies outside the range that has passed for its kind."""
    values = np.array([quantity.of(model, day) for day, _ in verdicts])
    labels = np.array([label_of(model, day.kind) for day, _ in verdicts])
    passed = np.array([ok for _, ok in verdicts])
    if not _has_enough_of_each(passed):
        return None
    bounds = []
    for label in range(len(model.kinds)):
        good, bad = values[passed & (labels == label)], values[~passed & (labels == label)]
        bounds.append((good.min(initial=math.inf), good.max(initial=-math.inf)))
        if ((bad >= bounds[-1][0] - ROUNDING) & (bad <= bounds[-1][1] + ROUNDING)).any():
            return None
    ends = np.array(bounds)[labels].T
    tried = ~passed & (ends[0] <= ends[1])
    has_low, has_high = (tried & (values < ends[0])).any(), (tried & (values > ends[1])).any()
    if not (has_low or has_high):  # the kind decides
        return None
    anywhere = values[passed].min(), values[passed].max()
    bounds = [each if each[0] <= each[1] else anywhere for each in bounds]
    bounds = [(a if has_low else -math.inf, b if has_high else math.inf) for a, b in bounds]
    return Proxy(quantity.amounts, quantity.per_distance, tuple(bounds))


def fit_spread(
    quantity: Quantity, model: Model, verdicts: Sequence[tuple[Plan, bool]]
) -> Proxy | None:
    """A proxy, if refused pairs of routes differ more than passed ones, in amount or ratio."""
    passed = np.array([ok for _, ok in verdicts])
    if not _has_enough_of_each(passed):
        return None
    least, most = np.sort([[quantity.of(model, day) for day in pair] for pair, _ in verdicts]).T
    for unlike in (most - least, (most - least) / (most + ROUNDING)):
        if unlike[~passed].min() > unlike[passed].max() + ROUNDING:
            max_spread = float((most - least)[passed].max())
            return Proxy(quantity.amounts, quantity.per_distance, ((0.0, max_spread),), max_spread)
    return None


def _has_enough_of_each(passed: np.ndarray) -> bool:
    return bool(FEWEST_VERDICTS <= passed.sum() <= len(passed) - FEWEST_VERDICTS)
