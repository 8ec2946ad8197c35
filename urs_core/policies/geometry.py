"""Positions and costs as policies see them. Masks and objectives never use these."""

from typing import NamedTuple

import torch
from torch import Tensor

from urs_core.constraints.base import share
from urs_core.instances.batch import Instances

SYMMETRIES = 8
_SINKHORN_ROUNDS = 30
_SHARPNESS = 12


def unit_points(instances: Instances, suffix: str = "") -> Tensor:
    """Coordinates in the unit square, [batch, nodes, 2], inferred if there is only a matrix."""
    name = f"coordinates{suffix}"
    points = instances[name] if name in instances else _embed(instances[f"distance_matrix{suffix}"])
    shifted = points - points.amin(1, keepdim=True)
    return share(shifted, shifted.amax((1, 2), keepdim=True)).float()


def _embed(distances: Tensor) -> Tensor:
    """Classical multidimensional scaling: the plane that fits [batch, nodes, nodes] best."""
    squared = over_maximum((distances + distances.mT).float()).square()
    centred = squared - squared.mean(1, keepdim=True)
    values, vectors = torch.linalg.eigh(centred.mean(2, keepdim=True) - centred)
    points = vectors[:, :, -2:] * values[:, None, -2:].relu().sqrt()
    return points.expand(-1, -1, 2)


def mirrored(points: Tensor, symmetries: Tensor) -> Tensor:
    """points [batch, nodes, 2] under symmetries (long [views]) of the unit square.

    The result is [batch, nodes, views, 2]. Symmetry 0 changes nothing.
    """
    flips = torch.stack([symmetries % 2, symmetries // 2 % 2], 1).bool()
    flipped = torch.where(flips, 1 - points[:, :, None], points[:, :, None])
    return torch.where((symmetries // 4 % 2).bool()[:, None], flipped.flip(3), flipped)


def over_maximum(matrix: Tensor) -> Tensor:
    return share(matrix, matrix.amax((1, 2), keepdim=True))


class Balanced(NamedTuple):
    """A tour's distance times `scale` is its `costs`, plus `per_visit` at each of its nodes."""

    costs: Tensor  # [batch, nodes, nodes]
    scale: Tensor  # [batch, 1]
    per_visit: Tensor  # [batch, nodes]


def balance(distances: Tensor, depots: int, routes: Tensor) -> Balanced:
    """Subtract from each row and column the constant that makes good arcs stand out.

    That leaves the best tour of all nodes as it is. distances [batch, nodes, nodes]; `routes`
    [batch] is about how often the depots are left and entered. The costs are −log of a
    Sinkhorn-scaled matrix.
    """
    count, nodes, _ = distances.shape
    unused = torch.eye(nodes, dtype=torch.bool, device=distances.device)
    unused[:depots, :depots] = True
    # The cap keeps huge "forbidden" arcs from drowning the rest.
    typical = distances.flatten(1).median(1).values[:, None, None]
    capped = torch.where(typical > 0, distances.minimum(10 * typical), distances)
    mean = capped.mean((1, 2), keepdim=True)
    costs = _SHARPNESS * share(capped, mean).double()
    kernel = (-costs).exp().clamp(min=1e-60).masked_fill(unused, 0)
    visits = kernel.new_ones(count, nodes, 1)
    visits[:, :depots] = routes[:, None, None] / max(depots, 1)
    columns = torch.ones_like(visits)
    for _ in range(_SINKHORN_ROUNDS):
        rows = share(visits, kernel @ columns)
        columns = share(visits, kernel.mT @ rows)
    return Balanced(
        (costs - rows.log() - columns.log().mT).relu().masked_fill(unused, 0).float(),
        scale=share(torch.full_like(mean, _SHARPNESS), mean)[:, 0],
        per_visit=(rows.log() + columns.log())[:, :, 0].float(),
    )
