"""Edge cases for tiny draws, beyond those that the constraints draw themselves."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from masksynth.specs.ties import FINEST_STEP, is_exact
from urs_core.instances.batch import Instances
from urs_core.instances.fields import Attribute
from urs_core.problem.problem import Problem


def sharpened(problem: Problem, instances: Instances, rng: np.random.Generator) -> Instances:
    instances = _with_loose_limits(instances, rng, 0.4 if problem.custom else 0.2)
    if problem.custom:  # a user's checker may count on the spec's own units and ranges
        return with_tied_attributes(problem, instances, rng)
    # Under backhaul priority, no rule says whether a customer without demand is a delivery.
    if "demand" in instances and problem.allows_zero_demand:
        instances = _with_zero_demands(instances, rng)
    for unit in ("distance", "load", "prize"):
        instances = _with_fine_steps(instances, unit, rng)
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
    fields = [t for name, t in instances.tensors.items() if instances.fields[name].unit == unit]
    if not fields:
        return instances
    values = torch.cat([field.reshape(len(instances), -1) for field in fields], 1)
    steps = np.gcd.reduce((values / FINEST_STEP).long().numpy(), axis=1)
    halvings = torch.from_numpy(steps & -steps).clamp(min=1)  # the power of two in every value
    fine = is_exact(values) & _chance(rng, 0.15, len(instances))
    return instances.rescale(unit, 1 / torch.where(fine, halvings, 1).double())


def _with_zero_demands(instances: Instances, rng: np.random.Generator) -> Instances:
    """Zeroing by amount keeps the two ends of a pair alike."""
    demand = instances["demand"]
    zeroed = (demand.abs() == demand[:, -1:].abs()) & _chance(rng, 0.1, len(demand))[:, None]
    return replace(
        instances, tensors={**instances.tensors, "demand": demand.masked_fill(zeroed, 0)}
    )


def _chance(rng: np.random.Generator, probability: float, count: int) -> Tensor:
    return torch.from_numpy(rng.random(count) < probability)
