"""The loop of the search: cover the labelled moves, ask the judge, learn, and reach further."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from masksynth.judge import Judge, LabelledMoves, Verdict
from masksynth.search.atoms import AtomSet
from masksynth.search.comparisons import REACHES, Reach, enumerate_comparisons
from masksynth.search.cover import Cover, find_cover
from masksynth.search.moves import MoveTable
from masksynth.search.render import render_mask
from masksynth.search.terms import Term, with_parts
from masksynth.search.vocabulary import Vocabulary
from masksynth.specs import Spec

MAX_VERDICTS = 8
_REFUSALS_PER_TIER = 2  # then rarer terms are tried even if the common ones seem to do


@dataclass(frozen=True)
class SearchResult:
    """An accepted mask, or else the nearest one that search found, with its counterexample."""

    code: str
    verdict: Verdict


def search_mask(spec: Spec, judge: Judge) -> SearchResult:
    """Search for the spec's mask. It reads no description, and asks no model."""
    judge.diagnose()
    samples = [spec.draw(32, 6, seed=0, tiny=True), spec.draw(8, 20, seed=0)]
    tiers = list(Vocabulary(spec.problem, samples).tiers())
    results: dict[str, SearchResult] = {}
    for refusals in range(MAX_VERDICTS):
        cover = _simplest_cover(judge.labelled(), tiers, 1 + refusals // _REFUSALS_PER_TIER)
        code = render_mask(cover.rules)
        if code not in results:
            results[code] = SearchResult(code, judge.judge(code))
        if results[code].verdict.accepted:
            return results[code]
        if cover.missed and not spec.best_effort:
            break  # more labels cannot help where the terms fall short
    return max(reversed(results.values()), key=lambda result: result.verdict.right_moves or 0.0)


def _simplest_cover(labelled: LabelledMoves, tiers: Sequence[list[Term]], at_least: int) -> Cover:
    """The best cover from `at_least` tiers, or as many more as it takes to be complete."""
    covers = []
    for terms, reach in zip(tiers, REACHES, strict=True):
        covers.append(cover_moves(labelled, terms, reach))
        best = min(covers, key=lambda cover: (cover.missed, cover.cost))
        # Numbers can spell out, case by case, what the next tier says in one rule.
        if not best.missed and len(covers) >= max(at_least, 1 + best.has_numbers):
            break
    return best


def cover_moves(labelled: LabelledMoves, terms: list[Term], reach: Reach) -> Cover:
    table = MoveTable(labelled, (term.name for term in with_parts(terms) if term.code is None))
    return find_cover(table, AtomSet(enumerate_comparisons(terms, table, reach)))
