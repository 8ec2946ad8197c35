"""From a search's plans to solutions that the Python checkers have passed."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class Improvement:
    """`best` is the nearest miss if it is not feasible."""

    best: Solution | None
    interrupted: bool = False  # by Ctrl-C
    lacks_vehicles: bool = False  # with more of them, the miss would be a solution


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

    def after_round(spent: float, _: list[ScoredPlan]) -> None:
        nonlocal rescue, effort
        if spare and current.are_wrong():
            raise _Refused
        if rescue and spent >= UNAIDED_SHARE:
            ask, rescue = rescue, None
            incumbent.consider(search.best)
            if not incumbent.serves_all and (found := ask()) and incumbent.offer(found):
                effort = replace(effort, iterations=effort.iterations * (1 - UNAIDED_SHARE))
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
        search = Search(model, current, effort, after_round, began)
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
    if explaining and (routes := _with_any_fleet(model, current, brief)):
        miss = assess(routes)
        return Improvement(miss, lacks_vehicles=not miss.feasible)
    return Improvement(incumbent.best)


def _with_any_fleet(model: Model, rules: Rules, effort: Effort) -> Routes | None:
    """Routes that lack only vehicles, since those explain a failure better than overloaded ones."""
    kinds = tuple(kind if kind.home_of else replace(kind, count=math.inf) for kind in model.kinds)
    if model.one_route or (kinds == model.kinds and model.most_routes == math.inf):
        return None
    search = Search(replace(model, kinds=kinds, most_routes=math.inf), rules, effort)
    search.run([])
    return routes_of(model, search.best.plan) if search.best else None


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

    @property
    def solved(self) -> bool:
        return self.best is not None and self.best.feasible

    @property
    def serves_all(self) -> bool:
        return self.best is not None and self.best.feasible and not self._missed(self.best)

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
        solution = self._assess(routes or ([[0]] if self._model.one_route else []))
        self._seen, self._passed = found, solution.feasible
        self.offer(solution)
        self.next_check = began + (time.monotonic() - began) / ASSESSING_SHARE
        return solution.feasible

    def _order(self, solution: Solution) -> tuple[float, ...]:
        """A sort key, lowest first. A new solution must win by more than rounding."""
        if not solution.feasible:
            return 1, len(solution.violations)
        model, routes = self._model, solution.routes
        sign = -1 if model.prize_first else 1
        margin = 0 if solution is self.best else 1e-11 * abs(solution.objective)
        moving = model.move_cost and model.move_cost * moves_in(model, plan_of(model, routes))
        vehicles = len(routes) * model.fewest_routes
        return 0, self._missed(solution), vehicles, sign * solution.objective + moving + margin

    def _missed(self, solution: Solution) -> int:
        """How many customers are dropped who could be served alone."""
        if not self._model.may_drop:
            return 0
        served = {node for route in solution.routes for node in route}
        return sum(node not in served for node in self._model.required)
