"""Rollouts of a batch: where they start, and what they come to."""

from functools import partial
from typing import Literal

import torch
from torch import Tensor

from urs_core.decoding.guide import Guide
from urs_core.decoding.loop import Loop, spread
from urs_core.decoding.policy import Policy
from urs_core.decoding.rollouts import Rollouts
from urs_core.decoding.stepper import Mask, as_stepper
from urs_core.decoding.trace import Trace
from urs_core.instances.batch import Instances
from urs_core.problem.objective import tour_objective
from urs_core.problem.problem import Problem
from urs_core.tours.padded import PADDING
from urs_core.tours.state import State

DepotChoice = Literal["nearest", "random"]


def decode(
    policy: Policy,
    problem: Problem,
    instances: Instances,
    mask: Mask,
    *,
    starts: int | None = None,
    augmentations: int = 1,
    sample: bool = False,
    temperature: float = 1.0,
    seed: int = 0,
    force_starts: bool = True,
    depot_choice: DepotChoice = "nearest",
    trace: Trace | None = None,
    guide: Guide | None = None,
) -> Rollouts:
    """Build `augmentations` × `starts` tours of each instance, on the instances' device.

    With `force_starts`, each start makes another of the first moves that the mask allows; by
    default there are enough for all.

    With several depots, the policy picks a route's first customer and `depot_choice` picks among
    the depots from which the mask allows that customer. Kinds of vehicle are chosen in the same
    way, and those with a vehicle left come first.
    """
    decoding = Decoding(
        policy, problem, instances, mask, starts, augmentations, seed, depot_choice, trace, guide
    )
    return decoding.roll_out(temperature if sample else 0, force_starts)


class Decoding:
    """A batch that the policy has read once, for one set of rollouts and any that branch off it.

    The mask and the policy see `shown`, if given: the same instances in other units.
    """

    def __init__(
        self,
        policy: Policy,
        problem: Problem,
        instances: Instances,
        mask: Mask,
        starts: int | None,
        views: int,
        seed: int,
        depot_choice: DepotChoice = "nearest",
        trace: Trace | None = None,
        guide: Guide | None = None,
        shown: Instances | None = None,
    ):
        device = instances.device
        starts = starts or all_starts(problem, instances)
        self._problem, self._views, self._starts = problem, views, starts
        self._instances, self.rows_of_each = instances, views * starts
        self._generator = generator = torch.Generator(device).manual_seed(seed % 2**63)
        owner = torch.arange(len(instances), device=device).repeat_interleave(views * starts)
        first = torch.zeros_like(owner)
        if problem.free_start:
            anywhere = torch.ones(len(instances), instances.nodes, dtype=torch.bool, device=device)
            first = spread(anywhere, views, starts, generator)
        self._state = State(problem, shown or instances, owner, first)
        with torch.set_grad_enabled(trace is not None):
            scorer = policy.begin(self._state, views, generator)
        if trace is not None:
            trace.scorer = scorer
        self._loop = partial(
            Loop,
            scorer=scorer,
            stepper=as_stepper(mask),
            generator=generator,
            depot_choice=depot_choice,
            trace=trace,
            guide=guide,
        )

    @torch.no_grad()
    def roll_out(self, temperature: float, force_starts: bool, free_starts: int = 0) -> Rollouts:
        """The first rollouts, as `decode` describes them. A temperature of 0 is greedy.

        `free_starts` of the forced starts leave their first move to the policy after all.
        """
        loop = self._loop(self._state, temperature=temperature)
        forced = force_starts and not self._problem.free_start
        if forced:
            loop.force_first_moves(self._views, self._starts, free_starts)
        loop.run(self._state.max_moves - forced)
        return self._rollouts()

    @torch.no_grad()
    def branch(self, prefixes: Tensor, temperature: float) -> Rollouts:
        """Rollouts that begin as earlier ones did: long [rows, steps]. A row of PADDING is dead."""
        dead = (prefixes[:, 0] == PADDING).to(self._state.device)
        prefixes = prefixes.clamp(min=0).to(self._state.device)
        self._state = state = self._state.restarted(prefixes[:, 0])
        state.dead |= dead
        state.done |= dead
        loop = self._loop(state, temperature=temperature)
        loop.follow(prefixes)
        loop.run(state.max_moves - (prefixes.shape[1] - 1))
        return self._rollouts()

    def _rollouts(self) -> Rollouts:
        problem, instances, state = self._problem, self._instances, self._state
        tours, complete = state.tours(), state.done & ~state.dead
        objective = tour_objective(problem, instances, state.owner, tours)
        return Rollouts(problem, instances, state.owner, tours, complete, state.dead, objective)


def all_starts(problem: Problem, instances: Instances) -> int:
    """How many different first moves there can be."""
    return max(1, instances.customers // problem.request_size)
