"""Guessing from the checker's past answers which routes are not worth asking it about."""

import math
from bisect import insort
from collections.abc import Sequence
from operator import gt

# A ceiling is set once this many routes should have passed above it, and none did.
MISSING_PASSES = 8
NEAR_THE_TOP = 0.93
MEMORY = 100


class Ceilings:
    """For each measure of a route (its length, a total of an attribute), how high it may go.

    Nothing is known about the constraints. A measure gets a ceiling when the checker keeps
    refusing routes that take it above any route it has passed. A wrong ceiling can only hide
    good routes, and does so only until the next `forget`.
    """

    def __init__(self, measures: int) -> None:
        self.passed = [-math.inf] * measures
        self.barred = [math.inf] * measures
        self._refused: list[list[float]] = [[] for _ in range(measures)]
        self._suspicion = [0] * measures
        self._pass_rate_near_top = [1.0] * measures

    def exceeded_by(self, measures: Sequence[float]) -> bool:
        """Whether some measure is higher than in any route that has passed."""
        return any(map(gt, measures, self.passed))

    def learn(self, measures: Sequence[float], feasible: bool) -> None:
        rates = self._pass_rate_near_top
        if not self.exceeded_by(measures):
            for index, value in enumerate(measures):
                if value > NEAR_THE_TOP * self.passed[index]:
                    rates[index] += (feasible - rates[index]) / MEMORY
            return
        higher = [index for index, value in enumerate(measures) if value > self.passed[index]]
        if feasible:
            for index in higher:
                self._lift(index, measures[index])
            return
        # Measures rise together, so blame only the one that has accompanied the most refusals.
        for index in higher:
            self._suspicion[index] += 1
        culprit = max(higher, key=self._suspicion.__getitem__)
        refused = self._refused[culprit]
        insort(refused, measures[culprit])
        needed = int(MISSING_PASSES / max(rates[culprit], 1 / MEMORY))
        if len(refused) > needed:
            self.barred[culprit] = refused[needed]

    def forget(self) -> None:
        for index, highest in enumerate(self.passed):
            self._lift(index, highest)

    def _lift(self, index: int, value: float) -> None:
        self.passed[index] = value
        self.barred[index] = math.inf
        self._refused[index].clear()
