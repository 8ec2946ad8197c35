"""Atoms, the smallest tests that a rule is made of, and their truth on many moves at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from masksynth.masks.search.beam import Bits, Indices, pack
from masksynth.masks.search.moves import MoveTable
from masksynth.masks.search.terms import Term

TOLERANCE = 1e-6

Relation = Literal[">", "<", ">=", "<=", "==", "!="]
RELATIONS: tuple[Relation, ...] = (">", "<", ">=", "<=", "==", "!=")

_HUGE = 1e18  # stands in for infinity in matrix products, where 0 × inf would give NaN
_CHUNK = 128  # comparisons at a time, so that their values stay in the processor's cache


@dataclass(frozen=True)
class Comparison:
    """`sum(left)` against `sum(right) + constant`. A boolean term stands alone, against 0."""

    left: tuple[Term, ...]
    right: tuple[Term, ...] = ()
    constant: float = 0.0

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.left + self.right

    @property
    def cost(self) -> float:
        """Flags are cheapest. Numbers are dear, being the easiest things to fit by accident."""
        names = sum(term.cost for term in self.terms)
        if self.terms[0].is_boolean:
            return 0.6 * names
        return names + _cost_of_number(self.constant) + 0.1 * (not self.right)

    def surcharge(self, relation: Relation) -> float:
        """Limits are inclusive, so a rule is seldom right to forbid a tie of measured values."""
        if relation in (">", "<"):
            return 0.0
        if self.terms[0].is_boolean:
            return 0.05
        tie = 0.2 if relation in ("==", "!=") else 0.1
        return tie if all(term.exact for term in self.terms) else 1.5 + tie

    @property
    def tolerance(self) -> float:
        """What to allow for rounding: nothing where no real numbers have been added up."""
        operands = len(self.terms) + (self.constant != 0)
        copied = operands == 2 and all(term.exact for term in self.terms)
        counted = all(term.whole for term in self.terms)
        return 0.0 if operands == 1 or copied or counted else TOLERANCE

    @property
    def relations(self) -> tuple[Relation, ...]:
        if self.terms[0].is_boolean:
            return ">", "<="
        if len(self.terms) <= 2:
            return RELATIONS
        return RELATIONS[:4] if self.terms[0].unit == "count" else RELATIONS[:2]

    def excess(self, table: MoveTable) -> NDArray[np.float64]:
        """By how much the left side is above the right, on every move of the table."""
        left, right = (sum(map(table.values, side)) for side in (self.left, self.right))
        return np.asarray(left - right - self.constant)


@dataclass(frozen=True)
class Atom:
    comparison: Comparison
    relation: Relation

    @property
    def cost(self) -> float:
        return self.comparison.cost + self.comparison.surcharge(self.relation)

    def holds(self, table: MoveTable) -> NDArray[np.bool_]:
        """Its truth on every move of the table."""
        test = self.comparison
        excess = test.excess(table)
        return _truth(self.relation, excess > test.tolerance, excess < -test.tolerance)


Rule = tuple[Atom, ...]  # forbids the moves on which all its atoms hold


class AtomSet:
    """Every atom of some comparisons, numbered, and evaluated together as matrix products."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self._comparisons = comparisons
        by_unit = groupby(comparisons, key=lambda comparison: comparison.left[0].unit)
        self._blocks = [_Block(list(block)) for _, block in by_unit]
        offered = [comparison.relations for comparison in comparisons]
        self._members = {
            relation: np.flatnonzero([relation in relations for relations in offered])
            for relation in RELATIONS
        }
        self._comparison_of = np.concatenate(list(self._members.values()))
        self._relation_of = [each for each, members in self._members.items() for _ in members]
        self.costs = np.array([comparison.cost for comparison in comparisons])[self._comparison_of]
        self.costs += [
            comparisons[index].surcharge(relation)
            for index, relation in zip(self._comparison_of, self._relation_of, strict=True)
        ]
        self.has_number = np.array([c.constant != 0 for c in comparisons])[self._comparison_of]
        self.is_flag = np.array([c.left[0].is_boolean for c in comparisons])[self._comparison_of]

    def __len__(self) -> int:
        return len(self.costs)

    def __getitem__(self, index: int) -> Atom:
        return Atom(self._comparisons[self._comparison_of[index]], self._relation_of[index])

    def bits(self, table: MoveTable, moves: Indices) -> Bits:
        """`[atoms, words]`: where each atom holds among `moves`."""
        above, below = np.concatenate([block.sides(table, moves) for block in self._blocks], axis=1)
        bits = np.concatenate(
            [
                _truth(each, above[members], below[members])
                for each, members in self._members.items()
            ]
        )
        return bits & pack(np.ones(len(moves), dtype=bool))


class _Block:
    """Comparisons over the same few terms, as a matrix of signs."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self._terms = list(dict.fromkeys(term for each in comparisons for term in each.terms))
        column = {term: index for index, term in enumerate(self._terms)}
        self._signs = np.zeros((len(comparisons), len(self._terms) + 1))
        for row, comparison in zip(self._signs, comparisons, strict=True):
            for sign, side in (1, comparison.left), (-1, comparison.right):
                for term in side:
                    row[column[term]] += sign
            row[-1] = -comparison.constant
        self._tolerances = np.array([[comparison.tolerance] for comparison in comparisons])

    def sides(self, table: MoveTable, moves: Indices) -> Bits:
        """`[2, comparisons, words]`: where the left side is above the right, and where below."""
        columns = [*(table.values(term, moves) for term in self._terms), np.ones(len(moves))]
        values = np.clip(columns, -_HUGE, _HUGE)
        chunks = []
        for start in range(0, len(self._signs), _CHUNK):
            excess = self._signs[start : start + _CHUNK] @ values
            tolerance = self._tolerances[start : start + _CHUNK]
            chunks.append([pack(excess > tolerance), pack(excess < -tolerance)])
        return np.concatenate(chunks, axis=1)


def _truth(relation: Relation, above: NDArray, below: NDArray) -> NDArray:
    """A relation's truth from those of `>` and `<`, as booleans or as bits."""
    if relation in (">", "<="):
        return above if relation == ">" else ~above
    if relation in ("<", ">="):
        return below if relation == "<" else ~below
    return above | below if relation == "!=" else ~(above | below)


def _cost_of_number(number: float) -> float:
    if abs(number) in (0, 1):
        return 0.2 + 0.6 * abs(number)
    digits = len(f"{abs(number):.12g}".replace(".", "").strip("0"))
    return 1.0 + 0.3 * digits
