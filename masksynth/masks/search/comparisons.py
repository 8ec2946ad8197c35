"""Enumerate comparisons between short sums of terms that share a unit, cheapest first."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from masksynth.masks.search.atoms import TOLERANCE, Comparison
from masksynth.masks.search.moves import Moves, MoveTable
from masksynth.masks.search.terms import Term

MAX_TERMS = 5  # four added up, and their limit

_MAX_COST = 7.5
_FEW_VALUES = 8
_MAX_FITTED = 200  # comparisons of one unit that are offered constants


@dataclass(frozen=True)
class Reach:
    """How far one tier of the search goes."""

    per_unit: int  # comparisons
    right_terms: int  # on the shorter side
    fit_limits: bool  # whether to look for limits that only the checker's code holds


REACHES = (Reach(8_000, 1, False), Reach(12_000, 2, True), Reach(30_000, 2, True))


def enumerate_comparisons(
    terms: Sequence[Term], table: MoveTable, reach: Reach
) -> list[Comparison]:
    """Comparisons of `terms`, with those of one unit side by side."""
    comparisons = [Comparison((term,)) for term in terms if term.is_boolean]
    scopes = _scopes(terms, table)
    for unit in dict.fromkeys(term.unit for term in terms if not term.is_boolean):
        alike = sorted((term for term in terms if term.unit == unit), key=lambda term: term.cost)
        signed = {term for term in alike if (table.values(term) < 0).any() and not term.unbounded}
        plain = _cheapest(alike, signed, reach)
        comparisons += [*plain, *_with_constants(alike, plain, table, scopes, reach)]
    return comparisons


def _cheapest(terms: Sequence[Term], signed: set[Term], reach: Reach) -> list[Comparison]:
    """All comparisons up to the highest cost at which they are still few enough."""
    for budget in np.arange(_MAX_COST, 0, -0.25):
        splits = (
            split
            for chosen in _selections(terms, budget)
            for split in _splits(chosen, reach.right_terms, not signed.isdisjoint(chosen))
        )
        found = list(islice(splits, reach.per_unit + 1))
        if len(found) <= reach.per_unit:
            break
    return [Comparison(left, right) for left, right in found]


def _selections(
    terms: Sequence[Term], budget: float, chosen: tuple[Term, ...] = ()
) -> Iterator[tuple[Term, ...]]:
    """Subsets of `terms`, which are sorted by cost. Two infinities would give NaN."""
    for index, term in enumerate(terms):
        if term.cost > budget:
            break
        if not (term.unbounded and any(other.unbounded for other in chosen)):
            yield (longer := (*chosen, term))
            if len(longer) < MAX_TERMS:
                yield from _selections(terms[index + 1 :], budget - term.cost, longer)


def _splits(
    terms: tuple[Term, ...], right_terms: int, signed: bool
) -> Iterator[tuple[tuple[Term, ...], tuple[Term, ...]]]:
    """Ways to put terms on two sides. A sum is set against 0 only if it can be negative."""
    if len(terms) == 1 or (signed and len(terms) <= 3):
        yield terms, ()
    for size in range(1, min(right_terms, len(terms) // 2) + 1):
        # With equal sides, fixing the first term on the left leaves out mirror images.
        for right in combinations(terms[1:] if 2 * size == len(terms) else terms, size):
            yield tuple(term for term in terms if term not in right), right


def _with_constants(
    terms: Sequence[Term],
    plain: Sequence[Comparison],
    table: MoveTable,
    scopes: Sequence[Moves],
    reach: Reach,
) -> Iterator[Comparison]:
    """Short comparisons again, against the numbers that the labelled moves suggest."""
    if not reach.fit_limits:
        for term in terms:
            values = _few_values(table.values(term)) if term.exact else []
            yield from (Comparison((term,), (), value) for value in values)
        return
    sums = [Comparison(chosen) for chosen in _selections(terms, 3.5) if len(chosen) > 1]
    short = [each for each in plain if each.right or len(each.terms) == 1]
    for comparison in sorted([*short, *sums], key=lambda each: each.cost)[:_MAX_FITTED]:
        excess = comparison.excess(table)
        exact = all(term.exact for term in comparison.terms)
        constants = (exact and _few_values(excess)) or _limits(excess, table, scopes)
        yield from (replace(comparison, constant=constant) for constant in constants)


def _few_values(values: NDArray[np.float64]) -> list[float]:
    """The integers other than 0 that the values span, if they are few and all the values are."""
    finite = values[np.isfinite(values)]
    if not len(finite) or np.ptp(finite) > 2 * _FEW_VALUES or (finite != finite.round()).any():
        return []
    return [value for value in range(int(finite.min()), int(finite.max()) + 1) if value]


def _scopes(terms: Sequence[Term], table: MoveTable) -> list[Moves]:
    """Where a limit may apply: to all moves, to those to a customer, or between customers."""
    scopes = [np.ones(len(table), dtype=bool)]
    for name in "is_depot", "at_depot":
        scopes += [scopes[-1] & (table.values(term) == 0) for term in terms if term.name == name]
    return scopes


def _limits(values: NDArray[np.float64], table: MoveTable, scopes: Sequence[Moves]) -> list[float]:
    """Round numbers that right moves stay within and some wrong moves pass."""
    limits = set()
    for scope in scopes:
        right, wrong = values[table.allow & scope], values[table.forbid & scope]
        if len(right) and len(wrong):
            for sign in 1, -1:
                highest, passed = (sign * right).max(), (sign * wrong).max()
                limits |= {
                    sign * each for each in _round_above(highest) if each + TOLERANCE < passed
                }
    return sorted(limits)


def _round_above(value: float) -> set[float]:
    """`value` rounded up to one, two and three significant digits."""
    if not TOLERANCE < abs(value) < math.inf:
        return set()
    first = -math.floor(math.log10(abs(value)))
    return {
        round(math.ceil((value - TOLERANCE) * 10.0**digits) / 10.0**digits, digits)
        for digits in range(first, first + 3)
    }
