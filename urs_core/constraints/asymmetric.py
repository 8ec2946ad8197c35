"""Distances that depend on the direction."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from urs_core.constraints.base import Constraint
from urs_core.instances.draft import GRID, BatchDraft

_RESOLUTION = 10**6
_ROUNDING = 1e-14  # relative, and well below the least gain that the search believes
_ROWS_AT_ONCE = 256


def is_symmetric(distances: ArrayLike) -> bool:
    """Whether [nodes, nodes] is the same both ways, but for rounding in the last digits."""
    matrix = np.asarray(distances)
    blocks = (slice(row, row + _ROWS_AT_ONCE) for row in range(0, len(matrix), _ROWS_AT_ONCE))
    return all(np.allclose(matrix[rows], matrix[:, rows].T, _ROUNDING, 0) for rows in blocks)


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
