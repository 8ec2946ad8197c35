"""Linear limits on how many customers of each kind can be left, for three reference masks.

A rule is a table: `moves[state][kind]` is the next state, or -1. A limit gives each kind a weight
such that no cycle of states gains any, so all that is left can weigh only so much.
"""

import functools

import numpy as np


def stock_moves(changes, room):
    """A state is the stock aboard."""
    stocks = range(room + 1)
    return [[stock + c if stock + c in stocks else -1 for c in changes] for stock in stocks]


def truck_moves(sizes, room):
    """A state is the room used, and the last kind is taking the next truck."""
    return [[*row, 0] for row in stock_moves(sizes, room)]


def window_moves(limits):
    """A state is each job's recent uses, and a kind the jobs of a stop, both as bits."""
    states, moves = [(0,) * len(limits)], []
    for recent in states:
        moves.append([])
        for kind in range(2 ** len(limits)):
            uses = [2 * past + (kind >> job & 1) for job, past in enumerate(recent)]
            fits = all(u.bit_count() <= most for u, (most, _) in zip(uses, limits, strict=True))
            kept = tuple(u % 2 ** (span - 1) for u, (_, span) in zip(uses, limits, strict=True))
            states += [kept] * (fits and kept not in states)
            moves[-1].append(states.index(kept) if fits else -1)
    return moves


def limit_weights(moves):
    """Rows of whole weights: the faces of the cone of those counts which cycles make."""
    return _faces(tuple(map(tuple, moves))).tolist()


@functools.cache
def _faces(table):
    """Double description: cut the cone of all weights by each cycle that some weight gains on."""
    moves = np.array(table)
    kinds = moves.shape[1]
    lines, rays = np.eye(kinds, dtype=int), np.zeros((0, kinds), dtype=int)
    cycles = np.zeros((0, kinds), dtype=int)
    while gaining := _gaining_cycles(moves, np.concatenate([lines, -lines, rays])):
        for cycle in map(np.array, sorted(gaining, key=lambda counts: (sum(counts), counts))):
            if (lines @ cycle).any() or (rays @ cycle > 0).any():
                lines, rays = _cut(lines, rays, cycles, cycle)
                cycles = np.vstack([cycles, cycle])
    return np.unique(rays, axis=0)


def _cut(lines, rays, cycles, cycle):
    gains = rays @ cycle
    if (along := lines @ cycle).any():
        place = np.flatnonzero(along)[0]
        line, step = lines[place] * np.sign(along[place]), abs(along[place])
        others = np.delete(step * lines - np.outer(along, line), place, 0)
        return _reduced(others), _reduced(np.vstack([step * rays - np.outer(gains, line), -line]))
    tight = (rays @ cycles.T == 0).astype(np.float32)
    up, down = np.flatnonzero(gains > 0), np.flatnonzero(gains < 0)
    first, second = np.nonzero(tight[up] @ tight[down].T >= len(cycle) - len(lines) - 2)
    up, down = up[first], down[second]
    shared = tight[up] * tight[down]
    adjacent = (shared @ tight.T == shared.sum(1, keepdims=True)).sum(1) == 2
    up, down = up[adjacent], down[adjacent]
    new = gains[up, None] * rays[down] - gains[down, None] * rays[up]
    return lines, np.vstack([rays[gains <= 0], _reduced(new)])


def _reduced(rows):
    return rows // np.gcd.reduce(rows, axis=1, keepdims=True)


def _gaining_cycles(moves, weights):
    """The counts of the cycles on each weight's heaviest long walk, where they gain."""
    best, choices = np.zeros((len(moves), len(weights))), []
    for _ in range(3 * len(moves)):
        options = np.where(moves[:, :, None] >= 0, best[moves] + weights.T, -np.inf)
        best, before = options.max(1).clip(min=0), best
        choices.insert(0, np.where(best > 0, options.argmax(1), -1))
    found = set()
    for row in np.flatnonzero((best > before).any(0)):
        states, kinds = [(best - before)[:, row].argmax()], []
        for choice in choices:
            if (kind := choice[states[-1], row]) < 0:
                break
            state, kinds = moves[states[-1], kind], [*kinds, kind]
            if state in states:
                start = states.index(state)
                counts = np.bincount(kinds[start:], minlength=moves.shape[1])
                found |= {tuple(counts)} if counts @ weights[row] > 0 else set()
                states, kinds = states[:start], kinds[:start]
            states.append(state)
    return found
