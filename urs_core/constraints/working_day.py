"""The span of time that matters in an instance, by which policies scale its windows.

The depot's hours will not do: they may run from 0 to 1e9 round windows that lie in one morning.
"""

import torch
from torch import Tensor

from urs_core.instances.batch import Instances

_TRIPS_A_DAY = 3  # the least length of a day with a customer who has no deadline, in single trips


def working_day(instances: Instances, times: Tensor) -> tuple[Tensor, Tensor]:
    """When work begins and how long it lasts, both [batch, 1].

    It spans the customers' windows, within the depots' hours. `times` is the travel times,
    [batch, nodes, nodes].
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
