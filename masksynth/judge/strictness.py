"""Looking for wrongly blocked moves in large instances, where only a found solution can tell."""

import numpy as np
import torch

from masksynth.judge.cases import Case
from masksynth.judge.completions import completions, owed
from masksynth.judge.oracle import Oracle
from masksynth.judge.walks import Walks

_QUICK_TRIES = 1500  # blocked moves of a batch that are tried on their own route
_FULL_TRIES = 150  # those that then get whole solutions built around them


def wrongly_blocked(oracle: Oracle, walks: Walks, valid: list[bool], seed: int) -> Case | None:
    """Try a sample of the blocked moves of valid tours, by moving the node up in its tour."""
    shape, full_tries = oracle.shape, 0
    for row, step, node in _blocked_sample(oracle, walks, valid, seed):
        index, tour = walks.owner[row], walks.tours[row]
        instance, prefix = oracle.instance(index), (*tour[:step], node)
        if node >= shape.depots and not shape.one_route:
            route = shape.last_route(prefix)
            if not oracle.route_passes(index, [*route, *owed(instance, route)]):
                continue
        for solution in completions(shape, instance, prefix, tour[step:]):
            if solution[: step + 1] == prefix and oracle.surely_passes(index, solution):
                return Case("too_strict", walks.instances.select([index]), solution, step)
        full_tries += 1
        if full_tries == _FULL_TRIES:
            break
    return None


def _blocked_sample(oracle: Oracle, walks: Walks, valid: list[bool], seed: int) -> list[list[int]]:
    """(row, index of the stop, node), at most one for each state, so that late states count too."""
    shape, stops = oracle.shape, walks.padded
    nodes = torch.arange(shape.nodes)
    candidates = (stops[:, :, None] == nodes).cumsum(1) == 0
    if shape.depots:
        may_end = shape.optional_customers if shape.one_route else stops >= shape.depots
        own = nodes[: shape.depots] == walks.homes[:, :, None]
        candidates[:, :, : shape.depots] = own & torch.as_tensor(may_end)[..., None]
    asked = (stops[:, 1:] >= 0) & torch.tensor(valid)[:, None]
    blocked = ((candidates & ~walks.answers)[:, :-1] & asked[:, :, None]).numpy()
    rng = np.random.default_rng(seed)
    rows, steps = rng.permutation(np.argwhere(blocked.any(2)))[:_QUICK_TRIES].T
    weights = rng.random((len(rows), shape.nodes)) * blocked[rows, steps]
    weights[:, : shape.depots] *= 1.5  # one node among many, but the one that most faults concern
    return np.stack([rows, steps + 1, weights.argmax(1)], 1).tolist()
