"""Travel times that differ from distances."""

from collections.abc import Iterator
from typing import ClassVar

from torch import Tensor

from urs_core.constraints.asymmetric import shortest_paths
from urs_core.constraints.base import Constraint
from urs_core.constraints.visits import distance_arguments
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import PER_NODE, Argument, from_matrix
from urs_core.tours.state import State
from urs_core.tours.traits import Traits


def travel_times(state: State) -> Tensor:
    """The time from node to node as routes pay it, [batch, nodes, nodes]."""
    if state.problem.time_is_distance:
        return state.distances
    return state.constant(
        "travel_times", lambda: state.problem.as_travelled(state.instances, "duration_matrix")
    )


def travel_arguments(problem: Traits) -> Iterator[Argument]:
    """What a rule about time needs to know of the way there and back."""
    is_open = problem.open_routes
    if problem.time_is_distance:
        yield from distance_arguments(is_open, advanced=False)
        return
    yield Argument(
        "travel_time",
        "travel time from the current node to each node" + (" (0 to a depot)" if is_open else ""),
        PER_NODE,
        "float",
        "distance",
        lambda state: state.leaving(travel_times(state), state.current),
    )
    if not is_open:
        yield Argument(
            "time_home",
            "travel time from each node back to this route's depot",
            PER_NODE,
            "float",
            "distance",
            lambda state: state.homeward("time_home", travel_times(state)),
        )


class Durations(Constraint):
    """Travel times come from a matrix of their own."""

    checked_on = None
    traits: ClassVar = {"time_matrix": "duration_matrix"}

    def setting(self) -> Iterator[str]:
        yield "Travel times differ from distances."

    def fields(self) -> Iterator[Field]:
        yield Field("duration_matrix", "arc", "distance", "Travel time from node to node.")

    def arguments(self) -> Iterator[Argument]:
        yield from_matrix("duration_matrix", "travel times [row, from, to]", travel_times)

    def draw(self, draft: BatchDraft) -> None:
        slowness = draft.uniform(draft.nodes, draft.nodes, low=0.4, high=1.4)
        durations = draft.tensors["distance_matrix"] * slowness
        snapped = draft.snap_up(durations) if draft.tiny else durations
        draft.tensors["duration_matrix"] = shortest_paths(snapped)
