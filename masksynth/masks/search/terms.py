"""Terms, the named values that rules test."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

NODE = "node"  # the unit of node numbers, which only serve to look values up


@dataclass(frozen=True, eq=False)
class Term:
    """A mask argument, or one line of torch over other terms: [batch, nodes] or [batch, 1].

    The search runs the very line that it prints, so the two cannot disagree.
    """

    name: str
    unit: str | None  # None for booleans
    per_node: bool
    cost: float = 1.0  # how unlikely a rule is to need it; the search prefers cheap rules
    code: str | None = None  # None for an argument
    parts: tuple[Term, ...] = ()  # the terms that `code` names
    exact: bool = False  # copied from the instance, so free of rounding
    whole: bool = False  # always an integer
    unbounded: bool = False  # infinite where it is the extreme of nothing

    def __str__(self) -> str:
        return self.name

    @property
    def is_boolean(self) -> bool:
        return self.unit is None

    def evaluate(self, arguments: Mapping[str, Tensor]) -> Tensor:
        if self.code is None:
            return arguments[self.name]
        scope = {part.name: part.evaluate(arguments) for part in self.parts}
        value: Tensor = eval(self.code, {"torch": torch}, scope)  # written by definitions.py
        return value


def with_parts(terms: Iterable[Term]) -> list[Term]:
    """The terms and all that they are made from, each after its parts."""
    return list(dict.fromkeys(each for term in terms for each in (*with_parts(term.parts), term)))
