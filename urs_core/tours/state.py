"""The state of many tours under construction, and its transitions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from urs_core.instances.batch import Instances
from urs_core.instances.fleets import OF_KIND
from urs_core.tours.padded import PADDING
from urs_core.tours.rows import all_in_row
from urs_core.tours.traits import Traits


class Move(NamedTuple):
    """The next node of each row, long [rows].

    With several depots, `origins` (long [rows]) says which one a row at a depot sets out from.
    """

    nodes: Tensor
    origins: Tensor | None = None


@dataclass(frozen=True, eq=False)
class Running:
    """A quantity that changes along a tour: [rows], or [rows, nodes] if `per_node`.

    `advance(state, nodes)` gives its value after a move, from the state before it. It is 0, or
    `start(state)`, at first and, if `per_route`, again at each depot.
    """

    advance: Callable[["State", Tensor], Tensor]
    start: Callable[["State"], Tensor] | None = None
    per_route: bool = True
    per_node: bool = False
    dtype: torch.dtype = torch.float64
    needs: tuple["Running", ...] = ()


class Reading(Protocol):
    """How a mask's argument is read from a state. `Argument` adds the words that describe it."""

    @property
    def needs(self) -> tuple[Running, ...]: ...

    @property
    def value(self) -> Callable[["State"], Tensor | int]: ...

    @property
    def per_instance(self) -> Callable[["State"], Tensor] | None: ...


class ProblemView(Traits, ABC):
    """The part of a `Problem` that its own constraints and states may use."""

    @property
    @abstractmethod
    def arguments(self) -> Mapping[str, Reading]:
        """All that a mask may name."""

    @abstractmethod
    def as_travelled(self, instances: Instances, name: str) -> Tensor:
        """The matrix `name` [batch, nodes, nodes] as routes pay it."""


