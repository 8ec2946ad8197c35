"""The conditions gathered so far, and the mask that the harmless ones among them make."""

import ast
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from masksynth._util.code import parse_expression, parse_module
from masksynth.masks.edits import edited
from masksynth.masks.judge import LabelledMoves
from masksynth.masks.rules.lifting import Unreadable, lift, usable
from masksynth.masks.search.moves import MoveTable
from masksynth.sandbox.analysis import names_in
from masksynth.sandbox.compiler import compile_mask
from masksynth.sandbox.functions import FUNCTION_NAME
from urs_core.problem.problem import Problem

_MAX_CROSSED = 24  # the latest conditions of one sentence


@dataclass(frozen=True)
class Condition:
    """A condition that forbids moves, written in answer to the sentence of this number."""

    condition: str  # plain Python about one node
    code: str  # the same in torch
    sentence: int
    repaired: bool


class Rulebook:
    """Sets of labelled moves are Python integers, one bit a move."""

    def __init__(self, problem: Problem, labelled: LabelledMoves) -> None:
        self._arguments = usable(problem.arguments)
        self._rules: dict[str, Condition] = {}
        self._labelled: LabelledMoves | None = None
        self.learn(labelled)

    def learn(self, labelled: LabelledMoves) -> None:
        """Go by these labels from now on."""
        if self._labelled and self._labelled.groups == labelled.groups:
            return
        self._labelled = labelled
        self._table = MoveTable(labelled, self._arguments)
        self._allow, self._forbid = _bits(self._table.allow), _bits(self._table.forbid)
        self._blocks = {code: self._evaluate(code) for code in self._rules}

    def add(self, condition: ast.expr, sentence: int, repaired: bool = False) -> Condition:
        """Raises Unreadable. A rule that the model writes itself stops counting as repaired."""
        code = lift(condition, self._arguments)
        if code not in self._blocks:
            self._blocks[code] = self._evaluate(code)
        if code not in self._rules or (self._rules[code].repaired and not repaired):
            self._rules[code] = Condition(ast.unparse(condition), code, sentence, repaired)
        return self._rules[code]

    def add_edits(self, rule: Condition) -> None:
        for source in edited(parse_expression(rule.condition)):
            self._add_repaired(source, rule.sentence)

    def add_crossings(self, rules: Sequence[Condition]) -> None:
        """Join two conditions, either of them negated, where only together they are harmless."""
        literals = {}
        for rule in rules[-_MAX_CROSSED:]:
            literals[f"({rule.condition})"] = self._blocks[rule.code]
            literals[f"not ({rule.condition})"] = ~self._blocks[rule.code]
        harmful = [(text, moves) for text, moves in literals.items() if moves & self._allow]
        for (first, ones), (second, others) in itertools.combinations(harmful, 2):
            if ones & others & self._forbid and not ones & others & self._allow:
                self._add_repaired(f"{first} and {second}", rules[-1].sentence)

    def is_harmless(self, rule: Condition) -> bool:
        """Whether it never blocks a move that can be completed."""
        return not self._blocks[rule.code] & self._allow

    def cover(self) -> list[Condition]:
        """Few harmless rules that block all that any can. The model's own words are preferred."""
        harmless = [rule for rule in self._rules.values() if self.is_harmless(rule)]
        chosen: list[Condition] = []
        for pool in ([rule for rule in harmless if not rule.repaired], harmless):
            while best := self._widest(pool, self._left_by(chosen)):
                chosen.append(best)
        missed = self._left_by(chosen)
        for rule in chosen[::-1]:
            if self._left_by(other for other in chosen if other is not rule) == missed:
                chosen.remove(rule)
        return sorted(chosen, key=lambda rule: rule.sentence)

    def render(self, rules: Sequence[Condition], sentences: Sequence[str]) -> str:
        """A standalone module that allows what none of `rules` forbids."""
        lines = []
        for number, group in itertools.groupby(rules, lambda rule: rule.sentence):
            lines.append(f"    # {''.join(filter(str.isprintable, sentences[number]))}")
            for rule in group:
                joined = f"illegal | ({rule.code})" if len(lines) > 1 else rule.code
                lines.append(f"    illegal = {joined}" + "  # repaired" * rule.repaired)
        signature = self._signature(rule.code for rule in rules)
        return "\n".join(["import torch", "", "", signature, *lines, "    return ~illegal", ""])

    def _add_repaired(self, source: str, sentence: int) -> None:
        try:
            self.add(parse_expression(source).body, sentence, repaired=True)
        except Unreadable:  # such as a comparison of constants, once a term is dropped
            return

    def _widest(self, rules: Sequence[Condition], wrong: int) -> Condition | None:
        def merit(rule: Condition) -> tuple[int, int]:
            return (self._blocks[rule.code] & wrong).bit_count(), -len(rule.code)

        return max((rule for rule in rules if merit(rule)[0]), key=merit, default=None)

    def _left_by(self, rules: Iterable[Condition]) -> int:
        wrong = self._forbid
        for rule in rules:
            wrong &= ~self._blocks[rule.code]
        return wrong

    def _signature(self, codes: Iterable[str]) -> str:
        used = set().union(*(names_in(parse_module(code)) for code in codes))
        return f"def {FUNCTION_NAME}({', '.join(n for n in self._arguments if n in used)}):"

    def _evaluate(self, code: str) -> int:
        mask = compile_mask(f"{self._signature([code])} return {code}", self._arguments)
        try:
            blocks = self._table.evaluate(lambda a: mask(**{n: a[n] for n in mask.arguments}))
        except RuntimeError as error:  # such as a node's number modulo 0
            raise Unreadable(str(error)) from None
        return _bits(blocks)


def _bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags).tobytes())
