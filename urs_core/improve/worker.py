"""One thread's memory, and the calls into the kernel that work on it."""

import ctypes
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from urs_core.improve.kernel import layout
from urs_core.improve.kernel.entry import Kernel
from urs_core.improve.kernel.layout import FEEDERS, MOST_SCANNED_ROUTES, PRICES, RULE, State
from urs_core.improve.kernel.records import zeros
from urs_core.improve.model import Model, Plan, Trip
from urs_core.improve.rules import Rules
from urs_core.improve.scales import STEP, Scales

SLACK = 1e-6  # or this share of a limit below 1: a fifth of what the checkers allow, at most
REMOVALS = 10.0
STRING_LENGTH = 10.0
MOVE_SHARE = 0.15
PRICE_SPEED = 0.02
HASTY_PRICE_SPEED = 0.2
VIOLATED_SHARE = 0.2
SHORT_ROUTE = 16
SCANNED_NEIGHBOURS = 20
FEW_ROUTES = 16
USUAL_PRICE = 3.0  # short arcs, for a typical violation
JOURNAL_ROOM = 4096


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
    return Region(plan, model.customers, counts, int(min(model.most_routes, most)))


class Worker:
    """A search on one thread. It must `take` a region before it can `run`."""

    def __init__(
        self, kernel: Kernel, model: Model, scales: Scales, feeders: np.ndarray, seed: int
    ) -> None:
        self.state = state = State()
        self._kernel, self._model, self._scales = kernel, model, scales
        self._rules = Rules()
        self._customers, self._kinds = zeros(model.nodes, int), _kinds(model)
        self._prices = zeros(PRICES, layout.Price)
        self._current, self._best = _Listing(state.current, model), _Listing(state.best, model)
        _Listing(state.question, model)
        state.attach(customers=self._customers, kinds=self._kinds, prices=self._prices)
        state.attach(feeders=feeders)
        _describe(state, model)
        _make_room(state, model)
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
        checkers = zeros(len(rules.checkers), layout.Callback)
        checkers[:] = [(each.function_address, each.data_address) for each in rules.checkers]
        state.checker_count, state.coupled = len(checkers), rules.coupled
        state.least_size = rules.least_size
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
            memos=zeros(memos, layout.Memo),
            offers=zeros(lists * state.breadth, layout.Offer),
            heads=zeros(lists, int),
            ends=zeros(lists, int),
        )

    def forbid_violations(self) -> None:
        """Make any violation dearer than leaving a customer out."""
        prices = self._prices
        for name in ("value", "usual", "lowest", "highest"):
            prices[name] = 4 * self.state.absence_price / prices["step"]

    def price_violations(self, hastily: bool) -> None:
        """Let violations in, at prices that the kernel adjusts from here on."""
        prices, scales = self._prices, self._scales
        prices["usual"] = USUAL_PRICE * scales.arc / np.array(scales.amounts)
        prices["lowest"] = prices["usual"] / 300
        prices["highest"] = 20 * scales.trip / prices["step"]
        prices["share"] = VIOLATED_SHARE
        prices["share"][RULE] = VIOLATED_SHARE / 2
        if not self._rules.coupled and self._model.most_routes > 1:
            # A count does not say how far off a route is, so a cheap one would merge routes.
            prices["usual"][RULE] = prices["lowest"][RULE] = scales.trip
        prices["value"] = prices["usual"]
        self.state.age, self.state.price_speed = 0, HASTY_PRICE_SPEED if hastily else PRICE_SPEED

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
        self._record, room = record, 2 * model.nodes + 2
        self._nodes, self._starts, self._kinds = (zeros(room, int) for _ in range(3))
        record.attach(nodes=self._nodes, starts=self._starts, kinds=self._kinds)

    def write(self, plan: Plan) -> None:
        nodes = [node for trip in plan for node in trip.nodes]
        self._record.count = len(plan)
        self._nodes[: len(nodes)] = nodes
        self._starts[1 : len(plan) + 1] = list(accumulate(len(trip.nodes) for trip in plan))
        self._kinds[: len(plan)] = [trip.kind for trip in plan]

    def read(self) -> Plan:
        count = self._record.count
        starts = self._starts[: count + 1].tolist()
        nodes, kinds = self._nodes[: starts[-1]].tolist(), self._kinds[:count].tolist()
        return [Trip(k, nodes[a:b]) for k, (a, b) in zip(kinds, pairwise(starts), strict=True)]


