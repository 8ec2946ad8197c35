"""From a search's plans to solutions that the Python checkers have passed."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from urs_core.decoding.shortlist import Solution
from urs_core.improve.effort import Effort
from urs_core.improve.model import Model
from urs_core.improve.plans import moves_in, plan_of, routes_of
from urs_core.improve.rules import Rules
from urs_core.improve.search import Search
from urs_core.improve.worker import ScoredPlan
from urs_core.instances.plain import Routes

ASSESSING_SHARE = 0.02  # of the time, at most, goes on checking plans that may yet be beaten
EXPLAINING_SHARE = 0.2  # and this much more on saying why none was found
UNAIDED_SHARE = 0.2  # of the effort, after which a search without a solution asks for one
PRICING_SHARE = 0.3  # then goes on letting dropped customers in, where some legs have no road
LAST_PART = 0.25  # of the effort, in which a search that has settled gains little
MARKED_GAIN = 0.01  # if it comes in `STEADY_GAINS` steps or more
STEADY_GAINS = 3
MARKED_LEAP = 0.05  # in fewer, since a settled search has its lucky finds too


@dataclass(frozen=True)
class Improvement:
    """`best` is the nearest miss if it is not feasible."""

    best: Solution | None
    interrupted: bool = False  # by Ctrl-C
    lacks_vehicles: bool = False  # with more of them, the miss would be a solution
    late_gain: float = 0.0  # the share by which its last part improved it, if that was marked


class _Refused(Exception):
    """The rules in use have given a wrong answer."""


class _Rescued(Exception):
    """A solution has come from elsewhere, and the search begins again from it."""


def improve(
    model: Model,
    rules: Sequence[Rules],
    assess: Callable[[Routes], Solution],
    start: Solution | None,
    effort: Effort,
    on_better: Callable[[Solution], None] = lambda solution: None,
    on_progress: Callable[[float, Solution | None], None] = lambda spent, best: None,
    rescue: Callable[[], Solution | None] | None = None,
) -> Improvement:
    """Search from `start`, and return it or a better solution.

    Args:
        model: The problem, as far as the search can test it by itself.
        rules: The rest of it. If the first rules are wrong, or pass what `assess` refuses, the
            next take over.
        assess: Gives a solution's violations and objective, and overrules the search.
        start: It may be incomplete or infeasible. With None, the search begins by insertion.
        effort: With none at all, the search only completes the start.
        on_better: Told of better solutions that `assess` has passed, the last among them.
        on_progress: Told often of the share of the effort spent, and of the best solution.
        rescue: Asked once for another start, if after `UNAIDED_SHARE` of the effort no solution
            serves everyone. Its time counts as the search's.
    """
    began = time.monotonic()
    incumbent = _Incumbent(model, assess, start, on_better)
    if not model.jobs:
        incumbent.consider(ScoredPlan(0, 0, []))
        return Improvement(incumbent.best)
    is_unaided = not effort.is_nil

    def after_round(spent: float, _: list[ScoredPlan]) -> None:
        nonlocal is_unaided, effort
        if spare and current.are_wrong():
            raise _Refused
        trend.note(spent, search.best)
        if is_unaided and spent >= UNAIDED_SHARE:
            is_unaided = False
            incumbent.consider(search.best)
            if share := _aid(model, current, effort, incumbent, rescue):
                effort = replace(effort, iterations=effort.iterations * (1 - share))
                raise _Rescued
        if (
            time.monotonic() >= incumbent.next_check
            and not incumbent.consider(search.best)
            and spare
        ):
            raise _Refused
        on_progress(spent, incumbent.best if incumbent.solved else None)

    spare = list(rules) or [Rules()]
    while spare:
        current = spare.pop(0)
        if spare and current.are_wrong():
            continue
        search, trend = Search(model, current, effort, after_round, began), _Trend()
        try:
            search.run(plan_of(model, incumbent.best.routes) if incumbent.best else [])
            if incumbent.consider(search.best):
                break
        except _Refused:
            continue
        except _Rescued:
            spare.insert(0, current)
        except KeyboardInterrupt:
            incumbent.consider(search.best)
            return Improvement(incumbent.best, interrupted=True)
    if not incumbent.solved:
        incumbent.consider(ScoredPlan(math.inf, math.inf, search.nearest))
    explaining = not (incumbent.solved or effort.is_nil)
    brief = Effort(0, completion_seconds=max(EXPLAINING_SHARE * effort.seconds, 1))
    if incumbent.solved and not effort.is_nil:
        gain = incumbent.gain_over(trend.before) if trend.gains else 0
        marked = MARKED_GAIN if trend.gains >= STEADY_GAINS else MARKED_LEAP
        _fill_room(model, current, brief, incumbent)
        return Improvement(incumbent.best, late_gain=gain if gain >= marked else 0)
    if explaining and (routes := _with_any_fleet(model, current, brief)):
        miss = assess(routes)
        return Improvement(miss, lacks_vehicles=not miss.feasible)
    return Improvement(incumbent.best)


def _aid(
    model: Model,
    rules: Rules,
    effort: Effort,
    incumbent: "_Incumbent",
    rescue: Callable[[], Solution | None] | None,
) -> float:
    """Help a search that does not serve everyone. If it is to begin again, the share spent."""
    if incumbent.serves_all:
        return 0
    if rescue and (found := rescue()) and incumbent.offer(found):
        return UNAIDED_SHARE
    if not (incumbent.best and model.may_drop and model.longest_day < math.inf):
        return 0
    seconds, iterations = PRICING_SHARE * effort.seconds, PRICING_SHARE * effort.iterations
    priced = _with_priced_drops(model)
    search = Search(priced, rules, replace(effort, seconds=seconds, iterations=iterations))
    try:
        search.run(plan_of(model, incumbent.best.routes))
    finally:
        incumbent.consider(search.best)
    return UNAIDED_SHARE + PRICING_SHARE


def _with_priced_drops(model: Model) -> Model:
    """The model in which a required customer is optional, at a price above any detour.

    Dropping breaks no rule, so it never brings in customers whom roads reach only through each
    other. With optional ones, the search lets some in at any cost and repairs the route after.
    """
    penalties = np.full(model.nodes, math.inf) if model.penalties is None else model.penalties
    is_required = np.isinf(penalties)
    price = max(k.distance_cost * model.longest_day / 2 + k.fixed_cost for k in model.kinds) or 1
    price += model.move_cost + 2 * penalties.max(where=~is_required, initial=0)
    penalties = np.where(is_required, price, penalties)
    return replace(model, may_drop=False, fewest_routes=False, penalties=penalties)


def _fill_room(model: Model, rules: Rules, effort: Effort, incumbent: "_Incumbent") -> None:
    """Offer every dropped customer every route: the search looks at only a few at a time."""
    began, missed = time.monotonic(), math.inf
    while incumbent.best and 0 < (left := incumbent.missed(incumbent.best)) < missed:
        search, missed = Search(model, rules, effort, began=began), left
        search.run(plan_of(model, incumbent.best.routes))
        incumbent.consider(search.best)


def _with_any_fleet(model: Model, rules: Rules, effort: Effort) -> Routes | None:
    """Routes that lack only vehicles, since those explain a failure better than overloaded ones."""
    kinds = tuple(kind if kind.home_of else replace(kind, count=math.inf) for kind in model.kinds)
    if model.one_route or (kinds == model.kinds and model.most_routes == math.inf):
        return None
    search = Search(replace(model, kinds=kinds, most_routes=math.inf), rules, effort)
    search.run([])
    return routes_of(model, search.best.plan) if search.best else None


class _Trend:
    """The best plan `before` the last part of a search, and how often it was beaten since."""

    def __init__(self) -> None:
        self.before: ScoredPlan | None = None
        self.gains = 0
        self._latest: ScoredPlan | None = None

    def note(self, spent: float, best: ScoredPlan | None) -> None:
        if spent <= 1 - LAST_PART or self.before is None:
            self.before = best
        else:
            self.gains += best is not self._latest
        self._latest = best


class _Incumbent:
    """Holds the best solution that has been assessed, or the nearest miss."""

    def __init__(
        self,
        model: Model,
        assess: Callable[[Routes], Solution],
        start: Solution | None,
        on_better: Callable[[Solution], None],
    ) -> None:
        self.best, self.next_check = start, -math.inf
        self._model, self._assess, self._on_better = model, assess, on_better
        self._seen: ScoredPlan | None = None
        self._passed = True
        self._no_routes = [[0]] if model.one_route else []

    @property
    def solved(self) -> bool:
        return self.best is not None and self.best.feasible

    @property
    def serves_all(self) -> bool:
        return self.best is not None and self.best.feasible and not self.missed(self.best)

    def offer(self, solution: Solution) -> bool:
        """Keep an assessed solution if it is better, and say whether it was."""
        if self.best is not None and self._order(solution) >= self._order(self.best):
            return False
        self.best = solution
        if solution.feasible:
            self._on_better(solution)
        return True

    def consider(self, found: ScoredPlan | None) -> bool:
        """Assess a plan, and keep it if it is better. False if the Python checkers refuse it."""
        if found is None or found is self._seen:
            return found is None or self._passed
        began = time.monotonic()
        routes = routes_of(self._model, found.plan)
        solution = self._assess(routes or self._no_routes)
        self._seen, self._passed = found, solution.feasible
        self.offer(solution)
        self.next_check = began + (time.monotonic() - began) / ASSESSING_SHARE
        return solution.feasible

    def gain_over(self, earlier: ScoredPlan | None) -> float:
        """By what share the best solution beats a plan: in customers served, or else in value."""
        assert self.best and earlier
        old = self._assess(routes_of(self._model, earlier.plan) or self._no_routes)
        missed, required = self.missed(self.best), len(self._model.required)
        if gained := self.missed(old) - missed:
            return gained / max(required - missed, 1)
        gain = (old.objective - self.best.objective) / (abs(old.objective) or 1)
        return -gain if self._model.prize_first else gain

    def _order(self, solution: Solution) -> tuple[float, ...]:
        """A sort key, lowest first. A new solution must win by more than rounding."""
        if not solution.feasible:
            return 1, len(solution.violations)
        model, routes = self._model, solution.routes
        sign = -1 if model.prize_first else 1
        margin = 0 if solution is self.best else 1e-11 * abs(solution.objective)
        moving = model.move_cost and model.move_cost * moves_in(model, plan_of(model, routes))
        vehicles = len(routes) * model.fewest_routes
        return 0, self.missed(solution), vehicles, sign * solution.objective + moving + margin

    def missed(self, solution: Solution) -> int:
        """How many customers are dropped who could be served alone."""
        if not self._model.may_drop:
            return 0
        served = {node for route in solution.routes for node in route}
        return sum(node not in served for node in self._model.required)
