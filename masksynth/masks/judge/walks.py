"""Tours taken under a mask, with its answer at each step."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import torch
from torch import Tensor

from masksynth.masks.judge.tree import Tour
from urs_core.decoding.decode import decode
from urs_core.decoding.policy import Policy
from urs_core.decoding.stepper import Stepper
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem
from urs_core.tours.padded import PADDING
from urs_core.tours.state import Move, State


class Answerer(Protocol):
    """A mask as the judge asks it, wherever it runs."""

    @property
    def arguments(self) -> Sequence[str]: ...

    def at_prefixes(self, instances: Instances, owner: Tensor, prefixes: Tensor) -> Tensor:
        """owner [rows], prefixes [rows, steps] -> bool [rows, nodes]."""

    def kept_after(self, one: Instances, prefix: Tensor) -> str:
        """The mask's own state after a prefix (long [1, steps]), in words. Empty if it has none."""

    def stepper(self) -> Stepper: ...


@dataclass(frozen=True, eq=False)
class Walks:
    instances: Instances
    owner: list[int]
    padded: Tensor  # long [rows, steps]
    options: Tensor  # bool [steps, depot options, rows, nodes]
    seconds: float = 0.0  # spent waiting for the mask

    @cached_property
    def tours(self) -> list[Tour]:
        return [tuple(node for node in row if node != PADDING) for row in self.padded.tolist()]

    @cached_property
    def homes(self) -> Tensor:
        """long [rows, steps]: the depot of the route at each stop; 0 without a choice of them."""
        if self.instances.depots <= 1:
            return torch.zeros_like(self.padded)
        starts = (self.padded != PADDING) & (self.padded < self.instances.depots)
        return self.padded.gather(1, (torch.arange(starts.shape[1]) * starts).cummax(1).values)

    @cached_property
    def answers(self) -> Tensor:
        """bool [rows, steps, nodes]: what the mask allowed after each stop."""
        rows, steps = self.padded.shape
        return self.options[torch.arange(steps), self.homes, torch.arange(rows)[:, None]]

    @cached_property
    def blocked(self) -> Tensor:
        """bool [rows, steps - 1]: the moves that the mask did not allow."""
        following = self.padded[:, 1:]
        nodes = torch.where(following < self.instances.depots, self.homes[:, :-1], following)
        blocked = ~self.answers[:, :-1].gather(2, nodes[:, :, None])[:, :, 0]
        return blocked & (following != PADDING)

    @cached_property
    def first_blocked(self) -> list[int | None]:
        """For each tour, the index of the first stop that the mask did not allow."""
        return [row.index(True) + 1 if True in row else None for row in self.blocked.tolist()]

    def only(self, rows: list[int]) -> "Walks":
        owner = [self.owner[row] for row in rows]
        return Walks(self.instances, owner, self.padded[rows], self.options[:, :, rows])

    def stuck(self, row: int) -> bool:
        """Whether nothing was allowed after the tour's last stop, from any depot."""
        return not self.options[len(self.tours[row]) - 1, :, row].any()


def walk(
    problem: Problem,
    mask: Answerer,
    instances: Instances,
    owner: Sequence[int],
    scripts: Sequence[Tour],
    choices: Tensor | None = None,
) -> Walks:
    """Follow each script, allowed or not. Then stop, or go on by `choices` (long [rows, any]).

    A choice is an index among the allowed moves; both it and the list of choices wrap around.
    """
    state = State(problem, instances, torch.tensor(owner), torch.tensor([s[0] for s in scripts]))
    longest = max(state.max_moves + 1, *map(len, scripts))
    planned = torch.tensor([[*s, *[PADDING] * (longest - len(s))] for s in scripts])
    stepper = _Recorder(mask.stepper())
    options = stepper.reset(state)
    for step in range(1, state.max_moves + 1):
        nodes, origins = planned[:, step], state.home
        unplanned = nodes == PADDING
        if choices is None:
            ended = unplanned
        else:
            flat = options.transpose(0, 1).flatten(1)
            index = choices[:, step % choices.shape[1]] % flat.sum(1).clamp(min=1)
            picked = (flat.cumsum(1) > index[:, None]).byte().argmax(1)
            nodes = torch.where(unplanned, picked % state.nodes, nodes)
            origins = torch.where(unplanned, picked // state.nodes, origins)
            ended = unplanned & ~flat.any(1)
        state.dead |= ended & ~state.done
        state.done |= ended
        if state.done.all():
            break
        move = Move(nodes.clamp(min=0), origins.clone() if state.depots > 1 else None)
        state.advance(move)
        options = stepper.step(move)
    return Walks(instances, list(owner), state.tours(), torch.stack(stepper.heard))


def roll_out(
    policy: Policy,
    problem: Problem,
    mask: Answerer,
    instances: Instances,
    starts: int,
    seed: int,
    device: torch.device,
) -> Walks:
    """Sample tours from a policy, through the decoder that solving uses."""
    stepper = _Recorder(mask.stepper())
    rollouts = decode(
        policy,
        problem,
        instances.to(device),
        stepper,
        starts=starts,
        sample=True,
        seed=seed,
        depot_choice="random",
    )
    heard = torch.stack(stepper.heard).cpu()
    return Walks(instances, rollouts.owner.tolist(), rollouts.tours.cpu(), heard, stepper.seconds)


class _Recorder:
    capturable = False

    def __init__(self, stepper: Stepper) -> None:
        self._stepper = stepper
        self.heard: list[Tensor] = []
        self.seconds = 0.0

    def reset(self, state: State) -> Tensor:
        return self._note(self._stepper.reset(state))

    def step(self, move: Move) -> Tensor:
        started = time.perf_counter()
        options = self._stepper.step(move)
        self.seconds += time.perf_counter() - started
        return self._note(options)

    def _note(self, options: Tensor) -> Tensor:
        self.heard.append(options.clone())
        return options
