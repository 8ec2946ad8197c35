"""One thread's memory, and the calls into the kernel that work on it."""

import ctypes
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from urs_core.improve.filling import describe, kind_records, make_room, stop_records
from urs_core.improve.gauges import Gauge
from urs_core.improve.kernel import layout
from urs_core.improve.kernel.entry import Kernel
from urs_core.improve.kernel.layout import (
    ADJUSTMENT_PERIOD,
    MOST_SCANNED_ROUTES,
    PRICES,
    RULE,
    STRAY,
    Memory,
)
from urs_core.improve.kernel.records import blank_array
from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.rules import Rules
from urs_core.improve.scales import STEP, Scales

REMOVALS = 10.0
STRING_LENGTH = 10.0
MOVE_SHARE = 0.15
PRICE_SPEED = 0.02
HASTY_PRICE_SPEED = 0.2
VIOLATED_SHARE = 0.2
SHORT_ROUTE = 16
SCANNED_NEIGHBOURS = 20
FEW_ROUTES = 16
UNTANGLING = 25  # iterations for each customer, that meeting a rule on all routes may take
TIE_DELAY = 4  # and those before its price begins to move
TIE_RISE = 1.5  # and the fewest in which that grows by a factor of e
TANGLED_SHARE = 0.02
FIRM_TIE_PRICE = 10  # long trips
USUAL_PRICE = 3.0  # short arcs, for a typical violation


class Found(NamedTuple):
    """A feasible plan. Lower ranks are better, and then lower costs."""

    rank: float
    cost: float
    plan: Plan


class Region(NamedTuple):
    """What one thread may change: these customers, with this many vehicles."""

    plan: Plan
    customers: Sequence[int]
    counts: Sequence[int]  # of each kind
    most_routes: int


def whole_region(model: Model, plan: Plan) -> Region:
    most = len(model.customers)
    counts = [int(min(kind.count, most)) for kind in model.kinds]
    customers = sorted(node for job in model.jobs for node in job)
    return Region(plan, customers, counts, int(min(model.most_routes, most)))


