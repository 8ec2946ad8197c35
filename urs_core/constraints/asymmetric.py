"""Distances that depend on the direction."""

from collections.abc import Iterator
from typing import ClassVar

import torch
from torch import Tensor

from urs_core.constraints.base import Constraint
from urs_core.instances.draft import GRID, BatchDraft

_RESOLUTION = 10**6


def shortest_paths(matrix: Tensor) -> Tensor:
    """The metric closure of [batch, nodes, nodes], whose diagonal is taken as 0."""
    closure = matrix.clone()
    closure.diagonal(dim1=1, dim2=2).zero_()
    for via in range(closure.shape[1]):
        torch.minimum(closure, closure[:, :, via, None] + closure[:, None, via], out=closure)
    return closure


class Asymmetric(Constraint):
    """Distances are a matrix, with no positions behind it."""

    traits: ClassVar = {"asymmetric": True}

    def setting(self) -> Iterator[str]:
        yield "Distances depend on the direction."

    def draw(self, draft: BatchDraft) -> None:
        arcs = draft.integers(draft.nodes, draft.nodes, low=0, high=_RESOLUTION - 1)
        if draft.tiny:
            step = _RESOLUTION // GRID
            arcs = draft.where_on_grid((arcs / step).round() * step, arcs)  # some cost 0
        draft.tensors["distance_matrix"] = shortest_paths(arcs.int()).double() / _RESOLUTION
