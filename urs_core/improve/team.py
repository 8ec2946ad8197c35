"""The threads of one search, the effort that they have spent, and their best plan."""

import math
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace

from urs_core.improve.effort import Effort
from urs_core.improve.kernel.entry import load_kernel
from urs_core.improve.kernel.layout import ANNEAL, KICK, MISSED, PREDECESSORS
from urs_core.improve.memory import predecessors_of
from urs_core.improve.model import Model, Plan
from urs_core.improve.rules import Rules
from urs_core.improve.scales import scales_of
from urs_core.improve.worker import ScoredPlan, SearchWorker, whole_region

OnRound = Callable[[float, list[ScoredPlan]], None]
ROUNDS = 150
ROUND_SECONDS = (0.02, 0.2)
ROUND_ITERATIONS = (20, 20_000)
LATE_SECONDS = 0.2


class Team:
    """What every phase of a search works with.

    Attributes:
        best: The best plan so far that the model and the rules pass.
        whole: All customers, and the vehicles that may still be used.
        action: How the kernel improves a plan of this model.
    """

    def __init__(
        self, model: Model, rules: Rules, effort: Effort, began: float, on_round: OnRound
    ) -> None:
        self.best: ScoredPlan | None = None
        self.model, self.rng, self._on_round = model, random.Random(effort.seed), on_round
        self.scales, self.whole = scales_of(model), whole_region(model, [])
        no_rules = not (rules.checkers or rules.cost)
        kicks = model.is_plain_tour and no_rules and model.nodes > PREDECESSORS + 1
        self.action = KICK if kicks else ANNEAL
        kernel, predecessors = load_kernel(), predecessors_of(model, with_depot=kicks)
        # Threads that call Python would only wait for each other.
        self.workers = [
            SearchWorker(kernel, model, self.scales, predecessors, self.rng.getrandbits(64))
            for _ in range(1 if rules.in_python else effort.threads)
        ]
        self.rounds = Rounds(effort, began, self.workers)
        self._set_rules(rules)

    @property
    def serves_all(self) -> bool:
        """Whether there is a best plan, with every required customer."""
        return self.best is not None and (not self.model.may_drop or self.best.rank < MISSED)

    def set_dropping(self, dropping: bool) -> None:
        """While dropping, no violation is allowed: a customer who fits nowhere is left out."""
        for worker in self.workers:
            worker.state.goal.dropping = dropping

    def load_solution(self, plan: Plan, workers: list[SearchWorker] | None = None) -> None:
        """Make `plan` the current solution of all workers, or of some."""
        region, chosen = self.whole._replace(plan=plan), workers or self.workers
        self.rounds.on_each(
            lambda _, worker: worker.load_solution(region) if worker in chosen else None
        )

    def set_temperature(self, temperature: float) -> None:
        for worker in self.workers:
            worker.state.run.temperature, worker.state.run.cooling = temperature, 1

    def forbid_violations(self) -> None:
        for worker in self.workers:
            worker.forbid_violations()

    def allow_violations(self, fast: bool = False, gently: bool = True) -> None:
        for worker in self.workers:
            if worker.state.goal.dropping:
                worker.forbid_violations()
            else:
                worker.allow_violations(fast, gently)

    def collect(self) -> None:
        """Note the best plan of each worker's last run."""
        self.note([found for worker in self.workers if (found := worker.best)])

    def note(self, plans: list[ScoredPlan]) -> None:
        """Keep the best of a round's feasible plans if it is a new best, and report the round."""
        leader = min(plans, default=None)
        if leader and (self.best is None or _beats(leader, self.best)):
            if self._passes_whole(leader.plan):
                self.best = leader
            else:
                plans = []
        self.rules.watch()
        self._on_round(self.rounds.spent, plans)

    def _set_rules(self, rules: Rules) -> None:
        self.rules = rules
        for worker in self.workers:
            worker.set_rules(rules)

    def _passes_whole(self, plan: Plan) -> bool:
        """Whether the checkers pass the plan as a whole.

        If they refuse routes that each passed alone, the rules are treated as coupled from here on.
        """
        unchecked = self.rounds.skip_checks
        if not self.rules.checkers or (self.rules.coupled and not unchecked):
            return True
        if self.rules.violations(plan) == 0:
            return True
        if unchecked:  # so the refusal does not show that the rules are coupled
            return False
        self._set_rules(replace(self.rules, coupled=True))
        self.allow_violations()
        self.load_solution(self.best.plan if self.best else plan)
        return False


