"""Set partitioning: the cheapest way to serve a region with routes that the search has met."""

import ctypes
import os
import random
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse import csc_array

from urs_core.improve.plan import Change, Plan
from urs_core.improve.routes import Route

POOL_SIZE = 20_000
REGION_CUSTOMERS = 200
RELAXED_COLUMNS = 3_000
INTEGER_COLUMNS = 400


class _Model(NamedTuple):
    costs: np.ndarray  # [routes]
    serves: csc_array  # [customers, routes]
    uses: np.ndarray  # [fleet limits, routes]
    vehicles: np.ndarray  # [fleet limits]


class Pool:
    """The shortest checked route for each depot and set of customers, most recently seen last."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._routes: dict[frozenset[int], Route] = {}

    def add(self, routes: Iterable[Route]) -> None:
        for route in routes:
            if len(route.nodes) > 1:
                stops = frozenset(route.nodes)
                known = self._routes.pop(stops, route)
                self._routes[stops] = known if known.length <= route.length else route
        if len(self._routes) > POOL_SIZE:
            self._routes = dict(list(self._routes.items())[POOL_SIZE // 2 :])

    @staticmethod
    def regions(plan: Plan) -> int:
        """How many calls of `recombine` it takes to cover the plan, more or less."""
        return 1 + 2 * (len(plan.route_of) // REGION_CUSTOMERS)

    def recombine(self, plan: Plan, seconds: float) -> Change | None:
        """Replace a region's routes by the best from the pool, within the fleet limits."""
        deadline = time.monotonic() + seconds
        region = plan.region(self._rng.choice(plan.network.customers), REGION_CUSTOMERS)
        inside = {node for route in region for node in route.nodes}.union(plan.network.homes)
        columns = [route for stops, route in self._routes.items() if stops <= inside]
        if len(region) < 2 or len(columns) <= len(region):
            return None
        columns = region + columns[-RELAXED_COLUMNS:]
        with _stdout_discarded():
            chosen = _solve(_model(plan, region, columns), len(region), deadline)
        return None if chosen is None else Change(region, [columns[index] for index in chosen])


def _model(plan: Plan, region: Sequence[Route], columns: Sequence[Route]) -> _Model:
    network = plan.network
    customers = [node for route in region for node in route.nodes[1:]]
    row = {node: index for index, node in enumerate(customers)}
    rows = [row[node] for route in columns for node in route.nodes[1:]]
    starts = np.cumsum([0] + [len(route.nodes) - 1 for route in columns])
    serves = csc_array((np.ones(len(rows)), rows, starts), shape=(len(customers), len(columns)))

    depots = np.array([route.nodes[0] for route in columns])
    elsewhere = [route.nodes[0] for route in plan.routes if route not in region]
    uses = np.array([np.ones(len(columns))] + [depots == home for home in network.homes])
    vehicles = np.array(
        [network.vehicles - len(elsewhere)]
        + [network.vehicles_per_depot - elsewhere.count(home) for home in network.homes]
    )
    costs = np.array([route.length for route in columns]) / network.longest_arc
    return _Model(costs, serves, uses, np.minimum(vehicles, len(customers)))


def _solve(model: _Model, incumbent: int, deadline: float) -> list[int] | None:
    """Columns that may beat the first `incumbent`, among those of least reduced cost."""
    costs, serves, uses, vehicles = model
    relaxed = linprog(
        costs,
        A_ub=uses,
        b_ub=vehicles,
        A_eq=serves,
        b_eq=np.ones(serves.shape[0]),
        options={"time_limit": max(deadline - time.monotonic(), 0), "presolve": False},
    )
    if not relaxed.success:
        return None
    reduced = relaxed.lower.marginals
    gap = costs[:incumbent].sum() - relaxed.fun
    if gap < 1e-9:
        return None
    if np.allclose(relaxed.x, relaxed.x.round()):
        return np.flatnonzero(relaxed.x > 0.5).tolist()
    best = np.argsort(reduced)[:INTEGER_COLUMNS]
    core = np.union1d(best[reduced[best] < gap], np.arange(incumbent))
    result = milp(
        costs[core],
        integrality=np.ones(len(core)),
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(serves[:, core], 1, 1),
            LinearConstraint(uses[:, core], 0, vehicles),
        ],
        options={"time_limit": max(deadline - time.monotonic(), 0)},
    )
    return None if result.x is None else core[result.x > 0.5].tolist()


@contextmanager
def _stdout_discarded() -> Iterator[None]:
    """HiGHS prints stray lines from C++, whatever its settings, and they would corrupt JSON."""
    kept = os.dup(1)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)
