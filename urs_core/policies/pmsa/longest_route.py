"""What the decoder knows of the longest route, in units of the instance's longest arc."""

import torch
from torch import Tensor

from urs_core.constraints.base import share
from urs_core.policies.forbidden_arcs import seen_distances
from urs_core.policies.network import rows_at
from urs_core.tours.state import Running, State


def _longest_after(state: State, nodes: Tensor) -> Tensor:
    way_home = seen_distances(state)[state.owner, nodes, state.home]
    return state[_LONGEST].maximum(_DRIVEN.advance(state, nodes) + way_home)


def _longest_round_trip(state: State) -> Tensor:
    """Some route must be at least this long: [rows]."""
    depots, distances = state.depots, seen_distances(state)
    trips = distances[:, :depots, depots:] + distances[:, depots:, :depots].mT
    return trips.amin(1).amax(1).double()[state.owner]


_DRIVEN: Running = Running(
    lambda state, nodes: state[_DRIVEN] + state.leg(seen_distances(state), nodes)
)
_LONGEST: Running = Running(_longest_after, _longest_round_trip, per_route=False, needs=(_DRIVEN,))


class LongestRoute:
    """The length below which the longest route can no longer stay."""

    def __init__(self, state: State):
        state.track([_LONGEST])
        unit = seen_distances(state).amax((1, 2), keepdim=True)
        self._unit = unit[state.owner, 0, 0]
        self._distances = share(seen_distances(state), unit).float()
        self._homeward = self._distances[:, :, : state.depots].mT.contiguous()

    def spare(self, state: State) -> Tensor:
        """How much further this route can go without raising that length: [rows]."""
        return share(state[_LONGEST] - state[_DRIVEN], self._unit).float()

    def overshoot(self, current: Tensor, home: Tensor, spare: Tensor) -> Tensor:
        """By how much a visit to each node would raise it: [batch, rows / batch, nodes]."""
        detours = rows_at(self._distances, current).add_(rows_at(self._homeward, home))
        return torch.relu_(detours.sub_(spare.view(len(detours), -1, 1)))