def _beats(found: ScoredPlan, known: ScoredPlan) -> bool:
    if not math.isclose(found.rank, known.rank, rel_tol=1e-11):
        return found.rank < known.rank
    return found.cost + 1e-11 * abs(found.cost) < known.cost


class Rounds:
    """Runs workers side by side, and keeps count of the effort. Use it in a `with` block.

    Workers never run on the calling thread, which stays free to hear Ctrl-C and watch the clock.
    """

    def __init__(self, effort: Effort, began: float, workers: Sequence[SearchWorker]) -> None:
        self.iterations = 0
        self._effort, self._began, self._workers = effort, began, workers
        self.skip_checks = False  # some plan was finished without asking the checkers
        self._pool = ThreadPoolExecutor(len(workers), "search")

    def __enter__(self) -> "Rounds":
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.state.run.pause = worker.state.run.abort = worker.state.run.skip_checks = True
        self._pool.shutdown()

    @property
    def spent(self) -> float:
        """The share of the effort that has gone."""
        effort = self._effort
        if effort.is_nil:
            return 1.0
        elapsed = time.monotonic() - self._began
        return min(max(elapsed / effort.seconds, self.iterations / effort.iterations), 1.0)

    def on_each(self, task: Callable[[int, SearchWorker], object]) -> None:
        """Run `task(index, worker)` on every thread. Past the deadline, it skips the checkers."""
        effort = self._effort
        deadline = self._began + (effort.completion_seconds if effort.is_nil else effort.seconds)
        self._clear_flags()
        running = [self._pool.submit(task, *each) for each in enumerate(self._workers)]
        self._set_flag_if_late("skip_checks", running, deadline - time.monotonic() + LATE_SECONDS)
        self.skip_checks = self.skip_checks or self._workers[0].state.run.skip_checks
        for each in running:
            each.result()

    def run_round(self, action: int, most_iterations: float = math.inf) -> None:
        """Run every worker for one short round."""
        effort, seconds = self._effort, math.inf
        if effort.iterations < math.inf:
            usual = _within(effort.iterations / ROUNDS, ROUND_ITERATIONS)
            most_iterations = min(most_iterations, usual)
        else:
            seconds = min(_within(effort.seconds / ROUNDS, ROUND_SECONDS), effort.seconds / 10)
        self.run(action, most_iterations, seconds)

    def run(self, action: int, iterations: float, seconds: float = math.inf) -> None:
        """Run every worker for so many iterations or seconds, or until the effort is spent."""
        effort = self._effort
        count = max(int(min(iterations, effort.iterations - self.iterations, 2**62)), 1)
        self._clear_flags()
        running = [self._pool.submit(worker.run, action, count) for worker in self._workers]
        for flag, longest in (("pause", seconds), ("abort", math.inf)):
            left = min(longest, self._began + effort.seconds - time.monotonic())
            self._set_flag_if_late(flag, running, left)
        for each in running:
            each.result()
        self.iterations += max(1, *(worker.state.run.done for worker in self._workers))

    def _clear_flags(self) -> None:
        for worker in self._workers:
            worker.state.run.pause = worker.state.run.abort = worker.state.run.skip_checks = False

    def _set_flag_if_late(self, flag: str, running: Sequence[Future], seconds: float) -> None:
        if wait(running, None if seconds == math.inf else max(seconds, 0)).not_done:
            for worker in self._workers:
                setattr(worker.state.run, flag, True)


def _within(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])
