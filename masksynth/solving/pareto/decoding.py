"""Filling an archive with the rollouts of PMSA, many weights at a time."""

import torch
from torch import Tensor

from masksynth.solving.pareto.archive import Archive, Point
from urs_core.decoding.decode import Rollouts, all_starts, decode
from urs_core.decoding.shortlist import fleet_excess
from urs_core.devices import working_bytes
from urs_core.instances.plain import Routes
from urs_core.policies.pmsa import PMSA
from urs_core.problem.objective import two_objectives

# Encoding takes time in proportion to weights × nodes², and decoding to that times the starts.
ENCODING_WORK = 3 * 10**7
DECODING_WORK = {"cpu": 12 * 10**7, "cuda": 10**10}
BYTES_PER_ARC = 600
BYTES_PER_ROW_AND_NODE = 600


def affordable_weights(nodes: int) -> int:
    return max(ENCODING_WORK // nodes**2, 3)


def even_weights(count: int) -> Tensor:
    """[count, 2], from all on the first objective to all on the second. One weight is even."""
    second = torch.linspace(0, 1, count) if count > 1 else torch.tensor([0.5])
    return torch.stack([1 - second, second], 1)


def decode_weights(
    archive: Archive, network: PMSA, weights: Tensor, views: int, seed: int, device: torch.device
) -> tuple[list[Point], Routes | None]:
    """Offer every rollout to the archive.

    Returns each weight's best feasible point, and the complete rollout that is nearest to the
    fleet limit, from which improvement can start if none was feasible.
    """
    problem, mask = archive.task.problem, archive.task.mask
    instances = problem.stack([archive.instance]).to(device)
    nodes = instances.nodes
    affordable = DECODING_WORK[device.type] // (len(weights) * nodes**2)
    starts = min(max(affordable, 1), all_starts(problem, instances))
    per_view = nodes * (BYTES_PER_ARC * nodes + BYTES_PER_ROW_AND_NODE * starts)
    fitting = max(working_bytes(device) // per_view, 1)
    views = min(views, fitting)
    best: list[Point] = []
    nearest: list[tuple[int, Routes]] = []
    for batch in weights.split(fitting // views):
        rollouts = decode(
            network.prefer(batch),
            problem,
            instances,
            mask,
            starts=starts,
            augmentations=len(batch) * views,
            seed=seed,
        )
        excess = fleet_excess(archive.instance, rollouts.tours)
        points = two_objectives(problem, instances, rollouts.owner, rollouts.tours)
        points[~rollouts.complete | (excess > 0)] = torch.inf
        _offer_rollouts(archive, rollouts, points)
        best += _best_of_each_weight(archive, rollouts, points, batch)
        if rollouts.complete.any():
            row = int(excess.masked_fill(~rollouts.complete, nodes).argmin())
            nearest.append((int(excess[row]), rollouts.routes(row)))
    return best, min(nearest)[1] if nearest else None


def _offer_rollouts(archive: Archive, rollouts: Rollouts, points: Tensor) -> None:
    """`points` [rows, 2] are infinite for rows that are not worth checking."""
    rows = points.isfinite().all(1).nonzero()[:, 0]
    rows = rows[points[rows, 0].argsort()]
    for row, (first, second) in zip(rows.tolist(), points[rows].tolist(), strict=True):
        if archive.wants((first, second)):
            archive.offer(rollouts.routes(row))


def _best_of_each_weight(
    archive: Archive, rollouts: Rollouts, points: Tensor, weights: Tensor
) -> list[Point]:
    by_weight = points.view(len(weights), -1, 2)
    sums = (by_weight * weights.to(points)[:, None]).sum(2).nan_to_num(torch.inf, torch.inf)
    rows = sums.argmin(1).cpu() + torch.arange(len(weights)) * by_weight.shape[1]
    solutions = (rollouts.routes(row) for row in rows.tolist())
    check, instance = archive.task.check, archive.instance
    return [archive.objectives(routes) for routes in solutions if not check(instance, routes)]
