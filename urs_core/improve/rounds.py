"""The threads that spend a search's effort, in rounds."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from urs_core.improve.effort import Effort
from urs_core.improve.worker import SearchWorker

ROUNDS = 150
ROUND_SECONDS = (0.02, 0.2)
ROUND_ITERATIONS = (20, 20_000)
LATE_SECONDS = 0.2


class Rounds:
    """Runs workers side by side, and keeps count of the effort. Use it in a `with` block.

    Workers never run on the calling thread, which stays free to hear Ctrl-C and watch the clock.
    """

    def __init__(self, effort: Effort, began: float, workers: Sequence[SearchWorker]) -> None:
        self.iterations = 0
        self._effort, self._began, self._workers = effort, began, workers
        self.hurried = False  # some plan was finished without asking the checkers
        self._pool = ThreadPoolExecutor(len(workers), "search")

    def __enter__(self) -> "Rounds":
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.state.pause = worker.state.abort = worker.state.hurried = True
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
        """Do something with every worker and its number: to its end, but in a hurry once late."""
        effort = self._effort
        deadline = self._began + (effort.completion_seconds if effort.is_nil else effort.seconds)
        self._release()
        running = [self._pool.submit(task, *each) for each in enumerate(self._workers)]
        self._raise_unless_done("hurried", running, deadline - time.monotonic() + LATE_SECONDS)
        self.hurried = self.hurried or self._workers[0].state.hurried
        for each in running:
            each.result()

    def play(self, action: int, most_iterations: float = math.inf) -> None:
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
        self._release()
        running = [self._pool.submit(worker.run, action, count) for worker in self._workers]
        for flag, longest in (("pause", seconds), ("abort", math.inf)):
            left = min(longest, self._began + effort.seconds - time.monotonic())
            self._raise_unless_done(flag, running, left)
        for each in running:
            each.result()
        self.iterations += max(1, *(worker.state.done for worker in self._workers))

    def _release(self) -> None:
        for worker in self._workers:
            worker.state.pause = worker.state.abort = worker.state.hurried = False

    def _raise_unless_done(self, flag: str, running: Sequence[Future], seconds: float) -> None:
        if wait(running, None if seconds == math.inf else max(seconds, 0)).not_done:
            for worker in self._workers:
                setattr(worker.state, flag, True)


def _within(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])
