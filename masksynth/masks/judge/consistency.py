"""A mask's answer for a row may depend on nothing but that row."""

import torch

from masksynth.masks.judge.cases import Case
from masksynth.masks.judge.walks import Answerer, Walks, walk
from masksynth.sandbox import CandidateError
from masksynth.specs.ties import nudged
from urs_core.problem.problem import Problem

_MANY_ROWS, _FIRST_STOPS = 1200, 8  # more rows than `solve` has for one instance
_UNREPEATABLE = (
    "the mask gave different answers to the same call, so it is random or keeps state between "
    "calls; compute the answer from the arguments alone"
)
_MIXES_ROWS = (
    "the mask's answer for a row changes with the other rows of the batch: after {tour} it is "
    "different when that row is asked alone. Keep the batch axis: reduce with dim=1, and do not "
    "read row 0 for all rows"
)


def check_row(problem: Problem, mask: Answerer, walks: Walks, row: int) -> None:
    """Raise CandidateError if one tour, walked again alone, gets other answers."""
    step = _first_difference(problem, mask, walks, row)
    if step is None:
        return
    _check_repeatable(problem, mask, walks)
    # Batches of different sizes may round differently, which decides only near ties.
    for copy in nudged(walks.instances):
        again = walk(problem, mask, copy, walks.owner, walks.tours)
        if _first_difference(problem, mask, again, row) is None:
            return
    tour = walks.instances.plain_nodes(walks.tours[row][: step + 1])
    raise CandidateError("error", _MIXES_ROWS.format(tour=tour))


def check_large_batch(problem: Problem, mask: Answerer, walks: Walks) -> None:
    """Raise CandidateError if the tours' first moves get other answers among many more rows."""
    rows = [row % len(walks.tours) for row in range(_MANY_ROWS)]
    owner, scripts = [walks.owner[r] for r in rows], [walks.tours[r][:_FIRST_STOPS] for r in rows]
    many = walk(problem, mask, walks.instances, owner, scripts)
    asked = many.padded[:, 1:] >= 0
    differs = many.answers[:, :-1] != walks.answers[:, : asked.shape[1]][rows]
    for row in (differs.any(2) & asked).any(1).nonzero()[:1, 0].tolist():
        check_row(problem, mask, many, row)


def check_case(problem: Problem, mask: Answerer, case: Case) -> None:
    """Raise CandidateError if a failure seen in a batch does not happen to its row alone."""
    if case.step is None:
        return
    walks = walk(problem, mask, case.instance, [0, 0], [case.tour[: case.step + 1]] * 2)
    _check_repeatable(problem, mask, walks)
    node = case.tour[case.step]
    node = int(walks.homes[0, case.step - 1]) if node < case.instance.depots else node
    if bool(walks.answers[0, case.step - 1, node]) == (case.kind == "too_strict"):
        tour = case.instance.plain_nodes(case.tour[: case.step])
        raise CandidateError("error", _MIXES_ROWS.format(tour=tour))


def _first_difference(problem: Problem, mask: Answerer, walks: Walks, row: int) -> int | None:
    tour, one = walks.tours[row], walks.instances.select([walks.owner[row]])
    asked = len(tour) - 1
    alone = walk(problem, mask, one, [0], [tour]).answers[0, :asked]
    steps = (alone != walks.answers[row, :asked]).any(1).nonzero()
    return int(steps[0]) if len(steps) else None


def _check_repeatable(problem: Problem, mask: Answerer, walks: Walks) -> None:
    first, *others = (
        walk(problem, mask, walks.instances, walks.owner, walks.tours) for _ in range(2)
    )
    asked = first.padded[:, 1:] >= 0
    if not all(torch.equal(first.answers[:, :-1][asked], w.answers[:, :-1][asked]) for w in others):
        raise CandidateError("error", _UNREPEATABLE)