def feeders_of(model: Model, with_depot: bool) -> np.ndarray:
    """int32 [nodes, FEEDERS]. Where there are too few nodes, some stand twice."""
    first = 0 if with_depot else model.depots
    count = max(min(FEEDERS, model.nodes - first - 1), 1)
    if model.reversible and not with_depot and count <= model.near.shape[1]:
        closest = model.near
    else:
        closest = model.closest(count, first, either_way=False)
    return np.ascontiguousarray(closest[:, np.arange(FEEDERS) % count])


def _slack(limit: np.ndarray | float) -> np.ndarray:
    return SLACK * np.minimum(np.abs(limit), 1)


def _kinds(model: Model) -> np.ndarray:
    kinds = zeros(len(model.kinds), layout.Kind)
    for name in ("depot", "fixed_cost", "distance_cost", "opens"):
        kinds[name] = [getattr(kind, name) for kind in model.kinds]
    for name in ("capacity", "closes", "distance_limit", "duration_limit", "shift_limit"):
        kinds[name] = [getattr(kind, name) for kind in model.kinds]
        kinds[name] += _slack(kinds[name])
    return kinds


def _stops(model: Model) -> np.ndarray:
    stops, depots = zeros(model.nodes, layout.Stop), slice(model.depots)
    given = {"drop": model.drops, "pick": model.picks, "service": model.service}
    for name, values in (given | {"prize": model.prizes}).items():
        stops[name] = 0 if values is None else values
    stops["opens"], stops["closes"] = (0, math.inf) if model.windows is None else model.windows.T
    stops["closes"] += _slack(stops["closes"])
    stops["required"] = True if model.penalties is None else np.isinf(model.penalties)
    stops["penalty"] = 0 if model.penalties is None else model.penalties
    stops["penalty"][stops["required"]] = 0
    stops["remoteness"] = (model.distances[depots] + model.distances[:, depots].T).min(0)
    stops["partner"] = -1
    for pair in map(list, model.pairs):
        stops["partner"][pair] = pair[::-1]
        stops["required"][pair] = stops["required"][pair].any()
        stops["is_delivery"][pair[1]] = True
    return stops


def _describe(state: State, model: Model) -> None:
    nodes, kinds = model.nodes, model.kinds
    barred = np.zeros((len(kinds), nodes), bool)
    for row, kind in zip(barred, kinds, strict=True):
        if kind.may_serve is not None:
            row[:] = [node not in kind.may_serve for node in range(nodes)]
    times = model.distances if model.times is None else model.times
    state.attach(distances=model.distances, times=times, near=model.near)
    state.attach(stops=_stops(model), barred=barred)
    state.nodes, state.near_count, state.kind_count = nodes, model.near.shape[1], len(kinds)
    state.across, state.down = (nodes, 1) if model.symmetric else (1, nodes)
    state.min_prize = float(model.min_prize - _slack(model.min_prize))
    state.restricted, state.reversible = bool(barred.any()), model.reversible
    state.windows = model.windows is not None
    state.timed = state.windows or any(min(k.duration_limit, k.closes) < math.inf for k in kinds)
    state.shifts = any(kind.shift_limit < math.inf for kind in kinds)
    state.limited_length = any(kind.distance_limit < math.inf for kind in kinds)
    state.ordered_loads = model.picks is not None
    state.deliveries_first, state.paired = model.deliveries_first, bool(model.pairs)
    state.optional = model.penalties is not None
    state.prize_first, state.fewest_routes = model.prize_first, model.fewest_routes


def _make_room(state: State, model: Model) -> None:
    nodes = model.nodes
    routes = nodes + len(model.kinds) + 1
    links = nodes + routes
    state.attach(
        links=zeros(links, layout.Link),
        old_links=zeros(links, layout.Link),
        touched_links=zeros(links, int),
        summaries=zeros(links, layout.Summary),
        routes=zeros(routes, layout.Route),
        old_routes=zeros(routes, layout.Route),
        touched_routes=zeros(routes, int),
        pool=zeros(nodes, int),
        keys=zeros(nodes, float),
        sequence=zeros(nodes, int),
        detours=zeros(nodes + 2, float),
        least_detours=zeros(nodes + 2, float),
    )
    state.tour.journal_room = JOURNAL_ROOM
    state.tour.attach(
        order=zeros(nodes, int),
        position=zeros(nodes, int),
        queue=zeros(nodes, int),
        queued=zeros(nodes, bool),
        journal=zeros(2 * JOURNAL_ROOM, int),
    )
