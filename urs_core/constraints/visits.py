"""What every problem has: nodes, distances, and customers who are visited once."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from urs_core.constraints.base import Constraint, is_customer
from urs_core.instances.batch import Instances
from urs_core.instances.draft import GRID, BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import (
    PER_NODE,
    PER_ROW,
    Argument,
    from_field,
    from_matrix,
    from_running,
)
from urs_core.tours.state import Running, State


def noted_at(record: Tensor, nodes: Tensor, values: Tensor) -> Tensor:
    """record [rows, nodes] with values [rows] written at nodes [rows]."""
    return record.scatter(1, nodes[:, None], values[:, None])


def _length_after(state: State, nodes: Tensor) -> Tensor:
    return state[LENGTH] + state.leg(state.distances, nodes)


def _first_node_only(state: State) -> Tensor:
    """Without a depot, the first node is a customer and already on the route."""
    return state.visited & ~state.at_depot[:, None]


LENGTH = Running(_length_after)
LAST_LEG = Running(lambda state, nodes: state.leg(state.distances, nodes))
_PREVIOUS = Running(lambda state, _: state.current, per_route=False, dtype=torch.long)
STOPS: Running = Running(
    lambda state, _: state[STOPS] + 1, start=lambda state: (~state.at_depot).double()
)
ON_ROUTE: Running = Running(
    lambda state, nodes: state[ON_ROUTE].scatter(1, nodes[:, None], True),
    start=_first_node_only,
    per_node=True,
)
POSITION: Running = Running(
    lambda state, nodes: noted_at(state[POSITION], nodes, state[STOPS] + 1),
    start=lambda state: _first_node_only(state).double(),
    per_node=True,
    needs=(STOPS,),
)
LENGTH_AT: Running = Running(
    lambda state, nodes: noted_at(state[LENGTH_AT], nodes, _length_after(state, nodes)),
    per_node=True,
    needs=(LENGTH,),
)


def draw_points(draft: BatchDraft) -> Tensor:
    """Points in the unit square, [count, nodes, 2]. Those on the grid lie on a line."""
    points = draft.uniform(draft.nodes, 2)
    if not draft.tiny:
        return points
    along = draft.integers(draft.nodes, low=0, high=GRID) / GRID
    return draft.where_on_grid(torch.stack([along, torch.zeros_like(along)], 2), points)


def plane_distances(points: Tensor) -> Tensor:
    """Euclidean distances: [batch, nodes, 2] -> [batch, nodes, nodes]."""
    x, y = points.unbind(2)
    return torch.hypot(x[:, :, None] - x[:, None], y[:, :, None] - y[:, None])


def distance_arguments(is_open: bool, advanced: bool) -> Iterator[Argument]:
    yield Argument(
        "distance_from_current",
        "distance from the current node to each node" + (" (0 to a depot)" if is_open else ""),
        PER_NODE,
        "float",
        "distance",
        lambda state: state.leaving(state.distances, state.current),
        advanced=advanced,
    )
    way_home = "distance from each node back to the start of this route"
    yield Argument(
        "distance_home",
        "0, since routes are open" if is_open else way_home,
        PER_NODE,
        "float",
        "distance",
        lambda state: state.homeward("distance_home", state.distances),
        advanced=advanced,
        on_request=is_open,  # so that one guide serves closed routes and open ones
    )


def length_argument(advanced: bool) -> Argument:
    return from_running(
        "route_length", "distance driven so far on this route", "distance", LENGTH, advanced
    )


class Visits(Constraint):
    """No customer is visited twice, and distance is the cost."""

    objective_in_words = "Minimise the total distance."

    def rules(self) -> Iterator[str]:
        yield "A customer who has been visited may not be visited again."

    def setting(self) -> Iterator[str]:
        if self.problem.optional_customers:
            yield "Customers may be left out, even all of them."
        else:
            yield "Every customer must be visited."

    def prose(self) -> Iterator[str]:
        yield "No customer is visited twice."

    def raw_arguments(self) -> Iterable[str]:
        return "current_node", "visited_nodes", "num_nodes", "coordinates", "distance_matrix"

    def fields(self) -> Iterator[Field]:
        yield Field("distance_matrix", "arc", "distance", "Distance from node to node.")
        if not self.problem.asymmetric:
            yield Field("coordinates", "node", "distance", "Position.", width=2, required=False)

    def arguments(self) -> Iterator[Argument]:
        yield Argument(
            "visited",
            "True for customers already visited"
            + (", False at depots" * bool(self.problem.depots)),
            PER_NODE,
            "bool",
            None,
            lambda state: state.visited,
        )
        if self.problem.depots:
            yield from self._depot_arguments()
        yield from self._paper_arguments()
        yield from distance_arguments(self.problem.open_routes, advanced=True)
        yield length_argument(advanced=True)
        yield from self._route_arguments()
        yield from self._look_ahead_arguments()

    def _depot_arguments(self) -> Iterator[Argument]:
        yield Argument(
            "is_depot",
            "True where the node to be chosen is a depot",
            PER_NODE,
            "bool",
            None,
            lambda state: state.constant(
                "is_depot", lambda: ~is_customer(state.instances)[state.owner]
            ),
        )
        yield Argument(
            "at_depot",
            "True if the vehicle is at a depot",
            PER_ROW,
            "bool",
            None,
            lambda state: state.at_depot[:, None],
            advanced=self.problem.one_route,
        )
        yield Argument(
            "distance_from_depot",
            "distance from this route's depot to each node",
            PER_NODE,
            "float",
            "distance",
            lambda state: state.leaving(state.distances, state.home),
            advanced=True,
        )

    def _paper_arguments(self) -> Iterator[Argument]:
        yield Argument(
            "current_node",
            "number of the node where the vehicle stands",
            PER_ROW,
            "long",
            "node",
            lambda state: state.current[:, None],
            advanced=True,
        )
        yield Argument(
            "visited_nodes",
            "the tour so far, in order, depots included",
            "[batch, steps]",
            "long",
            "node",
            State.stops,
            advanced=True,
        )
        yield Argument(
            "num_nodes",
            "number of customers, without depots",
            "int",
            "int",
            "count",
            lambda state: state.instances.customers,
            advanced=True,
        )
        if not self.problem.asymmetric:
            yield from_field(
                "coordinates", "each node's x and y", "[batch, nodes, 2]", "distance", advanced=True
            )

    def _route_arguments(self) -> Iterator[Argument]:
        for name, meaning, unit, quantity in [
            ("on_route", "True for the customers on this route so far", None, ON_ROUTE),
            ("route_stops", "number of customers on this route so far", "count", STOPS),
            (
                "last_leg",
                "length of the leg just driven, 0 at a route's start",
                "distance",
                LAST_LEG,
            ),
            ("position", "each customer's place on this route, from 1, else 0", "count", POSITION),
            (
                "length_at",
                "route_length on reaching each customer on this route, else 0",
                "distance",
                LENGTH_AT,
            ),
        ]:
            yield from_running(name, meaning, unit, quantity, advanced=True)

    def _look_ahead_arguments(self) -> Iterator[Argument]:
        yield Argument(
            "previous_node",
            "number of the node before current_node; current_node itself before the first move",
            PER_ROW,
            "long",
            "node",
            lambda state: torch.where(state.moves > 0, state[_PREVIOUS], state.current)[:, None],
            (_PREVIOUS,),
            on_request=True,
        )
        ends = "[row, from, to]" + " (0 to a depot)" * self.problem.open_routes
        yield from_matrix("distance_matrix", f"distances {ends}", lambda state: state.distances)
        meaning = f"travel times {ends}, here the same as distance_matrix"
        yield from_matrix("duration_matrix", meaning, lambda state: state.distances)

    def draw(self, draft: BatchDraft) -> None:
        if not self.problem.asymmetric:
            draft.tensors["coordinates"] = draw_points(draft)
            draft.tensors["distance_matrix"] = plane_distances(draft.tensors["coordinates"])

    def features(self, instances: Instances) -> dict[str, Tensor]:
        return {"depot": ~is_customer(instances)} if instances.depots else {}
