"""Tuning a guide's `PARAMETERS` with CMA-ES, which costs no token."""

from collections.abc import Callable
from typing import Any

import numpy as np

from masksynth.guides.parameters import parameters_of, with_parameters
from masksynth.sandbox import CandidateError

_POPULATION = 8
_SPREAD = 0.5  # of the first trials, as a share of each value
_SIZE_OF_ZERO = 1.0
_FAILED = 1e6


def tuned(code: str, gap_of: Callable[[str], float], trials: int, seed: int) -> str | None:
    """`code` with better values, or None if `trials` calls of `gap_of` find none."""
    given = parameters_of(code)

    def gap_with(values: dict[str, float]) -> float:
        try:
            return gap_of(with_parameters(code, values))
        except CandidateError:
            return _FAILED

    if not given:
        return None
    if (first_gap := gap_with(given)) == _FAILED:  # a whole number is a count, such as topk's
        given = {name: value for name, value in given.items() if isinstance(value, float)}
        if not given or (first_gap := gap_with(given)) == _FAILED:
            return None
    start = np.array([*given.values()], dtype=float)
    sizes = np.where(start == 0, _SIZE_OF_ZERO, abs(start))

    def values_at(point: np.ndarray) -> dict[str, float]:
        return dict(zip(given, (start + sizes * point[: len(start)]).tolist(), strict=True))

    optimiser = _optimiser(max(len(given), 2), seed)  # it needs two dimensions
    for _ in range(trials // _POPULATION):
        points = optimiser.ask()
        optimiser.tell(points, [gap_with(values_at(point)) for point in points])
    # The mean is the better guess, since the best trial is partly luck.
    for point in optimiser.result.xfavorite, optimiser.result.xbest:
        if point is not None and gap_with(values_at(point)) < first_gap:
            return with_parameters(code, values_at(point))
    return None


def _optimiser(dimensions: int, seed: int) -> Any:
    import cma  # it loads matplotlib

    rng = np.random.default_rng(seed % 2**63)
    options = {
        "popsize": _POPULATION,
        "verbose": -9,
        "seed": np.nan,  # else it seeds numpy's global generator, which runs in threads share
        "randn": lambda *shape: rng.standard_normal(shape),
    }
    return cma.CMAEvolutionStrategy(np.zeros(dimensions), _SPREAD, options)
