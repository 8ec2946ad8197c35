"""The judge's labelled moves as flat arrays, so that a rule is tested without running a mask."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from masksynth.masks.search.terms import Term

if TYPE_CHECKING:
    from masksynth.masks.judge import LabelledMoves

Arguments = Mapping[str, Tensor]
Moves = NDArray[np.bool_]  # [moves]: some of a table's moves


class MoveTable:
    """One entry for each labelled pair of a state and a next node.

    `allow` and `forbid` are bool [moves], and each other's opposite. `names` are the mask
    arguments to compute, each of which must be a tensor with a row for each state.
    """

    def __init__(self, labelled: LabelledMoves, names: Iterable[str]) -> None:
        names = list(names)
        by_size = defaultdict(list)
        for group in labelled:
            by_size[group.instances.shown_nodes].append(group)
        self._arguments: list[Arguments] = []
        self._labelled: list[Tensor] = []  # bool [rows, nodes], one for each number of nodes
        allowed = []
        for groups in by_size.values():
            parts = [cast(Arguments, group.arguments(names)) for group in groups]
            self._arguments.append({n: torch.cat([part[n] for part in parts]) for n in names})
            self._labelled.append(torch.cat([g.as_shown(g.allow | g.forbid) for g in groups]))
            allowed.append(torch.cat([group.as_shown(group.allow) for group in groups]))
        self._places = [flags.flatten().nonzero()[:, 0] for flags in self._labelled]
        self._row_of = np.repeat(*self._rows_and_their_moves())
        self._columns: dict[Term, NDArray[np.float64]] = {}
        self.allow: Moves = self._flatten(allowed)
        self.forbid: Moves = ~self.allow

    def __len__(self) -> int:
        return len(self.allow)

    def evaluate(self, function: Callable[[Arguments], Tensor]) -> NDArray:
        """`[moves]`, from a function of the arguments that gives [rows, nodes] or [rows, 1]."""
        return self._flatten([function(arguments) for arguments in self._arguments])

    def values(self, term: Term, moves: NDArray[np.intp] | None = None) -> NDArray[np.float64]:
        """A term on some moves, by default on all."""
        if term not in self._columns:
            self._columns[term] = self._column(term).astype(np.float64, copy=False)
        picked = slice(None) if moves is None else moves
        return self._columns[term][picked if term.per_node else self._row_of[picked]]

    def _column(self, term: Term) -> NDArray:
        if term.per_node:
            return self.evaluate(term.evaluate)
        return torch.cat([term.evaluate(arguments)[:, 0] for arguments in self._arguments]).numpy()

    def _flatten(self, values: list[Tensor]) -> NDArray:
        blocks = zip(values, self._labelled, self._places, strict=True)
        return torch.cat([value.expand_as(like).take(at) for value, like, at in blocks]).numpy()

    def _rows_and_their_moves(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        counts = torch.cat([flags.sum(1) for flags in self._labelled]).numpy()
        return np.arange(len(counts)), counts
