"""Tours that somebody else's solver builds under a mask."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from masksynth.errors import InputError
from masksynth.sandbox import CandidateError
from urs_core.decoding.stepper import Stepper, from_any_depot, round_trips, serving
from urs_core.instances.plain import Routes
from urs_core.tours.padded import to_routes
from urs_core.tours.state import Move, State

PerRow = Tensor | NDArray[np.integer] | Sequence[int]
_Flags = NDArray[np.bool_]
_Nodes = NDArray[np.int64]


class Tours:
    """Tours under construction, one a row. Nodes have the numbers that the instances give them.

    An *origin* is where a route sets out from: one of several depots, or a kind of vehicle.
    """

    # Moves are checked in numpy, whose small operations take a fraction of torch's time.

    def __init__(self, state: State, stepper: Stepper, names: Sequence[int] = ()) -> None:
        self._names = names or range(state.rows)  # what errors call the rows
        self._state, self._stepper, self._kinds = state, stepper, state.instances.kinds
        self._plain = np.array(state.instances.plain_nodes(range(state.nodes)))
        self._nodes = int(self._plain[-1]) + 1
        self._row_starts = np.arange(state.rows) * self._nodes  # in a flattened answer
        self._moves_left, self._device_type = state.max_moves, state.device.type
        self._ask(stepper.reset, state)

    @property
    def allowed(self) -> Tensor:
        """The nodes that may come next, bool [batch, nodes]. A finished row has only its depot."""
        return self._tensor(self._allowed.copy())

    @property
    def allowed_from(self) -> Tensor:
        """`allowed` if a route that begins now has each origin: bool [batch, origins, nodes]."""
        each = [self._parked(self._merged(option)) for option in self._options]
        return self._tensor(np.stack(each, 1))

    @property
    def done(self) -> Tensor:
        """The rows that are finished or dead, bool [batch]. Their moves are ignored."""
        return self._tensor(self._done.copy())

    @property
    def dead(self) -> Tensor:
        """The rows that ended with nothing allowed and have no solution, bool [batch]."""
        return self._state.dead.clone()

    @property
    def current(self) -> Tensor:
        """Where each row stands, long [batch]."""
        return self._tensor(self._plain[self._state.current.numpy(force=True)])

    def step(self, nodes: PerRow, origins: PerRow | None = None) -> None:
        """Move each row to its node, long [batch]. Choosing the depot ends a route.

        `origins` (long [batch]) counts for the rows that begin a route. By default it is the
        nearest from which the mask allows the node.

        Raises:
            InputError: The mask forbids a move. No row has moved then.
        """
        state, chosen = self._state, self._per_row("nodes", nodes)
        if self._finished == state.rows:
            return
        if self._finished:
            chosen = np.where(self._done, self._homes, chosen)
        known = chosen.view(np.uint64) < self._nodes  # a negative number is huge here
        self._refuse(known & self._allowed.take(self._row_starts + chosen, mode="clip"), chosen)
        following = self._tensor(chosen)
        if self._kinds:  # the state has a copy of the depot for each kind
            shifted = following + (state.nodes - self._nodes)
            following = torch.where(following < self._kinds.depots, state.home, shifted)
        move = Move(following, self._origins(following, origins, chosen))
        state.advance(move)
        self._moves_left -= 1
        self._ask(self._stepper.step, move)

    def routes(self) -> list[Routes]:
        """Each row's routes so far, as `check` reads them."""
        depots, one_route = self._state.depots, self._state.problem.one_route
        each = [to_routes(tour, depots, one_route) for tour in self._state.tours().tolist()]
        return list(map(self._kinds.plain_routes, each)) if self._kinds else each

    def _ask(self, call: Callable[[Any], Tensor], argument: State | Move) -> None:
        state = self._state
        try:
            if torch.is_autocast_enabled(self._device_type):  # it was judged at full precision
                with torch.autocast(self._device_type, enabled=False):
                    self._options = call(argument)
            else:
                self._options = call(argument)
        except CandidateError as failure:
            raise InputError(f"the mask: {failure.verdict}, in these tours: {failure}") from None
        allowed = self._merged(from_any_depot(self._options))
        goes_on = np.logical_or.reduceat(allowed.ravel(), self._row_starts)  # `any`, but faster
        if not self._moves_left:  # a mask may offer only the depot for ever
            goes_on[:] = False
        if np.count_nonzero(goes_on) < state.rows:
            state.end(self._tensor(~goes_on))
        self._done = state.done.numpy(force=True)
        self._finished = np.count_nonzero(self._done)
        self._allowed = self._parked(allowed)

    def _merged(self, answer: Tensor) -> _Flags:
        """A mask's answer in the instances' numbers."""
        if self._kinds:
            merged = answer.new_zeros(len(answer), self._nodes)
            answer = merged.index_add_(1, self._tensor(self._plain), answer)
        return answer.numpy(force=True)

    def _parked(self, allowed: _Flags) -> _Flags:
        """With only its depot for each finished row, so that every row can be sampled."""
        if not self._finished:
            return allowed
        allowed, rows = allowed.copy(), self._done.nonzero()[0]
        allowed[rows] = False
        allowed[rows, self._homes[rows]] = True
        return allowed

    @property
    def _homes(self) -> _Nodes:
        return self._plain[self._state.home.numpy(force=True)]

    def _origins(self, nodes: Tensor, given: PerRow | None, plain: _Nodes) -> Tensor | None:
        state = self._state
        if given is None and state.depots <= 1:
            return None
        serves = serving(self._options, nodes)
        if given is None:
            return round_trips(state, nodes).masked_fill(~serves, torch.inf).argmin(1)
        origins, ignored = self._per_row("origins", given), state.done | ~state.at_depot
        named = self._tensor(origins[:, None] == np.arange(len(self._options)))
        self._refuse(((serves & named).any(1) | ignored).numpy(force=True), plain, origins)
        return self._tensor(origins).masked_fill(ignored, 0) if state.depots > 1 else None

    def _per_row(self, name: str, given: PerRow) -> _Nodes:
        rows = self._state.rows
        values = given.numpy(force=True) if isinstance(given, Tensor) else np.asarray(given)
        if values.dtype.kind not in "iu" or values.shape not in ((rows,), (rows, 1)):
            found = f"{values.dtype} {list(values.shape)}"
            raise InputError(f"step: {name} must be long [{rows}], one for each row, not {found}")
        return values.astype(np.int64, order="C", copy=False).reshape(rows)

    def _refuse(self, fine: _Flags, nodes: _Nodes, origins: _Nodes | None = None) -> None:
        if np.count_nonzero(fine) == len(fine):
            return
        row = int(fine.argmin())
        node, tour = nodes[row], self._plain[self._state.stops()[row].tolist()].tolist()
        name = f"row {self._names[row]}"
        if not 0 <= node < self._nodes:
            raise InputError(f"{name}: there is no node {node}, only 0 to {self._nodes - 1}")
        if origins is not None:
            raise InputError(f"{name}: the mask forbids node {node} from origin {origins[row]}")
        raise InputError(
            f"{name}: the mask forbids node {node} after the tour {tour}; "
            f"it allows {self._allowed[row].nonzero()[0].tolist()}"
        )

    def _tensor(self, values: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(values)
        return tensor if self._device_type == "cpu" else tensor.to(self._state.device)
