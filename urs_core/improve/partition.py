"""Set partitioning: the cheapest way to serve a region with routes that the search has met."""

import ctypes
import os
import random
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse import csc_array

from urs_core.improve.plan import Change, Plan
from urs_core.improve.routes import Route, RouteBook

POOL_SIZE = 30_000
REGION_CUSTOMERS = 200
PRICED_COLUMNS = 12_000
PRICING_ROUNDS = 4
COLUMNS_PER_ROUND = 300
INTEGER_COLUMNS = 300


class _Model(NamedTuple):
    costs: np.ndarray  # [routes]
    serves: csc_array  # [customers, routes]
    uses: np.ndarray  # [fleet limits, routes]
    vehicles: np.ndarray  # [fleet limits]

    def only(self, columns: np.ndarray) -> "_Model":
        return _Model(
            self.costs[columns], self.serves[:, columns], self.uses[:, columns], self.vehicles
        )


class Pool:
    """Routes met on the way. Those of visited solutions are known to fit well with others."""

    def __init__(self, book: RouteBook, rng: random.Random) -> None:
        self._book, self._rng = book, rng
        self._met: dict[Route, None] = {}
        self._visited: dict[Route, None] = {}

    def add(self, routes: Iterable[Route], visited: bool = False) -> None:
        kept = self._visited if visited else self._met
        kept.update(dict.fromkeys(routes))
        if len(kept) > POOL_SIZE:
            for route in list(islice(kept, POOL_SIZE // 2)):
                del kept[route]

    @staticmethod
    def regions(plan: Plan) -> int:
        """How many calls of `recombine` it takes to cover the plan, more or less."""
        return 1 + 2 * (len(plan.route_of) // REGION_CUSTOMERS)

    def recombine(self, plan: Plan, seconds: float) -> Change | None:
        """Replace a region's routes by the best from the pool, within the fleet limits."""
        deadline = time.monotonic() + seconds
        region = plan.region(self._rng.choice(plan.network.customers), REGION_CUSTOMERS)
        if len(region) < 2:
            return None
        columns = self._columns(plan, region)
        model = _model(plan, region, columns)
        incumbent = np.arange(len(region))
        with _stdout_discarded():
            promising = _promising(model, len(region), deadline)
            passed = [index for index in promising if self._book.passes(columns[index])]
            core = np.union1d(incumbent, passed).astype(int)
            chosen = _partition(model.only(core), deadline) if passed else None
        if chosen is None:
            return None
        change = Change(region, [columns[index] for index in core[chosen]])
        return change if plan.extra_cost(change) < -plan.network.tolerance else None

    def _columns(self, plan: Plan, region: list[Route]) -> list[Route]:
        """The region's routes, then the shortest for each other set of its nodes, newest first."""
        inside = {node for route in region for node in route.nodes}.union(plan.network.homes)
        shortest: dict[frozenset[int], Route] = {}
        for route in chain(reversed(self._visited), reversed(self._met)):
            if (
                len(route.nodes) > 1
                and route.feasible is not False
                and inside.issuperset(route.nodes)
            ):
                stops = frozenset(route.nodes)
                if route.length <= shortest.get(stops, route).length:
                    shortest[stops] = route
                if len(shortest) == PRICED_COLUMNS:
                    break
        return [*region, *shortest.values()]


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


def _promising(model: _Model, incumbent: int, deadline: float) -> list[int]:
    """The columns of least reduced cost that could help to beat the first `incumbent`.

    The relaxation is solved on a growing part of the columns, which is far quicker than on all.
    """
    active = np.arange(min(len(model.costs), incumbent + COLUMNS_PER_ROUND))
    reduced, gap = model.costs, 0.0
    for _ in range(PRICING_ROUNDS):
        costs, serves, uses, vehicles = model.only(active)
        relaxed = linprog(
            costs,
            A_ub=uses,
            b_ub=vehicles,
            A_eq=serves,
            b_eq=np.ones(serves.shape[0]),
            options={"time_limit": max(deadline - time.monotonic(), 0), "presolve": False},
        )
        if not relaxed.success:
            break
        reduced = model.costs - relaxed.eqlin.marginals @ model.serves
        reduced -= relaxed.ineqlin.marginals @ model.uses
        gap = model.costs[:incumbent].sum() - relaxed.fun
        if reduced.min() > -1e-7:
            break
        entering = np.argsort(reduced)[:COLUMNS_PER_ROUND]
        active = np.union1d(active, entering)
    best = np.argsort(reduced)[:INTEGER_COLUMNS]
    return best[reduced[best] < gap].tolist() if gap > 1e-9 else []


def _partition(model: _Model, deadline: float) -> np.ndarray | None:
    """Which columns serve everyone once at least cost: bool [routes]."""
    result = milp(
        model.costs,
        integrality=np.ones(len(model.costs)),
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(model.serves, 1, 1),
            LinearConstraint(model.uses, 0, model.vehicles),
        ],
        options={"time_limit": max(deadline - time.monotonic(), 0)},
    )
    return None if result.x is None else result.x > 0.5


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
