"""Which numbers of customers a mask is tried on, between the fixed ones."""

from itertools import pairwise

import numpy as np
import torch

from masksynth.masks.judge.oracle import Oracle
from masksynth.masks.judge.shrinking import in_tour_order, restricted
from masksynth.masks.judge.walks import Answerer, Walks
from masksynth.specs.subsets import with_customers
from urs_core.instances.batch import Instances

_BANDS = (7, 20, 45, 72, 100)
_TOURS, _MOVES = 16, 9  # that are asked about at every size, and how far into them
_SUSPECTS = 2


def spread_sizes(seed: int) -> list[int]:
    """One size from each band."""
    rng = np.random.default_rng([seed, len(_BANDS)])
    return [int(rng.integers(low, high)) for low, high in pairwise(_BANDS)]


def suspect_sizes(oracle: Oracle, mask: Answerer, walks: Walks, valid: list[bool]) -> list[int]:
    """The sizes at which the mask answers otherwise than at the sizes next to them.

    Whole rollouts at every size would take too long. So the instances of some tours are cut to
    each size, and the mask is asked once. A look-ahead may rightly differ, so this proves nothing.
    """
    rows = _telling_rows(walks, valid)
    if not rows:
        return []
    # Renumbered in the order of their tours, the instances can all be cut alike.
    ones = [walks.instances.select([walks.owner[row]]) for row in rows]
    orders = [in_tour_order(one, walks.tours[row]) for one, row in zip(ones, rows, strict=True)]
    kept = [[node for unit in order for node in unit] for order in orders]
    whole = Instances.concatenate([with_customers(o, [k]) for o, k in zip(ones, kept, strict=True)])
    tours = [
        restricted(oracle.shape, walks.tours[row], nodes) or ()
        for row, nodes in zip(rows, kept, strict=True)
    ]
    depots, unit = whole.depots, oracle.spec.problem.request_size
    answers = torch.stack(
        [walks.answers[r][:, [*range(depots), *k]] for r, k in zip(rows, kept, strict=True)]
    )
    changes: dict[int, float] = {}
    for size in range(3 * unit, whole.customers + 1, unit):
        cut = whole.take_nodes(torch.arange(depots + size).expand(len(rows), -1))
        usable = _solvable(Oracle(oracle.spec, cut), oracle, tours)
        if usable:
            moves = min(_MOVES, size // unit - 2)
            prefixes = torch.tensor([tours[index][: moves + 1] for index in usable])
            given = mask.at_prefixes(cut, torch.tensor(usable), prefixes)
            differs = given != answers[usable, moves, : cut.nodes]
            changes[size] = float(differs[:, depots:].sum() + differs[:, :depots].any(1).sum())
            changes[size] /= len(usable)
    counts = list(changes.values())
    beside = zip([np.inf, *counts], [*counts[1:], np.inf], strict=False)
    jumps = {size: changes[size] - min(each) for size, each in zip(changes, beside, strict=False)}
    return [size for size in sorted(jumps, key=lambda s: -jumps[s])[:_SUSPECTS] if jumps[size] > 0]


def _telling_rows(walks: Walks, valid: list[bool]) -> list[int]:
    """Valid tours of different instances. Those in which the rules bind soonest come first."""
    rows = [row for row, tour in enumerate(walks.tours) if valid[row] and len(tour) > _MOVES + 1]
    if not rows:
        return []
    share = walks.answers[:, _MOVES].float().mean(1)
    balance = (share * (1 - share)).tolist()
    best = {walks.owner[row]: row for row in sorted(rows, key=balance.__getitem__)}
    chosen = sorted(best.values(), key=lambda row: -balance[row])
    return chosen[:_TOURS]


def _solvable(cut: Oracle, whole: Oracle, tours: list[tuple[int, ...]]) -> list[int]:
    """A mask may count on a solution, and leaving customers out can take the last one away."""
    if cut.spec.draws.always_feasible:
        return list(range(len(tours)))
    kept = list(range(cut.shape.depots, cut.shape.nodes))
    shorter = (restricted(whole.shape, tour, kept) for tour in tours)
    return [i for i, tour in enumerate(shorter) if tour and not cut.violations(i, tour)]
