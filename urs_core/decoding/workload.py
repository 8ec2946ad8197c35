"""How many rollouts a construction makes, given the size, the device and the time."""

import math
from typing import NamedTuple

import torch

from urs_core.decoding.decode import all_starts
from urs_core.devices import working_bytes
from urs_core.instances.plain import Instance
from urs_core.problem.problem import Problem

AUGMENTATIONS = 8
SAMPLING_ROUNDS = 6
# Decoding takes time in proportion to rows × nodes², and encoding memory to views × nodes².
DECODING_WORK = {"cpu": 10**8, "cuda": 10**10}
ENCODED_ARCS = 8_100_000
# What one slow or shared core takes, in seconds.
STEP_SECONDS = 1.2e-3  # for a step, however few its rows
MOVE_SECONDS = 1.5e-5  # for each row of a step, however few its nodes
DECODING_SECONDS = 6e-8  # for each node of that row
ENCODING_SECONDS = 7e-7  # for each arc of a view
BYTES_PER_ARC = 48
BYTES_PER_ROW_AND_NODE = 160
BYTES_PER_ENCODED_NODE = 8_000


class Size(NamedTuple):
    """All that the work depends on, so that no second copy of a large matrix is kept."""

    nodes: int
    customers: int
    all_starts: int

    @classmethod
    def of(cls, problem: Problem, instance: Instance) -> "Size":
        batch = problem.stack([instance])
        return cls(batch.nodes, batch.customers, all_starts(problem, batch))


class Workload(NamedTuple):
    """For each instance: its views, the rollouts of each, and the rounds that may follow."""

    views: int
    starts: int
    samplings: int


def can_construct(nodes: int, seconds: float, device: torch.device) -> bool:
    """Whether one rollout fits in `seconds`."""
    return _seconds(nodes, 1, 1, device) <= seconds


def affordable(
    nodes: int, views: int, starts: int, seconds: float | None, device: torch.device
) -> Workload:
    """The views and starts that fit in `seconds`, and how many sampled rounds may follow."""
    budget = math.inf if seconds is None else seconds
    while _seconds(nodes, views, starts, device) > budget and views * starts > 1:
        views, starts = (views, starts * 3 // 4) if starts > 4 * views - 3 else (views // 2, starts)
    samplings = max(DECODING_WORK[device.type] // (views * starts * nodes**2), 1)
    spare_rounds = max(budget / _seconds(nodes, views, starts, device) - 1, 0)
    return Workload(views, starts, int(min(samplings, SAMPLING_ROUNDS, spare_rounds)))


def _seconds(nodes: int, views: int, starts: int, device: torch.device) -> float:
    rollout = nodes * (MOVE_SECONDS + nodes * DECODING_SECONDS)
    work = views * (nodes**2 * ENCODING_SECONDS + starts * rollout)
    return nodes * STEP_SECONDS + work * DECODING_WORK["cpu"] / DECODING_WORK[device.type]


def default_views(nodes: int) -> int:
    return min(max(ENCODED_ARCS // nodes**2, 1), AUGMENTATIONS)


def default_starts(size: Size, views: int, device: torch.device) -> int:
    return min(max(DECODING_WORK[device.type] // (views * size.nodes**2), 1), size.all_starts)


def batch_size(nodes: int, views: int, starts: int, device: torch.device) -> int:
    """How many instances fit in memory at once."""
    per_node = BYTES_PER_ARC * nodes + BYTES_PER_ROW_AND_NODE * starts + BYTES_PER_ENCODED_NODE
    return max(working_bytes(device) // (views * nodes * per_node), 1)
