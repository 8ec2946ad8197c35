"""Cover the wrong moves with a few simple rules, none of which blocks a right move.

Rules are sought on samples, and confirmed on the whole table. The right moves that refute one
join the sample, so that the sample soon holds the cases that are hard to get right.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from masksynth.masks.search.atoms import Atom, AtomSet, Rule
from masksynth.masks.search.beam import Beam, Bits, Indices, count
from masksynth.masks.search.moves import Moves, MoveTable

MAX_RULES = 16
MAX_ATOMS = 4
MAX_RULE_COST = 11.0

_RIGHT_SAMPLE = 1024
_WRONG_SAMPLE = 512
_REFUTATIONS = 16  # right moves that join the sample for each refuted rule
_TRIED_AT_ONCE = 8
# Where no rule is right, the search for one would go on for minutes. Effort is counted in atoms
# searched, not in seconds, so that the same labels always give the same mask.
MAX_EFFORT = 1_500_000
_MAX_REFUTED_ROUNDS = 20


@dataclass(frozen=True)
class Cover:
    rules: tuple[Rule, ...]
    missed: int  # wrong moves that no rule blocks

    @property
    def cost(self) -> float:
        return sum(map(_cost, self.rules))

    @property
    def rank(self) -> tuple[bool, float]:
        """Lower is better. Short of a complete cover, a rule must earn its cost in moves."""
        return self.missed > 0, self.cost + 5 * math.log2(1 + self.missed)

    @property
    def has_numbers(self) -> bool:
        """Whether a rule holds a number other than 0, which may fit the labels by accident."""
        return any(atom.comparison.constant for rule in self.rules for atom in rule)


@dataclass(frozen=True)
class _Stage:
    choices: Indices
    max_atoms: int
    min_share: float  # of the wrong moves still open; a rule below it only memorises the labels


def find_cover(
    table: MoveTable, atoms: AtomSet, known: Iterable[Rule], effort: int = MAX_EFFORT
) -> Cover:
    """The simplest rules found that block as many of the table's wrong moves as they can.

    The search starts from those of the `known` rules that block no right move.
    """
    finder = _Finder(table, atoms, effort)
    rules = [rule for rule in known if not (table.allow & finder.blocks([rule])).any()]
    stages = [
        # Rules of flags come first, or wider rules that exploit coincidences would hide them.
        _Stage(np.flatnonzero(atoms.is_flag), MAX_ATOMS, min_share=0.08),
        _Stage(np.arange(len(atoms)), MAX_ATOMS, min_share=0.08),
        # A lone comparison of names is seldom harmless by accident, so it may block little.
        _Stage(np.flatnonzero(~atoms.has_number), 1, min_share=0.005),
    ]
    for stage in stages:
        while len(rules) < MAX_RULES and (rule := finder.next_rule(rules, stage)):
            rules = finder.without_redundancy([*rules, rule])
    missed = table.forbid & ~finder.blocks(rules)
    while not missed.any() and (simpler := finder.simpler(rules)):
        rules = finder.without_redundancy(simpler)
    return Cover(tuple(sorted(rules, key=_cost)), int(missed.sum()))


def _cost(rule: Rule) -> float:
    return sum(atom.cost for atom in rule)


class _Finder:
    def __init__(self, table: MoveTable, atoms: AtomSet, most_effort: int) -> None:
        self._table = table
        self._atoms = atoms
        self._rng = np.random.default_rng(0)  # the labels vary with the seed already
        self._effort, self._most_effort = 0, most_effort
        self._truths: dict[Atom, Moves] = {}
        self._right = atoms.bits(table, self._sample(table.allow, _RIGHT_SAMPLE))

    def blocks(self, rules: Iterable[Rule]) -> Moves:
        blocked = np.zeros(len(self._table), dtype=bool)
        for rule in rules:
            blocked |= np.logical_and.reduce([self._holds(atom) for atom in rule])
        return blocked

    def next_rule(self, rules: list[Rule], stage: _Stage) -> Rule | None:
        """The harmless rule that, for its cost, blocks most of what `rules` leave open."""
        left = self._table.forbid & ~self.blocks(rules)
        if not left.any() or self._effort > self._most_effort:
            return None
        bits = self._atoms.bits(self._table, self._sample(left, _WRONG_SAMPLE))
        rule = self._harmless_rule(bits, stage.choices, stage.max_atoms, MAX_RULE_COST)
        if rule is None or (left & self.blocks([rule])).sum() < stage.min_share * left.sum():
            return None
        return rule

    def without_redundancy(self, rules: list[Rule]) -> list[Rule]:
        """Drop rules that the others make needless, dearest first."""
        for rule in sorted(rules, key=_cost, reverse=True):
            if not self._left_to([rule], rules).any():
                rules = [other for other in rules if other != rule]
        return rules

    def simpler(self, rules: list[Rule]) -> list[Rule] | None:
        """The rules with one or two of them replaced by a cheaper one, if there is such."""
        common = {rule: self._common_atoms(self._left_to([rule], rules)) for rule in rules}
        for old in [*combinations(rules, 2), *combinations(rules, 1)]:
            choices = np.flatnonzero(np.logical_and.reduce([common[rule] for rule in old]))
            new = self._replacement(self._left_to(old, rules), choices, sum(map(_cost, old)))
            if new is not None:
                return [*(rule for rule in rules if rule not in old), new]
        return None

    def _replacement(self, needed: Moves, choices: Indices, limit: float) -> Rule | None:
        """The cheapest harmless rule below `limit` that blocks all of `needed`."""
        everywhere = np.full((len(self._atoms), 1), ~np.uint64(0))
        while rule := self._harmless_rule(everywhere, choices, MAX_ATOMS, limit - 1e-9):
            overlooked = needed & ~self.blocks([rule])
            if not overlooked.any():
                return rule
            fewer = choices[self._common_atoms(overlooked)[choices]]
            if len(fewer) == len(choices):  # a tie that rounding decides both ways
                break
            choices = fewer
        return None

    def _harmless_rule(
        self, wrong: Bits, choices: Indices, depth: int, limit: float
    ) -> Rule | None:
        for _ in range(_MAX_REFUTED_ROUNDS):
            self._effort += len(choices)
            if self._effort > 2 * self._most_effort:
                break
            beam = Beam(wrong, self._right, self._atoms.costs, self._atoms.is_flag)
            finds = beam.search(choices, depth, limit)[:_TRIED_AT_ONCE]
            if not finds:
                break
            rules = [tuple(self._atoms[index] for index in find) for find in finds]
            if not (self._table.allow & self.blocks(rules[:1])).any():
                return rules[0]
            self._learn_from(rules)
        return None

    def _learn_from(self, rules: list[Rule]) -> None:
        """Add right moves that these rules block to the sample."""
        harms = [self._table.allow & self.blocks([rule]) for rule in rules]
        moves = np.unique(np.concatenate([self._sample(harm, _REFUTATIONS) for harm in harms]))
        self._right = np.hstack([self._right, self._atoms.bits(self._table, moves)])

    def _left_to(self, some: Iterable[Rule], rules: list[Rule]) -> Moves:
        """The wrong moves that only `some` of the rules block."""
        chosen = list(some)
        others = (rule for rule in rules if rule not in chosen)
        return self._table.forbid & self.blocks(chosen) & ~self.blocks(others)

    def _common_atoms(self, moves: Moves) -> NDArray[np.bool_]:
        """`[atoms]`: those that hold on all of a sample of `moves`."""
        sample = self._sample(moves, _WRONG_SAMPLE // 4)
        return np.asarray(count(self._atoms.bits(self._table, sample)) == len(sample))

    def _holds(self, atom: Atom) -> Moves:
        if atom not in self._truths:
            self._truths[atom] = atom.holds(self._table)
        return self._truths[atom]

    def _sample(self, moves: Moves, size: int) -> Indices:
        indices = np.flatnonzero(moves)
        return indices if len(indices) <= size else self._rng.choice(indices, size, replace=False)
