"""Beam search for conjunctions, on bitsets. It knows nothing about routing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]  # [..., words]: one bit for each move of a sample
Indices = NDArray[np.intp]

# A conjunction's worth is the moves that it blocks, times this for each unit of its cost.
DISCOUNT = 0.9
_FINDS_PER_BRANCH = 3
_WIDTH = 8
_PLAIN_WIDTH = 4


def pack(truth: NDArray[np.bool_]) -> Bits:
    """Turn `[..., moves]` into `[..., words]`, filling the last word with zeros."""
    octets = np.packbits(truth, axis=-1)
    padded = np.zeros((*octets.shape[:-1], -(-octets.shape[-1] // 8) * 8), np.uint8)
    padded[..., : octets.shape[-1]] = octets
    return padded.view(np.uint64)


def count(bits: Bits) -> NDArray[np.int64]:
    """The number of set bits along the last axis."""
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


@dataclass(frozen=True)
class _Branch:
    atoms: tuple[int, ...]
    cost: float
    hits: int  # wrong moves on which all its atoms hold
    harms: int  # right moves on which they hold
    choices: Indices  # atoms that may still be added
    plain: bool = True  # made of plain atoms only

    @property
    def worth(self) -> float:
        return self.hits * DISCOUNT**self.cost


@dataclass(frozen=True)
class Beam:
    """Finds conjunctions of atoms that hold on many wrong moves and on no right one."""

    wrong: Bits  # [atoms, words]: where each atom holds, among the wrong moves
    right: Bits  # [atoms, words]: the same among the right moves
    costs: NDArray[np.float64]  # [atoms]
    # Plain atoms gain little alone, yet most rules need one. They get places of their own.
    plain: NDArray[np.bool_]  # [atoms]

    def search(self, choices: Indices, depth: int, limit: float) -> list[tuple[int, ...]]:
        """Conjunctions of up to `depth` of `choices` that cost less than `limit`, best first."""
        root = _Branch((), 0.0, self.wrong.shape[1] * 64, self.right.shape[1] * 64, choices)
        branches, finds = [root], list[_Branch]()
        for _ in range(depth):
            grown: list[_Branch] = []
            for branch in branches:
                best = max((find.worth for find in finds), default=0.0)
                for child in self._grow(branch, root, best, limit):
                    (grown if child.harms else finds).append(child)
            branches = _most_promising(grown, root)
        finds.sort(key=lambda find: -find.worth)
        return list(dict.fromkeys(tuple(sorted(find.atoms)) for find in finds))

    def _grow(self, branch: _Branch, root: _Branch, best: float, limit: float) -> list[_Branch]:
        """The branch's best extensions by one atom, among those that might still beat `best`."""
        if branch.worth <= best:
            return []
        choices = branch.choices
        costs = branch.cost + self.costs[choices]
        hits = _count_within(self.wrong, branch.atoms, choices)
        worth = hits * DISCOUNT**costs
        hopeful = (worth > best) & (costs < limit)
        choices, costs, hits = choices[hopeful], costs[hopeful], hits[hopeful]
        worth = worth[hopeful]
        harms = _count_within(self.right, branch.atoms, choices)

        harmless = np.flatnonzero(harms == 0)
        narrower = np.flatnonzero((harms > 0) & (harms < branch.harms))
        promise = _promise(worth[narrower], hits[narrower], harms[narrower], root)
        plain = self.plain[choices] & branch.plain
        picked = [
            *harmless[_largest(worth[harmless], _FINDS_PER_BRANCH)],
            *narrower[_largest(promise, 4 * _WIDTH)],
            *narrower[plain[narrower]],
        ]
        rest = choices[narrower]
        return [
            _Branch((*branch.atoms, int(choices[i])), costs[i], hits[i], harms[i], rest, plain[i])
            for i in picked
        ]


def _most_promising(branches: list[_Branch], root: _Branch) -> list[_Branch]:
    worth, hits, harms = np.reshape([(b.worth, b.hits, b.harms) for b in branches], (-1, 3)).T
    distinct: dict[tuple[int, int], _Branch] = {}
    for index in _largest(_promise(worth, hits, harms, root), len(branches)):
        # Equal counts nearly always mean the same test in other words.
        distinct.setdefault((branches[index].hits, branches[index].harms), branches[index])
    ranked = list(distinct.values())
    return ranked[:_WIDTH] + [each for each in ranked[_WIDTH:] if each.plain][:_PLAIN_WIDTH]


def _count_within(bits: Bits, atoms: tuple[int, ...], choices: Indices) -> NDArray[np.int64]:
    """For each choice, the moves on which it holds together with all of `atoms`."""
    chosen = bits[choices]
    chosen &= np.bitwise_and.reduce(bits[list(atoms)])
    return count(chosen)


def _promise(worth: NDArray, hits: NDArray, harms: NDArray, root: _Branch) -> NDArray[np.float64]:
    """Worth, times the information gained on the way to blocking no right move."""
    return worth * np.log(hits / (hits + harms) * (root.hits + root.harms) / root.hits)


def _largest(values: NDArray, limit: int) -> Indices:
    return np.argsort(-values, kind="stable")[:limit]
