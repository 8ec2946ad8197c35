"""The course of a search: reach a feasible plan, save vehicles if asked, then improve."""

import time

from urs_core.improve.annealing import anneal, polish
from urs_core.improve.effort import Effort
from urs_core.improve.feasibility import complete, reach_feasibility, save_vehicles
from urs_core.improve.model import Model, Plan
from urs_core.improve.population import run_population_if_affordable
from urs_core.improve.rules import Rules
from urs_core.improve.team import OnRound, Team
from urs_core.improve.worker import ScoredPlan

BEFORE_POLISHING = 0.98  # of the effort


class Search:
    """Improves one model, once.

    `on_round` is called on the caller's thread, many times a second, with the share of the effort
    spent and the best feasible plans of the last round. Seconds count from `began`, or from now.
    """

    def __init__(
        self,
        model: Model,
        rules: Rules,
        effort: Effort,
        on_round: OnRound = lambda spent, found: None,
        began: float | None = None,
    ) -> None:
        began = time.monotonic() if began is None else began
        self._team = Team(model, rules, effort, began, on_round)

    @property
    def best(self) -> ScoredPlan | None:
        """The best plan so far that the model and the rules pass."""
        return self._team.best

    @property
    def nearest(self) -> Plan:
        """The first thread's current plan, for when nothing feasible has been found."""
        return self._team.workers[0].current

    def run(self, start: Plan) -> None:
        """Spend the effort. `start` may be empty, incomplete or infeasible."""
        team = self._team
        with team.rounds as rounds:
            team.set_dropping(team.model.may_drop)
            complete(team, start)
            if team.model.may_drop and not team.best:
                complete(team, [])
            reach_feasibility(team, start)
            if team.model.fewest_routes:
                save_vehicles(team)
            if team.best and rounds.spent < BEFORE_POLISHING and not team.model.one_route:
                run_population_if_affordable(team, BEFORE_POLISHING)
            afresh = False
            while team.best and rounds.spent < BEFORE_POLISHING:
                anneal(team, BEFORE_POLISHING, afresh)
                afresh = not afresh
            polish(team)
