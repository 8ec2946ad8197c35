"""A mask, or a guide, with its two optional helpers, called for all rows of a state.

A mask may keep running quantities of its own, which `initial_state` makes and `update_state`
advances. Here they are called `Kept`, to tell them from the decoder's `State`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from urs_core.decoding.shown import at_every_depot, shown_arguments, shown_matrix, shown_nodes
from urs_core.instances.batch import Instances
from urs_core.problem.problem import Problem
from urs_core.tours.state import Move, State

MASK, INITIAL, UPDATE = "mask_illegal_nodes", "initial_state", "update_state"
KEPT = "state"  # the argument under which the mask and `update_state` get what is kept
MOST_ARCS = 2**22  # in one call's [batch, nodes, nodes], so that a float64 temporary is 32 MB

Kept = dict[str, Tensor]  # each [rows, ...]
Values = dict[str, Any]  # a function's arguments by name
Invoke = Callable[[str, int, Values], Any]  # the function's name, the rows, and its arguments


@dataclass(frozen=True)
class MaskProgram:
    """`declared` gives each function's arguments but for KEPT, and `invoke` calls one function.

    The main function comes first. The arguments share memory with the state, so `invoke` copies
    those that may be edited.
    """

    declared: Mapping[str, tuple[str, ...]]
    invoke: Invoke

    @property
    def stateful(self) -> bool:
        return INITIAL in self.declared

    @cached_property
    def arguments(self) -> tuple[str, ...]:
        """Those that any of the functions declares."""
        return tuple({name: None for names in self.declared.values() for name in names})

    def answer(self, state: State, kept: Kept | None = None, given: Kept | None = None) -> Tensor:
        """The main function's, [rows, nodes]. `given` are more arguments, each [rows, nodes]."""
        parts = self._results(next(iter(self.declared)), state, kept, given)
        return at_every_depot(parts[0] if len(parts) == 1 else torch.cat(parts), state)

    def initial(self, state: State) -> Kept:
        """What is kept before the first move."""
        return joined(self._results(INITIAL, state, None))

    def updated(self, state: State, kept: Kept, ended: Tensor) -> Kept:
        """What is kept after a move. Rows that had `ended` (bool [rows]) before it stand still."""
        parts = self._results(UPDATE, state, kept)
        new = parts[0] if len(parts) == 1 else joined(parts)
        return {  # a table that is only handed on may be large, and is not copied
            key: old if new[key] is old else torch.where(_per_row(ended, old), old, new[key])
            for key, old in kept.items()
        }

    def after(
        self, problem: Problem, instances: Instances, owner: Tensor, prefixes: Tensor
    ) -> tuple[State, Kept | None]:
        """The state after `prefixes` (long [rows, steps]), and what the mask has kept by then."""
        state = State(problem, instances, owner, prefixes[:, 0])
        state.track_arguments(self.arguments)
        kept = self.initial(state) if self.stateful else None
        for nodes in prefixes.T[1:]:
            ended = state.done.clone()
            state.advance(Move(nodes))
            if kept is not None:
                kept = self.updated(state, kept, ended)
        return state, kept

    def _results(
        self, function: str, state: State, kept: Kept | None, given: Kept | None = None
    ) -> list[Any]:
        names = [name for name in self.declared[function] if name in state.problem.arguments]
        matrices: Values = {}
        if state.rows * state.nodes**2 > MOST_ARCS:
            sources = {name: state.problem.arguments[name].per_instance for name in names}
            matrices = {
                n: shown_matrix(source(state), state) for n, source in sources.items() if source
            }
        values: Values = shown_arguments(state, (name for name in names if name not in matrices))
        for name, value in (given or {}).items():
            if name in self.declared[function] and name not in names:
                values[name] = shown_nodes(value, state)
        if kept is not None:
            values[KEPT] = dict(kept)
        if not matrices:
            return [self.invoke(function, state.rows, values)]
        results = []
        for instance, rows in _parts(state):
            count = rows.stop - rows.start
            views = {name: m[instance].expand(count, -1, -1) for name, m in matrices.items()}
            results.append(self.invoke(function, count, some_rows(values, rows) | views))
        return results


def each_tensor(values: Values, change: Callable[[Tensor], Tensor]) -> Values:
    """`values` with `change` applied to every tensor, those that are kept included."""
    return {name: _changed(value, change) for name, value in values.items()}


def some_rows(values: Values, rows: slice) -> Values:
    return each_tensor(values, lambda tensor: tensor[rows])


def chosen_by_row(options: list[Kept], choice: Tensor) -> Kept:
    """For each row, what is kept under its option: choice is long [rows]."""
    rows = torch.arange(len(choice), device=choice.device)
    return {key: torch.stack([kept[key] for kept in options])[choice, rows] for key in options[0]}


def _changed(value: Any, change: Callable[[Tensor], Tensor]) -> Any:
    if isinstance(value, Tensor):
        return change(value)
    return each_tensor(value, change) if isinstance(value, dict) else value


def _parts(state: State) -> Iterator[tuple[int, slice]]:
    """Runs of rows with one instance, whose matrix they can share, and at most MOST_ARCS."""
    most, first = max(MOST_ARCS // state.nodes**2, 1), 0
    for instance, count in state.runs:
        for start in range(first, first + count, most):
            yield instance, slice(start, min(start + most, first + count))
        first += count


def joined(parts: list[Kept]) -> Kept:
    """A copy even of one part, which may hold an argument that the next move changes in place."""
    return {key: torch.cat([part[key] for part in parts]) for key in parts[0]}


def _per_row(flags: Tensor, like: Tensor) -> Tensor:
    return flags.view(-1, *[1] * (like.dim() - 1))
