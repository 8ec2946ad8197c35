"""Construction: decode many rollouts of each instance, and keep the best checked ones."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import torch

from urs_core.decoding.beam import beam_rounds, follow_the_best
from urs_core.decoding.decode import Decoding
from urs_core.decoding.policy import Policy, temperature_of
from urs_core.decoding.shortlist import Shortlist, Solution
from urs_core.decoding.task import Task
from urs_core.decoding.workload import (
    AUGMENTATIONS,
    Size,
    affordable,
    batch_size,
    default_starts,
    default_views,
)
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Instance

CHECKED_ROLLOUTS = 200
_TINY_LIMIT = 1e-3


class _Attempt(NamedTuple):
    """The options of a first round of rollouts, and how many `rounds` its beam has in all."""

    starts: int
    temperature: float = 0
    force_starts: bool = True
    free_starts: int = 0
    rounds: int = 1


def construct(
    task: Task,
    policy: Policy,
    instances: Sequence[Instance],
    *,
    seed: int = 0,
    device: torch.device | str = "cpu",
    starts: int | None = None,
    augmentations: int | None = None,
    most_views: int = AUGMENTATIONS,
    seconds: float | None = None,
) -> list[list[Solution]]:
    """For each instance, a few distinct solutions, best first.

    They are feasible if any rollout was; otherwise they are the nearest misses, or there are none
    because every rollout died. Instances may differ in size. By default small ones get every start
    and 8 augmentations, and large ones fewer. `seconds` cuts that work to what a slow core does in
    so long, but never below one rollout; the clock is not read. Given `starts`, every rollout is
    greedy from a first move of its own, as in the paper.
    """
    device = torch.device(device)
    solutions: dict[int, list[Solution]] = {}
    for group in _equal_in_size(instances):
        size = Size.of(task.problem, instances[group[0]])
        views = augmentations or default_views(size.nodes)
        rows = starts or default_starts(size, views, device)
        views = augmentations or min(views, most_views)  # only now, so that it saves time
        views, rows, samplings = affordable(size.nodes, views, rows, seconds, device)
        heat = 0 if starts else temperature_of(policy)
        count = batch_size(size.nodes, views, rows, device)
        while group:
            batch = [instances[index] for index in group[:count]]
            attempts = _attempts(size, heat, views, rows, samplings)
            try:
                found = _construct_batch(task, policy, batch, views, attempts, seed, device)
            except torch.OutOfMemoryError:  # `batch_size` is an estimate, and a GPU may be shared
                if len(batch) == views == rows == 1:
                    raise
                count, views, rows = _halved(len(batch), views, rows)
            else:
                solutions.update(zip(group[:count], found, strict=True))
                del group[:count]
    return [solutions[index] for index in range(len(instances))]


def _halved(count: int, views: int, starts: int) -> tuple[int, int, int]:
    """Half the work at once. Fewer instances cost only time, so they come first."""
    if count > 1:
        return count // 2, views, starts
    return (1, views // 2, starts) if views > 1 else (1, 1, starts // 2)


def _equal_in_size(instances: Sequence[Instance]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, instance in enumerate(instances):
        shape = (len(instance["distance_matrix"]), instance["depots"], "coordinates" in instance)
        groups[shape, len(instance.get("pairs", ()))].append(index)
    return list(groups.values())


def _attempts(size: Size, heat: float, views: int, starts: int, samplings: int) -> list[_Attempt]:
    """What to try in turn. A beam gains nothing on instances too large for every start."""
    plain = _cool_attempt(heat, size.nodes, views, starts)
    attempts = [plain] + [_Attempt(starts, temperature=1, force_starts=False)] * samplings
    rounds = beam_rounds(size.customers)
    if not heat or rounds == 1 or starts < size.all_starts:
        return attempts
    beam = _cool_attempt(heat, size.nodes, views, starts // rounds)._replace(rounds=rounds)
    return [beam, *attempts[:samplings]]


def _cool_attempt(temperature: float, nodes: int, views: int, starts: int) -> _Attempt:
    """Greedy rollouts run into each other, the more so the more there are for each node.

    And many a forced first move is one that no good solution makes, so half are the policy's own.
    """
    if not temperature or starts == 1:
        return _Attempt(starts)
    crowding = min(views * starts / (AUGMENTATIONS * nodes), 1)
    return _Attempt(starts, temperature * crowding, free_starts=starts // 2)


def _construct_batch(
    task: Task,
    policy: Policy,
    instances: list[Instance],
    views: int,
    attempts: list[_Attempt],
    seed: int,
    device: torch.device,
) -> list[list[Solution]]:
    """A best-effort mask may leave an instance with nothing. Later attempts are for those alone."""
    shortlists = waiting = [Shortlist(instance, task.check) for instance in instances]
    for number, attempt in enumerate(attempts):
        _make_attempt(task, policy, waiting, views, attempt, seed + number, device)
        # Sampling seldom saves a vehicle, so a fleet that is too small is left to improvement.
        waiting = [one for one in waiting if not (one.solved or one.lacks_vehicles)]
        if not waiting:
            break
    return [shortlist.solutions for shortlist in shortlists]


def _make_attempt(
    task: Task,
    policy: Policy,
    shortlists: list[Shortlist],
    views: int,
    attempt: _Attempt,
    seed: int,
    device: torch.device,
) -> None:
    batch = task.problem.stack([shortlist.instance for shortlist in shortlists]).to(device)
    work = attempt.starts, views, seed
    decoding = Decoding(
        policy, task.problem, batch, task.mask, *work, guide=task.guide, shown=_enlarged(batch)
    )
    rollouts = decoding.roll_out(attempt.temperature, attempt.force_starts, attempt.free_starts)
    checks = CHECKED_ROLLOUTS // attempt.rounds
    for owner, shortlist in enumerate(shortlists):
        shortlist.offer(rollouts, owner, checks)
    follow_the_best(decoding, shortlists, attempt.rounds, checks)


def _enlarged(batch: Instances) -> Instances:
    """The batch in units where no limit is tiny, since a mask may allow 1e-6 in any unit.

    Other instances keep the user's units, in which a mask may hold constants.
    """
    for name, field in batch.fields.items():
        if field.axis == "instance" and name in batch:
            limit = batch[name]
        elif name == "time_windows" and field.width == 2:
            limit = batch[name][:, batch.depots :, 1].median(1).values
        else:
            continue
        if (tiny := (limit > 0) & (limit < _TINY_LIMIT)).any():
            doublings = (-limit.log2()).ceil().clamp(max=100)  # which round nothing
            batch = batch.rescale(field.unit, torch.where(tiny, doublings.exp2(), 1))
    return batch
