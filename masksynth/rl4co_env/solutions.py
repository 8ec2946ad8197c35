"""What actions come to: routes, their checkers' word, and rewards. No mask takes part."""

from functools import cached_property

import torch
from torch import Tensor

from masksynth.errors import InputError
from masksynth.specs import Spec
from masksynth.specs.referee import Referee
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Routes
from urs_core.problem.objective import tour_objective
from urs_core.tours.padded import PADDING, to_routes, visited_by


class Solutions:
    """One for each row: owner is long [rows], and actions is long [rows, steps]."""

    def __init__(self, spec: Spec, batch: Instances, owner: Tensor, actions: Tensor) -> None:
        if actions.dim() != 2 or len(actions) != len(owner):
            raise InputError(
                f"actions must be long [{len(owner)}, steps], not {list(actions.shape)}"
            )
        if ((actions < 0) | (actions >= batch.nodes)).any():
            raise InputError(f"actions must be nodes, from 0 to {batch.nodes - 1}")
        self._spec, self._problem, self._batch, self._owner = spec, spec.problem, batch, owner
        self._tours = actions if spec.problem.free_start else _tours(actions, batch.depots)

    @cached_property
    def routes(self) -> list[Routes]:
        depots, one_route = self._batch.depots, self._problem.one_route
        return [to_routes(tour, depots, one_route) for tour in self._tours.tolist()]

    @cached_property
    def violations(self) -> list[list[str]]:
        return [r.check(routes) for r, routes in zip(self._referees, self.routes, strict=True)]

    @cached_property
    def failed(self) -> Tensor:
        """The rows that ended early, bool [rows]."""
        if self._problem.optional_customers and self._problem.custom:  # any end may be too early
            return torch.tensor(
                [bool(found) for found in self.violations], device=self._owner.device
            )
        return self._unserved > 0

    def rewards(self, penalty: float | None) -> Tensor:
        """Minus the cost, or the prize: float32 [rows]. A row that failed pays 1 to 2 `penalty`."""
        batch, owner = self._batch, self._owner
        value = tour_objective(self._problem, batch, owner, self._tours)
        if self._spec.cost:
            priced = zip(self._referees, self.routes, self.failed.tolist(), value, strict=True)
            value = value.new_tensor(
                [float(bare) if failed else r.objective(rs) for r, rs, failed, bare in priced]
            )
        unit = self._above_any_objective()[owner] if penalty is None else penalty
        fine = self.failed * unit * (1 + self._unserved / batch.customers)
        return ((value if self._problem.maximises else -value) - fine).float()

    def _above_any_objective(self) -> Tensor:
        batch = self._batch
        bound = 2 * batch.customers * batch["distance_matrix"].amax((1, 2))
        if self._problem.optional_customers:
            bound += batch["prize" if self._problem.maximises else "penalty"].sum(1)
        return bound

    @cached_property
    def _unserved(self) -> Tensor:
        left = ~visited_by(self._tours, self._batch.nodes)[:, self._batch.depots :]
        return left.sum(1) * (not self._problem.optional_customers)

    @cached_property
    def _referees(self) -> list[Referee]:
        each = [self._spec.referee(self._batch.to_dict(i)) for i in range(len(self._batch))]
        return [each[index] for index in self._owner.tolist()]


def _tours(actions: Tensor, depots: int) -> Tensor:
    """Padded tours, long [rows, steps + 1]. Each route is led by the depot at which it ends."""
    tours = torch.nn.functional.pad(actions, (1, 0))
    at_depot = tours < max(depots, 1)
    places = torch.arange(tours.shape[1], device=tours.device)
    if depots > 1:
        next_depot = torch.where(at_depot, places, places[-1]).flip(1).cummin(1).values.flip(1)
        ends = tours.gather(1, next_depot[:, (places + 1).clamp(max=len(places) - 1)])
        tours = torch.where(at_depot & (ends < depots), ends, tours)
    return tours.masked_fill(places > (places * ~at_depot).amax(1, keepdim=True), PADDING)
