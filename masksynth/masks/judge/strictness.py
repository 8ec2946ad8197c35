"""Looking for wrongly blocked moves in large instances, where only a found solution can tell."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from masksynth.masks.judge.cases import Case
from masksynth.masks.judge.completions import completions, owed
from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.tree import Flags
from masksynth.masks.judge.walks import Walks
from masksynth.specs import Spec

_QUICK_TRIES = 1500  # blocked moves of a batch that are tried on their own route
_FULL_TRIES = 150  # those that then get whole solutions built around them
_COUNTED_TRIES = 400  # where a share is to be measured
_DEVIATIONS = 3  # by which a sampled share must miss its bound


@dataclass(frozen=True)
class Completeness:
    """The share of right moves that a mask allows, and a blocked one if the spec asks for more."""

    share: float = 1.0
    case: Case | None = None


def completeness(oracle: Oracle, walks: Walks, valid: list[bool], seed: int) -> Completeness:
    """Try a sample of the moves that were blocked along valid tours.

    The share errs in the mask's favour: every allowed move counts as right, and a blocked one as
    wrong only if a solution is found that makes it.
    """
    spec, rng = oracle.spec, np.random.default_rng(seed)
    allowed, blocked = _moves(oracle, walks, valid)
    if spec.min_completeness == 1:
        sample = _one_for_each_state(oracle, walks, blocked, rng)
        return Completeness(case=next(_proven(oracle, walks, sample, _FULL_TRIES), None))
    places = np.flatnonzero(blocked)
    chosen = rng.choice(places, min(len(places), _COUNTED_TRIES), replace=False)
    sample = np.stack(np.unravel_index(chosen, blocked.shape), 1)
    if not (cases := list(_proven(oracle, walks, sample, len(sample)))):
        return Completeness()

    def share(wrong: float) -> float:
        return allowed / (allowed + max(wrong, 0) * len(places) / len(sample))

    deviation = math.sqrt(len(cases) * (1 - len(cases) / len(sample)))
    if share(len(cases) - _DEVIATIONS * deviation) >= spec.min_completeness:
        return Completeness(share(len(cases)))
    remark = too_few(spec, share(len(cases)), walks.instances.customers, "that can be completed")
    return Completeness(share(len(cases)), replace(cases[0], remark=remark))


def too_few(spec: Spec, share: float, customers: int, which: str) -> str:
    if spec.min_completeness == 1:
        return ""
    return (
        f"With {customers} customers it allows only {share:.0%} of the moves {which}, "
        f"and the spec asks for {spec.min_completeness:.0%}."
    )


def _proven(oracle: Oracle, walks: Walks, sample: np.ndarray, most_tries: int) -> Iterator[Case]:
    """Those of the moves (row, index of the state, node) for which a solution is found."""
    shape = oracle.shape
    for row, state, node in sample.tolist():
        index, tour, step = walks.owner[row], walks.tours[row], state + 1
        instance, prefix = oracle.instance(index), (*tour[:step], node)
        if node >= shape.depots and not shape.one_route:
            route = shape.last_route(prefix)
            if not oracle.route_passes(index, [*route, *owed(instance, route)]):
                continue
        elif not shape.one_route and owed(instance, shape.last_route(tour[:step])):
            continue
        for solution in completions(shape, instance, prefix, tour[step:]):
            if solution[: step + 1] == prefix and oracle.surely_passes(index, solution):
                yield Case("too_strict", walks.instances.select([index]), solution, step)
                break
        if not (most_tries := most_tries - 1):
            return


def _moves(oracle: Oracle, walks: Walks, valid: list[bool]) -> tuple[int, Flags]:
    """Along valid tours: how many moves were allowed, and which not, [rows, states, nodes]."""
    shape, stops = oracle.shape, walks.padded
    candidates = _places(walks)[:, None, :] > torch.arange(stops.shape[1])[:, None]
    if shape.depots:
        may_end = shape.optional_customers if shape.one_route else stops >= shape.depots
        own = torch.arange(shape.depots) == walks.homes[:, :, None]
        candidates[:, :, : shape.depots] = own & torch.as_tensor(may_end)[..., None]
    asked = (stops[:, 1:] >= 0) & torch.tensor(valid)[:, None]
    candidates, answers = candidates[:, :-1] & asked[:, :, None], walks.answers[:, :-1]
    return int(np.count_nonzero(candidates & answers)), (candidates & ~answers).numpy()


def _places(walks: Walks) -> torch.Tensor:
    """long [rows, nodes]: the index of each customer's stop, or the tours' length for none."""
    rows, steps = walks.padded.shape
    places = torch.full((rows, walks.instances.nodes + 1), steps)
    return places.scatter(1, walks.padded + 1, torch.arange(steps).expand(rows, -1))[:, 1:]


def _one_for_each_state(
    oracle: Oracle, walks: Walks, blocked: Flags, rng: np.random.Generator
) -> np.ndarray:
    """So that late states count too. In every other one, a node that the tour soon takes anyway."""
    rows, states = rng.permutation(np.argwhere(blocked.any(2)))[:_QUICK_TRIES].T
    weights = rng.random((len(rows), oracle.shape.nodes))
    weights[::2] /= (_places(walks).numpy()[rows] - states[:, None])[::2].clip(min=1)
    weights[:, : oracle.shape.depots] *= 1.5  # one node among many, but most faults concern it
    return np.stack([rows, states, (weights * blocked[rows, states]).argmax(1)], 1)
