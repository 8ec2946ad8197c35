"""A limit on each route's travel and service together, as in the CMT and Cordeau files."""

from collections.abc import Iterable, Iterator

from torch import Tensor

from urs_core.constraints.base import SLACK, Constraint, out_and_back
from urs_core.constraints.durations import travel_arguments, travel_times
from urs_core.constraints.time_windows import SERVICE_ARGUMENT, SERVICE_FIELD
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import PER_ROW, Argument, from_field, from_running
from urs_core.tours.state import Running, State


def _duration_after(state: State, nodes: Tensor) -> Tensor:
    travel = state.leg(travel_times(state), nodes)
    return state[_DURATION] + travel + state.at("service_time", nodes)


_DURATION = Running(_duration_after)


class DurationLimit(Constraint):
    """A route's travel and service fit a limit."""

    checked_on = "days"

    def rules(self) -> Iterator[str]:
        way_back = "" if self.problem.open_routes else ", the way back included,"
        yield f"A route's travel and service{way_back} may not take longer than the duration limit."

    def raw_arguments(self) -> Iterable[str]:
        return "duration_limit", "service_time", "route_duration"

    def fields(self) -> Iterator[Field]:
        yield Field("duration_limit", "instance", "distance", "Most travel and service a route.")
        yield SERVICE_FIELD

    def arguments(self) -> Iterator[Argument]:
        yield from travel_arguments(self.problem)
        yield SERVICE_ARGUMENT
        meaning = "travel and service so far on this route, without waiting"
        yield from_running("route_duration", meaning, "distance", _DURATION)
        yield from_field("duration_limit", "most travel and service a route", PER_ROW, "distance")

    def draw(self, draft: BatchDraft) -> None:
        if "service_time" not in draft.tensors:
            service = draft.snap_down(draft.uniform(draft.customers, high=0.3))
            draft.tensors["service_time"] = draft.behind_depots(service)
        longest = self._trips(draft.instances).amin(1).amax(1)
        draft.tensors["duration_limit"] = draft.snap_up(longest * draft.uniform(low=1, high=2))

    def _trips(self, instances: Instances) -> Tensor:
        out, back = out_and_back(self.problem, instances, self.problem.time_matrix)
        return out + instances["service_time"][:, None] + back

    def single_trip_fails(self, instances: Instances) -> Tensor:
        return self._trips(instances) > instances["duration_limit"][:, None, None] + SLACK
