"""A guide adds finite amounts to the policy's log-probabilities, among the allowed nodes."""

from collections.abc import Mapping
from typing import Protocol

import torch
from torch import Tensor

from urs_core.decoding.program import Kept, MaskProgram
from urs_core.instances.batch import Instances
from urs_core.tours.state import Move, State

GUIDE = "guide_nodes"
ALLOWED, LOGITS = "allowed", "logits"
LEAST_LOGIT = -50.0

Scales = Mapping[str, float]  # a typical value of each unit
_YARDSTICKS = ("distance_matrix", "demand", "prize")
_LEEWAY = 1.5


class Guide(Protocol):
    """The decoder's view of a guide, wherever it runs."""

    @property
    def capturable(self) -> bool:
        """Whether `bonus` and `step` may be captured in a CUDA graph."""

    def reset(self, state: State) -> None: ...

    def bonus(self, allowed: Tensor, logits: Tensor) -> Tensor:
        """bool [rows, nodes], float64 [rows, nodes] -> finite float64 [rows, nodes]."""

    def step(self, move: Move, dead: Tensor) -> None:
        """Follow a move. `dead` is bool [rows]."""

    def finish(self) -> None:
        """Raise if a bonus was not finite, which a graph cannot tell any sooner."""


def guided(guide: Guide, allowed: Tensor, logits: Tensor) -> Tensor:
    """A policy's logits [rows, nodes] as the guide changes them, with -inf where not allowed."""
    logits = logits.double().log_softmax(1).clamp(min=LEAST_LOGIT)
    return torch.where(allowed, logits + guide.bonus(allowed, logits), -torch.inf)


def scales_of(instances: Instances) -> dict[str, Tensor]:
    """For distances, loads and prizes, the median size of those that are not 0: each [batch]."""
    sizes = {name: instances[name].flatten(1).abs() for name in _YARDSTICKS if name in instances}
    return {
        instances.fields[name].unit: size.masked_fill(size == 0, torch.nan).nanmedian(1).values
        for name, size in sizes.items()
    }


class NotFinite(Exception):
    """A guide gave NaN or an infinity for an allowed node."""


class LocalGuide:
    """Calls a guide in this process, and reads no value back before `finish`.

    Its constants suit the `scales` at which it was evolved, so it follows the tours on a state of
    its own, in units where the instances are near those.
    """

    capturable = True

    def __init__(self, program: MaskProgram, scales: Scales) -> None:
        self.program, self._scales = program, scales

    def reset(self, state: State) -> None:
        program, offered = self.program, state.problem.arguments
        own = State(state.problem, self._rescaled(state.instances), state.owner, state.current)
        own.track_arguments(name for name in program.arguments if name in offered)
        self._state, self._faulty = own, torch.zeros_like(own.done)
        self._kept: Kept | None = program.initial(own) if program.stateful else None
        # A rehearsal shows a fault at these shapes before any tour depends on it.
        self._bonus(~own.visited, torch.zeros_like(own.visited, dtype=torch.float64))
        if self._kept is not None:
            program.updated(own, self._kept, own.done)

    def bonus(self, allowed: Tensor, logits: Tensor) -> Tensor:
        bonus = self._bonus(allowed, logits)
        finite = bonus.isfinite()
        self._faulty |= (allowed & ~finite).any(1) & ~self._state.done
        return torch.where(finite, bonus, 0.0)

    def step(self, move: Move, dead: Tensor) -> None:
        state = self._state
        state.done |= dead
        ended = state.done.clone()
        state.advance(move)
        if self._kept is not None:
            for key, value in self.program.updated(state, self._kept, ended).items():
                if value is not self._kept[key]:
                    self._kept[key].copy_(value)

    def finish(self) -> None:
        if self._faulty.any():
            raise NotFinite

    def _bonus(self, allowed: Tensor, logits: Tensor) -> Tensor:
        given = {ALLOWED: allowed, LOGITS: logits}
        return self.program.answer(self._state, self._kept, given).double()

    def _rescaled(self, instances: Instances) -> Instances:
        for unit, own in scales_of(instances).items():
            if unit in self._scales:
                factor = self._scales[unit] / own
                is_off = (factor > _LEEWAY) | (factor < 1 / _LEEWAY)
                instances = instances.rescale(unit, torch.where(is_off, factor, 1.0))
        return instances
