"""One thread's memory, and the calls into the kernel that work on it."""

import ctypes
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from urs_core.improve.begun import keeping_past
from urs_core.improve.kernel import layout
from urs_core.improve.kernel.entry import Kernel
from urs_core.improve.kernel.layout import (
    ADJUSTMENT_PERIOD,
    MOST_SCANNED_ROUTES,
    PENALTIES,
    RULE,
    Memory,
)
from urs_core.improve.kernel.records import blank_array
from urs_core.improve.memory import allocate, kind_records, stop_records, write_model
from urs_core.improve.model import Day, Model, Plan
from urs_core.improve.rules import Rules
from urs_core.improve.scales import STEP, Scales

WEIGHT_SPEED = 0.02
FAST_WEIGHT_SPEED = 0.2
VIOLATED_SHARE = 0.2  # of the iterations should end in violation
COUPLED_ITERATIONS = 25  # iterations for each customer, that meeting a coupled rule may take
COUPLED_DELAY = 4  # and those before its weight begins to move
FIRM_COUPLED_WEIGHT = 10  # long trips
USUAL_WEIGHT = 3.0  # short arcs, for a typical violation


class _Pace(NamedTuple):
    """How a coupled rule's weight moves."""

    rise: float  # the fewest iterations for each customer in which it grows by a factor of e
    violated_share: float
    built_in_lead: float


# With no branch distance, the way back to a feasible plan is hard to find, so it keeps near.
COMPILED_PACE, PYTHON_PACE = _Pace(10, VIOLATED_SHARE, 1), _Pace(1.5, 0.02, 4)


