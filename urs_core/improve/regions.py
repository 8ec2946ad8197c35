"""Cutting a large solution into regions, so that each thread improves its own."""

import random

import numpy as np

from urs_core.improve.model import Day, Model
from urs_core.improve.worker import Region

LEAST_CUSTOMERS = 120
LEAST_ROUTES = 6

_Piece = tuple[Day | None, list[int]]  # a route or an absent job, with its customers


def region_count(whole: Region, threads: int) -> int:
    most = min(len(whole.customers) // LEAST_CUSTOMERS, len(whole.plan) // LEAST_ROUTES)
    return max(min(most, threads), 1)


def split(model: Model, whole: Region, count: int, chance: random.Random) -> list[Region]:
    """Regions of neighbouring routes, about equal in size. They share out the spare vehicles."""
    pieces: list[_Piece] = [
        (day, [n for n in day.nodes if n >= model.depots]) for day in whole.plan
    ]
    if sum(len(customers) for _, customers in pieces) < len(whole.customers):
        served = {node for _, customers in pieces for node in customers}
        pieces += [(None, job) for job in model.jobs if job[0] not in served]
    groups = _halved(model, pieces, count, chance)
    chance.shuffle(groups)
    plans = [[day for day, _ in group if day] for group in groups]
    kinds = len(model.kinds)
    used = np.array([np.bincount([t.kind for t in plan], minlength=kinds) for plan in plans], int)
    spare_kinds, spare = whole.counts - used.sum(0), whole.most_routes - len(whole.plan)
    return [
        Region(
            plan,
            [node for _, customers in group for node in customers],
            (used[index] + (spare_kinds + index) // len(groups)).tolist(),
            len(plan) + (spare + index) // len(groups),
        )
        for index, (plan, group) in enumerate(zip(plans, groups, strict=True))
    ]


def _halved(
    model: Model, pieces: list[_Piece], count: int, chance: random.Random
) -> list[list[_Piece]]:
    """Cut across the line between two random pieces, and then each side again."""
    if count == 1 or len(pieces) < 2:
        return [pieces]
    middles = [customers[len(customers) // 2] for _, customers in pieces]
    first, second = chance.sample(middles, 2)
    order = (model.distances[first, middles] - model.distances[second, middles]).argsort()
    sizes = np.cumsum([len(pieces[index][1]) for index in order])
    half = count // 2
    cut = int(np.clip(sizes.searchsorted(sizes[-1] * half / count) + 1, 1, len(pieces) - 1))
    return [
        *_halved(model, [pieces[index] for index in order[:cut]], half, chance),
        *_halved(model, [pieces[index] for index in order[cut:]], count - half, chance),
    ]
