"""Puts the branch distances of a checker's tests on one scale, whatever their units."""

import itertools
import math
import random
from collections.abc import Callable

import numpy as np

from masksynth.compiler.layout import LAST_GAP, TICKS
from masksynth.compiler.trial import trial_routes
from urs_core.improve.kernel.layout import TICKS_PER_STOP
from urs_core.improve.scales import typical
from urs_core.instances.plain import Instance, Route, Routes

CASES = 128
MOST_STOPS = 400  # in one of them
ROUNDING = 1e-9


def set_scales(sites: np.ndarray, check: Callable[[Routes], object], instance: Instance) -> None:
    """A test's unit is what taking one stop off random routes typically does to its gap.

    Args:
        sites: [tests, SITE_WORDS], which `check` reads and writes.
    """
    rng, seen = random.Random(0), []

    def gaps(routes: Routes) -> np.ndarray:
        sites[:, LAST_GAP] = math.nan
        check(routes)
        return np.where(np.isfinite(sites[:, LAST_GAP]), sites[:, LAST_GAP], math.nan)

    for routes in itertools.islice(trial_routes(instance), CASES if len(sites) else 0):
        if sum(map(len, routes)) <= MOST_STOPS:
            seen.append([gaps(routes), gaps(_less_one_stop(routes, rng))])
    for site, pairs in zip(sites, np.reshape(seen, (len(seen), 2, len(sites))).T, strict=True):
        least = ROUNDING * typical(pairs)
        changes, steps = abs(pairs[0] - pairs[1]), np.diff(np.unique([0, *pairs.ravel()]))
        # One stop may never move a gap, such as that of a number of routes.
        finest = min(steps[steps > least], default=1.0)
        site[TICKS] = TICKS_PER_STOP / typical(changes[changes > least], finest)


def _less_one_stop(routes: Routes, rng: random.Random) -> Routes:
    shorter = [Route(route, getattr(route, "vehicle", None)) for route in routes]
    if len(route := rng.choice(shorter)) > 1:
        del route[rng.randrange(1, len(route))]
    return [each for each in shorter if len(each) > 1] or routes