class ScoredPlan(NamedTuple):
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
    """A search on one thread. Call `set_rules` and `load_solution` before `run`."""

    def __init__(
        self, kernel: Kernel, model: Model, scales: Scales, predecessors: np.ndarray, seed: int
    ) -> None:
        self.state = state = Memory()
        self._kernel, self._model, self._scales = kernel, model, scales
        self._rules = Rules()
        self._customers, self._kinds = blank_array(model.nodes, int), kind_records(model)
        self._weights = blank_array(PENALTIES, layout.PenaltyWeight)
        self._current, self._best = _RouteList(state.current, model), _RouteList(state.best, model)
        _RouteList(state.rules.query, model)
        _RouteList(state.timetable.day, model)
        state.attach(customers=self._customers, kinds=self._kinds, weights=self._weights)
        state.near.attach(predecessors=predecessors)
        state.attach(stops=stop_records(model))
        write_model(state, model)
        allocate(state, model)
        state.random, state.run.cooling = seed, 1
        state.goal.missing_cost = 1e4 * scales.trip
        state.goal.omission_weight = scales.omission_weight
        self._weights["step"] = STEP * np.array(scales.amounts)

    def set_rules(self, rules: Rules) -> None:
        """Use these rules from the next `load_solution` on."""
        state, self._rules = self.state, rules
        checkers = blank_array(len(rules.checkers), layout.Callback)
        checkers[:] = [(each.function_address, each.data_address) for each in rules.checkers]
        state.rules.checker_count, state.rules.coupled = len(checkers), rules.coupled
        state.rules.least_size = rules.least_size
        state.rules.query.labelled = True
        if cost := rules.cost:
            state.rules.user_cost = layout.Callback(cost.function_address, cost.data_address)
        one_route = self._model.most_routes == 1
        state.scan.checks_per_route = 128 if one_route else 32 if self._model.pairs else 16
        is_slow = rules.in_python or rules.coupled
        state.scan.max_checks = (128 if one_route else 40) // (3 if is_slow else 1)
        # A compiled call takes less time than a read from a large table.
        cache = 2**20 if rules.in_python else 2**8 if rules.checkers or rules.cost else 1
        state.rules.cache_mask = cache - 1
        lists = MOST_SCANNED_ROUTES + len(self._kinds) + 2
        state.rules.attach(checkers=checkers, cache=blank_array(cache, layout.CacheEntry))
        state.scan.attach(
            insertions=blank_array(lists * state.scan.checks_per_route, layout.Insertion),
            heads=blank_array(lists, int),
            ends=blank_array(lists, int),
        )

    def forbid_violations(self) -> None:
        """Make any violation cost more than leaving a customer out."""
        weights = self._weights
        for name in ("value", "usual", "lowest", "highest"):
            weights[name] = 4 * self.state.goal.missing_cost / weights["step"]

    def weigh_violations_alike(self, cost: float) -> None:
        """Make a typical violation of any kind cost this much."""
        self._weights["value"] = cost / np.array(self._scales.amounts)

    def allow_violations(self, fast: bool, gently: bool) -> None:
        """Reset the penalty weights, which the kernel adjusts from here on.

        `fast` makes it adjust them faster. `gently` is as for `_weigh_coupled_rule`.
        """
        weights, scales = self._weights, self._scales
        usual_cost = USUAL_WEIGHT * scales.arc + self._model.move_cost
        weights["usual"] = usual_cost / np.array(scales.amounts)
        weights["lowest"] = weights["usual"] / 300
        weights["highest"] = 20 * scales.trip / weights["step"]
        weights["share"], weights["fastest"] = VIOLATED_SHARE, 0.5
        weights["share"][RULE] = VIOLATED_SHARE / 2
        if not self._rules.coupled and self._model.most_routes > 1:
            # A count does not say how far off a route is, so a cheap one would merge routes.
            weights["usual"][RULE] = weights["lowest"][RULE] = scales.trip
        weights["value"], weights["streak"] = weights["usual"], 0
        if self._rules.coupled:
            self._weigh_coupled_rule(gently)
        self.state.run.weight_age = 0
        self.state.run.weight_speed = FAST_WEIGHT_SPEED if fast else WEIGHT_SPEED

    def _weigh_coupled_rule(self, gently: bool) -> None:
        """Limit how fast a coupled rule's weight rises. With `gently`, it also starts low and late.

        Meeting such a rule takes some iterations for each route, at any weight. A weight that rises
        faster than that freezes the plan in a poor shape.
        """
        weights, periods = self._weights, self._model.nodes / ADJUSTMENT_PERIOD
        weights["highest"][RULE] = 100 * self._scales.trip
        pace = PYTHON_PACE if self._rules.in_python else COMPILED_PACE
        weights["share"][RULE] = pace.violated_share
        self.state.rules.built_in_lead = pace.built_in_lead
        weights["delay"][RULE] = int(COUPLED_DELAY * periods) if gently else 0
        if not gently:
            # The others rise with it, or the search would meet the rule by breaking them.
            weights["value"] *= FIRM_COUPLED_WEIGHT * self._scales.trip / weights["usual"][RULE]
        weights["fastest"][RULE] = min(0.5, 1 / (pace.rise * periods))
        weights["patience"][RULE] = int(COUPLED_ITERATIONS * periods) + 1

    def load_solution(self, region: Region) -> None:
        """Make the region's routes the current solution, less those that have no vehicle."""
        state = self.state
        state.customer_count, state.most_routes = len(region.customers), region.most_routes
        self._customers[: len(region.customers)] = region.customers
        self._kinds["count"] = region.counts
        self._current.write(keeping_past(self._model, region.plan, region.customers))
        self.run(layout.LOAD_SOLUTION, 0)

    def run(self, action: int, iterations: int) -> None:
        self.state.run.iterations = iterations
        self.state.run.best_rank = self.state.run.best_cost = math.inf
        self._kernel(ctypes.addressof(self.state), action)

    @property
    def current(self) -> Plan:
        return self._current.read()

    @property
    def score(self) -> tuple[float, float]:
        """The rank and cost of the last run's best feasible plan. Infinite if it met none."""
        return self.state.run.best_rank, self.state.run.best_cost

    @property
    def best(self) -> ScoredPlan | None:
        return ScoredPlan(*self.score, self._best.read()) if self.score[1] < math.inf else None


class _RouteList:
    def __init__(self, record: layout.RouteList, model: Model) -> None:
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
