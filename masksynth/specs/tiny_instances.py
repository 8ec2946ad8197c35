"""Edge cases for tiny draws, beyond those that the constraints draw themselves."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from masksynth.specs.ties import FINEST_STEP, doublings_left, is_exact, values_in
from urs_core.instances.batch import Instances
from urs_core.instances.fields import Attribute
from urs_core.problem.problem import Problem

_MISSED_AMONG = 2.0**18  # float32 still tells 1 apart, and a relative tolerance of 1e-5 does not
_TIGHTER = dict.fromkeys(["capacity", "distance_limit", "duration_limit"], -1) | {
    "min_prize": 1,
    "time_windows": [0, -1],
}


def sharpened(problem: Problem, instances: Instances, rng: np.random.Generator) -> Instances:
    instances = _with_loose_limits(instances, rng, 0.4 if problem.custom else 0.2)
    if problem.custom:  # a user's checker may count on the spec's own units and ranges
        return with_tied_attributes(problem, instances, rng)
    # Under backhaul priority, no rule says whether a customer without demand is a delivery.
    if "demand" in instances and problem.allows_zero_demand:
        instances = _with_zero_demands(instances, rng)
    for unit in ("distance", "load", "prize"):
        if any(instances.fields[name].unit == unit for name in instances.tensors):
            instances = _with_fine_steps(instances, unit, rng)
            instances = _with_near_misses(problem, instances, unit, rng)
    return instances


def with_tied_attributes(
    problem: Problem, instances: Instances, rng: np.random.Generator
) -> Instances:
    """Put real-valued attributes on a grid in half the instances, so that < and <= differ."""
    chosen = _chance(rng, 0.5, len(instances))
    tensors = dict(instances.tensors)
    for attribute in problem.attributes:
        low, high = attribute.small or attribute.bounds
        if attribute.integers or low == high:
            continue
        values, step = tensors[attribute.name], _grid_step(problem, attribute)
        snapped = (values / step).round() * step
        inside = (low <= snapped) & (snapped <= high)
        inward = torch.where(inside, snapped, snapped + step * (values - snapped).sign())
        usable = (values != 0) & (low <= inward) & (inward <= high)
        rows = chosen.view(-1, *[1] * (values.dim() - 1))
        tensors[attribute.name] = torch.where(rows & usable, inward, values)
    return replace(instances, tensors=tensors)


def _grid_step(problem: Problem, attribute: Attribute) -> float:
    """A power of two, shared by a unit's attributes, with four steps or more in each range."""
    ranges = [a.small or a.bounds for a in problem.attributes if a.unit == attribute.unit]
    return 2.0 ** math.floor(math.log2(min(high - low for low, high in ranges if high > low) / 4))


def _with_loose_limits(instances: Instances, rng: np.random.Generator, share: float) -> Instances:
    """Lift each limit now and then: where all bind at once, they hide each other's faults."""
    tensors = dict(instances.tensors)
    for name in ("capacity", "distance_limit", "duration_limit"):
        if name in tensors:
            loose = _chance(rng, share, len(instances))
            tensors[name] = torch.where(loose, 4 * tensors[name], tensors[name])
    if "time_windows" in tensors:
        opens, closes = tensors["time_windows"].unbind(2)
        loose = _chance(rng, share, len(instances))[:, None]
        closes = torch.where(loose, 4 * closes.amax(1, keepdim=True), closes)
        tensors["time_windows"] = torch.stack([opens, closes], 2)
    return replace(instances, tensors=tensors)


def _with_fine_steps(instances: Instances, unit: str, rng: np.random.Generator) -> Instances:
    """Shrink some exact instances until a careless tolerance, but no right one, spans a step."""
    values = values_in(instances, unit)
    steps = np.gcd.reduce((values / FINEST_STEP).long().numpy(), axis=1)
    halvings = torch.from_numpy(steps & -steps).clamp(min=1)  # the power of two in every value
    fine = is_exact(values) & _chance(rng, 0.15, len(instances))
    return instances.rescale(unit, 1 / torch.where(fine, halvings, 1).double())


def _with_near_misses(
    problem: Problem, instances: Instances, unit: str, rng: np.random.Generator
) -> Instances:
    """Enlarge some exact instances, and tighten their limits by 1: a tie becomes a miss.

    A tolerance that grows with the limit, or half precision, then lets it through.
    """
    factors = torch.tensor(doublings_left(instances, unit, _MISSED_AMONG)).double().exp2()
    large = instances.rescale(unit, factors)
    tensors = dict(large.tensors)
    for name, tighter in _TIGHTER.items():
        if name in tensors and instances.fields[name].unit == unit:
            tensors[name] = (tensors[name] + torch.tensor(tighter)).clamp(min=0)
    if "time_windows" in tensors:
        tensors["time_windows"] = tensors["time_windows"].cummax(2).values  # none closes early
    large = replace(large, tensors=tensors)
    whole = (values_in(large, unit) % 1 == 0).all(1)
    chosen = whole & ~problem.unservable(large).any(1) & _chance(rng, 0.15, len(instances))
    both = Instances.concatenate([instances, large])
    return both.select(torch.arange(len(instances)) + len(instances) * chosen)


def _with_zero_demands(instances: Instances, rng: np.random.Generator) -> Instances:
    """Zeroing by amount keeps the two ends of a pair alike."""
    demand = instances["demand"]
    zeroed = (demand.abs() == demand[:, -1:].abs()) & _chance(rng, 0.1, len(demand))[:, None]
    return replace(
        instances, tensors={**instances.tensors, "demand": demand.masked_fill(zeroed, 0)}
    )


def _chance(rng: np.random.Generator, probability: float, count: int) -> Tensor:
    return torch.from_numpy(rng.random(count) < probability)
