"""The loop of the search: cover the labelled moves, ask the judge, learn, and reach further."""

from __future__ import annotations

from collections.abc import Iterator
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

_VERDICTS_PER_TIER = 4


@dataclass(frozen=True)
class SearchResult:
    """An accepted mask, or else the nearest one that search found, with its counterexample."""

    code: str
    verdict: Verdict


def search_mask(spec: Spec, judge: Judge) -> SearchResult:
    """Search for the spec's mask. It reads no description, and asks no model."""
    judge.diagnose()
    results: dict[str, SearchResult] = {}
    for cover in _covers(spec, judge):
        code = render_mask(cover.rules)
        if code not in results:
            results[code] = SearchResult(code, judge.judge(code))
            if results[code].verdict.accepted:
                return results[code]
    return max(reversed(results.values()), key=lambda result: result.verdict.right_moves or 0.0)


def _covers(spec: Spec, judge: Judge) -> Iterator[Cover]:
    """Covers that deserve a verdict. Each refusal adds to the labels that the next is fitted to."""
    partial: list[Cover] = []
    for terms, reach in zip(Vocabulary(spec.problem).tiers(), REACHES, strict=True):
        for _ in range(_VERDICTS_PER_TIER):
            labelled = judge.labelled()
            cover = cover_moves(labelled, terms, reach)
            if cover.missed:
                partial.append(cover)
                break
            yield cover
            if judge.labelled().moves == labelled.moves:
                break
    # One that leaves wrong moves open is the nearest miss, and may do for a best-effort spec.
    yield from sorted(partial, key=lambda cover: cover.missed)


def cover_moves(labelled: LabelledMoves, terms: list[Term], reach: Reach) -> Cover:
    table = MoveTable(labelled, (term.name for term in with_parts(terms) if term.code is None))
    return find_cover(table, AtomSet(enumerate_comparisons(terms, table, reach)))
