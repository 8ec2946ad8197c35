"""The decoder's view of a mask, wherever that mask runs."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import torch
from torch import Tensor

from urs_core.decoding.program import MASK, Kept, MaskProgram, Values, chosen_by_row, each_tensor
from urs_core.tours.state import Move, State

# A graph's shapes and calls are fixed, but the tour grows and matrices are handed over in parts.
_UNSTEADY = {"visited_nodes", "distance_matrix", "duration_matrix"}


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
        mask: Callable[..., Tensor] | MaskProgram,
        names: Sequence[str] | None = None,
        *,
        pure: bool = False,
        capturable: bool = False,
    ):
        self._given = mask if isinstance(mask, MaskProgram) else _without_helpers(mask, names)
        self._program, self._pure = MaskProgram(self._given.declared, self._invoke), pure
        self.stateful = self._program.stateful
        self.forgetful = not self.stateful  # it need not be told of every move
        self.capturable = (
            capturable and not self.stateful and not _UNSTEADY & {*self._program.arguments}
        )

    def reset(self, state: State) -> Tensor:
        self._state = state
        state.track_arguments(self._program.arguments)
        if any(state.problem.arguments[name].per_instance for name in self._program.arguments):
            self.capturable = False  # an attribute per pair is a matrix too
        return self._options(None)

    def step(self, move: Move) -> Tensor:
        if not self.stateful:
            return self._options(None)
        if len(self._kept) == 1:
            return self._options(self._kept[0])
        origins = self._homes if move.origins is None else move.origins
        return self._options(chosen_by_row(self._kept, origins))

    def _options(self, before: Kept | None) -> Tensor:
        """What is kept may depend on the depot that a route leaves, so each option has its own."""
        state = self._state
        self._kept: list[Kept] = []
        options = self._ask(before)[None] if state.depots <= 1 else self._ask_at_each_depot(before)
        if self.stateful:
            self._ended: Tensor = state.done.clone()
            self._homes: Tensor = state.home.clone()
        return options

    def _ask_at_each_depot(self, before: Kept | None) -> Tensor:
        state = self._state
        standing, options = state.home.clone(), []
        depots = torch.arange(state.depots, device=state.device)
        try:
            for depot in depots:
                state.relocate(depot.expand(state.rows))
                allowed = self._ask(before).clone()
                allowed[:, : state.depots] &= depots == state.home[:, None]
                options.append(allowed)
        finally:
            state.relocate(standing)
        return torch.stack(options)

    def _ask(self, before: Kept | None) -> Tensor:
        program, state = self._program, self._state
        if not program.stateful:
            return program.answer(state)
        kept = (
            program.initial(state)
            if before is None
            else program.updated(state, before, self._ended)
        )
        self._kept.append(kept)
        return program.answer(state, kept)

    def _invoke(self, function: str, rows: int, values: Values) -> Any:
        if not self._pure:
            values = each_tensor(values, Tensor.clone)
        if self._state.device.type == "cpu" or self.capturable:
            return self._given.invoke(function, rows, values)
        with self._state.device:  # masks judged on a CPU often name no device
            return self._given.invoke(function, rows, values)


def _without_helpers(mask: Callable[..., Tensor], names: Sequence[str] | None) -> MaskProgram:
    declared = tuple(inspect.signature(mask).parameters if names is None else names)
    return MaskProgram({MASK: declared}, lambda function, rows, values: mask(**values))


def from_any_depot(options: Tensor) -> Tensor:
    """What any of a stepper's options allows, bool [rows, nodes]."""
    return options[0] if len(options) == 1 else options.view(torch.uint8).amax(0).bool()


def serving(options: Tensor, nodes: Tensor) -> Tensor:
    """The options that allow each row's node: nodes is long [rows] -> bool [rows, options]."""
    return options.gather(2, nodes.expand(len(options), -1)[:, :, None])[:, :, 0].T


def round_trips(state: State, nodes: Tensor) -> Tensor:
    """The way from each depot to each row's node and back: long [rows] -> [rows, depots]."""
    out = state.distances[state.owner, : state.depots, nodes]
    return out + state.distances[state.owner, nodes, : state.depots]


def moves_along(prefixes: Tensor, depots: int) -> Iterator[Move]:
    """The moves that make `prefixes` (long [rows, steps]), in which a depot begins a route."""
    origins = prefixes[:, 0]
    for stops in prefixes.T[1:]:
        if depots <= 1:
            yield Move(stops)
            continue
        goes_home = stops < depots
        yield Move(torch.where(goes_home, origins, stops), origins)
        origins = torch.where(goes_home, stops, origins)


def as_stepper(mask: Mask) -> Stepper:
    return mask if isinstance(mask, Stepper) else LocalStepper(mask)
