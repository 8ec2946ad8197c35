"""The loop of the search: cover the labelled moves, ask the judge, learn, and reach further."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice

from masksynth.masks.judge import Judge, LabelledMoves, Verdict
from masksynth.masks.search.atoms import AtomSet, Rule
from masksynth.masks.search.comparisons import REACHES, enumerate_comparisons
from masksynth.masks.search.cover import MAX_EFFORT, Cover, find_cover
from masksynth.masks.search.moves import MoveTable
from masksynth.masks.search.render import render_mask
from masksynth.masks.search.terms import with_parts
from masksynth.masks.search.vocabulary import Vocabulary
from masksynth.specs import Spec
from urs_core.problem.problem import Problem

MAX_VERDICTS = 5
_BRIEF_VERDICTS, _BRIEF_TIERS, _BRIEF_EFFORT = 3, 2, MAX_EFFORT // 3
_REFUSALS_PER_TIER = 2  # then rarer terms are tried even if the common ones seem to do


@dataclass(frozen=True)
class SearchedMask:
    """An accepted mask, or else the nearest one that search found, with its counterexample."""

    code: str
    verdict: Verdict


def search_mask(spec: Spec, judge: Judge, brief: bool = False) -> SearchedMask:
    """Search for the spec's mask. It reads no description, and asks no model.

    A `brief` search leaves out the rarest terms, and stops after a fixed amount of work.
    """
    judge.diagnose()
    tiers = _Tiers(spec, brief)
    results: dict[str, SearchedMask] = {}
    for refusals in range(_BRIEF_VERDICTS if brief else MAX_VERDICTS):
        cover = tiers.best_cover(judge.labelled(), at_least=1 + refusals // _REFUSALS_PER_TIER)
        code = render_mask(cover.rules)
        if code not in results:
            results[code] = SearchedMask(code, judge.judge(code))
        if results[code].verdict.accepted or (cover.missed and not spec.best_effort):
            break  # where the terms fall short, more labels cannot help
    return results[code]


class _Tiers:
    """Covers from ever rarer terms."""

    def __init__(self, spec: Spec, brief: bool) -> None:
        samples = [spec.draw(32, 6, seed=0, tiny=True), spec.draw(8, 20, seed=0)]
        tiers = Vocabulary(spec.problem, samples).tiers()
        self._terms = list(islice(tiers, _BRIEF_TIERS if brief else None))
        self._effort = _BRIEF_EFFORT if brief else MAX_EFFORT
        self._base = Problem(spec.problem.names).listed_arguments
        self._best_effort = spec.best_effort
        self._covers: dict[int, Cover] = {}

    def best_cover(self, labelled: LabelledMoves, at_least: int) -> Cover:
        """The best from `at_least` tiers, or from as many more as an exact mask takes."""
        covers: list[Cover] = []
        for tier in range(len(self._terms)):
            covers.append(self._cover(labelled, tier))
            best = min(covers, key=lambda cover: cover.rank)
            # Numbers can spell out, case by case, what the next tier says in one rule.
            enough = len(covers) >= max(at_least, 1 + best.has_numbers)
            if enough and (self._best_effort or not best.missed):
                break
        return best

    def _cover(self, labelled: LabelledMoves, tier: int) -> Cover:
        terms, earlier = self._terms[tier], self._covers.get(tier)
        if earlier and earlier.missed and not self._best_effort:
            return earlier  # it fell short on fewer labels already
        table = MoveTable(labelled, (term.name for term in with_parts(terms) if term.code is None))
        atoms = AtomSet(enumerate_comparisons(terms, table, REACHES[tier]))
        known = filter(self._is_basic, self._covers[0].rules) if tier else ()
        self._covers[tier] = find_cover(table, atoms, known, self._effort)
        return self._covers[tier]

    def _is_basic(self, rule: Rule) -> bool:
        """Whether it reads only what the base variant needs: rarer terms will not better it."""
        tests = [atom.comparison for atom in rule]
        names = {term.name for test in tests for term in test.terms}
        return names <= self._base.keys() and not any(test.constant for test in tests)