class State:
    """Many tours under construction, one a row.

    `owner` [rows] is each row's instance, `first` [rows] its first node.

    Only tracked quantities are computed. Every update is in place and none reads a value back, so
    a step can be captured in a CUDA graph.
    """

    def __init__(self, problem: ProblemView, instances: Instances, owner: Tensor, first: Tensor):
        self.problem, self.instances, self.owner = problem, instances, owner
        self.rows, self.nodes, self.depots = len(owner), instances.nodes, instances.depots
        self.device = instances.device
        self.current, self.home = first.clone(), first.clone()
        self.at_depot = first < self.depots
        self.visited = self._zeros(self.nodes, dtype=torch.bool)
        self.visited.scatter_(1, first[:, None], ~self.at_depot[:, None])
        self.done = self.visited[:, self.depots :].all(1)
        self.dead = torch.zeros_like(self.done)
        self.moves = torch.zeros_like(first)
        self.max_moves = instances.customers * (1 if problem.one_route else 2)
        self.step_index = first.new_zeros(1)
        self._stops = first.new_zeros(self.max_moves + 1, self.rows)
        self._running: dict[Running, Tensor] = {}
        self._constants: dict[str, Tensor] = {}
        self._by_vehicle = {
            name.removesuffix(OF_KIND): name
            for name in instances.tensors
            if instances.fields[name].per_vehicle
        }

    @classmethod
    def at_prefixes(
        cls,
        problem: ProblemView,
        instances: Instances,
        owner: Tensor,
        prefixes: Tensor,
        names: Iterable[str],
    ) -> "State":
        """The state after `prefixes` (long [rows, steps]), ready for the arguments in `names`."""
        state = cls(problem, instances, owner, prefixes[:, 0])
        state.track_arguments(names)
        for nodes in prefixes.T[1:]:
            state.advance(Move(nodes))
        return state

    def restarted(self, first: Tensor) -> "State":
        """The same rows before their first move, at `first` (long [rows]), and tracked alike."""
        state = State(self.problem, self.instances, self.owner, first)
        state.track(self._running)
        return state

    def track(self, quantities: Iterable[Running]) -> None:
        """Keep these quantities up to date. Call it before the first move."""
        for quantity in quantities:
            if quantity in self._running:
                continue
            self.track(quantity.needs)
            width = (self.nodes,) if quantity.per_node else ()
            value = quantity.start(self) if quantity.start else None
            self._running[quantity] = (
                self._zeros(*width, dtype=quantity.dtype) if value is None else value.clone()
            )

    def track_arguments(self, names: Iterable[str]) -> None:
        for name in names:
            self.track(self.problem.arguments[name].needs)

    def __getitem__(self, quantity: Running) -> Tensor:
        return self._running[quantity]

    def arguments(self, names: Iterable[str]) -> dict[str, Tensor | int]:
        """Mask arguments by name. They may share memory with the state."""
        return {name: self.problem.arguments[name].value(self) for name in names}

    def advance(self, move: Move) -> None:
        """Make one move in each row. A move to any depot ends the route and starts one there."""
        if move.origins is not None:
            self.relocate(move.origins)
        nodes = torch.where(self.done, self.home, move.nodes)
        updates = [(value, q.advance(self, nodes)) for q, value in self._running.items()]
        for value, updated in updates:
            value.copy_(updated)
        self._stops.index_copy_(0, self.step_index, self.current[None])
        self.step_index += 1
        self.moves += ~self.done
        self.current.copy_(nodes)
        torch.lt(nodes, self.depots, out=self.at_depot)
        self.visited.scatter_(1, nodes[:, None], ~self.at_depot[:, None])
        self.done |= all_in_row(self.visited[:, self.depots :])
        if self.problem.one_route:
            self.done |= self.at_depot
        else:
            self._start_routes(nodes)

    def end(self, stuck: Tensor) -> None:
        """End the rows that are `stuck` (bool [rows]). Those that had not finished are dead."""
        self.dead |= stuck & ~self.done
        self.done |= stuck

    def relocate(self, depots: Tensor) -> None:
        """Put the rows that stand at a depot at `depots` (long [rows]) instead, at no cost."""
        torch.where(self.at_depot, depots, self.current, out=self.current)
        self._start_routes(depots)

    def _start_routes(self, depots: Tensor) -> None:
        if self.depots > 1:
            torch.where(self.at_depot, depots, self.home, out=self.home)
        for quantity, value in self._running.items():
            if not quantity.per_route:
                continue
            restart = self.at_depot[:, None] if quantity.per_node else self.at_depot
            if quantity.start:
                torch.where(restart, quantity.start(self), value, out=value)
            else:
                value.masked_fill_(restart, 0)

    def stops(self) -> Tensor:
        """Every node so far, long [rows, steps]. Finished rows repeat their depot."""
        return torch.cat([self._stops[: int(self.step_index)].T, self.current[:, None]], 1)

    def tours(self) -> Tensor:
        """As `stops`, with finished rows padded."""
        stops = self.stops()[:, : int(self.moves.max()) + 1]
        positions = torch.arange(stops.shape[1], device=self.device)
        return stops.masked_fill(positions > self.moves[:, None], PADDING)

    def constant(self, key: str, compute: Callable[[], Tensor]) -> Tensor:
        """A tensor that no move changes, computed on first use."""
        if key not in self._constants:
            self._constants[key] = compute()
        return self._constants[key]

    def field(self, name: str) -> Tensor:
        """A field with one entry per row: [rows, 1] or [rows, nodes, ...]."""
        if name in self._by_vehicle:
            return self.at(self._by_vehicle[name], self.home)[:, None]

        def per_row() -> Tensor:
            values = self.instances[name][self.owner]
            return values[:, None] if values.dim() == 1 else values

        return self.constant(name, per_row)

    def at(self, name: str, nodes: Tensor) -> Tensor:
        """A per-node field at one node of each row: [rows, ...]."""
        return self.instances[name][self.owner, nodes]

    @cached_property
    def distances(self) -> Tensor:
        """The distances as routes pay them, [batch, nodes, nodes]."""
        return self.problem.as_travelled(self.instances, "distance_matrix")

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """For each run of rows with one instance: that instance, and how many rows."""
        owners, counts = self.owner.unique_consecutive(return_counts=True)
        return list(zip(owners.tolist(), counts.tolist(), strict=True))

    def leg(self, matrix: Tensor, nodes: Tensor) -> Tensor:
        """matrix [batch, nodes, nodes] from the current node to `nodes`: [rows]."""
        return matrix[self.owner, self.current, nodes]

    def leaving(self, matrix: Tensor, nodes: Tensor) -> Tensor:
        """The rows of matrix [batch, nodes, nodes] at `nodes`: [rows, nodes]."""
        return matrix.flatten(0, 1).index_select(0, nodes.add(self.owner, alpha=self.nodes))

    def homeward(self, key: str, matrix: Tensor) -> Tensor:
        """matrix [batch, nodes, nodes] from each node to the row's home: [rows, nodes]."""
        if self.depots <= 1:
            return self.constant(key, lambda: matrix[self.owner, :, self.home])
        columns = self.constant(key, lambda: matrix[:, :, : self.depots].mT.flatten(0, 1).clone())
        return columns.index_select(0, self.home.add(self.owner, alpha=self.depots))

    def _zeros(self, *width: int, dtype: torch.dtype) -> Tensor:
        return torch.zeros(self.rows, *width, dtype=dtype, device=self.device)
