"""Service that must start inside a window."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import torch
from torch import Tensor

from urs_core.constraints.base import (
    SLACK,
    Constraint,
    at_both_ends,
    out_and_back,
    pair_legs,
    share,
)
from urs_core.constraints.distance_limit import USUAL_SIZES_FROM
from urs_core.constraints.durations import travel_arguments, travel_times
from urs_core.constraints.features import Gauge, Timetable
from urs_core.constraints.visits import noted_at
from urs_core.instances.batch import Instances
from urs_core.instances.draft import BatchDraft
from urs_core.instances.fields import Field
from urs_core.tours.arguments import PER_NODE, PER_ROW, Argument, from_field, from_running
from urs_core.tours.state import Running, State

_OPENS, _CLOSES = 0, 1
SERVICE_FIELD = Field("service_time", "node", "distance", "How long service takes.")
SERVICE_ARGUMENT = from_field(
    "service_time", "how long service takes at each node, 0 at depots", PER_NODE, "distance"
)
_TRIPS_A_DAY = 3  # the least length of a day with a customer who has no deadline, in single trips


def working_day(instances: Instances, times: Tensor) -> tuple[Tensor, Tensor]:
    """When work begins and how long it lasts, both [batch, 1].

    It spans the customers' windows, within the depots' hours. Those hours alone will not do as a
    policy's scale: they may run from 0 to 1e9 round windows that lie in one morning. `times` is the
    travel times, [batch, nodes, nodes].
    """
    depots, windows = max(instances.depots, 1), instances["time_windows"]
    first, last = windows[:, :depots, 0].amin(1, True), windows[:, :depots, 1].amax(1, True)
    opens = windows[:, instances.depots :, 0].maximum(first)
    closes = windows[:, instances.depots :, 1].minimum(last)
    service = instances["service_time"][:, instances.depots :]
    out = times[:, :depots, instances.depots :].amin(1)
    back = times[:, instances.depots :, :depots].amin(2)

    # No route works for longer than this, so a time that lies further from the rest means "any".
    most_work = service.sum(1, True) + times.amax(1).sum(1, True)
    meant = opens >= closes.amin(1, True) - most_work
    start = opens.masked_fill(~meant, torch.inf).amin(1, True)
    start = torch.where(meant.any(1, True), start, opens.amin(1, True))

    trips = out + service + back
    no_deadline = closes > opens.amax(1, True) + most_work
    ends = torch.where(no_deadline, start + _TRIPS_A_DAY * trips.amax(1, True), closes)
    home = opens.maximum(start + out) + service + back
    return start, ends.maximum(home).amax(1, True).minimum(last) - start


def _arrival(state: State, nodes: Tensor) -> Tensor:
    return state[CLOCK] + state.leg(travel_times(state), nodes)


def _departure(state: State, nodes: Tensor) -> Tensor:
    start = torch.maximum(_arrival(state, nodes), state.at("time_windows", nodes)[:, _OPENS])
    return start + state.at("service_time", nodes)


CLOCK = Running(_departure, start=lambda state: state.at("time_windows", state.home)[:, _OPENS])
_ARRIVED_AT: Running = Running(
    lambda state, nodes: noted_at(state[_ARRIVED_AT], nodes, _arrival(state, nodes)),
    per_node=True,
    needs=(CLOCK,),
)


def _window_end(name: str, meaning: str, end: int) -> Argument:
    def value(state: State) -> Tensor:
        return state.constant(name, lambda: state.instances["time_windows"][state.owner, :, end])

    return Argument(name, meaning, PER_NODE, "float", "distance", value)


def _arrivals(state: State) -> Tensor:
    arrivals = state.leaving(travel_times(state), state.current).add_(state[CLOCK][:, None])
    if state.problem.open_routes:  # the way back meets no deadline
        arrivals[:, : state.depots] = 0
    return arrivals


def _departures(state: State) -> Tensor:
    opens = state.field("time_windows")[:, :, _OPENS]
    return torch.maximum(_arrivals(state), opens).add_(state.field("service_time"))


class TimeWindows(Constraint):
    """Service starts within each customer's window."""

    checked_on = "days"
    traits: ClassVar = {"has_windows": True}
    variants: ClassVar = {"TSPTW": ("one_route", "time_windows")}
    parameters = ("horizon", "service_time")

    def setting(self) -> Iterator[str]:
        if self.problem.time_is_distance:
            yield "Travel time equals distance."
        yield "An early vehicle waits until the window opens; service may end after it closes."

    def rules(self) -> Iterator[str]:
        yield "A vehicle may not arrive at a customer after that customer's window closes."
        if not self.problem.open_routes:
            yield "The departure from a customer plus the way home may not exceed the horizon."

    def prose(self) -> Iterator[str]:
        yield "Service starts within each customer's time window."
        if not self.problem.open_routes:
            yield "A route leaves when its depot opens, and is back by the time that it closes."

    def raw_arguments(self) -> Iterable[str]:
        return "time_windows", "service_time", "current_time"

    def fields(self) -> Iterator[Field]:
        yield Field("time_windows", "node", "distance", "When service may start.", width=2)
        yield SERVICE_FIELD

    def arguments(self) -> Iterator[Argument]:
        yield from travel_arguments(self.problem)
        yield from_running(
            "current_time", "when the vehicle leaves the current node", "distance", CLOCK
        )
        yield _window_end("window_open", "when each node's window opens", _OPENS)
        yield _window_end("window_close", "when each node's window closes", _CLOSES)
        yield SERVICE_ARGUMENT
        is_open = self.problem.open_routes
        meaning = "when the vehicle would arrive at each node" + " (0 at a depot)" * is_open
        yield Argument("arrival_time", meaning, PER_NODE, "float", "distance", _arrivals, (CLOCK,))
        meaning = "when the vehicle would leave each node, after travel, waiting and service"
        yield Argument(
            "departure_time", meaning, PER_NODE, "float", "distance", _departures, (CLOCK,), is_open
        )
        yield Argument(
            "horizon",
            "when this route's depot closes",
            PER_ROW,
            "float",
            "distance",
            lambda state: state.at("time_windows", state.home)[:, _CLOSES:],
            advanced=is_open,
        )
        meaning = "window_open and window_close together"
        yield from_field("time_windows", meaning, "[batch, nodes, 2]", "distance", advanced=True)
        meaning = "arrival time, before waiting, at each customer on this route, else 0"
        yield from_running("arrived_at", meaning, "distance", _ARRIVED_AT, advanced=True)

    def draw(self, draft: BatchDraft) -> None:
        out, back = out_and_back(self.problem, draft.instances, self.problem.time_matrix)
        windows = self._draw_tiny(draft, out, back) if draft.tiny else self._draw_usual(draft)
        draft.tensors["time_windows"] = torch.stack(windows, 2)
        if self.problem.paired:
            self._make_room_for_pairs(draft)

    def _make_room_for_pairs(self, draft: BatchDraft) -> None:
        """Move each delivery's window behind its pickup's, and keep the depot open for the trip."""
        windows, deliveries = draft.tensors["time_windows"], draft.tensors["pairs"][:, :, 1]
        arrival, _ = self._pair_trips(draft.instances)
        delay = (arrival - windows[:, :, _OPENS].gather(1, deliveries)).relu()
        windows += draft.full(0, draft.nodes).scatter(1, deliveries, delay)[:, :, None]
        _, home = self._pair_trips(draft.instances)
        needed = draft.snap_up(home.amax(1) * draft.uniform(low=1, high=1.2))
        windows[:, 0, _CLOSES] = torch.maximum(windows[:, 0, _CLOSES], needed)

    def _pair_trips(self, instances: Instances) -> tuple[Tensor, Tensor]:
        """When each pair's own trip is at the delivery, and back home: both [batch, pairs]."""
        out, across, back = pair_legs(self.problem, instances, self.problem.time_matrix)
        opens, service = instances["time_windows"][:, :, _OPENS], instances["service_time"]
        pickup, delivery = instances["pairs"].unbind(2)
        start = torch.maximum(opens[:, :1] + out, opens.gather(1, pickup))
        arrival = start + service.gather(1, pickup) + across
        start = torch.maximum(arrival, opens.gather(1, delivery))
        return arrival, start + service.gather(1, delivery) + back

    def _draw_usual(self, draft: BatchDraft) -> tuple[Tensor, Tensor]:
        # Open routes get the windows of closed ones, so that the two can be compared.
        times, depots = draft.tensors[self.problem.time_matrix], draft.depots
        out, back = times[:, :depots].amax(1), times[:, :, :depots].amax(2)
        asymmetric, service = self.problem.asymmetric, draft.parameter("service_time", 0.2)
        horizon = draft.full(draft.parameter("horizon", 1 if asymmetric else 3), 1)
        if asymmetric and draft.customers < USUAL_SIZES_FROM:
            horizon = torch.maximum(horizon, 1.2 * ((out + back).amax(1, keepdim=True) + service))
        centre = draft.uniform(draft.nodes, low=out, high=horizon - back - service)
        half_width = draft.uniform(draft.nodes, low=service / 2, high=horizon / 3)
        opens, closes = (centre - half_width).relu(), (centre + half_width).minimum(horizon)
        opens[:, :depots], closes[:, :depots] = 0, horizon
        draft.tensors["service_time"] = draft.behind_depots(draft.full(service, draft.customers))
        return opens, closes

    def _draw_tiny(self, draft: BatchDraft, out: Tensor, back: Tensor) -> tuple[Tensor, Tensor]:
        """Each customer fits a trip from the nearest depot; depots keep hours of their own."""
        depots = draft.depots
        service = draft.snap_down(draft.uniform(draft.customers, high=0.45))
        service = draft.tensors["service_time"] = draft.behind_depots(service)
        depot_opens = draft.snap_down(draft.uniform(depots, low=-0.5, high=0.5).relu())
        nearest = (out + back).argmin(1, keepdim=True)
        earliest = (depot_opens[:, :, None] + out).gather(1, nearest)[:, 0]
        rest = service + back.gather(1, nearest)[:, 0]
        shortest_day = (earliest + rest).amax(1, keepdim=True).maximum(depot_opens.amax(1, True))
        spare = draft.uniform(depots, low=-0.2, high=1.8).relu()
        depot_closes = draft.snap_up(shortest_day + spare)
        day_ends = depot_closes.gather(1, nearest[:, 0])
        lateness = draft.uniform(draft.nodes, high=1.5).clamp(max=1)
        closes = draft.snap_up(earliest + lateness * (day_ends - earliest).relu())
        opens = draft.uniform(draft.nodes, low=-0.5).relu() * closes.minimum(day_ends - rest)
        opens = draft.snap_down(opens)
        opens[:, :depots], closes[:, :depots] = depot_opens, depot_closes
        return opens, closes

    def single_trip_fails(self, instances: Instances) -> Tensor:
        out, back = out_and_back(self.problem, instances, self.problem.time_matrix)
        opens, closes = instances["time_windows"].unbind(2)
        depots = instances.depots
        start = torch.maximum(opens[:, :depots, None] + out, opens[:, None])
        late = start > closes[:, None] + SLACK
        if self.problem.paired:
            arrival, home = self._pair_trips(instances)
            fails = arrival > closes.gather(1, instances["pairs"][:, :, 1]) + SLACK
            if not self.problem.open_routes:
                fails |= home > closes[:, :1] + SLACK
            late = late | at_both_ends(instances, fails)
        if self.problem.open_routes:
            return late
        home = start + instances["service_time"][:, None] + back
        return late | (home > closes[:, :depots, None] + SLACK)

    def features(self, instances: Instances) -> dict[str, Tensor]:
        start, length = working_day(instances, instances[self.problem.time_matrix])
        opens, closes = instances["time_windows"].unbind(2)
        return {
            "window_open": share(opens - start, length).clamp(0, 1),
            "window_close": share(closes - start, length).clamp(0, 1),
            "service": share(instances["service_time"], length).clamp(0, 1),
        }

    def timetable(self, instances: Instances) -> Timetable:
        start, length = working_day(instances, instances[self.problem.time_matrix])
        features = self.features(instances)
        travel = self.problem.as_travelled(instances, self.problem.time_matrix)

        def passed(state: State) -> Tensor:
            begins = state.constant("day begins", lambda: start[state.owner, 0])
            lasts = state.constant("day lasts", lambda: length[state.owner, 0])
            return share(state[CLOCK] - begins, lasts).clamp(0, 1)

        return Timetable(
            features["window_open"],
            features["window_close"],
            share(travel, length[:, :, None]).clamp(max=1),
            Gauge(passed, (CLOCK,)),
        )
