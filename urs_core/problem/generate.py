"""Seeded random instances of any problem."""

import torch

from urs_core.constraints.user_attributes import draw_by_kind
from urs_core.instances.batch import Instances
from urs_core.instances.draft import GRID, BatchDraft
from urs_core.instances.kinds import Kinds
from urs_core.problem.problem import Problem

_MAX_REDRAWS = 200
_TINY_DEPOTS = 2  # enough to choose between, and labelling grows fast with more
_USUAL_KINDS = 3


def generate(
    problem: Problem,
    count: int,
    customers: int,
    seed: int,
    tiny: bool = False,
    device: torch.device | str = "cpu",
) -> Instances:
    """Draw instances in which a single trip can serve each required customer.

    `tiny` ones have limits that bind with few customers, varied units, and exact ties. A paired
    problem rounds an odd number of customers up.
    """
    if count < 1 or customers < 1:
        raise ValueError(f"cannot draw {count} instances of {customers} customers")
    customers = problem.whole_requests(customers)
    depots = min(problem.depots, _TINY_DEPOTS) if tiny else problem.depots
    generator = torch.Generator(device).manual_seed(seed % 2**63)
    kept: list[Instances] = []
    for _ in range(_MAX_REDRAWS):
        draft = BatchDraft(
            problem.fields, dict(problem.parameters), count, customers, depots, tiny, generator
        )
        drawn = _draw(problem, draft)
        kept.append(drawn.select(~problem.unservable(drawn).any(1)))
        if sum(map(len, kept)) >= count:
            return Instances.concatenate(kept).select(slice(count))
    raise ValueError("nearly every draw has a customer whom no trip can serve: widen the limits")


def _draw(problem: Problem, draft: BatchDraft) -> Instances:
    for constraint in problem.constraints:
        constraint.draw(draft)
    drawn = _with_kinds(problem, draft) if problem.vehicle_attributes else draft.instances
    # A user's checker may hold limits in the spec's own units.
    return _vary_units(drawn, draft) if draft.tiny and not problem.custom else drawn


def _with_kinds(problem: Problem, draft: BatchDraft) -> Instances:
    """A kind of vehicle at each of several depots, or a few kinds at the only one."""
    homes = tuple(range(draft.depots))
    if draft.depots == 1:
        homes *= _TINY_DEPOTS if draft.tiny else _USUAL_KINDS
    values = {a.field: draw_by_kind(a, draft, len(homes)) for a in problem.vehicle_attributes}
    return draft.instances.with_kinds(Kinds(homes, draft.depots, problem.open_routes), values)


def _vary_units(drawn: Instances, draft: BatchDraft) -> Instances:
    """Expose masks that count on the unit square, on one horizon, or on whole loads."""
    length = float(GRID) ** draft.integers(low=0, high=2)
    load = 16.0 ** draft.uniform(low=-0.9, high=0.9).round()
    return drawn.rescale("distance", length).rescale("load", load)
