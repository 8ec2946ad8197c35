"""What a mask is shown of a state: one depot, where its copies stand for kinds of vehicle."""

from collections.abc import Iterable

import torch
from torch import Tensor

from urs_core.problem.problem import Problem
from urs_core.tours.arguments import PER_ARC, Argument
from urs_core.tours.state import State


def shown_arguments(state: State, names: Iterable[str]) -> dict[str, Tensor | int]:
    """Mask arguments by name, with only the route's own copy of the depot, as node 0."""
    values = state.arguments(names)
    if not _hidden(state):
        return values
    arguments = Problem.of(state).arguments
    return {
        name: _shown(value, arguments[name], state) if isinstance(value, Tensor) else value
        for name, value in values.items()
    }


def shown_nodes(value: Tensor, state: State) -> Tensor:
    """[rows, nodes, ...] -> [rows, shown nodes, ...]."""
    if not _hidden(state):
        return value
    own = value[torch.arange(state.rows, device=state.device), state.home]
    return torch.cat([own[:, None], value[:, state.depots :]], 1)


def shown_matrix(matrix: Tensor, state: State) -> Tensor:
    """[any, nodes, nodes] without the hidden copies, whose rows and columns are all alike."""
    return matrix[:, _hidden(state) :, _hidden(state) :]


def at_every_depot(answer: Tensor, state: State) -> Tensor:
    """An answer, [rows, shown nodes] -> [rows, nodes]."""
    if not (hidden := _hidden(state)):
        return answer
    return torch.cat([answer[:, :1].expand(-1, hidden), answer], 1)


def _shown(value: Tensor, argument: Argument, state: State) -> Tensor:
    if argument.shape == PER_ARC:
        return shown_matrix(value, state)
    if argument.shape.startswith("[batch, nodes"):
        value = shown_nodes(value, state)
    is_node = argument.unit == "node" and argument.dtype == "long"
    return (value - _hidden(state)).clamp(min=0) if is_node else value


def _hidden(state: State) -> int:
    return state.instances.kinds.hidden if state.instances.kinds else 0
