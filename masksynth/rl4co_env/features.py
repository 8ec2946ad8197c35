"""What a policy sees of a spec's instances and tours: float32 numbers of about unit size."""

import torch
from torch import Tensor

from urs_core.constraints.base import share
from urs_core.constraints.visits import LENGTH, ON_ROUTE, STOPS
from urs_core.instances.batch import Instances
from urs_core.instances.fields import Attribute
from urs_core.problem.problem import Problem
from urs_core.tours.state import State


class Features:
    """The built-in rules' features, as URS gets them, and every attribute of the spec.

    An attribute is divided by the largest value in `sample`, and one of names is one-hot.
    """

    def __init__(self, problem: Problem, sample: Instances) -> None:
        self._problem = problem
        self._scales = {a.name: float(sample[a.name].abs().max()) or 1 for a in problem.attributes}
        self._matrices = ["distance_matrix"] * ("coordinates" not in sample or problem.asymmetric)
        self._matrices += [problem.time_matrix] * (not problem.time_is_distance)

    def of_nodes(self, batch: Instances) -> Tensor:
        """[batch, nodes, any]. Data on arcs come as each node's mean, out and in."""
        first = (torch.arange(batch.nodes, device=batch.device) == 0).expand(len(batch), -1)
        built_in = [first, *self._problem.features(batch).values()]
        parts = [values[:, :, None] for values in built_in]
        parts += [self._scaled(a, batch[a.name]) for a in self._attributes("customer")]
        parts += [part[:, None].expand(-1, batch.nodes, -1) for part in self._of_instance(batch)]
        parts += [arcs.mean(axis) for arcs in self._of_arcs(batch) for axis in (1, 2)]
        return _joined(parts)

    def watch(self, state: State) -> "RouteFeatures":
        """Call it before the first move."""
        batch = state.instances
        amounts = [self._scaled(a, batch[a.name]) for a in self._attributes("customer")]
        return RouteFeatures(state, self._of_instance(batch), amounts, self._of_arcs(batch))

    def _of_instance(self, batch: Instances) -> list[Tensor]:
        return [self._scaled(a, batch[a.name]) for a in self._attributes("instance")]

    def _of_arcs(self, batch: Instances) -> list[Tensor]:
        matrices = [batch[name][..., None] for name in self._matrices]
        shares = [share(matrix, matrix.amax((1, 2), keepdim=True)).float() for matrix in matrices]
        return shares + [self._scaled(a, batch[a.name]) for a in self._attributes("pair")]

    def _attributes(self, per: str) -> list[Attribute]:
        return [attribute for attribute in self._problem.attributes if attribute.per == per]

    def _scaled(self, attribute: Attribute, values: Tensor) -> Tensor:
        """[...] -> [..., any]."""
        if attribute.values and not attribute.is_flag:
            codes = torch.arange(1, len(attribute.values) + 1, device=values.device)
            return (values[..., None] == codes).float()
        return (values[..., None] / self._scales[attribute.name]).float()


class RouteFeatures:
    """The features that change along the tours of one state."""

    def __init__(
        self, state: State, limits: list[Tensor], amounts: list[Tensor], arcs: list[Tensor]
    ) -> None:
        problem, batch = Problem.of(state), state.instances
        timetable = problem.timetable(batch)
        self._gauges = [g for g in (problem.gauge, timetable and timetable.clock) if g]
        state.track([LENGTH, STOPS, *(need for gauge in self._gauges for need in gauge.needs)])
        state.track([ON_ROUTE] * bool(amounts))
        self._state, self._limits = state, [limit[state.owner] for limit in limits]
        self._amounts = _joined(amounts)[state.owner] if amounts else None
        self._arcs = _joined(arcs) if arcs else None
        self._diameter = batch["distance_matrix"].amax((1, 2))[state.owner]

    def read(self) -> dict[str, Tensor]:
        """`context` [rows, any], and the `arcs` [rows, nodes, any] from each row's node, if any.

        The context has the route's load, time, length and stops, and each attribute's sum on it.
        """
        state = self._state
        sums = [share(state[LENGTH], self._diameter)[:, None], state[STOPS][:, None]]
        if self._amounts is not None:
            sums.append((state[ON_ROUTE].float()[:, :, None] * self._amounts).sum(1))
        gauges = [gauge.read(state)[:, None] for gauge in self._gauges]
        seen = {"context": _joined([*gauges, *self._limits, *(s.asinh() / 2 for s in sums)])}
        if self._arcs is not None:
            seen["arcs"] = self._arcs[state.owner, state.current]
        return seen


def _joined(parts: list[Tensor]) -> Tensor:
    return torch.cat([part.float() for part in parts], -1)
