"""The decoder's view of a mask, wherever that mask runs."""

import inspect
from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor

from urs_core.tours.state import Move, State


@runtime_checkable
class Stepper(Protocol):
    """Both calls give the allowed nodes, bool [options, rows, nodes].

    There is one option per depot (one if there is none): what is allowed if the rows that stand at
    a depot set out from that one. The caller advances `state` before it calls `step`.
    """

    @property
    def capturable(self) -> bool:
        """Whether `step` may be captured in a CUDA graph."""

    def reset(self, state: State) -> Tensor: ...

    def step(self, move: Move) -> Tensor: ...


Mask = Callable[..., Tensor] | Stepper


class LocalStepper:
    """Calls a mask in this process, with the arguments that it names.

    They are copies unless the mask is `pure`: known to edit none in place. A `capturable` mask
    never reads a tensor's value into Python, nor makes a tensor from Python values.
    """

    def __init__(
        self,
        mask: Callable[..., Tensor],
        names: Sequence[str] | None = None,
        *,
        pure: bool = False,
        capturable: bool = False,
    ):
        self._mask, self._pure = mask, pure
        self._names = tuple(inspect.signature(mask).parameters if names is None else names)
        # That argument grows with each step, and a graph's shapes are fixed.
        self.capturable = capturable and "visited_nodes" not in self._names

    def reset(self, state: State) -> Tensor:
        self._state = state
        state.track_arguments(self._names)
        return self._look_ahead()

    def step(self, move: Move) -> Tensor:
        return self._look_ahead()

    def _look_ahead(self) -> Tensor:
        state = self._state
        if state.depots <= 1:
            return self._ask()[None]
        standing, options = state.home.clone(), []
        depots = torch.arange(state.depots, device=state.device)
        for depot in depots:
            state.relocate(depot.expand(state.rows))
            allowed = self._ask().clone()
            allowed[:, : state.depots] &= depots == state.home[:, None]
            options.append(allowed)
        state.relocate(standing)
        return torch.stack(options)

    def _ask(self) -> Tensor:
        arguments = self._state.arguments(self._names)
        if not self._pure:
            arguments = {k: v.clone() if isinstance(v, Tensor) else v for k, v in arguments.items()}
        if self._state.device.type == "cpu" or self.capturable:
            return self._mask(**arguments)
        with self._state.device:  # masks judged on a CPU often name no device
            return self._mask(**arguments)


def as_stepper(mask: Mask) -> Stepper:
    return mask if isinstance(mask, Stepper) else LocalStepper(mask)