class SearchWorker:
    """A search on one thread. It must `take` a region before it can `run`."""

    def __init__(
        self, kernel: Kernel, model: Model, scales: Scales, feeders: np.ndarray, seed: int
    ) -> None:
        self.state = state = Memory()
        self._kernel, self._model, self._scales = kernel, model, scales
        self._rules = Rules()
        self._customers, self._kinds = blank_array(model.nodes, int), kind_records(model)
        self._prices = blank_array(PRICES, layout.FineRate)
        self._current, self._best = _Listing(state.current, model), _Listing(state.best, model)
        _Listing(state.question, model)
        state.attach(customers=self._customers, kinds=self._kinds, prices=self._prices)
        state.attach(feeders=feeders)
        self._stops = stop_records(model)
        state.attach(stops=self._stops)
        describe(state, model)
        make_room(state, model)
        state.random, state.cooling = seed, 1
        state.removals, state.string_length = REMOVALS, STRING_LENGTH
        state.move_share, state.short_route = MOVE_SHARE, SHORT_ROUTE
        state.scanned_neighbours, state.few_routes = SCANNED_NEIGHBOURS, FEW_ROUTES
        state.absence_price = 1e4 * scales.trip
        state.penalty_weight = scales.penalty_weight
        self._prices["step"] = STEP * np.array(scales.amounts)

    def follow(self, rules: Rules) -> None:
        """Use these rules from the next `take` on."""
        state, self._rules = self.state, rules
        checkers = blank_array(len(rules.checkers), layout.Callback)
        checkers[:] = [(each.function_address, each.data_address) for each in rules.checkers]
        state.checker_count, state.coupled = len(checkers), rules.coupled
        state.least_size = rules.least_size
        self._set_gauge(rules.gauge)
        state.question.labelled, state.question.by_trips = True, not rules.in_python
        if rules.cost:
            state.surcharger = layout.Callback(rules.cost.function_address, rules.cost.data_address)
        one_route = self._model.most_routes == 1
        state.breadth = 128 if one_route else 32 if self._model.pairs else 16
        state.patience = (128 if one_route else 40) // (
            3 if rules.in_python or rules.coupled else 1
        )
        memos = 2**20 if rules.in_python else 2**15 if rules.checkers or rules.cost else 1
        state.memo_mask = memos - 1
        lists = MOST_SCANNED_ROUTES + len(self._kinds) + 2
        state.attach(
            checkers=checkers,
            memos=blank_array(memos, layout.Memo),
            offers=blank_array(lists * state.breadth, layout.Offer),
            heads=blank_array(lists, int),
            ends=blank_array(lists, int),
        )

    def _set_gauge(self, gauge: Gauge | None) -> None:
        state = self.state.gauge
        state.present, state.trusted, state.per_distance = gauge is not None, False, 0
        if gauge:
            self._stops["weight"][: len(gauge.weights)] = gauge.weights
            state.per_distance, state.width = gauge.per_distance, gauge.width
            state.attach(bands=np.array(list(gauge.bands), np.dtype(layout.Band)))

    def forbid_violations(self) -> None:
        """Make any violation dearer than leaving a customer out."""
        prices = self._prices
        for name in ("value", "usual", "lowest", "highest"):
            prices[name] = 4 * self.state.absence_price / prices["step"]

    def price_violations(self, hastily: bool, gently: bool) -> None:
        """Let violations in, at prices that the kernel adjusts from here on."""
        prices, scales = self._prices, self._scales
        prices["usual"] = (USUAL_PRICE * scales.arc + self._model.move_cost) / np.array(
            scales.amounts
        )
        prices["lowest"] = prices["usual"] / 300
        prices["highest"] = 20 * scales.trip / prices["step"]
        prices["share"], prices["fastest"] = VIOLATED_SHARE, 0.5
        prices["share"][RULE] = VIOLATED_SHARE / 2
        if not self._rules.coupled and self._model.most_routes > 1:
            # A count does not say how far off a route is, so a cheap one would merge routes.
            prices["usual"][RULE] = prices["lowest"][RULE] = scales.trip
        prices["value"], prices["streak"] = prices["usual"], 0
        if self._rules.coupled:
            self._price_tie(gently)
        self.state.age, self.state.price_speed = 0, HASTY_PRICE_SPEED if hastily else PRICE_SPEED

    def _price_tie(self, gently: bool) -> None:
        """Untangling takes some iterations for each route, at any price.

        A price that outruns it freezes the plan in a poor shape. A gentle one begins low and late.
        """
        prices, periods = self._prices, self._model.nodes / ADJUSTMENT_PERIOD
        prices["highest"][RULE], prices["share"][RULE] = 100 * self._scales.trip, TANGLED_SHARE
        prices["delay"][RULE] = int(TIE_DELAY * periods) if gently else 0
        if not gently:
            # The others rise with it, or the search would meet the rule by breaking them.
            prices["value"] *= FIRM_TIE_PRICE * self._scales.trip / prices["usual"][RULE]
        prices["fastest"][RULE] = min(0.5, 1 / (TIE_RISE * periods))
        prices["patience"][[RULE, STRAY]] = int(UNTANGLING * periods) + 1

    def take(self, region: Region) -> None:
        """Stand on the region's routes, less those for which there is no vehicle."""
        state = self.state
        state.customer_count, state.most_routes = len(region.customers), region.most_routes
        self._customers[: len(region.customers)] = region.customers
        self._kinds["count"] = region.counts
        self._current.write(region.plan)
        self.run(layout.TAKE, 0)

    def run(self, action: int, iterations: int) -> None:
        self.state.iterations = iterations
        self.state.best_rank = self.state.best_cost = math.inf
        self._kernel(ctypes.addressof(self.state), action)

    @property
    def current(self) -> Plan:
        return self._current.read()

    @property
    def score(self) -> tuple[float, float]:
        """The rank and cost of the last run's best feasible plan. Infinite if it met none."""
        return self.state.best_rank, self.state.best_cost

    @property
    def best(self) -> Found | None:
        return Found(*self.score, self._best.read()) if self.score[1] < math.inf else None


class _Listing:
    def __init__(self, record: layout.Listing, model: Model) -> None:
        self._record, room = record, 4 * model.nodes + 4
        self._nodes, self._starts, self._kinds = (blank_array(room, int) for _ in range(3))
        record.attach(nodes=self._nodes, starts=self._starts, kinds=self._kinds)

    def write(self, plan: Plan) -> None:
        nodes = [node for day in plan for node in day.nodes]
        self._record.count = len(plan)
        self._nodes[: len(nodes)] = nodes
        self._starts[1 : len(plan) + 1] = list(accumulate(len(day.nodes) for day in plan))
        self._kinds[: len(plan)] = [day.kind for day in plan]

    def read(self) -> Plan:
        count = self._record.count
        starts = self._starts[: count + 1].tolist()
        nodes, kinds = self._nodes[: starts[-1]].tolist(), self._kinds[:count].tolist()
        return [Day(k, nodes[a:b]) for k, (a, b) in zip(kinds, pairwise(starts), strict=True)]
