"""Distances that depend on the direction."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from urs_core.constraints.base import Constraint
from urs_core.instances.draft import GRID, BatchDraft

_RESOLUTION = 10**6
_ROUNDING = 1e-14  # relative, and well below the least gain that the search believes
_TILE = 256  # rows and columns that are compared at once, within the cache


def is_symmetric(distances: ArrayLike) -> bool:
    """Whether [nodes, nodes] is the same both ways, but for rounding in the last digits."""
    matrix = np.asarray(distances)
    spans = [slice(first, first + _TILE) for first in range(0, len(matrix), _TILE)]
    tiles = ((matrix[a, b], matrix[b, a].T) for a, b in combinations_with_replacement(spans, 2))
    return all(np.array_equal(*two) or np.allclose(*two, _ROUNDING, 0) for two in tiles)


def shortest_paths(matrix: Tensor) -> Tensor:
    """The metric closure of [batch, nodes, nodes], whose diagonal is taken as 0."""
    closure = matrix.clone()
    closure.diagonal(dim1=1, dim2=2).zero_()
    for via in range(closure.shape[1]):
        torch.minimum(closure, closure[:, :, via, None] + closure[:, None, via], out=closure)
    return closure


class Asymmetric(Constraint):
    """Distances are a matrix, with no positions behind it."""

    checked_on = None
    traits: ClassVar = {"asymmetric": True}

    def setting(self) -> Iterator[str]:
        yield "Distances depend on the direction."

    def draw(self, draft: BatchDraft) -> None:
        arcs = draft.integers(draft.nodes, draft.nodes, low=0, high=_RESOLUTION - 1)
        if draft.tiny:
            step = _RESOLUTION // GRID
            arcs = draft.where_on_grid((arcs / step).round() * step, arcs)  # some cost 0
        draft.tensors["distance_matrix"] = shortest_paths(arcs.int()).double() / _RESOLUTION
